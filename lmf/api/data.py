"""`lmf.read` and `lmf.split`."""

import os
from dataclasses import replace
from datetime import date
from typing import Any, Unpack

from lmf.api.feedback import progress_bar, warn
from lmf.api.keywords import ReadKeywords, keywords_of
from lmf.api.studies import remember_origin
from lmf.data.default_split import choose_split
from lmf.data.interactions import Interactions
from lmf.data.item_rules import NO_RULES, ItemRules
from lmf.data.notices import split_notices
from lmf.data.split import Split
from lmf.errors import InputError
from lmf.ingest.formats.containers import to_pandas
from lmf.ingest.item_lists import ItemList, KnownItems, read_rules
from lmf.ingest.options import ReadOptions
from lmf.ingest.reading import Readable, read_source
from lmf.ingest.samples import file_and_items, sample_name
from lmf.ingest.source import Frame, Source
from lmf.ingest.summary import quiet_drops

File = str | os.PathLike[str]


@keywords_of(ReadOptions)
def read(
    data: File | Readable,
    *,
    items: File | Readable | None = None,
    test: File | Readable | None = None,
    **options: Unpack[ReadKeywords],
) -> Interactions:
    """Read a file, a table (pandas, Polars, Arrow) or a sample such as "sample:movies".

    The options are in docs/data.md. With `query`, `data` is a database URL.
    A DataWarning reports any rows that were dropped, and anything that had to be guessed.
    """

    def readable(given: Any) -> Any:
        if isinstance(given, Frame):
            return to_pandas(given)  # A stream may give its rows only once.
        return given if given is None or isinstance(given, Source) else Source.of(given)

    chosen, titles, held_out = ReadOptions.from_json(options), readable(items), readable(test)
    if chosen.query is not None and not isinstance(data, str | os.PathLike):
        raise InputError("A query needs a database's address, as text, in place of the data.")
    with progress_bar():
        source, own_items = (
            (readable(data), None)
            if isinstance(data, Readable)
            else file_and_items(data, chosen.query)
        )
        titles = own_items if titles is None else titles
        reading = read_source(source, chosen, items=titles, test=held_out)
    sources = {"data": source, "items": titles, "test": held_out}
    remember_origin(reading, chosen, sources, sample_name(data))
    warn([*reading.notices, *quiet_drops(reading.summary)])
    return reading.data


def read_held_out(file: File, options: ReadOptions) -> Interactions:
    """A test file with no training data beside it."""
    reading = read_source(source := Source.of(file), options)
    held_out = replace(reading.data, given_test=reading.data.r > 0, events=None)
    reading = replace(reading, data=held_out)
    remember_origin(reading, options, {"data": source}, None)
    warn([*reading.notices, *quiet_drops(reading.summary)])
    return reading.data


def split(
    data: Interactions,
    method: str | None = None,
    seed: int | None = None,
    *,
    placement: str | None = None,
    cut: str | date | None = None,
    horizon: int | None = None,
    windows: int | None = None,
    repeats: str | None = None,
    fallback: str | None = None,
    folds: int = 1,
    only_items: ItemList | None = None,
    exclude_items: ItemList | None = None,
) -> Split:
    """Divide the data into train, validation and test. The options are in docs/splits.md.

    By default this is a backtest if enough users return, and otherwise a random holdout. In a split
    by time, repeats count by default if they are over a tenth of the validation pairs.
    `placement` is home, product, cart or visit. Clicks by users who do not return start on visit.
    """
    calendar = {"cut": None if cut is None else str(cut), "horizon": horizon, "windows": windows}
    options = {"repeats": repeats, "fallback": fallback, "folds": folds}
    with progress_bar():
        divided = choose_split(require_data(data), method, seed, placement, **calendar, **options)
        if data.given_test is None or not data.given_test.all():
            baskets = divided.baskets.notices if divided.options.has_cases else []
            warn([*baskets, *split_notices(divided)])
    return divided.with_rules(rules_for(data, only_items, exclude_items))


def rules_for(
    items: Interactions | KnownItems, only: ItemList | None, exclude: ItemList | None
) -> ItemRules:
    if only is None and exclude is None:
        return NO_RULES
    known = items if isinstance(items, KnownItems) else KnownItems.of(items)
    rules, notices = read_rules(known, only, exclude)
    warn(notices)
    return rules


def require_data(given: object) -> Interactions:
    if not isinstance(given, Interactions):
        raise InputError(
            f"This needs data from lmf.read, and not {type(given).__name__}. Call lmf.read first."
        )
    return given
