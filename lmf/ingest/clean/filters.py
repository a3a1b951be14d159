"""The optional filters."""

import numpy as np

from lmf.data.calendar import DAY, midnight
from lmf.data.events import Rows
from lmf.ingest.clean.funnel import Funnel
from lmf.ingest.options import ReadOptions


def within_dates(rows: Rows, options: ReadOptions, funnel: Funnel) -> Rows:
    if rows.time is None or not (options.since or options.until):
        return rows
    start = midnight(options.since) if options.since else -np.inf
    end = midnight(options.until) + DAY if options.until else np.inf
    return rows.without(~((rows.time >= start) & (rows.time < end)), "outside the dates", funnel)


def sampled_users(pairs: Rows, options: ReadOptions, funnel: Funnel) -> Rows:
    if options.sample_users is None:
        return pairs
    users = np.flatnonzero(np.bincount(pairs.user))
    chosen = np.random.default_rng(options.sample_seed or 0).permutation(users)
    left_out = ~np.isin(pairs.user, chosen[: options.sample_users])
    return pairs.without(left_out, "user not in the sample", funnel)
