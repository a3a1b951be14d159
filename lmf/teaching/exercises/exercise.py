"""An exercise, its questions, and the checking of a typed answer."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

TOLERANCE, LONGEST_ANSWER = 0.01, 24
UNREADABLE = "This could not be read as a number. Write it like 0.375, 3/8 or 37.5%."
NO_HINT = "This is not the answer. Check each step, and try again."
_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)"
# A minus sign, and the dashes that keyboards and word processors put in its place.
_DASH = re.compile("[\u2010-\u2015\u2212\uff0d]")
_ANSWER = re.compile(rf"({_NUMBER}) *(?:/ *({_NUMBER}))? *(%?)")


def rounded(value: float) -> str:
    """With up to three decimals."""
    return f"{value:z.3f}".rstrip("0").rstrip(".").replace("-", "−")


def bracketed(value: float) -> str:
    return f"({rounded(value)})" if value < 0 else rounded(value)


def added(terms: Iterable[object]) -> str:
    return " + ".join(map(str, terms)) or "0"


def listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


@dataclass(frozen=True)
class Question:
    name: str
    """Hand-in files store the answer under it, so it must not change."""
    prompt: str
    answer: float
    steps: str
    """The solution, up to its last equals sign."""
    mistakes: Mapping[str, float] = field(default_factory=dict)
    """For each common mistake, the hint that names it and the value that it leads to."""
    is_percentile: bool = False

    @property
    def solution(self) -> str:
        return f"{self.steps} = {rounded(self.answer)}"

    @property
    def tolerance(self) -> float:
        return 10 * TOLERANCE if self.is_percentile else TOLERANCE

    @property
    def tells_mistakes_apart(self) -> bool:
        """Whether no typed number can match two of the answer and the mistakes."""
        pairs = combinations([self.answer, *self.mistakes.values()], 2)
        return all(abs(one - other) > 2.5 * self.tolerance for one, other in pairs)

    def value_of(self, text: str) -> float | None:
        """The value of a decimal with a point or a comma, a fraction or a percentage."""
        # The only answers of 1,000 or more are counts, in which a comma groups the digits.
        comma = "" if self.answer >= 1000 else "."
        found = _ANSWER.fullmatch(_DASH.sub("-", text).strip().replace(",", comma))
        if not found or not (divisor := float(found[2] or 1)):
            return None
        return float(found[1]) / divisor / (100 if found[3] and not self.is_percentile else 1)

    def is_right(self, text: str) -> bool:
        value = self.value_of(text)
        return value is not None and self._matches(value, self.answer)

    def hint(self, text: str) -> str:
        """For a wrong answer."""
        if (value := self.value_of(text)) is None:
            return UNREADABLE
        named = (hint for hint, wrong in self.mistakes.items() if self._matches(value, wrong))
        if 0 < self.answer <= 1 and value > 1 and self._matches(value / 100, self.answer):
            return next(named, "This looks like a percentage. Add a % sign, or divide it by 100.")
        return next(named, NO_HINT)

    def _matches(self, value: float, wanted: float) -> bool:
        return round(abs(value - wanted), 9) <= self.tolerance


@dataclass(frozen=True)
class Exercise:
    story: str
    rows: Mapping[str, Iterable[Any]]
    """A table of the numbers, by the name of each row."""
    questions: list[Question]

    @property
    def cells(self) -> dict[str, list[str]]:
        return {
            name: [cell if isinstance(cell, str) else rounded(cell) for cell in row]
            for name, row in self.rows.items()
        }
