"""From rows to r: repeats merged, events weighed, and old rows faded."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lmf.data.interactions import ValueKind
from lmf.ingest.clean.funnel import MERGED, Funnel
from lmf.ingest.clean.rows import Rows, Values
from lmf.ingest.clean.times import DAY
from lmf.ingest.names import Meaning

NOT_POSITIVE = "value not positive"
FAINTEST = 1e-6
ROUNDING = 1e-12


def guess_kind(values: Values, named: Meaning) -> ValueKind:
    levels, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    whole = bool((levels % 1 == 0).all())
    if named.role == "rating" and (named.doubt < 10 or np.abs(levels).max(initial=0) <= 100):
        return "rating"
    if named.role in ("count", "amount"):
        return "count" if named.role == "count" else "amount"
    levels, counts = levels[levels != 0], counts[levels != 0]
    if len(levels) < 2 or np.abs(levels).max() > 10:
        return "count" if whole else "amount"
    # Counts thin out from 1 upwards; ratings bunch in the middle or at the top.
    if whole and counts[levels == 1].sum() > max(counts[levels != 1].max(), 0.4 * counts.sum()):
        return "count"
    is_scale = bool((levels * 2 % 1 == 0).all()) or levels.min() < -0.5 * levels.max()
    return "rating" if is_scale else "amount"


def fading(time: Values | None, half_life: float | None) -> Values | None:
    """1 for the latest row, and half as much for each half-life before it."""
    if half_life is None or time is None or np.isnan(time).all():
        return None
    age = np.nanmax(time) - np.nan_to_num(time, nan=np.nanmin(time))
    with np.errstate(over="ignore"):
        # The last bit of ** differs between processors, and r is part of a data set's id.
        return np.maximum(np.float_power(0.5, age / DAY / half_life), FAINTEST)


def latest_ratings(rows: Rows, funnel: Funnel) -> Rows:
    """Each pair's latest row; of those with the same time or none, the last in the file."""
    starts = rows.starts_pair()
    if starts.all():
        return rows
    first = np.flatnonzero(starts)
    place = np.arange(len(rows))
    if rows.time is not None:
        time = np.nan_to_num(rows.time, nan=-np.inf)
        place[time < np.maximum.reduceat(time, first)[np.cumsum(starts) - 1]] = -1
    superseded = np.ones(len(rows), bool)
    superseded[np.maximum.reduceat(place, first)] = False
    return rows.without(superseded, MERGED, funnel)


def rating_strength(pairs: Rows, low_ratings: str | None, lowest: tuple[float, float]) -> Rows:
    """`lowest` is the lowest rating of the training rows, and the lowest above 0."""
    rating = r = pairs.value
    assert rating is not None and r is not None
    if low_ratings == "seen":
        r, rating = np.where(rating > 0, rating, lowest[1]), np.where(rating > 0, rating, np.nan)
    elif low_ratings == "shift":
        r = rating - lowest[0] + 1
    return replace(pairs, value=rating, weight=r if pairs.weight is None else r * pairs.weight)


def net_totals(rows: Rows, half_life: float | None, funnel: Funnel) -> Rows:
    """Each pair's rows added up, so that a return cancels its purchase."""
    worth = np.ones(len(rows)) if rows.value is None else rows.value
    if rows.weight is not None:
        # A return is negative once, whether its event, its quantity or both say so.
        worth = np.where(rows.weight < 0, np.abs(worth), worth) * rows.weight
    fade, starts = fading(rows.time, half_life), rows.starts_pair()
    if starts.all():
        return replace(rows, weight=worth if fade is None else worth * fade)
    first = np.flatnonzero(starts)
    funnel.drop(MERGED, rows.source[~starts])
    r = _sums(worth, first)
    gains = np.maximum(worth, 0)
    if (worth < 0).any() or fade is not None:
        gross = _sums(gains, first)
        r[r <= ROUNDING * gross] = 0
        if fade is not None:
            r *= _sums(gains * fade, first) / np.where(gross > 0, gross, 1)
    value = rows.value
    if value is not None:
        signed = value if rows.weight is None else np.copysign(value, worth)
        value = _sums(signed, first)
    time = None if rows.time is None else np.fmax.reduceat(rows.time, first)
    return Rows(rows.source[first], rows.user[first], rows.item[first], value, time, r)


def _sums(values: Values, first: NDArray[np.int64]) -> Values:
    # The extra precision keeps the order of the rows out of the last digit.
    exact = bool((values == np.rint(values)).all())
    sums = np.add.reduceat(values, first, dtype=np.float64 if exact else np.longdouble)
    return sums.astype(np.float64, copy=False)
