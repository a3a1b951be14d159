"""Reads a file into Interactions, with a summary of what was read, guessed and dropped."""

from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from lmf.data.interactions import Interactions
from lmf.data.notices import data_notices
from lmf.errors import InputError
from lmf.ingest import cleaning
from lmf.ingest.assembly import assemble, without_training_pairs
from lmf.ingest.catalogue import Catalogue, describe, read_catalogue
from lmf.ingest.formats.containers import open_table
from lmf.ingest.options import NO_COLUMN, AmbiguousInput, ReadOptions, naming
from lmf.ingest.parsing import Parsed, parse, parse_like
from lmf.ingest.source import Readable, Source
from lmf.ingest.summary import Summary, account, count_baskets, notices_of, summarize
from lmf.runtime.control import progress

GUESS_ALL = ReadOptions()


@dataclass(frozen=True, eq=False)
class Reading:
    data: Interactions
    summary: Summary

    @property
    def notices(self) -> list[str]:
        return notices_of(self.summary) + data_notices(self.data)


def read_source(
    source: Readable,
    options: ReadOptions = GUESS_ALL,
    *,
    items: Readable | None = None,
    test: Readable | None = None,
) -> Reading:
    if isinstance(source, Source) and source.columns:
        options = options.with_defaults(source.columns)
    opened = open_table(source, options)
    if options.query:
        opened = replace(opened, chosen={"format": "SQL query"})
    if options.layout == "lists":
        opened = replace(opened, layout="lists")
    parsed = parse(opened, options if items is None else replace(options, title=None, genre=None))
    rules = cleaning.find_rules(parsed, options)
    cleaning.check_options_apply(parsed, options)
    progress("Merging repeats", 0.85)
    training, uncut = cleaning.training_part(parsed, rules, options)
    if not len(training.pairs):
        raise InputError(parsed.funnel.why_empty())
    parts = [training]
    if test is not None:
        with naming("the test file", member="test_member", encoding="test_encoding"):
            held = parse_like(test, parsed, options)
            part = cleaning.held_out_part(held, parsed, rules, options)
            parts.append(without_training_pairs(part, parts[0], uncut))
            if not len(parts[1].pairs):
                raise InputError(held.funnel.why_empty())
    data, log = assemble(parts, rules)
    catalogue = _catalogue(parsed, items, pa.array(data.item_ids, pa.large_string()), options)
    whole = catalogue
    if len(log.item_ids) > data.n_items:
        whole = _catalogue(parsed, items, pa.array(log.item_ids, pa.large_string()), options)
    log = replace(log, titles=whole.titles, genres=whole.genres)
    data = replace(data, titles=catalogue.titles, genres=catalogue.genres, events=log)
    data = replace(data, currency=parsed.chosen.get("currency"))

    summary = summarize(_name(source), opened, training, rules.kind)
    summary["items"] = None if items is None else {"name": _name(items), **catalogue.about}
    summary["baskets"] = count_baskets(log)
    summary["test"] = None if test is None else account(_name(test), parts[1])
    summary["notices"] += catalogue.notices
    return Reading(data, summary)


def as_first_read(options: ReadOptions, summary: Summary) -> ReadOptions:
    """Options that repeat the guesses in a stored summary, which another release may have made."""
    weights = {event["event"]: event["weight"] for event in summary["events"]}
    options = replace(options, event_weights=weights or None)
    if not summary["test"] and "files" not in summary["chosen"]:  # Each file has its own encoding.
        options = replace(options, encoding=summary["encoding"])
    chosen = summary["chosen"]
    options = replace(options, date_order=options.date_order or chosen.get("date_order"))
    if not chosen.get("guests"):
        options = replace(options, guest=NO_COLUMN)
    options = options.with_defaults({r: chosen.get(r) or NO_COLUMN for r in ("status", "basket")})
    if summary["layout"] != "long":
        return replace(options, time=summary["columns"]["time"] or NO_COLUMN)
    if summary["test"]:  # Its layout and its columns are its own, and are guessed again.
        columns = {role: summary["columns"][role] for role in ("value", "time", "event")}
        return options.with_defaults({role: name for role, name in columns.items() if name})
    columns = {role: name or NO_COLUMN for role, name in summary["columns"].items()}
    return options.with_defaults(columns | {"layout": "long"})


def glance(source: Source, options: ReadOptions) -> dict[str, Any] | None:
    """The part of a summary that needs no column roles, to show beside a question or an error.

    It is None if the file is not a table, and empty if other options might open it.
    """
    try:
        table = open_table(source, options)
    except AmbiguousInput as doubt:
        if doubt.field == "encoding":
            return {}
        return glance(source, replace(options, layout="long")) if doubt.field == "layout" else None
    except InputError:
        return None if options == GUESS_ALL else {}
    return {"layout": table.layout, "chosen": table.chosen, "preview": table.preview()}


def _name(source: Readable) -> str:
    return source.name if isinstance(source, Source) else "DataFrame"


def _catalogue(
    parsed: Parsed, items: Readable | None, wanted: pa.Array, options: ReadOptions
) -> Catalogue:
    if items is None:
        title, genre = parsed.columns["title"], parsed.columns["genre"]
        return Catalogue(*describe(parsed.table, parsed.items, title, genre, wanted))
    with naming("the items file", member="items_member", encoding="items_encoding"):
        opening = ReadOptions(
            layout="long", member=options.items_member, encoding=options.items_encoding
        )
        table = open_table(items, opening)
        found = read_catalogue(table, wanted, options)
    notices = [told | {"file": "items"} for told in table.notices]
    about = found.about | {key: table.chosen.get(key) for key in ("encoding", "decoded_line")}
    return replace(found, about=about, notices=[*notices, *found.notices])
