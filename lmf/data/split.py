"""Train, validation and test."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lmf.data.fold import Fold
from lmf.data.interactions import Interactions
from lmf.errors import InputError, require_choice, require_seed

TRAIN, VALIDATION, TEST = 0, 1, 2
PARTS = ("train", "validation", "test")
VALIDATION_SHARE, TEST_SHARE = 0.1, 0.2
METHODS = {
    "holdout": "A random 70/10/20 of each user's items.",
    "leave-one-out": "One random item of each user for test, and one for validation.",
    "leave-last-out": "Each user's latest item for test, and the one before for validation.",
    "time": "The earliest 70% of all pairs train, the next 10% validate, the last 20% test.",
}
TIMED_METHODS = ("leave-last-out", "time")

Stage = Literal["sample", "validation", "test"]
"""What a fit is judged on. "sample" is validation on a fixed sample of a large data set's users."""


@dataclass(frozen=True, eq=False, repr=False)
class Split:
    data: Interactions
    method: str
    seed: int
    part: NDArray[np.int8]
    """TRAIN, VALIDATION or TEST for each pair."""
    _folds: dict[Stage, Fold] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Split({self.method}, {self.sizes})"

    @property
    def sizes(self) -> dict[str, int]:
        return dict(zip(PARTS, np.bincount(self.part, minlength=3).tolist(), strict=True))

    def fold(self, stage: Stage) -> Fold:
        """Validation fits on train. Test fits on train + validation."""
        if stage not in self._folds:
            if stage == "sample":
                self._folds[stage] = self.fold("validation").live_sample()
            else:
                self.require_held_out(stage)
                part = PARTS.index(stage)
                self._folds[stage] = Fold.of(self.data, self.part < part, self.part == part)
        return self._folds[stage]

    def require_held_out(self, *stages: Stage) -> None:
        """By default, for both test and validation."""
        for stage in stages or ("test", "validation"):
            if not self.sizes[stage]:
                raise InputError(self._why_empty(stage))

    def to_frame(self, part: str) -> pd.DataFrame:
        """One part's pairs with their original ids."""
        require_choice("The part", part, PARTS)
        return self.data.to_frame()[self.part == PARTS.index(part)].reset_index(drop=True)

    def _why_empty(self, stage: str) -> str:
        if self.method == "time":
            return f"A cut in time leaves nothing for {stage}: too many pairs share one time."
        if np.bincount(self.data.user).max() == 1:
            return "Every user has only one item, so nothing can be held out to evaluate on."
        return f"No user has enough items to hold one out for {stage}: that takes three."


def split(data: Interactions, method: str = "holdout", seed: int = 0) -> Split:
    """Divide the pairs. A separate test file is the test part, and `method` carves validation."""
    require_choice("The split", method, METHODS)
    rng = np.random.default_rng(require_seed(seed))
    part = np.full(len(data), TEST, np.int8)
    free = np.ones(len(data), bool) if data.given_test is None else ~data.given_test
    test_share = TEST_SHARE if data.given_test is None else 0.0
    times = _times(data, method)[free] if method in TIMED_METHODS else None
    if free.any():
        if times is not None and method == "time":
            part[free] = _cut_in_time(times, test_share)
        else:
            part[free] = _cut_each_user(data.user[free], times, method, test_share, rng)
    return Split(data, method, seed, part)


def _times(data: Interactions, method: str) -> NDArray[np.float64]:
    if data.time is None or np.isnan(data.time).all():
        raise InputError(f"The {method} split needs a time column, and this data has none.")
    # A pair of unknown time counts as the earliest, so it is never taken for the future.
    return np.where(np.isnan(data.time), -np.inf, data.time)


def _validation_share(test_share: float) -> float:
    """Validation stands to train as 1 to 7, whether or not test is carved from the same rows."""
    return VALIDATION_SHARE * (1 - test_share) / (1 - TEST_SHARE)


def _cut_in_time(times: NDArray[np.float64], test_share: float) -> NDArray[np.int8]:
    shares = np.array([1 - test_share - _validation_share(test_share), 1 - test_share])
    last = np.maximum(np.round(shares * len(times)).astype(int) - 1, 0)
    # Pairs of one moment stay on one side of a cut.
    return np.searchsorted(np.sort(times)[last], times, side="left").astype(np.int8)


def _cut_each_user(
    user: NDArray[np.int32],
    times: NDArray[np.float64] | None,
    method: str,
    test_share: float,
    rng: np.random.Generator,
) -> NDArray[np.int8]:
    counts = np.bincount(user)
    shuffled = rng.permutation(len(user))
    keys = (user[shuffled],) if times is None else (times[shuffled], user[shuffled])
    order = shuffled[np.lexsort(keys)]
    from_end = np.empty(len(user), np.int64)
    from_end[order] = np.cumsum(counts)[user[order]] - 1 - np.arange(len(user))

    def held(share: float, available: NDArray[np.int64]) -> NDArray[np.int64]:
        wanted = np.maximum(np.floor(share * counts + 0.5), 1) if method == "holdout" else 1
        return np.minimum(wanted if share else 0, np.maximum(available - 1, 0)).astype(np.int64)

    tested = held(test_share, counts)
    validated = held(_validation_share(test_share), counts - tested)
    return (from_end < tested[user]).astype(np.int8) + (from_end < (tested + validated)[user])
