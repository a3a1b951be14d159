"""Wide tables and lists, rewritten with one row for each user and item."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lmf.errors import InputError
from lmf.ingest import limits
from lmf.ingest.clean.cell_lists import cell_separator, is_bracketed, split_cells
from lmf.ingest.clean.cells import MARKS, is_missing, is_number
from lmf.ingest.clean.numbers import parse_numbers
from lmf.ingest.names import WEAK_DOUBT, meaning
from lmf.ingest.notices import Notice, notice
from lmf.ingest.options import ReadOptions
from lmf.ingest.table import (
    Cells,
    SparseColumn,
    Table,
    as_text,
    distinct,
    is_among,
    is_list,
    listed,
    matches,
    text_column,
)
from lmf.runtime.control import checkpoint

BYTES_PER_CELL = 8
# A wide table is judged by this many of its first columns.
WIDEST_SURVEY = 300
ZERO = r"(?i)^(-?0+([.,]0*)?|false|no|n)$"
TOTALS = ("total", "totals", "grand total", "sum", "summe", "gesamt", "합계", "총계")


def to_long(table: Table, options: ReadOptions) -> tuple[Table, list[Notice]]:
    """The long table, and notices about what did not go into it."""
    if table.layout == "wide":
        return _melt(table, options)
    if "lists" in (table.layout, options.layout):
        return _explode(_with_cells_split(table))
    return table, []


def _check_grid(table: Table, rows: int) -> None:
    """Every column is about to be written out in full, even one that the file barely holds."""
    cells = rows * len(table.names)
    absent = sum(column.absent for column in table.columns if isinstance(column, SparseColumn))
    limits.check_filling(absent, len(table) * len(table.names))
    limits.check_memory(cells * BYTES_PER_CELL)


def _spread(cells: Cells, rows: NDArray[np.integer]) -> Cells:
    codes, texts = distinct(cells)
    return pa.chunked_array([pa.DictionaryArray.from_arrays(codes[rows], texts)])


def _idle(
    table: Table, rows: NDArray[np.integer], users: Cells, noun: str = "User"
) -> list[Notice]:
    idle = matches(as_text(users), ".")
    idle[rows] = False
    if not idle.any():
        return []
    where = table.where(int(idle.argmax()))
    return [notice("idle", noun=noun, count=int(idle.sum()), place=where)]


def _with_cells_split(table: Table) -> Table:
    """Text such as a|b|c becomes a list: in the items' column, and wherever it is in brackets."""
    if any(is_list(column) for column in table.columns):
        return table
    heads = zip(table.names, zip(*table.head(200, WIDEST_SURVEY), strict=True), strict=False)
    found = {
        name: (separator, is_bracketed(list(filter(None, cells))))
        for name, cells in heads
        if (separator := cell_separator(list(cells), expected=True))
    }
    items = min(found, key=_unlike_items, default=None)
    columns = [
        split_cells(table[name], found[name][0])
        if name == items or found.get(name, (0, 0))[1]
        else column
        for name, column in zip(table.names, table.columns, strict=True)
    ]
    return replace(table, columns=columns, layout="lists")


def _unlike_items(name: str) -> tuple[bool, bool]:
    return meaning(name).role != "item", meaning(name).role not in (None, "user")


def _explode(table: Table) -> tuple[Table, list[Notice]]:
    lists = [name for name in table.names if is_list(table.stored(name))]
    if not lists:
        raise InputError(
            "No column holds lists of items, so the file cannot be read as one list per user. "
            "Choose another layout."
        )
    items = min(lists, key=_unlike_items)
    lengths = pc.list_value_length(table[items]).fill_null(0).to_numpy()
    limits.check_rows(int(lengths.sum()))
    _check_grid(table, int(lengths.sum()))
    rows = np.repeat(np.arange(len(table), dtype=np.int32), lengths)
    notices = []
    if _starts_with_lengths(table, lengths):
        table = replace(table, columns=[pa.chunked_array([np.arange(len(table))]), table[items]])
        notices.append(notice("lines_are_users", flag="--layout long"))
    columns = {}
    for name in table.names:
        checkpoint()
        cells = table[name]
        if name in lists and np.array_equal(pc.list_value_length(cells).fill_null(0), lengths):
            columns[name] = pc.list_flatten(cells)
        else:
            columns[name] = _spread(cells, rows)
    flat = pa.table(columns).flatten()
    long = replace(table, names=flat.column_names, columns=flat.columns, lines=table.lines_of(rows))
    return long, notices + _idle(table, rows, table[table.names[0]])


def _starts_with_lengths(table: Table, lengths: NDArray[np.integer]) -> bool:
    if table.names != ["user", "item"] or len(np.unique(lengths)) in (1, len(lengths)):
        return False
    return bool(as_text(table["user"]).equals(as_text(pa.array(lengths))))


def _melt(table: Table, options: ReadOptions) -> tuple[Table, list[Notice]]:
    table.require_no_overfull_row()
    _check_grid(table, len(table))
    key = _key_column(table, options)
    keys = table[key] if key else text_column(str(row) for row in range(len(table)))
    names, filled, values, others = [], [], [], []
    for name in table.names:
        if name == key or (name == table.names[0] and _is_row_number(table, name)):
            continue
        checkpoint()
        codes, texts = distinct(table[name])
        spelled = texts.to_pylist()
        present = np.array([not is_missing(text) for text in spelled])
        numeric = np.array([is_number(text) or text.lower() in MARKS for text in spelled])
        if name.lower() in TOTALS or 2 * numeric[codes].sum() < present[codes].sum():
            others.append(name)
            continue
        names.append(name if table.has_header else name.removeprefix("column "))
        filled.append((codes, present, matches(texts, ZERO)))
        values.append(texts)
    if not names:
        raise InputError(
            "No column holds numbers, so this is not a table of users × items. Choose another "
            "layout."
        )

    # Where blanks mark what a user has not touched, 0 is a value. Otherwise 0 is the blank.
    blanks = sum(int((~present)[codes].sum()) for codes, present, _ in filled)
    zeros = sum(int(zero[codes].sum()) for codes, _, zero in filled)
    real = ~is_among(pc.utf8_lower(as_text(keys)), TOTALS)
    kept = [
        np.flatnonzero((present & ~(zero & (zeros > blanks)))[codes] & real)
        for codes, present, zero in filled
    ]
    limits.check_rows(sum(map(len, kept)))
    rows = np.concatenate(kept)
    across = np.repeat(np.arange(len(names), dtype=np.int32), [len(part) for part in kept])
    cells = [
        texts.take(codes[part])
        for texts, (codes, _, _), part in zip(values, filled, kept, strict=True)
    ]
    value = pa.chunked_array([pa.concat_arrays(cells)])
    codes, texts = distinct(value)
    numbers = np.nan_to_num(parse_numbers(texts))[codes]
    total_columns, total_rows = _totals(across, rows, numbers), _totals(rows, across, numbers)
    is_entry = ~np.isin(across, total_columns) & ~np.isin(rows, total_rows)
    others += [names[column] for column in total_columns]
    others += [f"the row {keys[row]}" for row in total_rows]
    listed_rows, rows, across = rows, rows[is_entry], across[is_entry]
    down, along = _spread(keys, rows), _spread(text_column(names), across)
    transposed = options.user is None and (options.item is not None or _names_items(key))
    ids = [along, down] if transposed else [down, along]
    notices = _idle(table, listed_rows, keys, "Item" if transposed else "User")
    if others:
        notices.append(notice("not_items", names=listed(others)))
    if key is None:
        notices.append(notice("rows_are_users", flag="--user 0"))
    long = replace(
        table,
        names=["user", "item", "value"],
        columns=[*ids, value.filter(is_entry)],
        has_header=True,
        lines=table.lines_of(rows),
        chosen={**table.chosen, "key": key, "key_role": "item" if transposed else "user"},
    )
    return long, notices


def _totals(
    line: NDArray[np.integer], crossing: NDArray[np.integer], numbers: NDArray[np.float64]
) -> list[int]:
    """The columns, or the rows, in which each entry is the sum of the others that it crosses."""
    sums, entries = np.bincount(crossing, numbers), np.bincount(crossing, numbers != 0)
    is_sum = np.isclose(2 * numbers, sums[crossing], rtol=1e-3) & (numbers != 0)
    fitting = np.bincount(line, is_sum)
    # The corner of two totals may be blank. In a tiny table, one sum may be chance.
    is_total = (fitting == np.bincount(line, numbers != 0)) & (
        fitting >= np.count_nonzero(sums) - 1
    )
    return np.flatnonzero(is_total & (np.bincount(line, entries[crossing] > 2) >= 3)).tolist()


def _names_items(key: str | None) -> bool:
    """A bare `name` or a `location_id` may as well name users, which rows usually are."""
    named = meaning(key or "")
    return named.role in ("item", "title") and named.doubt != WEAK_DOUBT


def _is_row_number(table: Table, name: str) -> bool:
    return table.has_header and (name == "column 0" or meaning(name).role == "other")


def _key_column(table: Table, options: ReadOptions) -> str | None:
    """The column that names each row."""
    for role, given in (("user", options.user), ("item", options.item)):
        if given is not None:
            return table.find(given, role)
    for name in table.names[:3] + table.names[-1:]:
        if meaning(name).role == "user" and meaning(name).doubt < WEAK_DOUBT:
            return name
    first = table.names[0]
    return first if 2 * len(distinct(table[first])[1]) > len(table) else None
