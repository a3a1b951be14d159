"""How the values of a lesson's example are written in an address."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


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


def matrix(default: str) -> Field:
    """A digit for each cell, and a dash between rows."""
    return pattern(default, re.sub(r"\d", "[0-9]", default))


def rows_of(text: str) -> list[list[int]]:
    return [[int(digit) for digit in row] for row in text.split("-")]
