"""One run's figures broken down by K, position or popularity, as small tables for charts.

A function that takes several TopK pools them as the windows or folds of one run.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from lmf.metrics import accuracy, variety
from lmf.metrics.registry import measure_windows
from lmf.metrics.top_k import TopK
from lmf.ranking.rankings import NO_ITEM

K_STEPS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100)
CURVE_POINTS, NOVELTY_BINS = 80, 16


def as_k_grows(*windows: TopK, key: str) -> pd.DataFrame:
    """Columns k and value."""
    steps = sorted({*K_STEPS, windows[0].k})
    cuts = ([replace(one, scoring=replace(one.scoring, k=k)) for one in windows] for k in steps)
    return pd.DataFrame({"k": steps, "value": [measure_windows(cut, key).value for cut in cuts]})


def most_listed(top_k: TopK, count: int) -> pd.DataFrame:
    """Columns item, title, lists and first, for the items that most often stand first.

    Users who get the fallback list do not count.
    """
    rankings, top = top_k.rankings, top_k.top[top_k.fold.is_warm]
    _, place = np.nonzero(top != NO_ITEM)
    item = top[top != NO_ITEM]
    lists, first = np.bincount(item), np.bincount(item, place == 0)
    most = np.lexsort((-lists, -first))[: min(count, np.count_nonzero(lists))]
    names = {"item": rankings.item_ids(most), "title": rankings.item_labels(most)}
    return pd.DataFrame(names | {"lists": lists[most], "first": first[most].astype(int)})


def exposure_curve(*windows: TopK) -> pd.DataFrame:
    """The `share` of all recommendations that is taken by the `items` most popular items."""
    widest = max(len(top_k.fold.catalogue) for top_k in windows)
    items = np.unique(np.geomspace(1, widest, CURVE_POINTS).round().astype(int))
    shares = []
    for top_k in windows:
        users = top_k.fold.item_popularity[top_k.fold.catalogue]
        taken = np.cumsum(variety.exposure(top_k)[np.argsort(-users, kind="stable")])
        shares.append(taken[np.minimum(items, len(taken)) - 1] / max(taken[-1], 1))
    return pd.DataFrame({"items": items, "share": np.mean(shares, axis=0)})


def novelty_distribution(*windows: TopK) -> pd.DataFrame:
    """The `share` of listed items in each bin of `novelty`. All runs of a stage share the bins."""
    per_item, shown = [variety.item_novelty(top_k) for top_k in windows], []
    for top_k, novelty in zip(windows, per_item, strict=True):
        row, item = variety.listed(top_k)
        shown.append(novelty[item[top_k.evaluated[row] & (item < top_k.fold.data.n_items)]])
    edges = np.histogram_bin_edges(np.concatenate(per_item), NOVELTY_BINS)
    counts, _ = np.histogram(np.concatenate(shown), edges)
    middles = (edges[:-1] + edges[1:]) / 2
    return pd.DataFrame({"novelty": middles, "share": counts / max(counts.sum(), 1)})


def gain_by_position(top_k: TopK, row: int | None = None) -> pd.DataFrame:
    """DCG and IDCG down to each position: the mean over users, or one user's."""
    chosen = np.ones(len(top_k.held_out), bool) if row is None else top_k.held_out.row == row
    users = top_k.evaluated.sum() if row is None else 1
    table: dict[str, np.ndarray] = {"position": np.arange(1, top_k.k + 1)}
    for name, position in (("dcg", top_k.hit_position), ("idcg", accuracy.ideal_position(top_k))):
        counted = chosen & np.isfinite(position)
        gain = np.bincount(
            position[counted].astype(int) - 1, accuracy.gains(top_k)[counted], top_k.k
        )
        table[f"{name}_gain"] = gain / users
        table[name] = np.cumsum(gain / users * accuracy.discount(table["position"]))
    return pd.DataFrame(table)


def mean_gain_by_position(*windows: TopK) -> pd.DataFrame:
    tables = [gain_by_position(top_k) for top_k in windows]
    means = np.average(tables, axis=0, weights=[top_k.evaluated.sum() for top_k in windows])
    return pd.DataFrame(means, columns=tables[0].columns).assign(position=tables[0]["position"])


def user_list(top_k: TopK, row: int) -> pd.DataFrame:
    """gain_by_position for one user, with each place's `title` and whether it is a `hit`."""
    items = top_k.top[row][top_k.top[row] != NO_ITEM]
    table = gain_by_position(top_k, row)
    table["title"] = [*top_k.rankings.item_labels(items), *["(empty)"] * (top_k.k - len(items))]
    table["hit"] = np.isin(table["position"], top_k.hit_position[top_k.held_out.row == row])
    return table
