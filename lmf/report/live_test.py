"""How many users and days a live test of the candidate would need."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import norm

from lmf.data.calendar import DAY
from lmf.data.events import EventLog
from lmf.data.fold import Fold
from lmf.metrics.certainty import FEWEST_USERS, LEVEL
from lmf.metrics.tally import Measured
from lmf.report.brief import Brief
from lmf.report.words import counted, plain_name

POWER = 0.8
# Without a clear gap, the test is sized for at least this share of the reference's figure.
SMALLEST_GAIN = 0.05
WEEK = 7


@dataclass(frozen=True)
class LiveTest:
    users_per_arm: int
    days: int | None
    """None if the data has no times, or never reaches that many users."""
    difference: float
    """The gap in the deciding metric that the test is sized to find."""
    deviations: tuple[float, float]
    """The standard deviation of one user's figure, for the candidate and for the reference."""
    measured_share: float
    """Of the active users, those who have a figure."""
    power: float = POWER
    level: float = LEVEL


def users_per_arm(difference: float, deviations: tuple[float, float]) -> int:
    """For a two-sided t test of two equal arms. The last term allows for estimated variances."""
    z_level, z_power = norm.ppf([1 - LEVEL / 2, POWER])
    variance = sum(deviation**2 for deviation in deviations)
    return math.ceil((z_level + z_power) ** 2 * variance / difference**2 + z_level**2 / 4)


def days_to_reach(log: EventLog, users: int) -> int | None:
    """Counted back from the data's end. Users return, so twice as many take over twice as long."""
    times = pd.Series(log.rows.known_time()[log.is_positive])
    latest = np.sort(times.groupby(log.rows.user[log.is_positive]).max().to_numpy())[::-1]
    if users > np.isfinite(latest).sum():
        return None
    return int(latest[0] // DAY - latest[users - 1] // DAY) + 1


def live_test_of(brief: Brief) -> LiveTest | None:
    """None unless there is a fair test to take the gap and the spread from."""
    test, study = brief.verdict.test, brief.study
    if test is None or test.verdict not in ("better", "worse", "too close to call"):
        return None
    own, other = (brief.comparison.measured(run, brief.key) for run in brief.pair.runs)
    least = SMALLEST_GAIN * abs(other.value or 0) * (test.verdict == "too close to call")
    if not (difference := max(abs(test.value), least)):
        return None
    deviations = float(np.std(_cases(own), ddof=1)), float(np.std(_cases(other), ddof=1))
    share = min(len(_cases(other)) / sum(map(_active_users, brief.comparison.folds)), 1.0)
    users = math.ceil(max(users_per_arm(difference, deviations), FEWEST_USERS) / share)
    days = days_to_reach(study.data.log, 2 * users) if study.data.has_times else None
    # The spread is that of a whole window, and a test of under a week would miss some weekdays.
    days = days and max(days, study.options.horizon or 0, WEEK)
    return LiveTest(users, days, difference, deviations, share)


def _cases(found: Measured) -> np.ndarray:
    """Each user's deviation from the mean, in each window. For a ratio, it is linearised."""
    tallies = [one.tally for one in found.windows or [found] if one.tally]
    top = np.concatenate([tally.numerator[tally.counted] for tally in tallies])
    bottom = np.concatenate([tally.denominator[tally.counted] for tally in tallies])
    return (top - top.sum() / bottom.sum() * bottom) / bottom.mean()


def _active_users(fold: Fold) -> int:
    if not fold.window:
        return int(fold.evaluated.sum())
    log = fold.data.log
    time = log.rows.known_time()
    inside = log.is_positive & (time >= fold.window.start) & (time < fold.window.end)
    return len(np.unique(log.rows.user[inside]))


def live_test_words(brief: Brief, plan: LiveTest | None) -> list[str]:
    noun = brief.user_noun
    if plan is None:
        return ["There is not enough data to estimate the size of a live test."]
    opening = {
        "better": "A live A/B test needs",
        "worse": "No live test is advised. To confirm the loss, a test would need",
    }.get(brief.verdict.outcome, "To show which is better, a live A/B test needs")
    size = f"{opening} {plan.users_per_arm:,} {noun}s in each of two groups"
    data = brief.study.data
    if plan.days:
        size += f". With as many visits as in this data, that takes about {plan.days:,} days."
    elif data.has_times:
        days = counted(int(data.log.span[1] // DAY - data.log.span[0] // DAY) + 1, "day")
        size += (
            f". This data has only {counted(data.n_users, noun)} in {days}, so such a test needs "
            f"more {noun}s."
        )
    else:
        size += ". The data has no dates, so the length of the test cannot be estimated."
    gap = brief.metric.format_change(plan.difference).removeprefix("+")
    assumptions = (
        f"That gives an {POWER:.0%} chance (power) of finding a gap of {gap} in "
        f"{plain_name(brief.study, brief.key)}, in a two-sided test at the {LEVEL:.0%} level. It "
        f"assumes that {noun}s are assigned at random, and behave as they do in this data."
    )
    if (horizon := brief.study.options.horizon) and plan.days:
        assumptions += f" The test lasts at least one window of {counted(horizon, 'day')}."
    return [
        size,
        f"{assumptions} Live gaps are often smaller, and half the gap needs four times as many "
        f"{noun}s. A test of total sales usually needs far more {noun}s.",
    ]
