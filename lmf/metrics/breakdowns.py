"""One run's figures spread over K, position or popularity, as small tables for charts."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lmf.metrics import accuracy, variety
from lmf.metrics.registry import measure
from lmf.metrics.top_k import TopK
from lmf.ranking.rankings import NO_ITEM

K_STEPS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100)
CURVE_POINTS, NOVELTY_BINS = 80, 16


def as_k_grows(top_k: TopK, key: str) -> pd.DataFrame:
    """Columns k and value."""
    steps = sorted({*K_STEPS, top_k.k})
    cuts = (replace(top_k, scoring=replace(top_k.scoring, k=k)) for k in steps)
    return pd.DataFrame({"k": steps, "value": [measure(cut, key).value for cut in cuts]})


def exposure_curve(top_k: TopK) -> pd.DataFrame:
    """The share of all places (`share`) taken by the `items` most popular items."""
    users = top_k.fold.item_popularity[top_k.fold.catalogue]
    taken = np.cumsum(variety.exposure(top_k)[np.argsort(-users, kind="stable")])
    items = np.unique(np.geomspace(1, len(users), CURVE_POINTS).round().astype(int))
    return pd.DataFrame({"items": items, "share": taken[items - 1] / max(taken[-1], 1)})


def novelty_distribution(top_k: TopK) -> pd.DataFrame:
    """The `share` of listed items in each bin of `novelty`. All runs of a fold share the bins."""
    per_item = variety.item_novelty(top_k)
    row, item = variety.listed(top_k)
    edges = np.histogram_bin_edges(per_item, NOVELTY_BINS)
    counts, _ = np.histogram(per_item[item[top_k.evaluated[row]]], edges)
    middles = (edges[:-1] + edges[1:]) / 2
    return pd.DataFrame({"novelty": middles, "share": counts / max(counts.sum(), 1)})


def gain_by_position(top_k: TopK, row: int | None = None) -> pd.DataFrame:
    """DCG and IDCG down to each position: the mean over users, or one user's."""
    chosen = np.ones(len(top_k.held_out), bool) if row is None else top_k.held_out.row == row
    users = top_k.evaluated.sum() if row is None else 1
    table = pd.DataFrame({"position": np.arange(1, top_k.k + 1)})
    for name, position in (("dcg", top_k.hit_position), ("idcg", accuracy.ideal_position(top_k))):
        counted = chosen & np.isfinite(position)
        gain = np.bincount(
            position[counted].astype(int) - 1, accuracy.gains(top_k)[counted], top_k.k
        )
        table[f"{name}_gain"] = gain / users
        table[name] = np.cumsum(gain / users * accuracy.discount(table["position"].to_numpy()))
    return table


def user_list(top_k: TopK, row: int) -> pd.DataFrame:
    """gain_by_position for one user, with each place's `title` and whether it is a `hit`."""
    items = top_k.top[row][top_k.top[row] != NO_ITEM]
    table = gain_by_position(top_k, row)
    table["title"] = pd.Series(top_k.rankings.item_labels(items), dtype="str")
    table["hit"] = table["position"].isin(top_k.hit_position[top_k.held_out.row == row])
    return table.fillna({"title": "(empty)"})
