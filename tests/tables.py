"""Tiny data for tests, built without the file readers."""

from functools import lru_cache

import numpy as np
import pandas as pd

from lmf.data.fold import Fold
from lmf.data.interactions import Interactions


def interactions(rows, kind=None, **extra):
    """From distinct (user, item[, value[, time]]) rows."""
    frame = pd.DataFrame(rows).rename(columns=dict(enumerate(["user", "item", "value", "time"])))
    frame = frame.astype({"user": "str", "item": "str"}).sort_values(["user", "item"])
    user, user_ids = pd.factorize(frame["user"], sort=True)
    item, item_ids = pd.factorize(frame["item"], sort=True)
    value = frame["value"].to_numpy(float) if "value" in frame else None
    if "given_test" in extra:
        extra["given_test"] = np.asarray(extra["given_test"])[frame.index]
    return Interactions(
        user_ids,
        item_ids,
        user.astype(np.int32),
        item.astype(np.int32),
        r=np.ones(len(frame)) if value is None else value,
        rating=value,
        time=frame["time"].to_numpy(float) if "time" in frame else None,
        kind=kind or ("none" if value is None else "rating"),
        **extra,
    )


def fold_of(train, held_out, **extra):
    """A fold from two lists of rows."""
    given = [False] * len(train) + [True] * len(held_out)
    data = interactions([*train, *held_out], given_test=given, **extra)
    return Fold.of(data, ~data.given_test, data.given_test)


def planted_rows(users=120, items=90, tastes=3, each=14, seed=0):
    """(user, item, rating, time) rows in which each user keeps mostly to one taste."""
    return list(_planted_rows(users, items, tastes, each, seed))


@lru_cache(maxsize=16)
def _planted_rows(users, items, tastes, each, seed):
    rng = np.random.default_rng(seed)
    rows = []
    for user in range(users):
        weight = np.where(np.arange(items) % tastes == user % tastes, 30.0, 1.0)
        weight /= np.arange(1, items + 1) ** 0.5
        for item in rng.choice(items, each, replace=False, p=weight / weight.sum()):
            time = 1_700_000_000 + int(rng.integers(10**7))
            rows.append((f"u{user:03}", f"i{item:03}", int(rng.integers(1, 6)), time))
    return rows


def clicked_baskets(baskets=400, seed=0):
    """Orders of 90 days, whose rows are a minute apart and mostly from one of five item groups.

    A fifth have no user, a few rows are returns, and some items first appear late.
    """
    rng, rows = np.random.default_rng(seed), []
    for number, minute in enumerate(np.sort(rng.integers(90 * 24 * 60, size=baskets))):
        user, group = f"u{rng.integers(60)}" if rng.random() < 0.8 else None, rng.integers(5)
        for place in range(rng.integers(1, 7)):
            item = f"i{8 * (group if rng.random() < 0.85 else rng.integers(5)) + rng.integers(8)}"
            item = f"new{minute // 9000}" if rng.random() < 0.06 else item
            time = pd.Timestamp("2024-01-01") + pd.Timedelta(minutes=int(minute + place))
            rows.append((f"{number:05}", user, item, time, -1 if rng.random() < 0.03 else 1))
    return pd.DataFrame(rows, columns=["order", "user", "item", "time", "quantity"])
