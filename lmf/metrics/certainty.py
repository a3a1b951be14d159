"""Bootstrap confidence intervals and paired permutation tests, both over users."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from lmf.metrics.tally import Tally
from lmf.runtime.blas import single_threaded_blas
from lmf.runtime.cache import Cache

RESAMPLES = 2000
LEVEL = 0.05
FEWEST_USERS = 20
# With more users than this, they are split into this many random groups, which are resampled.
MOST_GROUPS = 1000
ROUNDING = 1e-12
# By the number of users. One chart of rHR needs an entry for each rating.
_DRAWS: Cache[int, NDArray[np.float64]] = Cache(96, lambda draws: draws.nbytes)

Outcome = Literal[
    "better", "worse", "higher", "lower", "too close to call", "too few users", "withheld"
]


@dataclass(frozen=True)
class Difference:
    """A run's figure minus the reference's, on the same users."""

    value: float
    low: float
    high: float
    p: float
    """The p-value, after Holm's correction for multiple comparisons."""
    wins: int
    ties: int
    losses: int
    verdict: Outcome

    @property
    def users(self) -> int:
        return self.wins + self.ties + self.losses


@single_threaded_blas()
def interval(tally: Tally) -> tuple[float, float]:
    """The 95% percentile-bootstrap interval. NaN with fewer than two users."""
    if tally.counted.sum() < 2:
        return np.nan, np.nan
    sums = _grouped(np.column_stack([tally.numerator, tally.denominator])[tally.counted])
    resampled = _draws(len(sums)) @ sums
    return _percentile_interval(resampled[:, 0] / resampled[:, 1])


@single_threaded_blas()
def paired_tests(
    tallies: Sequence[Tally], reference: Tally, direction: int = 1
) -> list[Difference | None]:
    """Each tally against the reference, with Holm's correction. None where no user is shared.

    `direction` is 1 where higher is better, -1 where lower is, and 0 where neither is.
    """
    found = [_paired_test(tally, reference, direction) for tally in tallies]
    rising = sorted((test.p, place, test) for place, test in enumerate(found) if test)
    corrected = 0.0
    for rank, (p, place, test) in enumerate(rising):
        corrected = min(1.0, max(corrected, p * (len(rising) - rank)))
        found[place] = replace(test, p=corrected, verdict=_verdict(test, corrected, direction))
    return found


def _paired_test(tally: Tally, reference: Tally, direction: int) -> Difference | None:
    shared = tally.counted & reference.counted
    if not shared.any():
        return None
    columns = [tally.numerator, tally.denominator, reference.numerator, reference.denominator]
    sums = _grouped(np.column_stack(columns)[shared])
    totals = sums.sum(axis=0, keepdims=True)
    observed = float(_gap(totals)[0])
    # Under the null hypothesis, a user's two results can be swapped between the runs.
    swapped = totals + _swaps(len(sums)) @ (sums[:, [2, 3, 0, 1]] - sums)
    as_large = np.abs(_gap(swapped)) >= abs(observed) - ROUNDING
    gaps = (tally.per_user - reference.per_user)[shared] * (direction or 1)
    wins, losses = int((gaps > ROUNDING).sum()), int((gaps < -ROUNDING).sum())
    low, high = (
        _percentile_interval(_gap(_draws(len(sums)) @ sums)) if len(sums) > 1 else (np.nan, np.nan)
    )
    p = float((as_large.sum() + 1) / (RESAMPLES + 1))
    ties = len(gaps) - wins - losses
    return Difference(observed, low, high, p, wins, ties, losses, "too close to call")


def _verdict(test: Difference, corrected_p: float, direction: int) -> Outcome:
    if test.users < FEWEST_USERS:
        return "too few users"
    if corrected_p > LEVEL or test.low <= 0 <= test.high:
        return "too close to call"
    if not direction:
        return "higher" if test.value > 0 else "lower"
    return "better" if test.value * direction > 0 else "worse"


def _gap(sums: NDArray[np.float64]) -> NDArray[np.float64]:
    return sums[:, 0] / sums[:, 1] - sums[:, 2] / sums[:, 3]


def _percentile_interval(figures: NDArray[np.float64]) -> tuple[float, float]:
    low, high = np.quantile(figures, [LEVEL / 2, 1 - LEVEL / 2])
    return float(low), float(high)


def _grouped(per_user: NDArray[np.float64]) -> NDArray[np.float64]:
    if len(per_user) <= MOST_GROUPS:
        return per_user
    group = np.random.default_rng(0).permutation(len(per_user)) % MOST_GROUPS
    return np.column_stack([np.bincount(group, column) for column in per_user.T])


def _draws(size: int) -> NDArray[np.float64]:
    return _DRAWS.get_or_make(size, lambda: _new_draws(size))


def _new_draws(size: int) -> NDArray[np.float64]:
    """For each resample, how often each user is drawn."""
    drawn = np.random.default_rng(1).integers(size, size=(RESAMPLES, size))
    cells = drawn + size * np.arange(RESAMPLES)[:, None]
    return np.bincount(cells.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)


@lru_cache(maxsize=3)
def _swaps(size: int) -> NDArray[np.float64]:
    return np.random.default_rng(2).integers(2, size=(RESAMPLES, size)).astype(float)
