"""The options for reading a file. None means that the option is detected, or is off."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import Any

from lmf.data.calendar import checked_day
from lmf.errors import (
    InputError,
    prefixed,
    require_choice,
    require_finite,
    require_positive,
    require_seed,
    require_whole,
)

Column = str | int
"""A column's name, its position from 0, or NO_COLUMN."""
NO_COLUMN = "none"
ROW_ROLES = ("user", "item", "value", "time", "event")
MONEY_AND_SEGMENT = ("price", "revenue", "segment")  # These are never guessed.
ROLES = (*ROW_ROLES, "title", "genre", *MONEY_AND_SEGMENT, "status", "basket")
DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " ", "::": "::"}
CHOICES = {
    "layout": {
        "long": "One row for each interaction",
        "wide": "A table of users × items",
        "lists": "A user, then their items",
    },
    "decimal": {"point": "A point, as in 1,234.5", "comma": "A comma, as in 1.234,5"},
    "date_order": {
        "day-first": "Day first, as in 31/01",
        "month-first": "Month first, as in 01/31",
        "year-first": "Year first, as in 24/01/31",
    },
    "value_kind": {
        "rating": "A rating: the latest one is used",
        "count": "A count: repeats are added up",
        "amount": "An amount: repeats are added up",
    },
    "low_ratings": {
        "drop": "Drop them",
        "seen": "Keep them as seen, but unrated",
        "shift": "Shift the scale to start at 1",
    },
}
# Any name that Python knows may be given. These are the ones that are offered.
ENCODINGS = {
    "utf-8": "Unicode",
    "utf-16": "Unicode",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp932": "Japanese, Shift JIS",
    "cp949": "Korean",
    "gb18030": "Simplified Chinese, GBK",
    "cp950": "Traditional Chinese, Big5",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "euc-jp": "Japanese",
    "koi8-r": "Russian",
    "mac-roman": "Western European, on old Macs",
}
ALL_MEMBERS = "all"
LARGEST_WEIGHT = 1e9


@dataclass(frozen=True)
class ReadOptions:
    user: Column | None = None
    item: Column | None = None
    value: Column | None = None
    time: Column | None = None
    event: Column | None = None
    title: Column | None = None
    """In the items file if there is one, like `genre`."""
    genre: Column | None = None

    layout: str | None = None
    encoding: str | None = None
    member: str | None = None
    items_member: str | None = None
    test_member: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    decimal: str | None = None
    date_order: str | None = None

    value_kind: str | None = None
    low_ratings: str | None = None
    """What becomes of ratings of 0 or less."""
    event_weights: Mapping[str, float] | None = None
    half_life: float | None = None
    """In days."""

    min_rating: float | None = None
    min_per_user: int | None = None
    min_per_item: int | None = None
    since: str | None = None
    until: str | None = None
    """An ISO date. The day itself is included, as it is for `since`."""
    sample_users: int | None = None
    sample_seed: int | None = None
    price: Column | None = None
    """Of one unit."""
    revenue: Column | None = None
    """A row's total."""
    segment: Column | None = None
    query: str | None = None
    """The SQL that gave the rows. It runs once: a workspace keeps a copy of its result."""
    items_encoding: str | None = None
    test_encoding: str | None = None
    """If it is not that of `encoding`."""
    max_per_user: int | None = None
    """Users with more items are left out, as bots."""
    currency: str | None = None
    """Only this currency's rows are kept."""
    status: Column | None = None
    """It marks the cancelled orders."""
    guest: str | None = None
    """The user id that stands for all guests, or NO_COLUMN."""
    basket: Column | None = None
    """The order or the visit. It may be the user's column too."""

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) is not None:
                require_choice(flag_of(name), getattr(self, name), choices)
        for name, low in (
            ("skip_rows", 0),
            ("min_per_user", 1),
            ("min_per_item", 1),
            ("max_per_user", 1),
            ("sample_users", 1),
        ):
            if getattr(self, name) is not None:
                require_whole(flag_of(name), getattr(self, name), low, 10**9)
        if self.sample_seed is not None:
            require_seed(self.sample_seed)
        if self.half_life is not None:
            require_positive("The half-life", self.half_life)
        if self.min_rating is not None:
            require_finite("The minimum rating", self.min_rating)
        for event, weight in (self.event_weights or {}).items():
            if abs(require_finite(f"The weight of {event}", weight)) > LARGEST_WEIGHT:
                raise InputError(f"The weight of {event} must be within ±{LARGEST_WEIGHT:,.0f}.")
        if not {self.price, self.revenue} & {None, NO_COLUMN}:
            raise InputError(
                "Both a price column and a revenue column were given. Choose just one."
            )
        if self.max_per_user and self.max_per_user < (self.min_per_user or 0):
            raise InputError("The maximum number of items per user must not be below the minimum.")
        if self.guest is not None:
            object.__setattr__(self, "guest", str(self.guest))
        self._check_delimiter()
        self._check_dates()

    def __hash__(self) -> int:
        return hash(tuple(self.flags()))

    @property
    def separator(self) -> str | None:
        """The delimiter's own characters."""
        if self.delimiter is None:
            return None
        return "\t" if self.delimiter == r"\t" else DELIMITERS.get(self.delimiter, self.delimiter)

    def to_json(self) -> dict[str, Any]:
        """The options that are set."""
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        given["event_weights"] = dict(self.event_weights) if self.event_weights else None
        return {name: value for name, value in given.items() if value is not None}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "ReadOptions":
        known = [field.name for field in fields(cls)]
        for name in stored:
            require_choice("A reading option", name, known)
        return cls(**stored)

    def with_defaults(self, defaults: Mapping[str, Column]) -> "ReadOptions":
        """With these columns for the roles that are not chosen."""
        has_price = self.price not in (None, NO_COLUMN)
        unset = {role: name for role, name in defaults.items() if getattr(self, role) is None}
        return self.from_json(
            self.to_json() | unset | ({"revenue": self.revenue} if has_price else {})
        )

    def flags(self) -> list[str]:
        """The command-line arguments that repeat these options."""
        arguments = []
        for name, value in self.to_json().items():
            if name == "header":
                arguments.append("--header" if value else "--no-header")
            elif name == "event_weights":
                for event, weight in sorted(value.items()):
                    arguments += [flag_of(name), f"{event}={float(weight)}"]
            else:
                arguments += [flag_of(name), str(value)]
        return arguments

    def _check_delimiter(self) -> None:
        mark = self.separator
        if mark is None or mark == "::":
            return
        if len(mark) == 1 and mark.isascii() and not mark.isalnum() and mark not in "\"'\\\r\n\0":
            return
        raise InputError(
            f"The delimiter must be {', '.join(DELIMITERS)} or one punctuation mark, not {mark}."
        )

    def _check_dates(self) -> None:
        for name in ("since", "until"):
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, checked_day(flag_of(name), given))
        if self.since and self.until and self.since > self.until:
            raise InputError(f"The date range ends ({self.until}) before it starts ({self.since}).")


def flag_of(field: str) -> str:
    return "--event-weight" if field == "event_weights" else "--" + field.replace("_", "-")


class AmbiguousInput(InputError):
    """A file can be read in several ways. Set the option `field` to one of `choices`."""

    def __init__(self, question: str, field: str, choices: list[str]) -> None:
        shown = ", ".join(choices[:12]) + (", …" if len(choices) > 12 else "")
        super().__init__(f"{question} Choose with {flag_of(field)}: {shown}.")
        self.question, self.field, self.choices = question, field, choices


@contextmanager
def naming(file: str, **own_fields: str) -> Iterator[None]:
    """Say which of several files an error is about, and which of its options settles it."""
    try:
        yield
    except AmbiguousInput as doubt:
        question = f"In {file}: {doubt.question}"
        raise AmbiguousInput(
            question, own_fields.get(doubt.field, doubt.field), doubt.choices
        ) from None
    except InputError as error:
        raise InputError(prefixed(f"In {file}: ", error.message)) from error
