"""From a file's first rows: where its table starts, whether it has a header, and its layout."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from statistics import median
from typing import Any

from lmf.ingest import limits
from lmf.ingest.clean.cells import is_figure, is_missing, is_number
from lmf.ingest.detect.layouts import has_column_of_lists, is_lists, is_wide, item_separator
from lmf.ingest.names import WEAK_DOUBT, meaning
from lmf.ingest.options import ReadOptions
from lmf.ingest.table import NoRows, column_names

Record = tuple[int, list[str]]
"""A row's line number and its cells."""
HEAD_RECORDS, HEAD_CELLS = 200, 2_000_000
MOST_TITLE_ROWS = 30
UNIT = re.compile(r"[(\[][^,]*[)\]]|-*")
COMMENT = ("#", "%", "//", "```")


@dataclass(frozen=True)
class Shape:
    names: list[str]
    layout: str
    has_header: bool
    skipped: int
    """The lines above the header, or above the first row if there is no header."""
    first_line: int
    row_width: int
    """How many cells most rows have, empty ones at the end included."""
    item_separator: str | None = None
    header_width: int = 0
    """How many cells the header has, unnamed ones at the end included."""

    @property
    def chosen(self) -> dict[str, Any]:
        return {"header": self.has_header, "skip_rows": self.skipped}


def find_shape(records: Iterator[Record], options: ReadOptions) -> Shape:
    skipped = options.skip_rows or 0
    filled = (row for row in records if row[0] > skipped and any(map(str.strip, row[1])))
    head = first_records(islice(filled, HEAD_RECORDS), HEAD_CELLS)
    if not head:
        raise NoRows("The file has no rows.")
    for line, cells in head:
        limits.check_row_cells(len(cells), line)
    rows = [_trimmed(cells) for _, cells in head]
    top = _top_row(rows) if options.skip_rows is None else 0
    has_header = options.header
    if has_header is None:
        has_header = _is_header(rows[top], rows[top + 1 :], options)
    first = top + has_header
    if has_header and first + 1 < len(rows) and all(UNIT.fullmatch(cell) for cell in rows[first]):
        first += 1
    header, body = rows[top] if has_header else [], rows[first:]
    if body and header[:1] == ["#"] and len(header) == len(body[0]) + 1:
        header = header[1:]
    if not body:
        raise NoRows("The file has a header but no rows below it.")

    separator = item_separator(header, body, asked=options.layout == "lists")
    layout = options.layout
    roles_given = options.item is not None
    if layout is None and not roles_given and (separator or is_lists(header, body)):
        layout = "lists"
    elif layout == "lists" and max(map(len, body)) > 2 and has_column_of_lists(body):
        layout = "long"  # Its columns are kept, and the lists are split once they are read.
    lengths = Counter(map(len, body))
    width = len(header) or max(
        n for n, count in lengths.items() if count * 10 >= max(lengths.values())
    )
    if has_header and set(lengths) == {width + 1} and _numbers_its_rows(body):
        header, width = ["", *header], width + 1
    if layout != "lists":
        limits.check_columns(width)
    if layout is None:
        layout = "wide" if not roles_given and is_wide(header, body) else "long"
    if layout == "wide" and not has_header:
        width = max(len(cells) for _, cells in head[first:])
    header_width = len(head[top][1]) if has_header and layout == "long" else 0
    if header_width > width:
        width = max(width, *(len(row) for row in body if len(row) <= header_width), 0)
        limits.check_columns(width)
    row_width = Counter(len(cells) for _, cells in head[first:]).most_common(1)[0][0]
    names = [] if layout == "lists" else column_names(header, width)
    lines = head[top][0] - 1, head[first][0]
    return Shape(names, layout, has_header, *lines, row_width, separator, header_width)


def first_records(records: Iterator[Record], cells: int, width: int = 1) -> list[Record]:
    """As many as hold this number of cells. A record counts as `width` cells at least."""
    taken = []
    for record in records:
        taken.append(record)
        cells -= max(len(record[1]), width)
        if cells <= 0 and len(taken) >= 2:
            break
    return taken


def split_items(cells: list[str], separator: str | None) -> list[str]:
    if separator:
        cells = [
            item.strip(" '\"") for cell in cells for item in cell.strip("[]{} ").split(separator)
        ]
    return [cell for cell in cells if cell]


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while not cells[-1]:
        cells.pop()
    return cells


def _numbers_its_rows(body: list[list[str]]) -> bool:
    """R writes row names in a first column that the header leaves out."""
    return len({row[0] for row in body}) == len(body) > 1


def _role_names(row: list[str]) -> int:
    return len({meaning(cell).role for cell in row[:40]} - {None, "other"})


def _top_row(rows: list[list[str]]) -> int:
    """The header, or else the first row of data. What stands above it is a title."""
    usual = median(map(len, rows[len(rows) // 3 :]))
    scores = [_header_score(rows, at, usual) for at in range(min(MOST_TITLE_ROWS, len(rows)))]
    if max(scores) >= 2:
        return scores.index(max(scores))
    for position, row in enumerate(rows[: min(MOST_TITLE_ROWS, len(rows) - 1)]):
        if not _is_title(row, rows[position + 1 :], usual):
            return position
    return 0


def _header_score(rows: list[list[str]], at: int, usual: float) -> float:
    """How many roles a row names. 2 or more makes it a header."""
    row, below = rows[at], rows[at + 1 :]
    if len(row) < usual - 1:
        return 0
    if meaning(row[0]).role == "user" and len(set(row)) == len(row) >= max(usual, 8):
        return max(_role_names(row), 2)
    if any(map(is_figure, row)) or _recurs(row, below):
        return 0
    return _role_names(row) + (len(row) >= usual and all(row)) / 2


def _is_title(row: list[str], below: list[list[str]], usual: float) -> bool:
    last = below[-1][0]
    if row[0].startswith(COMMENT) and not last.startswith(COMMENT):
        return len(row) != usual or len(row[0]) == 1 or below[0][0].startswith(COMMENT)
    filled = [cell for cell in row if cell]
    if _pattern(filled[0]) == _pattern(last) != "a" or meaning(row[0]).role == "user":
        return False
    even = len({len(other) for other in below[len(below) // 2 :]}) == 1
    if len(row) < usual:
        return len(filled) == 1 or (len(row) == 2 and (even or is_number(last)))
    # If spaces separate the cells, a sentence has more of them than a row.
    return (len(filled) == 1 and usual > 1) or (even and len(row) > usual + 1 and all(row))


def _pattern(cell: str) -> str:
    """A cell's pattern of letters and digits: u17 and u5 are both a0."""
    return "0" if is_figure(cell) else re.sub(r"\d+", "0", re.sub(r"[^\d]+", "a", cell))


def _recurs(row: list[str], below: list[list[str]]) -> bool:
    others = (other for other in below if other != row)
    return any(a == b != "" for other in others for a, b in zip(row, other, strict=False))


def _is_header(row: list[str], below: list[list[str]], options: ReadOptions) -> bool:
    given = {str(column) for column in (options.user, options.item) if column is not None}
    if any(name in row and not name.isdecimal() for name in given):
        return True
    if not below:
        return _role_names(row) > 0
    corner = meaning(row[0]).role in ("user", "item") or (not row[0] and len(row) > 2)
    if corner and len(set(row)) == len(row) and all(other[0] != row[0] for other in below):
        return True
    if _role_names(row) >= 2 and not any(map(is_figure, row)) and not _recurs(row, below):
        return True
    differ = agree = 0
    for position, cell in enumerate(row[:40]):
        column = [other[position] for other in below if position < len(other) and other != row]
        column = [other for other in column if not is_missing(other)]
        if not column or is_missing(cell):
            continue
        if sum(map(is_figure, column)) >= 0.9 * len(column):
            if meaning(cell).role == "user" and meaning(cell).doubt < WEAK_DOUBT:
                return True
            agree, differ = agree + is_figure(cell), differ + (not is_figure(cell))
        elif all(re.search(r"\d", other) for other in column):
            has_digit = bool(re.search(r"\d", cell))
            agree, differ = agree + has_digit, differ + (not has_digit)
    return differ > agree or (differ > 0 and is_wide(row, below))
