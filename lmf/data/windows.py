"""A backtest's calendar: where its windows lie, and whether a backtest suits the data."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from lmf.data.calendar import DAY, Period, day_of, midnight
from lmf.data.events import EventLog
from lmf.data.interactions import Interactions
from lmf.data.split_options import BACKTEST, SplitOptions
from lmf.errors import InputError, Message

USUAL_WINDOWS = 3
HORIZONS = (30, 14, 7, 3, 1)
# By default the validation and test windows take at most this share of the data's span.
LARGEST_SHARE = 2 / 3
FEWEST_RETURNING_USERS = 30


def with_calendar(log: EventLog, options: SplitOptions) -> SplitOptions:
    """The options with the cut, the horizon and the number of windows filled in."""
    first, latest = log.span
    end = midnight(day_of(latest)) + DAY
    wanted, room = options.windows or USUAL_WINDOWS, LARGEST_SHARE * (end - first) / DAY
    longest = room / (wanted + 1)
    start = midnight(options.cut) if options.cut else None
    if start is not None:
        if not first < start <= latest:
            sentence = (
                f"The cut {options.cut} is outside the data, which runs from {day_of(first)} to "
                f"{day_of(latest)}. Choose a date in that range."
            )
            raise InputError(Message(sentence, "--cut"))
        longest = min((start - first) / DAY / 2, (end - start) / DAY / (options.windows or 1))
    horizon = options.horizon or next((days for days in HORIZONS if days <= longest), 1)
    fitting = room // horizon - 1 if start is None else (end - start) / DAY // horizon
    windows = options.windows or int(max(1, min(wanted, fitting)))
    start = end - windows * horizon * DAY if start is None else start
    if start <= first:
        sentence = (
            f"The data runs from {day_of(first)} to {day_of(latest)}, so test windows of "
            f"{windows} × {horizon} days leave nothing to train on. Use fewer or shorter windows."
        )
        raise InputError(Message(sentence, "--windows, --horizon"))
    return replace(options, cut=day_of(start), horizon=horizon, windows=windows)


def periods(options: SplitOptions) -> list[Period]:
    """The validation window, then the test windows."""
    assert options.cut and options.horizon and options.windows
    edges = midnight(options.cut) + DAY * options.horizon * np.arange(-1, options.windows + 1)
    return [Period(start, end) for start, end in pairwise(edges.tolist())]


def suits_backtest(data: Interactions) -> bool:
    """Whether enough users return in every default window. It ignores returns and filters."""
    return min((back for back, _ in _returning(data)), default=0) >= FEWEST_RETURNING_USERS


def returning_share(data: Interactions) -> float:
    """The share of the default windows' users who have earlier rows. 1 if that is not known."""
    back, active = np.sum([(0, 0), *_returning(data)], axis=0)
    return float(back / active) if active else 1.0


def _returning(data: Interactions) -> list[tuple[int, int]]:
    """For each default window, its users who have earlier rows, and all its users."""
    if not data.has_times or data.given_test is not None:
        return []
    log = data.log
    try:
        windows = periods(with_calendar(log, SplitOptions(BACKTEST)))
    except InputError:
        return []
    user, time = log.rows.user, log.rows.known_time()

    def users(window: Period) -> tuple[int, int]:
        before = np.bincount(user[time < window.start], minlength=len(log.user_ids))
        inside = user[(time >= window.start) & (time < window.end)]
        active = np.bincount(inside, minlength=len(before))
        return int(np.count_nonzero(before * active)), int(np.count_nonzero(active))

    return list(map(users, windows))
