"""What a lesson is: an example to edit, its worked figures, and a challenge."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import pandas as pd

from lmf.errors import InputError
from lmf.teaching.fields import Field

Example = dict[str, Any]
"""A value for each of a lesson's fields. Its `str` is what the address holds."""
Figures = dict[str, float | None]


@dataclass(frozen=True)
class Worked:
    formulas: list[str]
    """LaTeX, with the example's numbers filled in."""
    figures: Figures
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    remark: str = ""


@dataclass(frozen=True)
class Challenge:
    task: str
    explanation: str | Callable[[Example], str]
    """The explanation that is shown when the challenge is solved."""
    is_met: Callable[[Example, Figures], object]
    edits: Sequence[Example]
    """Edits of the starting example. The challenge is only set if one of them solves it."""

    def explanation_for(self, example: Example) -> str:
        return self.explanation(example) if callable(self.explanation) else self.explanation


@dataclass(frozen=True, eq=False, kw_only=True)
class Lesson:
    address: str
    title: str
    question: str
    idea: str
    misleads: str
    fields: dict[str, Field]
    work: Callable[[Example], Worked]
    challenges: Callable[[Example, Figures], Iterable[Challenge]]
    """For a starting example and its figures, in order of preference."""
    metrics: tuple[str, ...] = ()
    terms: Mapping[str, str] = field(default_factory=dict)
    """Words and symbols, each with its definition."""
    fits_models: bool = False
    holds: Mapping[str, str] = field(default_factory=dict)
    """The fields that must stay as in the starting example, each with its name in words."""
    modes: tuple[str, ...] = ()
    """The fields that have a challenge for each of their values."""

    @property
    def opening(self) -> Example:
        return {name: one.default for name, one in self.fields.items()}

    def read(self, address: Mapping[str, str]) -> Example:
        """Parameters of other names are ignored: mail and chat programs add their own."""
        given = {
            name: self.fields[name].read(address[name]) for name in self.fields.keys() & address
        }
        if unreadable := sorted(name for name, value in given.items() if value is None):
            raise InputError(
                f"The link's {' and '.join(unreadable)} could not be read, "
                "so this is the lesson's default example."
            )
        return self.opening | given

    def written(self, example: Example) -> dict[str, str]:
        """For an address, which leaves out the defaults."""
        return {name: str(now) for name, now in example.items() if now != self.fields[name].default}

    def challenge(self, start: Example, example: Example) -> Challenge | None:
        """The first that can be solved from `start`, and that `start` does not solve already."""
        return _challenge(self, tuple((start | {n: example[n] for n in self.modes}).items()))

    def changed_fixed_fields(self, start: Example, example: Example) -> list[str]:
        """The fields of `holds` that were changed. While there are any, nothing is solved."""
        return [name for name in self.holds if example[name] != start[name]]

    def is_solved(self, start: Example, example: Example, figures: Figures) -> bool:
        challenge = self.challenge(start, example)
        if challenge is None or self.changed_fixed_fields(start, example):
            return False
        return bool(challenge.is_met(example, figures))


@lru_cache(maxsize=1024)
def _challenge(lesson: Lesson, fields: tuple[tuple[str, Any], ...]) -> Challenge | None:
    start = dict(fields)
    figures = lesson.work(start).figures
    for challenge in lesson.challenges(start, figures):
        tried = (start | edit for edit in challenge.edits)
        if not challenge.is_met(start, figures) and any(
            challenge.is_met(example, lesson.work(example).figures) for example in tried
        ):
            return challenge
    return None
