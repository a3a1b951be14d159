"""The best figure that any model could reach."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lmf.data.fold import Fold
from lmf.metrics.pooling import pooled
from lmf.metrics.registry import METRICS, measure
from lmf.metrics.tally import Measured, Tally
from lmf.metrics.top_k import TopK
from lmf.ranking.rankings import Rankings


def ceiling(windows: Sequence[TopK], key: str) -> float | None:
    """None if the metric has no such bound. It allows for cold items, which no model can list."""
    return pooled([top_k.fold for top_k in windows], [_best(one, key) for one in windows]).value


def _best(top_k: TopK, key: str) -> Measured:
    fold = top_k.fold
    if key == "item_coverage":
        return Measured(min(1.0, float(fold.is_served.sum()) * top_k.k / len(fold.catalogue)))
    if key == "user_coverage":
        tally = Tally.mean(fold.is_served, np.ones(len(fold.audience), bool))
        return Measured(tally.value, tally)
    if METRICS[key].is_accuracy:
        return measure(TopK(_perfect(top_k, _worth(fold, key)), top_k.scoring), key)
    return Measured(None)


def _worth(fold: Fold, key: str) -> NDArray[np.float64]:
    """A value for each held-out pair that sorts the pairs by how much a hit adds to the metric."""
    held = fold.held_out
    if key == "revenue" and held.spend is not None:
        return held.spend
    if key in ("recall_repeat", "recall_new"):
        return (fold.is_repeat == (key == "recall_repeat")).astype(float)
    return held.r if held.rating is None else held.rating


def _perfect(top_k: TopK, worth: NDArray[np.float64]) -> Rankings:
    """Rankings in which the held-out items come first, the most valuable at the top."""
    fold, held = top_k.fold, top_k.held_out
    can_rank = fold.is_served[held.row] & (fold.train_column[held.item] >= 0)
    can_rank &= ~np.isin(fold.train_column[held.item], fold.blocked)
    candidates = len(fold.catalogue) - fold.user_activity * (not fold.counts_repeats)
    position = top_k.places_by_user(np.where(can_rank, np.nan_to_num(-worth, nan=1e300), np.inf))
    by_weight = top_k.places_by_user(np.where(can_rank, -held.r, np.inf))
    # These metrics read positions alone, so the lists take no memory.
    shape = (len(fold.audience), top_k.k)
    return Rankings(
        fold,
        items=np.broadcast_to(np.int32(0), shape),
        scores=np.broadcast_to(np.float32(0), shape),
        candidates=np.where(fold.is_served, candidates, 0).astype(np.int32),
        position=np.where(can_rank, position, 0).astype(np.int32),
        midrank=np.where(can_rank, by_weight, np.nan),
    )
