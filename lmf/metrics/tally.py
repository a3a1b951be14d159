"""What a metric returns."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray


class Undefined(Exception):
    """The metric does not apply. The message says why in a few words: "needs ratings"."""


def as_clause(reason: str) -> str:
    """A short reason with its subject, to stand in a sentence."""
    subject = {"needs": "it ", "not": "it is "}.get(reason.partition(" ")[0], "")
    return subject + reason


@dataclass(frozen=True, eq=False)
class Tally:
    """A numerator and a denominator for each user of the audience, or of the data if pooled.

    The figure is the ratio of their sums. A denominator of 0 leaves the user out.
    """

    numerator: NDArray[np.float64]
    denominator: NDArray[np.float64]
    is_amount: bool = False
    """True if a value has no upper limit, even where none of these is above 1."""
    owners: NDArray[np.int32] | None = None
    """The user of each row, where the rows are cases and a user can have several."""

    @classmethod
    def mean(cls, values: NDArray[np.generic], counted: NDArray[np.bool_]) -> "Tally":
        """The plain mean of `values` over the counted users."""
        return cls(np.where(counted, values, 0).astype(float), counted.astype(float))

    @property
    def counted(self) -> NDArray[np.bool_]:
        return self.denominator > 0

    @property
    def value(self) -> float | None:
        total = self.denominator.sum()
        return float(self.numerator.sum() / total) if total > 0 else None

    @property
    def per_user(self) -> NDArray[np.float64]:
        """NaN for the users left out."""
        return self.numerator / np.where(self.counted, self.denominator, np.nan)

    def among(self, users: NDArray[np.bool_]) -> "Tally":
        return replace(self, numerator=self.numerator * users, denominator=self.denominator * users)

    def by_user(self) -> "Tally":
        """With each user's cases in one row, since those are not independent of each other."""
        if self.owners is None:
            return self
        top, bottom = (np.bincount(self.owners, row) for row in (self.numerator, self.denominator))
        return Tally(top.astype(float), bottom.astype(float), self.is_amount)


@dataclass(frozen=True, eq=False)
class Measured:
    """A figure, or the reason that there is none. Catalogue-wide figures have no tally."""

    value: float | None
    tally: Tally | None = None
    reason: str = ""
    windows: tuple["Measured", ...] = ()
    """For a figure pooled over several windows or folds, each one's own."""
