"""Small tables that describe a data set, ready to be drawn."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from lmf.data.calendar import DAY, Period, day_of, midnight
from lmf.data.events import pair_keys
from lmf.data.fold import Fold
from lmf.data.fold_facts import period_words
from lmf.data.interactions import Interactions, with_currency
from lmf.data.parts import TEST, Parts
from lmf.data.split import PARTS, Split
from lmf.data.split_options import HOME, VISIT
from lmf.ingest.summary import steps_of, understood

CURVE_POINTS, MOST_BARS = 200, 21
HEAD_SHARE = 0.2
# The widths that a bar of the timeline may have, in seconds.
TIME_STEPS = {"hour": DAY / 24, "day": DAY, "week": 7 * DAY, "30 days": 30 * DAY, "year": 365 * DAY}
MOST_TIME_BARS = 400
_NAMES = (*PARTS, "unused")


def train_noun(placement: str) -> str:
    """What one row of the training matrix is."""
    return {HOME: "user", VISIT: "visit"}.get(placement, "basket")


def pairs_of(split: Split) -> Interactions:
    """What models learn from: users × items, or for a placement baskets × items."""
    if not split.options.has_cases:
        return split.data
    baskets, log = split.baskets, split.data.log
    keys = np.sort(pd.unique(pair_keys(baskets.of_row, baskets.rows.item)))
    item, items = pd.factorize(keys & 0xFFFFFFFF, sort=True)
    pairs = ((keys >> 32).astype(np.int32), item.astype(np.int32), np.ones(len(keys)))
    titles = None if log.titles is None else log.titles[items]
    return Interactions(baskets.ids, log.item_ids[items], *pairs, titles=titles)


def facts_of(summary: dict[str, Any], split: Split) -> dict[str, list[str]]:
    """What was understood. Baskets have the rows with no user, but no refunds and no weights."""
    facts = understood(summary)
    if not split.options.has_cases:
        return facts
    if (spend := split.baskets.rows.spend) is not None:
        total = with_currency(f"{spend.sum():,.2f}", split.data.currency)
        facts["Money"] = [f"{total} in the baskets, before refunds"]
    return {label + ", for the home page" * (label == "Events"): facts[label] for label in facts}


def sparsity(data: Interactions) -> float:
    """The share of the users × items table that is empty."""
    return 1 - len(data) / data.n_users / data.n_items


def long_tail(data: Interactions) -> pd.DataFrame:
    """Items from the most popular down: rank, item, users, and the running share of all pairs."""
    users = np.bincount(data.item, minlength=data.n_items)
    order = np.argsort(-users, kind="stable")
    ranks = np.unique(np.geomspace(1, data.n_items, CURVE_POINTS).round().astype(int))
    shown = order[ranks - 1]
    share = np.cumsum(users[order])[ranks - 1] / len(data)
    return pd.DataFrame(
        {"rank": ranks, "item": data.item_labels[shown], "users": users[shown], "share": share}
    )


def head_share(data: Interactions) -> float:
    """The share of all pairs that the most popular fifth of the items holds."""
    users = np.sort(np.bincount(data.item))[::-1]
    return float(users[: int(np.ceil(HEAD_SHARE * len(users)))].sum() / len(data))


def activity(data: Interactions) -> pd.DataFrame:
    """Users by their number of items, in bands that double: band, count."""
    return _doubling_bands(np.bincount(data.user))


def median_activity(data: Interactions) -> float:
    return float(np.median(np.bincount(data.user)))


def value_counts(data: Interactions) -> pd.DataFrame:
    """Pairs by their rating, or by r where the values are not ratings: band, count."""
    values = data.rating if data.kind == "rating" and data.rating is not None else data.r
    values = values[np.isfinite(values)]
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) <= MOST_BARS:
        return pd.DataFrame({"band": [f"{level:,.6g}" for level in levels], "count": counts})
    if data.kind != "rating":
        return _doubling_bands(values)
    counts, edges = np.histogram(values, 10)
    bands = [f"{low:.3g} to {high:.3g}" for low, high in pairwise(edges)]
    return pd.DataFrame({"band": bands, "count": counts})


def _doubling_bands(values: np.ndarray) -> pd.DataFrame:
    powers = np.floor(np.log2(values)).astype(int)
    gap = int((values % 1 == 0).all())
    bands = []
    for power in range(powers.min(), powers.max() + 1):
        low, high = 2.0**power, 2.0 ** (power + 1) - gap
        ends = [f"{end:,.0f}" if 1 <= end < 1e9 else f"{end:.2g}" for end in (low, high)]
        bands.append(ends[0] if low == high else "–".join(ends))
    return pd.DataFrame({"band": bands, "count": np.bincount(powers - powers.min())})


def rows_over_time(split: Split) -> pd.DataFrame:
    """For a split in time: columns start and end (in seconds), step, part and rows.

    The part is one of PARTS, or "unused" after a backtest's last window.
    """
    times = split.data.log.rows.time if split.options.by_rows else split.data.time
    part = split.part
    if split.options.has_cases:  # A basket's rows all count where it starts.
        times, part = split.baskets.start[split.baskets.of_row], part[split.baskets.of_row]
    assert times is not None
    known = np.isfinite(times)
    times, part = times[known], part[known]
    origin = midnight(split.options.cut or day_of(times.min()))
    fitting = (n for n, width in TIME_STEPS.items() if np.ptp(times) / width <= MOST_TIME_BARS)
    step = next(fitting, "year")
    names, part = np.array(_NAMES), _named(part, split)
    bar = ((times - origin) // TIME_STEPS[step]).astype(np.int64)
    rows = np.bincount((bar - bar.min()) * len(names) + part)
    bars, parts = np.divmod(np.flatnonzero(rows), len(names))
    start = origin + (bars + bar.min()) * TIME_STEPS[step]
    ends = {"start": start, "end": start + TIME_STEPS[step]}
    return pd.DataFrame(ends | {"step": step, "part": names[parts], "rows": rows[rows > 0]})


def _named(part: Parts, split: Split) -> np.ndarray:
    """As places in _NAMES."""
    return np.where(part >= TEST + split.options.test_parts, len(PARTS), np.minimum(part, TEST))


def held_out_period(split: Split, folds: Sequence[Fold]) -> str:
    """In words. Empty unless all users are held out in the same period."""
    times = folds[0].data.time
    if split.method != "time" or times is None:
        return period_words(folds)
    times = times[folds[0].is_held_out & np.isfinite(times)]
    return Period(times.min(), times.max() + 1).words if len(times) else ""


def window_bands(split: Split) -> pd.DataFrame:
    """A backtest's windows: columns number (0 for validation), start, end, period and users."""
    folds = [*split.unchecked_folds("validation"), *split.unchecked_folds("test")]
    rows = [
        (number, fold.window.start, fold.window.end, fold.window.words, fold.evaluated.sum())
        for number, fold in enumerate(folds)
        if fold.window
    ]
    return pd.DataFrame(rows, columns=["number", "start", "end", "period", "users"])


def basket_waterfall(summary: dict[str, Any], split: Split) -> pd.DataFrame:
    """`waterfall` for a placement. The summary's own steps are the home page's."""
    read, kept = summary["funnel"]["rows"], len(split.baskets.rows)
    steps = [("Rows in the file", "read", read, 0, read)]
    if kept < read:
        steps.append(("Dropped, or in no basket", "removed", kept - read, kept, read))
    rows = np.bincount(_named(split.part[split.baskets.of_row], split))
    return _with_parts(steps, {name: n for name, n in zip(_NAMES, rows, strict=False) if n})


def waterfall(summary: dict[str, Any], sizes: dict[str, int]) -> pd.DataFrame:
    """Every row from the files to the split: step, kind, rows, and the span start to end."""
    steps, left = [], 0
    for account, label in ((summary, ""), (summary["test"], "Test file: ")):
        if account:
            rows = account["funnel"]["rows"]
            unit = "rows in the file" if summary["layout"] == "long" else "entries in the file"
            steps.append((f"{label}{unit}".capitalize(), "read", rows, left, left + rows))
            left += rows
            for step in steps_of(account):
                name = f"{label}{step['reason']}".capitalize()
                steps.append((name, "removed", -step["rows"], left - step["rows"], left))
                left -= step["rows"]
    if len(steps) > 1:
        steps.append(("Pairs kept", "read", left, 0, left))
    return _with_parts(steps, sizes)


def _with_parts(steps: list[tuple[str, str, int, int, int]], sizes: dict[str, int]) -> pd.DataFrame:
    start = 0
    for part, rows in sizes.items():
        steps.append((part.capitalize(), "split", rows, start, start + rows))
        start += rows
    return pd.DataFrame(steps, columns=["step", "kind", "rows", "start", "end"])


def dropped_examples(account: dict[str, Any]) -> pd.DataFrame:
    """The first rows that each step of a file's funnel took out."""
    steps = steps_of(account)
    return pd.DataFrame([{"why": str(s["reason"]), **row} for s in steps for row in s["examples"]])
