"""Ids are text. Only what a spreadsheet or a data frame adds to them is taken off."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lmf.errors import InputError
from lmf.ingest.notices import Notice, notice
from lmf.ingest.table import Cells, distinct, matches

SCIENTIFIC = r"^\d([.,]\d+[eE]\+?|[eE]\+)\d\d?$"
PLACEHOLDER = (
    r"(?i)^[(<\[]?(null|none|nan|n/?a|\\N|#N/A|undefined|unknown|anonymous|guest|not set|-1?"
    r"|비회원)[)>\]]?$"
)


@dataclass(frozen=True, eq=False)
class Ids:
    codes: NDArray[np.int32]
    """Each row's place in `texts`, or -1 where the cell is empty."""
    texts: pa.Array
    """Distinct and sorted."""

    def code_of(self, text: str, role: str) -> int:
        if (code := pc.index(self.texts, text).as_py()) < 0:
            raise InputError(f"There is no {role} {text} in the file.")
        return code


def read_ids(cells: Cells) -> Ids:
    codes, texts = distinct(cells)
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pc.utf8_normalize(pc.replace_substring(texts, "\u00a0", " "), "NFC")
    if pc.any(pc.starts_with(texts, '="')).as_py():
        texts = pc.replace_substring_regex(texts, r'^="(.*)"$', r"\1")
    # A column of whole numbers with gaps comes out of pandas as 17850.0.
    if pc.any(pc.ends_with(texts, ".0")).as_py() and matches(texts, r"^(-?\d+(\.0)?)?$").all():
        texts = pc.replace_substring_regex(texts, r"\.0$", "")
    order = pc.array_sort_indices(texts).to_numpy()
    ordered, places = texts.take(order), np.empty(len(texts), np.int32)
    # Empty text comes first and is not new, so its place is -1.
    is_new = pc.not_equal(ordered, pa.concat_arrays([pa.array([""], texts.type), ordered])[:-1])
    places[order] = np.cumsum(is_new.to_numpy(zero_copy_only=False)) - 1
    return Ids(places[codes], ordered.filter(is_new))


def id_notices(ids: Ids, role: str) -> list[Notice]:
    notices = []
    rounded = np.flatnonzero(matches(ids.texts, SCIENTIFIC))
    if len(rounded):
        notices.append(notice("rounded_ids", role=role, id=str(ids.texts[rounded[0]])))
    placeholders = np.flatnonzero(matches(ids.texts, PLACEHOLDER))
    if role == "item" and len(placeholders) and len(ids.texts) >= 20:
        counts = np.bincount(ids.codes + 1, minlength=len(ids.texts) + 1)[1:]
        for code in placeholders:
            if counts[code] > max(0.02 * len(ids.codes), 3 * np.partition(counts, -2)[-2]):
                text, count = str(ids.texts[code]), int(counts[code])
                notices.append(notice("placeholder", role=role, id=text, count=count))
    return notices
