"""Recommendations with one row for each user, rewritten with one row for each item."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lmf.errors import InputError
from lmf.ingest import limits
from lmf.ingest.clean.cell_lists import cell_separator, is_bracketed, split_cells
from lmf.ingest.clean.cells import MISSING
from lmf.ingest.clean.reshape import to_long
from lmf.ingest.detect.profiles import Profile, profile
from lmf.ingest.formats.json_tables import read_json
from lmf.ingest.names import WEAK_DOUBT, meaning
from lmf.ingest.options import ReadOptions
from lmf.ingest.table import Cells, Table, as_text, is_among, is_list, matches

PLACE = "place in the list"
# An id and its score, as in (11, 0.9) or 11:0.9.
SCORED = r"^['\"]?(?P<item>[^,|]+?)['\"]?\s*[,|:]\s*(?P<score>-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)$"


def one_row_an_item(table: Table, order: str | None) -> Table:
    """`order` is a column that is named as a rank or a score. Lists gain the column PLACE."""
    columns = profile(table)
    is_long = order is not None and any(c.name == order and c.is_numeric for c in columns)
    if ranked := _columns_by_rank(table, columns, is_long):
        return _from_columns(table, ranked)
    if is_long:
        return table
    has_item = any(_names_items(c) and not _holds_lists(c) for c in columns)
    lists: dict[str, Cells] = {}
    for column in columns:
        if _holds_lists(column) and not has_item and column.named.role not in ("user", "genre"):
            lists |= _lists_in(table, column)
    if not lists:
        return table
    rest = {name: table[name] for name in table.names if not _is_replaced(name, lists)}
    long = to_long(replace(_with_columns(table, rest | lists), layout="lists"), ReadOptions())[0]
    cells = {name: long[name] for name in long.names}
    item = min(
        (name for name in long.names if name not in rest),
        key=lambda name: (meaning(name).role != "item", meaning(name).role is not None),
    )
    items = as_text(cells.pop(item))
    if matches(items, SCORED).all() and matches(items, r",|[|:]\s*-?\d+\.\d").any():
        items, cells["score"] = pc.extract_regex(items, SCORED).flatten()
    return _long(long, cells, items, np.arange(len(long)))


def _names_items(column: Profile) -> bool:
    return column.named.role == "item" and column.named.doubt < WEAK_DOUBT


def _is_replaced(name: str, lists: dict[str, Cells]) -> bool:
    return any(other == name or other.startswith(f"{name}.") for other in lists)


def _holds_lists(column: Profile) -> bool:
    if is_list(column.column) or is_bracketed(column.cells):
        return True
    is_id = column.named.role == "user" or (column.is_numeric and column.named.role != "item")
    return not is_id and cell_separator(column.cells, expected=True) is not None


def _lists_in(table: Table, column: Profile) -> dict[str, Cells]:
    cells, start = table[column.name], "".join(column.cells[:20])
    if is_list(cells):
        return {column.name: cells}
    if re.search(r"""\[\s*\{\s*["']""", start):
        texts = [
            text if '"' in text else text.replace("'", '"') for text in as_text(cells).tolist()
        ]
        records = ",".join(f'{{"list": {text or "[]"}}}' for text in texts)
        found = read_json(f"[{records}]".encode(), None)
        return {column.name + name[4:]: found[name] for name in found.names if "." in name}
    if re.search(r"[\[{]\s*[\[({]", start):
        pairs = pc.replace_substring_regex(as_text(cells), r"[\])}]\s*,?|[\[({]", "\n")
        return {column.name: split_cells(pairs, "\n")}
    return {column.name: split_cells(cells, cell_separator(column.cells, expected=True) or ",")}


def _columns_by_rank(table: Table, columns: list[Profile], is_long: bool) -> list[str]:
    """Those such as rec_1, rec_2 and rec_3, best first."""
    if not table.has_header:
        return _places_in_lines(columns)
    series: dict[str, dict[int, Profile]] = defaultdict(dict)
    for column in columns:
        if numbered := re.fullmatch(r"(\D*)(\d{1,5})(\D*)", column.name):
            series[f"{numbered[1]} {numbered[3]}"][int(numbered[2])] = column
    for stem in sorted(series, key=lambda stem: meaning(stem).role != "item"):
        found = series[stem]
        counts_up = min(found) <= 1 and max(found) - min(found) == len(found) - 1 > 0
        has_item = any(_names_items(c) and c not in found.values() for c in columns)
        if counts_up and found[min(found)].could_be_id and not (is_long and has_item):
            if found[min(found)].is_scale and len(found[min(found)].cells) > 50:
                continue  # Ratings, in a table of users × items.
            return [found[rank].name for rank in sorted(found)]
    return []


def _places_in_lines(columns: list[Profile]) -> list[str]:
    """With no header, a user who has just one line is followed by their items."""
    user, rest = columns[0], columns[1:]
    if len(rest) < 2 or not user.variety == len(user.cells) > 1:
        return []
    if not all(column.could_be_id for column in rest[:2]) or rest[1].is_scale:
        return []
    if any(column.is_numeric and not column.is_whole for column in rest[:5]):
        return []
    if len(rest) == 2 and rest[1].is_numeric:
        raise InputError(
            "The third column may be a score or a second item. Add a header: user, item and "
            "score, or user, item_1 and item_2."
        )
    return [column.name for column in rest]


def _from_columns(table: Table, ranked: list[str]) -> Table:
    limits.check_rows(len(table) * len(ranked))
    items = pa.concat_arrays([as_text(table[name]) for name in ranked])
    filled = np.flatnonzero(~is_among(pc.utf8_lower(items), MISSING - {"na"}))
    filled = filled[np.argsort(filled % len(table), kind="stable")]
    rows = filled % len(table)
    rest = [n for n in table.names if n not in set(ranked) and not re.search(r"[1-9]", n)]
    long = replace(table, lines=table.lines_of(rows))
    cells = {name: table[name].take(rows) for name in rest}
    return _long(long, cells, items.take(filled), filled // len(table))


def _long(table: Table, cells: dict[str, Cells], items: pa.Array, order: np.ndarray) -> Table:
    """Positions restart on each line of the file, so that a user's second list is detected."""
    lines = table.lines_of(np.arange(len(items)))
    places = order - order[np.searchsorted(lines, lines)] + 1
    # In a table for product pages, that name may be taken by the page's own item.
    cells = {"query_item" if name == "item_id" else name: one for name, one in cells.items()}
    return _with_columns(table, cells | {"item_id": items, PLACE: pa.array(places)})


def _with_columns(table: Table, cells: dict[str, Cells]) -> Table:
    return replace(table, names=list(cells), columns=pa.table(cells).columns, has_header=True)
