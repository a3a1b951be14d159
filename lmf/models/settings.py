"""Checks on the settings that several models share, and their ranges in a search."""

from dataclasses import dataclass
from typing import Any

from lmf.errors import InputError, require_positive, require_whole

MOST_FACTORS = 1024
MOST_EPOCHS = 10_000
LARGEST_REGULARIZATION = 1e18


@dataclass(frozen=True)
class Range:
    """The range of one hyperparameter in a search.

    Values are drawn on a log scale if `low` is above 0, and on a linear scale otherwise.
    With `whole=True`, only integers are drawn.
    """

    low: float
    high: float
    whole: bool = False

    def __post_init__(self) -> None:
        if not self.low <= self.high:
            raise InputError(
                f"A range must run from low to high, and not from {self.low} to {self.high}."
            )


SearchSpace = dict[str, Range | tuple[Any, ...]]
"""For each setting, its range or its choices."""


def clipped(value: Any, span: Range | tuple[Any, ...]) -> Any:
    if not isinstance(span, Range):
        return value if value in span else span[0]
    inside = min(max(value or 0, span.low), span.high)
    return int(inside) if span.whole else float(inside)


def rounded(value: float) -> float:
    """Round to three significant digits, so that it can be shown and typed back."""
    return float(f"{value:.3g}")


def require_factors(value: object) -> int:
    return require_whole("Factors", value, 1, MOST_FACTORS)


def require_epochs(value: object) -> int:
    return require_whole("Epochs", value, 1, MOST_EPOCHS)


def optional_alpha(value: object) -> float | None:
    """Its upper limit depends on the data, and is checked with the confidences."""
    return None if value is None else require_positive("Alpha", value)


def optional_regularization(value: object, *, or_zero: bool = False) -> float | None:
    if value is None:
        return None
    number = require_positive("Regularization (lambda)", value, or_zero=or_zero)
    if number > LARGEST_REGULARIZATION:
        raise InputError(
            f"Regularization (lambda) must be at most {LARGEST_REGULARIZATION:g}, not {value}."
        )
    return number


def optional_half_life(value: object) -> float | None:
    """A half-life is in days."""
    return None if value is None else require_positive("The half-life", value)
