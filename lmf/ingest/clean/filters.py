"""The optional filters."""

import numpy as np

from lmf.ingest.clean.funnel import Funnel
from lmf.ingest.clean.rows import Rows
from lmf.ingest.clean.times import DAY
from lmf.ingest.options import ReadOptions


def within_dates(rows: Rows, options: ReadOptions, funnel: Funnel) -> Rows:
    if rows.time is None or not (options.since or options.until):
        return rows
    start = _midnight(options.since) if options.since else -np.inf
    end = _midnight(options.until) + DAY if options.until else np.inf
    return rows.without(~((rows.time >= start) & (rows.time < end)), "outside the dates", funnel)


def _midnight(day: str) -> float:
    return float(np.datetime64(day, "s").astype(np.int64))


def rated_enough(pairs: Rows, options: ReadOptions, funnel: Funnel) -> Rows:
    if options.min_rating is None or pairs.value is None:
        return pairs
    return pairs.without(~(pairs.value >= options.min_rating), "below the minimum rating", funnel)


def sampled_users(pairs: Rows, options: ReadOptions, funnel: Funnel) -> Rows:
    if options.sample_users is None:
        return pairs
    users = np.flatnonzero(np.bincount(pairs.user))
    chosen = np.random.default_rng(options.sample_seed or 0).permutation(users)
    left_out = ~np.isin(pairs.user, chosen[: options.sample_users])
    return pairs.without(left_out, "user not in the sample", funnel)


def active_enough(pairs: Rows, options: ReadOptions, funnel: Funnel) -> Rows:
    """Dropping an item can leave a user short, so both minimums are applied until both hold."""
    minimums = [
        (codes, least, reason, np.zeros(len(pairs), bool))
        for codes, least, reason in (
            (pairs.user, options.min_per_user, "user has too few items"),
            (pairs.item, options.min_per_item, "item has too few users"),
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
        funnel.drop(reason, pairs.source[dropped])
    return pairs.take(kept)
