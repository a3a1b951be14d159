"""Detects the layout from the first rows: long, wide, or one list per user."""

import re
from itertools import zip_longest

from lmf.ingest.clean.cell_lists import cell_separator, is_bracketed
from lmf.ingest.clean.cells import MARKS, is_date, is_missing, is_number
from lmf.ingest.clean.reshape import WIDEST_SURVEY
from lmf.ingest.names import meaning
from lmf.ingest.options import AmbiguousInput

TextRows = list[list[str]]
SMALL_NUMBER = re.compile(r"-?(10|\d)([.,]\d+)?")
EPOCH = re.compile(r"[6-9]\d{8}|1\d{9}(\d{3})?")
PLURAL = re.compile(r"(?i)(items|ids|list|history|sequence|products|movies|songs|books|basket)$")


def _one_row_each(body: TextRows) -> bool:
    return len({row[0] for row in body}) >= 0.95 * len(body)


def item_separator(header: list[str], body: TextRows, *, asked: bool) -> str | None:
    """The separator between items, if one cell holds all of a user's items."""
    if max(map(len, body)) != 2 or not (asked or _one_row_each(body)):
        return None
    cells = [row[1] for row in body if len(row) == 2]
    plural = len(header) == 2 and (bool(PLURAL.search(header[1])) or is_bracketed(cells))
    if header and not plural and not asked:
        return None
    return cell_separator(cells, expected=True, of_words=plural)


def has_column_of_lists(body: TextRows) -> bool:
    columns = zip_longest(*(row[:WIDEST_SURVEY] for row in body), fillvalue="")
    return any(cell_separator(list(cells), expected=True) for cells in columns)


def is_lists(header: list[str], body: TextRows) -> bool:
    lengths = {len(row) for row in body}
    if not header and len(lengths) > 1 and all(row[0] == str(len(row) - 1) for row in body):
        return True
    if len(header) > 2 or max(lengths) < 3 or len(body) < 2 or not _one_row_each(body):
        return False
    tails = [row[1:WIDEST_SURVEY] for row in body]
    cells = [cell for tail in tails for cell in tail]
    if any(not cell or is_date(cell) or re.fullmatch(r"-?\d+[.,]\d+", cell) for cell in cells):
        return False
    if sum(len(set(tail)) for tail in tails) < 0.6 * len(cells):
        return False
    if len(lengths) > 2 or (len(lengths) == 2 and (header or max(lengths) > 4)):
        return True
    # Lines of one length are lists if the same items turn up at different places in them.
    places = [
        {tail[place] for tail in tails if place < len(tail)} for place in range(max(lengths) - 1)
    ]
    if len(places) >= 8:
        return not all(SMALL_NUMBER.fullmatch(cell) for cell in cells)
    shared = bool(places[0] & places[-1])
    if not shared or any(all(SMALL_NUMBER.fullmatch(cell) for cell in place) for place in places):
        return False
    if len(lengths) == 2 or not all(map(is_number, cells)):
        return True
    if len(places) == 2 or any(all(EPOCH.fullmatch(cell) for cell in place) for place in places):
        return False
    raise AmbiguousInput(
        "Each line may be one interaction (long), or a user followed by their items (lists).",
        "layout",
        ["long", "lists"],
    )


def is_wide(header: list[str], body: TextRows) -> bool:
    width = min(len(header) or max(map(len, body)), WIDEST_SURVEY)
    if width < (3 if header else 8):
        return False
    roles = [meaning(name).role for name in header[:width]]
    named = sum(role is not None for role in roles[1:])
    if named >= 0.3 * (width - 1) or ({"user", "item"} <= set(roles) and _ids_repeat(roles, body)):
        return False
    columns = [[row[at] if at < len(row) else "" for row in body[:60]] for at in range(1, width)]
    of_values = [column for column in columns if _holds_values(column)]
    if len(of_values) < 0.75 * len(columns) or len(of_values) < 2:
        return False
    cells = [cell for column in of_values for cell in column]
    sparse = sum(is_missing(cell) or cell in ("0", "0.0") for cell in cells) >= 0.15 * len(cells)
    one_scale = all(is_missing(cell) or SMALL_NUMBER.fullmatch(cell) for cell in cells)
    if not _one_row_each(body):
        return width >= 20 and (sparse or one_scale)
    return sparse or one_scale or width >= 12


def _holds_values(column: list[str]) -> bool:
    fitting = sum(is_missing(cell) or is_number(cell) or cell.lower() in MARKS for cell in column)
    return fitting >= 0.9 * len(column)


def _ids_repeat(roles: list[str | None], body: TextRows) -> bool:
    """A film called Song in a wide table holds ratings; a true item column holds ids."""
    at = roles.index("item") if roles[0] != "item" else roles.index("user")
    cells = [row[at] if at < len(row) else "" for row in body]
    return len(roles) < 12 or not all(is_missing(c) or SMALL_NUMBER.fullmatch(c) for c in cells)
