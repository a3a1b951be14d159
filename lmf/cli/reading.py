"""The flags that say how to read a file."""

import functools
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from lmf.cli.config import from_recipe
from lmf.errors import InputError
from lmf.ingest.options import CHOICES, ReadOptions, flag_of
from lmf.ingest.source import Source

# The metavar, the type and the help of each field of ReadOptions that takes one value.
FLAGS: dict[str, tuple[str | None, type, str]] = {
    "query": ("SQL", str, "Read the rows of this SELECT. FILE is then a database's address."),
    "user": ("COLUMN", str, "The user's column: a name, or a position from 0."),
    "item": ("COLUMN", str, "The item's column."),
    "value": ("COLUMN", str, "The rating, count or amount; none counts each row once."),
    "time": ("COLUMN", str, "The time's column, or none."),
    "event": ("COLUMN", str, "The event type's column, or none."),
    "title": ("COLUMN", str, "The titles' column (in --items, if given), or none."),
    "genre": ("COLUMN", str, "The genres' column (in --items, if given), or none."),
    "price": ("COLUMN", str, "The price of one unit, for matched revenue."),
    "revenue": ("COLUMN", str, "A row's total in money, in place of --price."),
    "segment": ("COLUMN", str, "A column that groups users, such as their country."),
    "layout": (None, str, "A row an interaction, users × items, or a line a user."),
    "encoding": ("NAME", str, "The text's encoding, such as utf-8 or cp1252."),
    "items_encoding": ("NAME", str, "The same for --items."),
    "test_encoding": ("NAME", str, "The same for --test."),
    "member": ("NAME", str, "The file inside a zip, or the sheet of a workbook."),
    "items_member": ("NAME", str, "The same for --items."),
    "test_member": ("NAME", str, "The same for --test."),
    "delimiter": ("MARK", str, "comma, semicolon, tab, pipe, space, :: or one character."),
    "skip_rows": ("N", int, "How many lines stand above the table."),
    "decimal": (None, str, "The decimal mark."),
    "date_order": (None, str, "How to read 01/02/2024."),
    "value_kind": (None, str, "The latest rating stands; counts and amounts add up."),
    "low_ratings": (None, str, "What becomes of ratings of 0 or less."),
    "half_life": ("DAYS", float, "Halve a row's weight for each DAYS of its age."),
    "min_rating": ("X", float, "Keep pairs whose value is at least X."),
    "min_per_user": ("N", int, "Keep users with at least N items."),
    "min_per_item": ("N", int, "Keep items with at least N users."),
    "max_per_user": ("N", int, "Leave out users with more than N items, who are usually bots."),
    "since": ("DATE", str, "Keep rows from this day on (2024-01-31)."),
    "until": ("DATE", str, "Keep rows up to and including this day."),
    "sample_users": ("N", int, "Keep N random users."),
    "sample_seed": ("N", int, "The seed of that sample."),
}


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add every reading flag. The command receives them as `options` and `items`."""

    @functools.wraps(command)
    def gathered(*arguments: Any, items: str | None, **given: Any) -> Any:
        chosen = {field.name: given.pop(field.name) for field in fields(ReadOptions)}
        weights = (*from_recipe("event_weights"), *chosen["event_weights"])
        chosen["event_weights"] = dict(map(_event_weight, weights)) or None
        source = None if items is None else Source.of(items)
        return command(*arguments, options=ReadOptions(**chosen), items=source, **given)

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
        click.option("--header/--no-header", default=None, help="Whether columns have names."),
        click.option(
            flag_of("event_weights"),
            "event_weights",
            multiple=True,
            metavar="EVENT=X",
            help="An event's weight, such as cart=3. May be repeated.",
        ),
        click.option("--items", metavar="FILE", help="A file of titles and genres."),
    ]
    return functools.reduce(lambda inner, flag: flag(inner), reversed(flags), gathered)


def _event_weight(given: str) -> tuple[str, float]:
    event, _, weight = given.rpartition("=")
    try:
        if event:
            return event, float(weight)
    except ValueError:
        pass
    raise InputError(f"--event-weight takes an event and a number, such as cart=3, not {given}.")
