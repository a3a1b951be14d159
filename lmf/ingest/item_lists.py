"""Reads an allow list or a block list: a file or a table of item ids or titles."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeAlias, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lmf.data.csv_text import without_apostrophes
from lmf.data.interactions import Interactions
from lmf.data.item_rules import ItemRules
from lmf.errors import InputError, prefixed
from lmf.ingest.clean.ids import Ids, read_ids
from lmf.ingest.detect.header import MOST_TITLE_ROWS
from lmf.ingest.formats.containers import open_table
from lmf.ingest.names import meaning
from lmf.ingest.options import AmbiguousInput, ReadOptions
from lmf.ingest.source import Readable, Source, is_table
from lmf.ingest.table import MOST_CHOICES, Table, as_text, cell_text, matches

MOST_COLUMNS = 12
ID_NAME = re.compile(r"(?i)(\w*[ _]?(id|code|number|sku)|item|product)s?")
OUT_OF_STOCK = (
    r"(?i)out[ _-]?of[ _-]?stock|sold[ _-]?out|unavailable|not (in stock|available)"
    r"|discontinued|품절"
)
STOCK_NAME = re.compile(
    r"(?i)stock(?![ _]?(code|id|n|k))|availab|inventory|on[ _]?hand|\bactive|재고"
)
NONE_LEFT = r"(?i)^(0+([.,]0*)?|-[\d.,]+|false|no|n)$"


@dataclass(frozen=True, eq=False)
class KnownItems:
    item_ids: pd.Index
    titles: Any = None
    """One for each id, if there are titles."""

    @classmethod
    def of(cls, data: Interactions) -> "KnownItems":
        return cls(data.log.item_ids, data.log.titles)


ItemList: TypeAlias = str | os.PathLike[str] | Readable | Iterable[object]
"""A file, a table, or the ids themselves."""


def read_rules(
    known: KnownItems, only: ItemList | None, exclude: ItemList | None
) -> tuple[ItemRules, list[str]]:
    """The rules, and notices about them."""
    allowed, notices = (None, []) if only is None else read_item_list(only, known, allows=True)
    blocked, more = ([], []) if exclude is None else read_item_list(exclude, known)
    rules = ItemRules.of(allowed, blocked)
    return rules, notices + more + rules.checked_against(known.item_ids)


def read_item_list(
    given: ItemList, known: KnownItems, *, allows: bool = False
) -> tuple[list[str], list[str]]:
    """The ids, and notices. An allow list leaves out the items that it says are out of stock."""
    if isinstance(given, str | os.PathLike):
        given = Source.of(given)
    if isinstance(given, Source) or is_table(given):
        names, notices = _names_in(given, known, allows)
    else:
        names, notices = list(cast(Iterable[object], given)), []
    ids, restored = _item_ids(names, known)
    if restored:
        notices.append(
            f"Ids in the list that match an item only without leading zeros are taken as that "
            f"item: {len(restored):,}, such as {restored[0]}."
        )
    return ids, notices


def _names_in(source: Readable, known: KnownItems, allows: bool) -> tuple[list[Any], list[str]]:
    """The cells of whichever column names most of the data's items."""
    options = ReadOptions(layout="long", header=False, skip_rows=0)
    try:
        if (
            isinstance(source, Source)
            and isinstance(source.content, Path)
            and source.content.is_fifo()
        ):
            source = Source(source.name, source.read_bytes())
        tables = [table := open_table(source, options)]
        if table.chosen.get("delimiter", "tab") != "tab":  # Each whole line may be one title.
            tables.append(open_table(source, replace(options, delimiter="tab")))
    except AmbiguousInput as doubt:
        cause = "is in an unknown encoding" if doubt.field == "encoding" else "holds several tables"
        raise InputError(f"The list of items {cause}. Save it as one CSV file in UTF-8.") from None
    except InputError as error:
        raise InputError(prefixed("In the list of items: ", error.message)) from error
    # Whole lines come first, and so win a tie.
    columns = [
        _column(one, name, known) for one in tables[::-1] for name in one.names[:MOST_COLUMNS]
    ]
    if len(tables) > 1 and (columns[0].found or table.chosen["delimiter"] == "space"):
        # The lines are whole titles, so a piece of one must not be taken for another title.
        columns[1:] = [_column(table, one.name, KnownItems(known.item_ids)) for one in columns[1:]]
    # A column that is named as the item's counts for more than chance matches of numbers.
    best = max(columns, key=lambda column: (column.is_named and column.found > 0, column.found))
    names = best.ids.texts.to_pylist()
    unknown = pd.Index(_item_ids(names, known)[0], dtype="str").difference(known.item_ids)
    if table.chosen.get("decoded_line") and not all(map(str.isascii, unknown)):
        raise InputError(
            f"The list of items is not Unicode. Read as {table.chosen['encoding']}, it has the "
            f"line “{table.chosen['decoded_line']}”, and some of its items are not in the data. "
            "Save it as UTF-8."
        )
    if not best.found:
        raise InputError(
            "The list of items names none of the data's items. Check that it holds their titles "
            f"or their ids, which look like {known.item_ids[0]}."
        )
    notices: list[str] = []
    if allows:
        is_out, notices = _out_of_stock(best)
        names = best.ids.texts.take(
            np.unique(best.ids.codes[~is_out & (best.ids.codes >= 0)])
        ).to_pylist()
    return [name for name in names if not name.startswith("```")], notices


def _item_ids(names: Iterable[object], known: KnownItems) -> tuple[list[str], list[str]]:
    """The ids, and those among them whose zeros differed. A title selects every item with it."""
    ids = known.item_ids
    texts = pd.Index([cell_text(name).strip() for name in names], dtype="str")
    texts = without_apostrophes(texts, ids)
    others = texts.difference(ids).drop("", errors="ignore")
    titles = pd.Index([""] * len(ids) if known.titles is None else known.titles, dtype="str")
    titled, others = ids[titles.isin(others)], others.difference(titles)
    # A spreadsheet takes the zeros off an id such as 0129, in the list or in the data.
    numbers = others[others.str.isdecimal()]
    restored = ids[ids.str.isdecimal() & ids.str.lstrip("0").isin(numbers.str.lstrip("0"))]
    others = others.difference(numbers[numbers.str.lstrip("0").isin(restored.str.lstrip("0"))])
    return [*texts.intersection(ids), *titled, *restored, *others], restored.tolist()


@dataclass(frozen=True, eq=False)
class _Column:
    table: Table
    name: str
    below: int
    """The rows of its header and above."""
    ids: Ids
    is_named: bool
    """Whether its header says that it holds items."""
    found: int
    """How many of the data's items it names."""


def _column(table: Table, name: str, known: KnownItems) -> _Column:
    top = as_text(table.stored(name).slice(0, MOST_TITLE_ROWS)).to_pylist()
    top = list(takewhile(lambda cell: cell not in known.item_ids, top))
    # Below the first row, only a name such as "id" counts as a header. Rows above it are skipped.
    headers = [
        row
        for row, named in enumerate(map(meaning, top))
        if (named.role or named.is_id) and (row == 0 or ID_NAME.fullmatch(top[row]))
    ]
    below = headers[-1] + 1 if headers else 0
    ids = read_ids(table[name].slice(below))
    found = known.item_ids.intersection(_item_ids(ids.texts.to_pylist(), known)[0])
    is_named = meaning(top[below - 1] if below else name).role == "item"
    return _Column(table, name, below, ids, is_named, len(found))


def _out_of_stock(items: _Column) -> tuple[NDArray[np.bool_], list[str]]:
    """The rows that another column marks, and notices. Other yes-or-no columns are only named."""
    table, is_out, notices = items.table, np.zeros(len(items.ids.codes), bool), []
    for name in table.names[:MOST_CHOICES]:
        header = table.cell(name, items.below - 1) if items.below else name
        cells = as_text(table[name].slice(items.below))
        is_no, marked = matches(cells, NONE_LEFT), matches(cells, f"^({OUT_OF_STOCK})$")
        if re.search(OUT_OF_STOCK, header):
            marked = ~is_no & matches(cells, ".")
        elif STOCK_NAME.search(header):
            marked |= is_no
        if name == items.name:
            continue
        if marked.any():
            is_out |= marked
            notices.append(
                f"Rows of the allow list that {header} marks as not available are left out: "
                f"{marked.sum():,}."
            )
        elif is_no.any() and len(cells.unique()) == 2:
            notices.append(
                f"The column {header} of the allow list is not used. All its items are allowed."
            )
    return is_out, notices
