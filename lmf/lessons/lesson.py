"""What a lesson is, and how its example is written in an address."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from lmf.errors import InputError

Example = dict[str, Any]
"""A value for each of a lesson's fields. Its `str` is what the address holds."""


@dataclass(frozen=True)
class Field:
    """One of `options`, or else text that `accepts` passes."""

    default: Any
    options: Sequence[Any] = ()
    accepts: Callable[[str], object] = lambda text: False

    def read(self, text: str) -> Any:
        """None if the text is no value of this field."""
        named = {str(option): option for option in self.options}
        return named.get(text, text if self.accepts(text) else None)


def pattern(default: str, expression: str) -> Field:
    return Field(default, accepts=re.compile(expression).fullmatch)


def order(letters: str) -> Field:
    return Field(letters, accepts=lambda text: sorted(text) == sorted(letters))


def marks(default: str, letters: str, values: Sequence[int] = ()) -> Field:
    """Some of the letters, in order. Given `values`, each is followed by one: A5C3."""
    value = f"(?:{'|'.join(map(str, values))})" if values else ""
    return pattern(default, "".join(f"(?:{letter}{value})?" for letter in letters))


def values_of(marked: str) -> dict[str, int]:
    """A5C3 as a dict. A letter alone counts 1."""
    return {letter: int(value or 1) for letter, value in re.findall(r"([A-Z])(\d*)", marked)}


@dataclass(frozen=True)
class Worked:
    formulas: list[str]
    """LaTeX, with the example's numbers filled in."""
    figures: dict[str, float | None]
    solved: bool
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    remark: str = ""


@dataclass(frozen=True)
class Lesson:
    address: str
    title: str
    question: str
    idea: str
    challenge: str
    moral: str
    """What solving the challenge has shown."""
    misleads: str
    metrics: tuple[str, ...]
    fields: dict[str, Field]
    work: Callable[[Example], Worked]
    fits_models: bool = False
    holds: Mapping[str, str] = field(default_factory=dict)
    """The fields that the challenge wants as the lesson opens, each with its name in words."""

    @property
    def opening(self) -> Example:
        return {name: one.default for name, one in self.fields.items()}

    def read(self, address: Mapping[str, str]) -> Example:
        """Parameters of other names are passed over: mail and chat programs add their own."""
        given = {
            name: self.fields[name].read(address[name]) for name in self.fields.keys() & address
        }
        if unreadable := sorted(name for name, value in given.items() if value is None):
            raise InputError(
                f"The link's {' and '.join(unreadable)} could not be read, "
                "so this is the lesson's default example."
            )
        return self.opening | given

    def strayed(self, example: Example) -> list[str]:
        """The held fields that were changed, so that the challenge cannot be solved."""
        return [name for name in self.holds if example[name] != self.fields[name].default]
