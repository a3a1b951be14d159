"""Merges rows into pairs, and applies returns, time decay and the minimum counts."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lmf.data.calendar import DAY
from lmf.data.events import Ledger, MergeRules, Reason, Rows, Values

FAINTEST = 1e-6
ROUNDING = 1e-12


def positive_pairs(
    rows: Rows,
    rules: MergeRules,
    ledger: Ledger,
    scale_from: Rows | None = None,
    now: float | None = None,
) -> Rows:
    """One row for each pair whose r is above 0. Its `weight` is r.

    The lowest rating is taken from `scale_from`, or else from the rows themselves. Ages are
    measured back from `now`, or else from the latest row.
    """
    if not len(rows):
        return replace(rows, weight=np.empty(0))
    if rules.kind == "rating" and rows.value is not None:
        lowest = lowest_ratings(rows if scale_from is None else scale_from)
        pairs = rating_strength(latest_ratings(rows, ledger), rules.low_ratings, lowest)
        fade = fading(pairs.time, rules.half_life, now)
        if fade is not None and pairs.weight is not None:
            pairs = replace(pairs, weight=pairs.weight * fade)
    else:
        pairs = net_totals(rows, fading(rows.time, rules.half_life, now), ledger)
    if rows.spend is not None:
        pairs = replace(pairs, spend=_sums(rows.spend, np.flatnonzero(rows.starts_pair())))
    assert pairs.weight is not None
    pairs = pairs.without(pairs.weight <= 0, Reason.NOT_POSITIVE, ledger)
    if rules.min_rating is None or pairs.value is None:
        return pairs
    return pairs.without(~(pairs.value >= rules.min_rating), Reason.LOW_RATING, ledger)


def lowest_ratings(rows: Rows) -> tuple[float, float]:
    """The lowest rating, and the lowest above 0."""
    values = np.empty(0) if rows.value is None else rows.value[~np.isnan(rows.value)]
    positive = values[values > 0]
    lowest = float(values.min()) if len(values) else 1.0
    return lowest, float(positive.min()) if len(positive) else 1.0


def fading(time: Values | None, half_life: float | None, now: float | None = None) -> Values | None:
    """1 at `now` or for the latest row, and half as much for each half-life before it."""
    if half_life is None or time is None or np.isnan(time).all():
        return None
    age = (np.nanmax(time) if now is None else now) - np.nan_to_num(time, nan=np.nanmin(time))
    return np.maximum(decay(age / DAY, half_life), FAINTEST)


def decay(age: Values, half_life: float) -> Values:
    """What is left of a row's weight at this age. Both are in days."""
    with np.errstate(over="ignore"):
        # The last bit of ** differs between processors, and r is part of a data set's id.
        return np.float_power(0.5, age / half_life)


def latest_ratings(rows: Rows, ledger: Ledger) -> Rows:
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
    return rows.without(superseded, Reason.MERGED, ledger)


def rating_strength(pairs: Rows, low_ratings: str | None, lowest: tuple[float, float]) -> Rows:
    """`lowest` is the lowest rating of the training rows, and the lowest above 0."""
    rating = r = pairs.value
    assert rating is not None and r is not None
    if low_ratings == "seen":
        r, rating = np.where(rating > 0, rating, lowest[1]), np.where(rating > 0, rating, np.nan)
    elif low_ratings == "shift":
        r = rating - lowest[0] + 1
    return replace(pairs, value=rating, weight=r if pairs.weight is None else r * pairs.weight)


def net_totals(rows: Rows, fade: Values | None, ledger: Ledger) -> Rows:
    """Each pair's rows added up, so that a return cancels its purchase."""
    worth, starts = rows.worth(), rows.starts_pair()
    if starts.all():
        return replace(rows, weight=worth if fade is None else worth * fade)
    first = np.flatnonzero(starts)
    ledger.drop(Reason.MERGED, rows.source[~starts])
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


def active_enough(pairs: Rows, rules: MergeRules, ledger: Ledger) -> Rows:
    """Dropping an item can leave a user short, so both minimums are applied until both hold."""
    if rules.max_per_user:
        too_active = np.bincount(pairs.user)[pairs.user] > rules.max_per_user
        pairs = pairs.without(too_active, Reason.MANY_ITEMS, ledger)
    minimums = [
        (codes, least, reason, np.zeros(len(pairs), bool))
        for codes, least, reason in (
            (pairs.user, rules.min_per_user, Reason.FEW_ITEMS),
            (pairs.item, rules.min_per_item, Reason.FEW_USERS),
        )
        if least
    ]
    if not minimums:
        return pairs
    kept, before = np.arange(len(pairs)), -1
    while len(kept) != before:
        before = len(kept)
        for codes, least, _, dropped in minimums:
            left = codes[kept]
            short = np.bincount(left)[left] < least
            dropped[kept[short]] = True
            kept = kept[~short]
    for _, _, reason, dropped in minimums:
        ledger.drop(reason, pairs.source[dropped])
    return pairs.take(kept)
