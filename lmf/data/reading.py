"""A file becomes Interactions, with a summary of what was read, guessed and dropped."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa

from lmf.control import progress
from lmf.data import cleaning
from lmf.data.assembly import Part, assemble, without_training_pairs
from lmf.data.catalogue import Catalogue, describe, read_catalogue
from lmf.data.containers import open_table
from lmf.data.held_out_file import parse_like
from lmf.data.interactions import Interactions
from lmf.data.notices import data_notices
from lmf.data.options import AmbiguousInput, ReadOptions
from lmf.data.parsing import Parsed, parse
from lmf.data.samples import file_and_items
from lmf.data.source import Source
from lmf.data.summary import summarize, summarize_test
from lmf.errors import InputError

Readable: TypeAlias = Source | pd.DataFrame
GUESS_ALL = ReadOptions()


@dataclass(frozen=True, eq=False)
class Reading:
    data: Interactions
    summary: dict[str, Any]
    """Plain JSON, made in summary.py. A workspace stores it, so its keys belong to the format."""


def read(
    data: str | os.PathLike[str] | pd.DataFrame,
    *,
    items: str | os.PathLike[str] | pd.DataFrame | None = None,
    test: str | os.PathLike[str] | pd.DataFrame | None = None,
    **options: Any,
) -> Interactions:
    """Read a file, a DataFrame or a sample such as "sample:movies". Options: docs/data.md."""

    def readable(given: Any) -> Any:
        return given if given is None or isinstance(given, Readable) else Source.of(given)

    chosen, titles = ReadOptions.from_json(options), readable(items)
    source, own_items = (data, None) if isinstance(data, Readable) else file_and_items(data)
    titles = own_items if titles is None else titles
    return read_source(source, chosen, items=titles, test=readable(test)).data


def read_source(
    source: Readable,
    options: ReadOptions = GUESS_ALL,
    *,
    items: Readable | None = None,
    test: Readable | None = None,
) -> Reading:
    opened = open_table(source, options)
    parsed = parse(opened, options if items is None else replace(options, title=None, genre=None))
    scale = cleaning.find_scale(parsed, options)
    cleaning.check_options_apply(parsed, scale, options)
    progress("Merging repeats", 0.85)
    pairs, uncut = cleaning.training_pairs(parsed, scale, options)
    if not len(pairs):
        raise InputError(parsed.funnel.why_empty())
    parts = [Part(parsed, pairs)]
    if test is not None:
        with _naming("test file", "test_member"):
            held = parse_like(test, parsed, options)
            unfaded = replace(options, half_life=None)
            part = Part(held, cleaning.positive_pairs(held, held.rows, scale, unfaded), True)
            parts.append(without_training_pairs(part, parts[0], uncut))
            if not len(parts[1].pairs):
                raise InputError(held.funnel.why_empty())
    data = assemble(parts, scale.kind)
    catalogue = _catalogue(parsed, items, pa.array(data.item_ids, pa.large_string()), options)
    data = replace(data, titles=catalogue.titles, genres=catalogue.genres)

    summary = summarize(_name(source), opened, parts[0], scale)
    summary["items"] = None if items is None else {"name": _name(items), **catalogue.about}
    summary["test"] = None if test is None else summarize_test(_name(test), parts[1])
    summary["notices"] += catalogue.notices + data_notices(data)
    if test is not None:
        summary["notices"] += summary["test"]["notices"]
    return Reading(data, summary)


def read_test_only(source: Readable, options: ReadOptions = GUESS_ALL) -> Reading:
    """Held-out pairs with no training rows beside them."""
    reading = read_source(source, options)
    data = replace(reading.data, given_test=reading.data.r > 0)
    about_training = data_notices(reading.data)
    notices = [notice for notice in reading.summary["notices"] if notice not in about_training]
    return Reading(data, {**reading.summary, "notices": notices})


def glance(source: Source, options: ReadOptions) -> dict[str, Any] | None:
    """The part of a summary that needs no column roles, to show beside a question or an error.

    None if the file is no table. Empty if it may be one, under other options.
    """
    try:
        table = open_table(source, options)
    except AmbiguousInput as doubt:
        return glance(source, replace(options, layout="long")) if doubt.field == "layout" else None
    except InputError:
        return None if options == GUESS_ALL else {}
    return {"layout": table.layout, "chosen": table.chosen, "preview": table.preview()}


def _name(source: Readable) -> str:
    return source.name if isinstance(source, Source) else "DataFrame"


@contextmanager
def _naming(file: str, member_field: str) -> Iterator[None]:
    """Say which of several files an error is about."""
    try:
        yield
    except AmbiguousInput as doubt:
        field = member_field if doubt.field == "member" else doubt.field
        raise AmbiguousInput(f"In the {file}: {doubt.question}", field, doubt.choices) from None
    except InputError as error:
        raise InputError(f"In the {file}: {error}") from error


def _catalogue(
    parsed: Parsed, items: Readable | None, wanted: pa.Array, options: ReadOptions
) -> Catalogue:
    if items is None:
        title, genre = parsed.columns["title"], parsed.columns["genre"]
        return Catalogue(*describe(parsed.table, parsed.items, title, genre, wanted))
    with _naming("items file", "items_member"):
        table = open_table(items, ReadOptions(layout="long", member=options.items_member))
        return read_catalogue(table, wanted, options)
