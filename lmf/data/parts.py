"""Which part each pair or row belongs to. Further test parts are numbered on from TEST."""

import numpy as np
from numpy.typing import NDArray

from lmf.data.baskets import Baskets, baskets_of
from lmf.data.events import EventLog, Ledger, pair_keys, places_among
from lmf.data.interactions import Interactions
from lmf.data.merging import positive_pairs
from lmf.data.split_options import BACKTEST, VISIT, SplitOptions
from lmf.data.windows import periods

TRAIN, VALIDATION, TEST = 0, 1, 2
VALIDATION_SHARE, TEST_SHARE = 0.1, 0.2
Parts = NDArray[np.int8]


def parts_of(data: Interactions, options: SplitOptions) -> Parts:
    if options.has_cases:
        return _parts_of_baskets(baskets_of(data.log, options.placement == VISIT), options)
    return parts_of_rows(data.log, options) if options.by_rows else parts_of_pairs(data, options)


def parts_of_pairs(data: Interactions, options: SplitOptions) -> Parts:
    """A separate test file is the test part, and the method then carves out validation alone."""
    part = np.full(len(data), TEST, np.int8)
    free = np.ones(len(data), bool) if data.given_test is None else ~data.given_test
    test_share = _test_share(data.given_test, options.folds)
    times = None
    if options.is_timed and data.time is not None:
        times = np.nan_to_num(data.time[free], nan=-np.inf)
    if times is not None and options.method == "time":
        part[free] = _cut_in_time(times, test_share)
    elif free.any():
        part[free] = _cut_each_user(data.user[free], times, options, test_share)
    return part


def parts_of_rows(log: EventLog, options: SplitOptions) -> Parts:
    """Every part lies after the parts with lower numbers: for all users, or for each one."""
    time = log.rows.known_time()
    if options.method == BACKTEST:
        return _windows_of(time, options)
    part, free = np.full(len(log), TEST, np.int8), log.own_rows
    test_share = _test_share(log.given_test, options.folds)
    if options.method == "time":
        part[free] = _cut_in_time(time[free], test_share)
    else:
        part[free] = _leave_last_rows_out(log, options, test_share)
    return part


def _parts_of_baskets(baskets: Baskets, options: SplitOptions) -> Parts:
    """A basket belongs whole to the part in which it starts, or else to a random one."""
    test_share = _test_share(None, options.folds)
    if options.method == BACKTEST:
        return _windows_of(baskets.start, options)
    if options.is_timed:
        return _cut_in_time(baskets.start, test_share)
    edges = 1 - test_share * np.arange(options.folds, 0, -1)
    luck = baskets.draws(options.seed) / 2.0**64
    return np.searchsorted([edges[0] - VALIDATION_SHARE, *edges], luck).astype(np.int8)


def _windows_of(times: NDArray[np.float64], options: SplitOptions) -> Parts:
    windows = periods(options)
    edges = [window.start for window in windows] + [windows[-1].end]
    return np.searchsorted(edges, times, side="right").astype(np.int8)


def _test_share(given_test: NDArray[np.bool_] | None, folds: int) -> float:
    """All the test parts must fit beside validation."""
    return min(TEST_SHARE, (1 - VALIDATION_SHARE) / folds) if given_test is None else 0.0


def _validation_share(test_share: float) -> float:
    """Beside a separate test file, validation stands to train as it usually does: as 1 to 7."""
    scale = 1 - (TEST_SHARE if test_share else 0.0)
    return VALIDATION_SHARE * scale / (1 - TEST_SHARE)


def _cut_in_time(times: NDArray[np.float64], test_share: float) -> Parts:
    shares = np.array([1 - test_share - _validation_share(test_share), 1 - test_share])
    last = np.maximum(np.round(shares * len(times)).astype(int) - 1, 0)
    # Rows of one moment stay on one side of a cut.
    return np.searchsorted(np.sort(times)[last], times, side="left").astype(np.int8)


def _cut_each_user(
    user: NDArray[np.int32],
    times: NDArray[np.float64] | None,
    options: SplitOptions,
    test_share: float,
) -> Parts:
    counts, by_share = np.bincount(user), options.method == "holdout"
    shuffled = np.random.default_rng(options.seed).permutation(len(user))
    keys = (user[shuffled],) if times is None else (times[shuffled], user[shuffled])
    order = shuffled[np.lexsort(keys)]
    from_end = np.empty(len(user), np.int64)
    from_end[order] = np.cumsum(counts)[user[order]] - 1 - np.arange(len(user))

    def held(share: float, available: NDArray[np.int64]) -> NDArray[np.int64]:
        wanted = np.maximum(np.floor(share * counts + 0.5), 1) if by_share else 1
        return np.minimum(wanted if share else 0, np.maximum(available - 1, 0)).astype(np.int64)

    tested = held(test_share, counts)
    validated = held(_validation_share(test_share), counts - tested)
    part = (from_end < tested[user]).astype(np.int8) + (from_end < (tested + validated)[user])
    if options.folds > 1:
        further = 1 + (from_end - (tested + validated)[user]) // np.maximum(tested[user], 1)
        is_tested = (part == TRAIN) & (tested[user] > 0) & (further < options.folds)
        part[is_tested] = TEST + further[is_tested]
    return part


def _leave_last_rows_out(log: EventLog, options: SplitOptions, test_share: float) -> Parts:
    """Holds out each user's last two new items or, where repeats count, their last two rows.

    The user's other rows follow by their time, so training holds nothing that came later.
    """
    rows = log.rows.take(log.own_rows)
    kept = positive_pairs(rows, log.rules, Ledger())
    keys = pair_keys(rows.user, rows.item)
    order = np.lexsort((rows.known_time(), keys))
    user, keys, time = rows.user[order], keys[order], rows.known_time()[order]
    is_kept = places_among(keys, pair_keys(kept.user, kept.item)) >= 0
    usable = np.flatnonzero(is_kept & log.is_positive[log.own_rows][order])
    differs = keys[usable][1:] != keys[usable][:-1]
    if options.counts_repeats:
        differs |= time[usable][1:] != time[usable][:-1]
    picks = usable[np.append(True, differs)[: len(usable)]]
    picked = _cut_each_user(user[picks], time[picks], options, test_share)

    part = np.zeros(len(rows), np.int8)
    for held in (VALIDATION, TEST):
        since = np.full(len(log.user_ids), np.inf)
        np.minimum.at(since, user[picks[picked >= held]], time[picks[picked >= held]])
        part[time > since[user]] = held
    # Rows of a held-out item at the very time of the cut go with it.
    latest_pick = np.maximum(np.searchsorted(picks, np.arange(len(rows)), side="right") - 1, 0)
    follows = (keys == keys[picks[latest_pick]]) & (time >= time[picks[latest_pick]])
    part[follows] = np.maximum(part, picked[latest_pick])[follows]
    return part[np.argsort(order)]
