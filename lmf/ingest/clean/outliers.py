"""Checks of the result, whatever the columns are called: stray dates, and one user for many."""

import numpy as np
from numpy.typing import NDArray

from lmf.data.calendar import DAY
from lmf.data.events import Rows, Values
from lmf.ingest.clean.ids import PLACEHOLDER, Ids
from lmf.ingest.options import NO_COLUMN, AmbiguousInput, ReadOptions
from lmf.ingest.table import matches

FEWEST_DATES, FEWEST_ROWS = 20, 50
STRAY_SHARE, GAP_FACTOR = 0.01, 30
LARGE_SHARE, GUEST_FACTOR, FEWEST_USERS = 0.1, 5, 10


def usual_period(time: Values) -> tuple[float, float]:
    """The start and the end of the times, without those that a long gap cuts off from the rest.

    What is cut off is a few rows, or a placeholder: one day that is over a year away.
    """
    day = (time[np.isfinite(time)] / DAY).astype(np.int32)
    if len(day) < FEWEST_DATES:
        return -np.inf, np.inf
    first = day.min()
    counts = np.bincount(day - first)
    days, rows = np.flatnonzero(counts) + first, counts[counts > 0]
    gaps, before, total = np.diff(days), np.cumsum(rows)[:-1], rows.sum()
    long = GAP_FACTOR * np.quantile([1, *gaps], 0.5, method="lower")
    few, places = max(STRAY_SHARE * total, 2), np.arange(len(gaps))

    def cuts_off(beyond: NDArray[np.int64], days_beyond: NDArray[np.int64]) -> NDArray[np.bool_]:
        is_placeholder = (days_beyond <= 2) & (gaps > 365) & (beyond < total / 2)
        return (gaps > long) & ((beyond <= few) | is_placeholder)

    late = cuts_off(total - before, len(gaps) - places)
    last = days[late.argmax()] if late.any() else days[-1]
    # A log often starts slowly, so an early gap must also be long beside the period after it.
    early = cuts_off(before, places + 1) & (gaps > np.minimum(last - days[1:], 3650))
    return (
        (days[1:][early][-1] - 1) * DAY if early.any() else -np.inf,
        (last + 1) * DAY if late.any() else np.inf,
    )


def find_guests(users: Ids, rows: Rows, options: ReadOptions) -> list[str]:
    """The ids that stand for all unknown users."""
    if options.guest == NO_COLUMN:
        return []
    user = rows.user
    counts = np.bincount(user, minlength=len(users.texts))
    is_large = counts > LARGE_SHARE * len(user)
    is_outsized = counts > GUEST_FACTOR * np.quantile(counts[counts > 0], 0.8, method="lower")
    is_guest = matches(users.texts, PLACEHOLDER) & (is_large | is_outsized)
    is_guest &= len(user) >= FEWEST_ROWS
    if options.guest is not None:
        is_guest[users.code_of(options.guest, "user")] = True
    top = int(np.where(is_guest, 0, counts).argmax())
    can_judge = len(user) >= FEWEST_ROWS and np.count_nonzero(counts) >= FEWEST_USERS
    is_settled = options.guest is not None or options.max_per_user
    is_doubtful = can_judge and not is_settled and is_large[top] and is_outsized[top]
    if is_doubtful and not _is_one_visit(rows.take(user == top)):
        name = str(users.texts[top])
        question = (
            f"The user {name} has {counts[top] / len(user):.0%} of the rows. If that id stands for "
            "all guests, choose it, and its rows are dropped. If it is one real user, choose none."
        )
        raise AmbiguousInput(question, "guest", [name, NO_COLUMN])
    return users.texts.filter(is_guest).to_pylist()


def _is_one_visit(rows: Rows) -> bool:
    """All guests together have many baskets. If most rows are in one, the user is a bot."""
    if rows.basket is None:
        return False
    return bool(np.bincount(rows.basket[rows.basket >= 0]).max(initial=0) > len(rows) / 2)
