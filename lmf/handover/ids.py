"""The ids of a recommender's rows or columns, found by text or by number."""

import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from lmf.errors import InputError
from lmf.ingest.source import is_table
from lmf.ingest.table import cell_text

Id = str | int | float
UNKNOWN = -1


def texts(values: object) -> pa.Array:
    return pa.array(values, pa.large_string())


class Ids:
    def __init__(self, ids: Sequence[str]) -> None:
        self.texts = texts(ids)
        self.index = pd.Index(self.texts, dtype="str")
        self._places = {text: place for place, text in enumerate(ids)}

    def __len__(self) -> int:
        return len(self.index)

    def find(self, given: Id | Iterable[Id]) -> tuple[list[str], NDArray[np.intp]]:
        """Each id as text, and its place or UNKNOWN. One id may be given without a list."""
        if is_table(given):
            raise InputError("Give the ids as a list or as one column, and not as a DataFrame.")
        several = isinstance(given, Iterable) and not isinstance(given, str | bytes)
        names = [self._text(one) for one in (given if several else [given])]  # type: ignore[union-attr]
        return names, np.array([self._places.get(name, UNKNOWN) for name in names], np.intp)

    def _text(self, given: object) -> str:
        """As the file readers would have cleaned it: 17850.0 is 17850, but 007 is not 7."""
        given = given.item() if isinstance(given, np.generic) else given
        text = "" if given is pd.NA else cell_text(given)
        if text in self._places:
            return text
        cleaned = unicodedata.normalize("NFC", text).replace("\u00a0", " ").strip()
        whole = cleaned.removesuffix(".0")
        return whole if cleaned not in self._places and whole in self._places else cleaned
