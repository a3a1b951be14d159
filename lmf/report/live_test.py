"""What a live A/B test on this data's users could detect.

It is sized on an outcome, such as spend. An offline metric measures whether a list predicts
purchases and not whether it causes them, so a test of one would be won even by a list nobody saw.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtri

from lmf.data.baskets import Baskets
from lmf.data.calendar import DAY, day_of, midnight
from lmf.data.events import Values
from lmf.data.interactions import Interactions
from lmf.data.split_options import BACKTEST, VISIT, SplitOptions
from lmf.data.windows import with_calendar
from lmf.errors import InputError
from lmf.metrics.certainty import FEWEST_USERS, LEVEL
from lmf.report.brief import Brief
from lmf.report.words import counted

POWER = 0.8
WANTED_LIFT = 0.05
EARLIER_WINDOWS = 3
# Relative to the mean. A smaller standard deviation is only rounding.
NO_SPREAD = 1e-9

LONGEST_DAYS = 30

Outcome = Literal["spend", "active", "clicks"]
_OUTCOMES = {
    "spend": "spend per {}",
    "active": "the share of active {}s",
    "clicks": "clicks per {}",
}


@dataclass(frozen=True)
class History:
    """The outcome of each user who was active in the windows before the last one."""

    outcome: Outcome
    days: int
    """The length of a window."""
    earlier: Values
    """The sum over those windows."""
    last: Values


@dataclass(frozen=True)
class LiveTest:
    outcome: Outcome
    users: int
    """In both groups together."""
    days: int
    smallest_lift: float
    """The smallest that these users can show, as a share of the mean outcome."""
    users_per_arm: int
    """What a lift of 5% needs."""

    @property
    def is_too_small(self) -> bool:
        return self.smallest_lift > WANTED_LIFT


def history_of(data: Interactions) -> History | None:
    """None if the data has no times, or too few days. The windows are a default backtest's."""
    if not data.has_times:
        return None
    log, rows = data.log, data.log.rows
    try:
        days = with_calendar(log, SplitOptions(BACKTEST)).horizon
    except InputError:
        return None
    assert days
    end = midnight(day_of(log.span[1])) + DAY
    edges = end - days * DAY * np.arange(EARLIER_WINDOWS + 1, 0, -1)
    window = np.searchsorted(edges, rows.known_time(), side="right") - 1
    inside = window >= 0

    def by_window(values: np.ndarray) -> Values:
        sums = np.zeros((EARLIER_WINDOWS + 1, len(log.user_ids)))
        np.add.at(sums, (window[inside], rows.user[inside]), values[inside])
        return sums

    recent = by_window(np.ones(len(rows)))[:-1].any(axis=0)
    if rows.spend is None:
        values = (by_window(log.is_positive) > 0).astype(float)
    else:
        values = by_window(np.nan_to_num(rows.spend))
    outcome: Outcome = "active" if rows.spend is None else "spend"
    return History(outcome, days, values[:-1, recent].sum(axis=0), values[-1, recent])


def history_of_visits(visits: Baskets) -> History:
    """Each recent visit's clicks. A visit is assigned by itself, so it has no past."""
    start = visits.start
    days = max(1, min(LONGEST_DAYS, round(np.ptp(start) / DAY)))
    clicks = np.bincount(visits.of_row)[start > start.max() - days * DAY].astype(float)
    return History("clicks", days, np.zeros(len(clicks)), clicks)


def unpredicted(last: Values, earlier: Values) -> Values:
    """The outcome without the part that the earlier one predicts (CUPED; Deng et al., 2013)."""
    centred = earlier - earlier.mean()
    slope = np.mean(centred * last) / centred.var() if np.ptp(earlier) else 0.0
    return last - slope * centred


def plan_for(history: History) -> LiveTest | None:
    """None if too few users return, or if their outcome does not vary."""
    last, users = history.last, len(history.last)
    if np.count_nonzero(last) < FEWEST_USERS or last.mean() <= 0:
        return None
    spread = float(unpredicted(last, history.earlier).std(ddof=1) / last.mean())
    if spread < NO_SPREAD:
        return None
    z = float(ndtri(1 - LEVEL / 2) + ndtri(POWER))
    smallest_lift = z * spread * math.sqrt(4 / users)
    users_per_arm = math.ceil(2 * (z * spread / WANTED_LIFT) ** 2)
    return LiveTest(history.outcome, users, history.days, smallest_lift, users_per_arm)


def live_test_of(brief: Brief) -> LiveTest | None:
    """It depends on the data and the placement, and not on the split or the runs."""
    history = _history(brief)
    return plan_for(history) if history else None


def _history(brief: Brief) -> History | None:
    study = brief.study
    is_visit = study.options.placement == VISIT
    return history_of_visits(study.split.baskets) if is_visit else history_of(study.data)


def live_test_words(brief: Brief, plan: LiveTest | None) -> list[str]:
    """The size, and then its assumptions."""
    noun = brief.user_noun
    advice = "No live test is advised. " * (brief.decision.action != "test")
    if plan is None:
        return [f"{advice}A live test cannot be sized, because {_why_not(brief)}."]
    noun = "visit" if plan.outcome == "clicks" else noun
    outcome = _OUTCOMES[plan.outcome].format(noun)
    lift = format(plan.smallest_lift, ".0%" if plan.smallest_lift >= 0.1 else ".1%")
    size = (
        f"{advice}In {counted(plan.days, 'day')}, an A/B test on this data's {plan.users:,} recent "
        f"{noun}s could detect a lift of {lift} or more in {outcome}. A lift of {WANTED_LIFT:.0%} "
        f"needs {counted(plan.users_per_arm, noun)} in each of two groups"
    )
    if plan.is_too_small:
        whole = "shop" if noun in ("customer", "shopper") else "audience"
        size += f", so this {whole} is too small to measure it"
        if not advice:
            size += ". That is why the test counts clicks on the lists, which this data cannot size"
    past = "no adjustment" if plan.outcome == "clicks" else "an adjustment"
    assumptions = (
        f"This assumes {POWER:.0%} power, a {LEVEL:.0%} significance level, and {past} for "
        f"each {noun}'s past (CUPED). An offline gain does not predict the lift."
    )
    return [f"{size}.", assumptions]


def _why_not(brief: Brief) -> str:
    data, noun = brief.study.data, brief.user_noun
    history = _history(brief)
    if history is None:
        return "the data covers too few days" if data.has_times else "the data has no dates"
    period = f"in the last {counted(history.days, 'day')}"
    if np.count_nonzero(history.last) < FEWEST_USERS:
        action = {"spend": "bought again", "active": "came back", "clicks": "came"}[history.outcome]
        return f"fewer than {FEWEST_USERS} recent {noun}s {action} {period}"
    if history.last.mean() <= 0:
        return f"refunds were as large as sales {period}"
    return f"every recent {noun} behaved as before {period}, so chance cannot be measured"
