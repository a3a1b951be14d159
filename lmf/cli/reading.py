"""The flags that say how to read a file."""

import functools
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any

import click

from lmf.api.data import read
from lmf.cli.config import from_recipe
from lmf.cli.flags import Command, all_of
from lmf.data.interactions import Interactions
from lmf.errors import InputError
from lmf.ingest.options import CHOICES, ReadOptions, flag_of
from lmf.ingest.source import Source

# The metavar, the type and the help of each field of ReadOptions that takes one value.
FLAGS: dict[str, tuple[str | None, type, str]] = {
    "query": ("SQL", str, "Read the rows that this SELECT returns. FILE is then a database URL."),
    "user": ("COLUMN", str, "The column of user ids. A COLUMN is a name, or a position from 0."),
    "item": ("COLUMN", str, "The column of item ids."),
    "value": (
        "COLUMN",
        str,
        "The column of ratings, counts or amounts. With none, each row counts once.",
    ),
    "time": ("COLUMN", str, "The column of timestamps, or none."),
    "event": ("COLUMN", str, "The column of event types (such as view or cart), or none."),
    "basket": ("COLUMN", str, "The column of order ids or visit ids, or none."),
    "title": ("COLUMN", str, "The column of item titles (in the --items file, if given), or none."),
    "genre": ("COLUMN", str, "The column of genres (in the --items file, if given), or none."),
    "price": ("COLUMN", str, "The column of unit prices, for the revenue metric."),
    "revenue": ("COLUMN", str, "The column of row totals in money. Use it instead of --price."),
    "segment": ("COLUMN", str, "A column that groups users, such as their country."),
    "currency": ("CODE", str, "Keep only the rows in this currency, such as EUR."),
    "status": ("COLUMN", str, "The column that marks cancelled orders. With none, they count."),
    "guest": ("ID", str, "The user id of all guests, whose rows are dropped, or none."),
    "layout": (
        None,
        str,
        "long has one row per interaction, wide is a table of users × items, and lists has one "
        "line per user.",
    ),
    "encoding": ("NAME", str, "The text encoding of FILE, such as utf-8 or cp1252."),
    "items_encoding": ("NAME", str, "The text encoding of the --items file."),
    "test_encoding": ("NAME", str, "The text encoding of the --test file."),
    "member": ("NAME", str, "The file to read inside a zip, the sheet of a workbook, or all."),
    "items_member": ("NAME", str, "The same as --member, for the --items file."),
    "test_member": ("NAME", str, "The same as --member, for the --test file."),
    "delimiter": (
        "MARK",
        str,
        "The column separator: comma, semicolon, tab, pipe, space, :: or any one character.",
    ),
    "skip_rows": ("N", int, "The number of lines to skip above the table."),
    "decimal": (None, str, "The decimal mark."),
    "date_order": (None, str, "How to read a date such as 01/02/24."),
    "value_kind": (
        None,
        str,
        "How rows of the same user and item are merged: the latest rating is kept, and counts or "
        "amounts are added up.",
    ),
    "low_ratings": (
        None,
        str,
        "What to do with ratings of 0 or less: drop them, keep them as seen, or shift the scale to "
        "start at 1.",
    ),
    "half_life": ("DAYS", float, "Halve the weight of a row for every DAYS days of its age."),
    "min_rating": ("X", float, "Keep user-item pairs whose value is at least X."),
    "min_per_user": ("N", int, "Keep users with at least N items."),
    "min_per_item": ("N", int, "Keep items with at least N users."),
    "max_per_user": ("N", int, "Remove users with more than N items. They are usually bots."),
    "since": ("DATE", str, "Keep rows from this day on, such as 2024-01-31."),
    "until": ("DATE", str, "Keep rows up to and including this day."),
    "sample_users": ("N", int, "Keep N random users."),
    "sample_seed": ("N", int, "The random seed for --sample-users."),
}


@dataclass(frozen=True)
class Reader:
    options: ReadOptions
    items: Source | None

    def read(self, file: str, test: str | None = None) -> Interactions:
        return read(file, items=self.items, test=test, **self.options.to_json())


def reading_options(command: Command) -> Command:
    """Add every reading flag. The command receives them as a `reader`."""

    @functools.wraps(command)
    def gathered(*arguments: Any, items: str | None, **given: Any) -> Any:
        chosen = {field.name: given.pop(field.name) for field in fields(ReadOptions)}
        weights = (*from_recipe("event_weights"), *chosen["event_weights"])
        chosen["event_weights"] = dict(map(_event_weight, weights)) or None
        source = None if items is None else Source.of(items)
        return command(*arguments, reader=Reader(ReadOptions(**chosen), source), **given)

    flags = [
        click.option(
            flag_of(name),
            name,
            metavar=metavar,
            type=click.Choice(list(CHOICES[name])) if name in CHOICES else kind,
            help=text,
        )
        for name, (metavar, kind, text) in FLAGS.items()
    ]
    flags += [
        click.option(
            "--header/--no-header", default=None, help="Whether the first row holds column names."
        ),
        click.option(
            flag_of("event_weights"),
            "event_weights",
            multiple=True,
            metavar="EVENT=X",
            help="The weight of an event type, such as cart=3. You can repeat this option.",
        ),
        click.option("--items", metavar="FILE", help="A file of item titles and genres."),
    ]
    return all_of(*flags)(gathered)


def _event_weight(given: str) -> tuple[str, float]:
    event, _, weight = given.rpartition("=")
    with suppress(ValueError):
        if event:
            return event, float(weight)
    raise InputError(f"--event-weight takes an event and a number, such as cart=3, not {given}.")
