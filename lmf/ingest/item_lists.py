"""Reads an allow list or a block list: a file or a table of item ids or titles."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from lmf.data.interactions import Interactions
from lmf.data.item_rules import ItemRules
from lmf.errors import InputError, prefixed
from lmf.ingest.clean.ids import read_ids
from lmf.ingest.detect.header import MOST_TITLE_ROWS
from lmf.ingest.formats.containers import open_table
from lmf.ingest.names import meaning
from lmf.ingest.options import AmbiguousInput, ReadOptions
from lmf.ingest.source import Source
from lmf.ingest.table import Table, as_text, cell_text

MOST_COLUMNS = 12
ID_NAME = re.compile(r"(?i)(\w*[ _]?(id|code|number|sku)|item|product)s?")


@dataclass(frozen=True, eq=False)
class KnownItems:
    item_ids: pd.Index
    titles: Any = None
    """One for each id, if there are titles."""

    @classmethod
    def of(cls, data: Interactions) -> "KnownItems":
        return cls(data.log.item_ids, data.log.titles)


ItemList: TypeAlias = str | os.PathLike[str] | Source | pd.DataFrame | Iterable[object]
"""A file, a table, or the ids themselves."""


def read_rules(
    known: KnownItems, only: ItemList | None, exclude: ItemList | None
) -> tuple[ItemRules, list[str]]:
    """The rules, and notices about them."""
    lists = [None if given is None else _ids_in(given, known) for given in (only, exclude)]
    rules = ItemRules.of(*lists)
    return rules, rules.checked_against(known.item_ids)


def _ids_in(given: ItemList, known: KnownItems) -> list[str]:
    if isinstance(given, str | os.PathLike):
        given = Source.of(given)
    if isinstance(given, Source | pd.DataFrame):
        return read_item_list(given, known)
    return item_ids_of(given, known)


def read_item_list(source: Source | pd.DataFrame, known: KnownItems) -> list[str]:
    """The ids in whichever column names most of the data's items."""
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
    columns = [
        _named_items(one, name, known) for one in tables for name in one.names[:MOST_COLUMNS]
    ]
    found = [len(known.item_ids.intersection(ids)) for ids, _ in columns]
    # A column that is named as the item's counts for more than chance matches of numbers.
    best = max(range(len(columns)), key=lambda at: (columns[at][1] and found[at] > 0, found[at]))
    unknown = pd.Index(columns[best][0], dtype="str").difference(known.item_ids)
    if table.chosen.get("decoded_line") and not all(map(str.isascii, unknown)):
        raise InputError(
            f"The list of items is not Unicode. Read as {table.chosen['encoding']}, it has the "
            f"line “{table.chosen['decoded_line']}”, and some of its items are not in the data. "
            "Save it as UTF-8."
        )
    if not found[best]:
        raise InputError(
            "The list of items names none of the data's items. Check that it holds their titles "
            f"or their ids, which look like {known.item_ids[0]}."
        )
    return columns[best][0]


def item_ids_of(names: Iterable[object], known: KnownItems) -> list[str]:
    """A name that is a title, and not an id, selects every item with that title."""
    texts = pd.Index([cell_text(name).strip() for name in names], dtype="str")
    # Our own download puts an apostrophe before an id that a spreadsheet would run.
    bare = texts.str.removeprefix("'")
    texts = texts.where(texts.isin(known.item_ids) | ~bare.isin(known.item_ids), bare)
    others = texts.difference(known.item_ids).drop("", errors="ignore")
    if known.titles is None:
        return texts.drop("", errors="ignore").tolist()
    titled = known.item_ids[pd.Index(known.titles).isin(others)]
    return [
        *texts.intersection(known.item_ids),
        *titled,
        *others.difference(pd.Index(known.titles)),
    ]


def _named_items(table: Table, name: str, known: KnownItems) -> tuple[list[str], bool]:
    """The column's items, and whether a header says that it holds items."""
    top = as_text(table.stored(name).slice(0, MOST_TITLE_ROWS)).to_pylist()
    top = list(takewhile(lambda cell: cell not in known.item_ids, top))
    # Below the first row, only a name such as "id" counts as a header. Rows above it are skipped.
    headers = [
        row
        for row, named in enumerate(map(meaning, top))
        if (named.role or named.is_id) and (row == 0 or ID_NAME.fullmatch(top[row]))
    ]
    below = headers[-1] + 1 if headers else 0
    texts = read_ids(table[name].slice(below)).texts.to_pylist()
    texts = [text for text in texts if not text.startswith("```")]
    return item_ids_of(texts, known), meaning(top[below - 1] if below else name).role == "item"
