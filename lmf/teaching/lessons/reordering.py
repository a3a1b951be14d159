"""Challenges that are solved by reordering a list."""

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations

from lmf.teaching.lessons.lesson import Challenge, Example, Figures

ROUNDING = 1e-9


def best_first(letters: str, values: Mapping[str, int]) -> str:
    return "".join(sorted(letters, key=lambda item: -values.get(item, 0)))


def swaps(letters: str, values: Mapping[str, int]) -> list[Example]:
    """Every exchange of two items that have different values."""
    return [
        {"list": letters.translate(str.maketrans(one + other, other + one))}
        for one, other in combinations(letters, 2)
        if values.get(one) != values.get(other)
    ]


def shift(
    was: Figures,
    task: str,
    explanation: str | Callable[[Example], str],
    edits: Sequence[Example],
    *,
    up: str = "",
    down: str = "",
    same: Sequence[str] = (),
) -> Challenge:
    """Move one figure up or down from what it `was`, and leave others the same."""

    def is_met(_: Example, now: Figures) -> bool:
        change = {key: (now[key] or 0) - (was[key] or 0) for key in now}
        moved = change[up] if up else -change[down]
        return moved > ROUNDING and all(abs(change[key]) < ROUNDING for key in same)

    return Challenge(task, explanation, is_met, edits)
