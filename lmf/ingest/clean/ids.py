"""Ids are text. Only what a spreadsheet or a data frame adds to them is taken off."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lmf.ingest.table import Cells, distinct, matches

SCIENTIFIC = r"^\d([.,]\d+[eE]\+?|[eE]\+)\d\d?$"
PLACEHOLDER = r"(?i)^(null|none|nan|n/?a|\\N|#N/A|undefined|unknown|anonymous|guest|-1?|0)$"


@dataclass(frozen=True, eq=False)
class Ids:
    codes: NDArray[np.int32]
    """Each row's place in `texts`, or -1 where the cell is empty."""
    texts: pa.Array
    """Distinct and sorted."""


def read_ids(cells: Cells) -> Ids:
    codes, texts = distinct(cells)
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pc.utf8_normalize(pc.replace_substring(texts, "\u00a0", " "), "NFC")
    if pc.any(pc.starts_with(texts, '="')).as_py():
        texts = pc.replace_substring_regex(texts, r'^="(.*)"$', r"\1")
    # A column of whole numbers with gaps comes out of pandas as 17850.0.
    if pc.any(pc.ends_with(texts, ".0")).as_py() and matches(texts, r"^(-?\d+(\.0)?)?$").all():
        texts = pc.replace_substring_regex(texts, r"\.0$", "")
    ordered = pc.unique(texts.filter(pc.not_equal(texts, ""))).sort()
    places = pc.index_in(texts, ordered).fill_null(-1).to_numpy()
    return Ids(places[codes], ordered)


def id_notices(ids: Ids, role: str) -> list[str]:
    notices = []
    rounded = np.flatnonzero(matches(ids.texts, SCIENTIFIC))
    if len(rounded):
        notices.append(
            f"Some {role} ids are in scientific notation, such as {ids.texts[rounded[0]]}. "
            f"A spreadsheet has rounded them, so different {role}s may have become one. "
            "Export the column again as text."
        )
    placeholders = np.flatnonzero(matches(ids.texts, PLACEHOLDER))
    if len(placeholders) and len(ids.texts) >= 20:
        counts = np.bincount(ids.codes + 1, minlength=len(ids.texts) + 1)[1:]
        for code in placeholders:
            if counts[code] > max(0.02 * len(ids.codes), 3 * np.partition(counts, -2)[-2]):
                notices.append(
                    f"The {role} {ids.texts[code]} has {counts[code]:,} rows. It is read as one "
                    f"{role}, but it may be a placeholder for all unknown {role}s. If so, remove "
                    "its rows from the file."
                )
    return notices
