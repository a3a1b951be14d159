"""Lists that are written in one cell of text, such as [11, 12, 13] or a|b|c."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from lmf.ingest.clean.cells import is_date, is_missing
from lmf.ingest.table import Cells, as_text

WRAPPING = "[]{}() '\""
BRACKETED = re.compile(r"\[.*\]|\{.*\}", re.DOTALL)


def is_bracketed(cells: list[str]) -> bool:
    return bool(cells) and all(BRACKETED.fullmatch(cell) for cell in cells)


def cell_separator(
    cells: list[str], *, expected: bool = False, of_words: bool = False
) -> str | None:
    """What separates the ids in these cells, if they hold lists.

    Where no list is expected, cells that all have the same number of parts are compound keys,
    unless the same ids turn up at different places in them.
    Commas and spaces separate words only in brackets or with `of_words`, since titles hold them.
    """
    cells = [cell[:2000] for cell in cells[:200] if not is_missing(cell)]
    if not cells or is_date(cells[0]):
        return None
    bracketed = is_bracketed(cells)
    for mark in ",|; " if bracketed else "|;, ":
        lists = [[bare for p in cell.split(mark) if (bare := p.strip(WRAPPING))] for cell in cells]
        parts = [part for one in lists for part in one]
        coded = of_words or mark in "|;" or all(re.fullmatch(r"\S*\d\S*", part) for part in parts)
        varies = len(set(map(len, lists))) > 1 and max(map(len, lists)) > 2
        varies |= _parts_move(lists)
        if len(parts) > 1.3 * len(cells) and (bracketed or (coded and (expected or varies))):
            return mark
    return None


def _parts_move(lists: list[list[str]]) -> bool:
    """Whether the first ids and the last are drawn from one set. Small numbers are in any key."""
    ends = [(one[0], one[-1]) for one in lists if len(one) > 2]
    firsts, lasts = {first for first, _ in ends}, {last for _, last in ends}
    shared = {part for part in firsts & lasts if len(part) > 1}
    return len(shared) > max(2, 0.1 * max(len(firsts), len(lasts)))


def split_cells(cells: Cells, separator: str) -> Cells:
    """A column of lists, without the brackets, the quotation marks and the empty parts."""
    lists = pc.split_pattern(as_text(cells), separator)
    parts = pc.utf8_trim(lists.flatten(), WRAPPING.replace("()", "") + "\r\n")
    is_filled = pc.not_equal(parts, "")
    kept_before = pa.concat_arrays([pa.array([0]), pc.cumulative_sum(is_filled.cast(pa.int64()))])
    offsets = kept_before.take(lists.offsets)
    return pa.chunked_array([pa.LargeListArray.from_arrays(offsets, parts.filter(is_filled))])
