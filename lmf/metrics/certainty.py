"""Confidence intervals and paired permutation tests, both over users."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np
from scipy.special import ndtr, stdtrit

from lmf.data.events import Values
from lmf.metrics.tally import Tally
from lmf.runtime.blas import single_threaded_blas

SWAPS = 2000
LEVEL = 0.05
FEWEST_USERS = 20
# An amount has no interval unless this many users have a value other than 0.
FEWEST_AMOUNTS = 10
# With more users than this, they are split into this many random groups, which are swapped.
MOST_GROUPS = 1000
# Fewer swaps than this in the tail cannot measure a p-value.
FEWEST_IN_TAIL = 5
# A sample of skewed amounts usually lacks the largest ones, so it understates their skew.
# This factor was chosen by simulation (benchmarks/certainty.py).
SKEW_FACTOR = 2
ROUNDING = 1e-12
TOO_FEW_FOR_INTERVAL = "too few users for an interval"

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


def interval(tally: Tally) -> tuple[float, float]:
    """The 95% interval. NaN if there are too few users for one that can be trusted."""
    tally = tally.by_user()
    top, bottom = tally.numerator[tally.counted], tally.denominator[tally.counted]
    if len(top) < 2:
        return np.nan, np.nan
    if _is_share(tally):
        return _wilson_interval(top / bottom.mean(), bottom / bottom.mean())
    if np.count_nonzero(top) < FEWEST_AMOUNTS:
        return np.nan, np.nan
    value = float(top.sum() / bottom.sum())
    low, high = _skewed_interval(value, _deviations(top, bottom), SKEW_FACTOR)
    return max(low, 0.0) if top.min() >= 0 else low, high


@single_threaded_blas()
def paired_tests(
    tallies: Sequence[Tally], reference: Tally, direction: int = 1
) -> list[Difference | None]:
    """Each tally against the reference, with Holm's correction. None where no user is shared.

    `direction` is 1 where higher is better, -1 where lower is, and 0 where neither is.
    """
    found = [_paired_test(tally.by_user(), reference.by_user(), direction) for tally in tallies]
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
    per_user = np.column_stack(columns)[shared]
    observed = float(_gap(per_user.sum(axis=0, keepdims=True))[0])
    deviations = _deviations(*per_user.T[:2]) - _deviations(*per_user.T[2:])
    skew_factor = 1 if _is_share(tally) and _is_share(reference) else SKEW_FACTOR
    low, high = _skewed_interval(observed, deviations, skew_factor)
    gaps = (tally.per_user - reference.per_user)[shared] * (direction or 1)
    wins, losses = int((gaps > ROUNDING).sum()), int((gaps < -ROUNDING).sum())
    ties = len(gaps) - wins - losses
    p = _p_value(observed, _grouped(per_user))
    return Difference(observed, low, high, p, wins, ties, losses, "too close to call")


def _p_value(observed: float, sums: Values) -> float:
    # Under the null hypothesis, a user's two results can be swapped between the runs.
    swapped = _gap(sums.sum(axis=0) + _swaps(len(sums)) @ (sums[:, [2, 3, 0, 1]] - sums))
    as_large = int((np.abs(swapped) >= abs(observed) - ROUNDING).sum())
    p = (as_large + 1) / (SWAPS + 1)
    if as_large >= FEWEST_IN_TAIL:
        return p
    # Holm's correction needs values far below 1 / SWAPS. The swapped gaps are sums with random
    # signs, so their far tail is about as light as the normal curve's, or lighter.
    spread = np.sqrt(np.mean(swapped**2))
    return min(p, float(2 * ndtr(-abs(observed) / spread)))


def _verdict(test: Difference, corrected_p: float, direction: int) -> Outcome:
    if test.users < FEWEST_USERS:
        return "too few users"
    if corrected_p > LEVEL or test.low <= 0 <= test.high:
        return "too close to call"
    if not direction:
        return "higher" if test.value > 0 else "lower"
    return "better" if test.value * direction > 0 else "worse"


def _gap(sums: Values) -> Values:
    return sums[:, 0] / sums[:, 1] - sums[:, 2] / sums[:, 3]


def _is_share(tally: Tally) -> bool:
    """Whether every user's value is from 0 to 1."""
    values = tally.per_user[tally.counted]
    return not tally.is_amount and bool(np.all((values >= -ROUNDING) & (values <= 1 + ROUNDING)))


def _deviations(top: Values, bottom: Values) -> Values:
    """Each user's deviation from the ratio of the sums, by the delta method."""
    return (top - top.sum() / bottom.sum() * bottom) / bottom.mean()


def _t_quantile(users: int) -> float:
    return float(stdtrit(users - 1, 1 - LEVEL / 2))


def _wilson_interval(top: Values, bottom: Values) -> tuple[float, float]:
    """Wilson's interval for a share, with the sample size that gives the measured variance."""
    share = float(np.clip(top.sum() / bottom.sum(), 0, 1))
    coin_variance = share * (1 - share)
    variance = np.sum(_deviations(top, bottom) ** 2) / len(top) ** 2
    measured = variance / coin_variance if coin_variance > ROUNDING else 0.0
    # A few hits say little about the variance, so it then moves towards that of all or nothing.
    all_or_nothing = np.sum(bottom**2) / bottom.sum() ** 2
    informative = min(np.sum(top > ROUNDING), np.sum(top < bottom - ROUNDING))
    inverse_size = measured + (all_or_nothing - measured) / (1 + informative) ** 2
    pull = _t_quantile(len(top)) ** 2 * inverse_size
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * coin_variance + pull**2 / 4) / (1 + pull)
    return float(np.clip(centre - half, 0, share)), float(np.clip(centre + half, share, 1))


def _skewed_interval(value: float, deviations: Values, skew_factor: float) -> tuple[float, float]:
    """Student's t interval, made longer on the side of the long tail.

    As in Wilson's interval, that end uses the variance that a true mean at that end would have.
    """
    users = len(deviations)
    if users < 2:
        return np.nan, np.nan
    squares = deviations**2
    variance = squares.sum() / (users - 1)
    if variance <= ROUNDING**2:
        return value, value
    pull = _t_quantile(users) ** 2 / users
    variance_slope = skew_factor * np.mean(squares * deviations) / variance
    shift = pull * variance_slope / 2
    usual = np.sqrt(pull * variance)
    longer = abs(shift) + np.hypot(shift, usual)
    below, above = (usual, longer) if shift > 0 else (longer, usual)
    return float(value - below), float(value + above)


def _grouped(per_user: Values) -> Values:
    if len(per_user) <= MOST_GROUPS:
        return per_user
    group = np.random.default_rng(0).permutation(len(per_user)) % MOST_GROUPS
    return np.column_stack([np.bincount(group, column) for column in per_user.T])


@lru_cache(maxsize=3)
def _swaps(size: int) -> Values:
    return np.random.default_rng(2).integers(2, size=(SWAPS, size)).astype(float)
