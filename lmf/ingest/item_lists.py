"""A list of items, for a rule: a file or a table with their ids, or else their titles."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import pandas as pd

from lmf.data.interactions import Interactions
from lmf.data.item_rules import ItemRules
from lmf.errors import InputError, prefixed
from lmf.ingest.clean.ids import read_ids
from lmf.ingest.formats.containers import open_table
from lmf.ingest.names import meaning
from lmf.ingest.options import ReadOptions
from lmf.ingest.source import Source
from lmf.ingest.table import Table, cell_text

MOST_COLUMNS = 12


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
    try:
        table = open_table(source, ReadOptions(layout="long", header=False, skip_rows=0))
    except InputError as error:
        raise InputError(prefixed("In the list of items: ", error.message)) from error
    columns = [_named_items(table, name, known) for name in table.names[:MOST_COLUMNS]]
    found = [len(known.item_ids.intersection(ids)) for ids, _ in columns]
    # A column that is named as the item's counts for more than chance matches of numbers.
    best = max(range(len(columns)), key=lambda at: (columns[at][1] and found[at] > 0, found[at]))
    if not found[best]:
        raise InputError(
            "The list of items names none of the data's items, whose ids look like "
            f"{known.item_ids[0]}."
        )
    return columns[best][0]


def item_ids_of(names: Iterable[object], known: KnownItems) -> list[str]:
    """A name that is no id, but is a title, stands for every item with that title."""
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
    texts, first = read_ids(table[name]).texts.to_pylist(), table.cell(name, 0)
    is_header = meaning(first).role is not None or meaning(first).is_id
    if is_header and first not in known.item_ids:
        texts, name = [text for text in texts if text != first], first
    return item_ids_of(texts, known), meaning(name).role == "item"
