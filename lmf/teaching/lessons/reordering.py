"""Challenges that are solved by reordering a list."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

from lmf.teaching.lessons.lesson import Challenge, Example, Figures

ROUNDING = 1e-9
Explanation = str | Callable[[Example], str]


def best_first(letters: str, values: Mapping[str, int]) -> str:
    return "".join(sorted(letters, key=lambda item: -values.get(item, 0)))


def swaps(letters: str, values: Mapping[str, int]) -> list[Example]:
    """Every exchange of two items that have different values."""
    return [
        {"list": letters.translate(str.maketrans(one + other, other + one))}
        for one, other in combinations(letters, 2)
        if values.get(one) != values.get(other)
    ]


@dataclass(frozen=True)
class Shifts:
    """Challenges to move one figure from what it `was`, and to leave another the `same`."""

    was: Figures
    edits: Sequence[Example]

    def up(self, key: str, task: str, explanation: Explanation, same: str = "") -> Challenge:
        return Challenge(task, explanation, partial(self._has_moved, key, 1, same), self.edits)

    def down(self, key: str, task: str, explanation: Explanation, same: str = "") -> Challenge:
        return Challenge(task, explanation, partial(self._has_moved, key, -1, same), self.edits)

    def _has_moved(self, key: str, sign: int, same: str, _: Example, now: Figures) -> bool:
        change = {name: (now[name] or 0) - (self.was[name] or 0) for name in now}
        return sign * change[key] > ROUNDING and (not same or abs(change[same]) < ROUNDING)
