"""The best figure that any model could reach on a fold."""

import numpy as np

from lmf.metrics.registry import METRICS, measure
from lmf.metrics.top_k import TopK
from lmf.ranking.rankings import Rankings


def ceiling(top_k: TopK, key: str) -> float | None:
    """None where there is no such bound. A model cannot serve cold users or list cold items."""
    fold = top_k.fold
    warm = fold.train_row >= 0
    if key == "item_coverage":
        return min(1.0, float(warm.sum()) * top_k.k / len(fold.catalogue))
    if key == "user_coverage":
        return float(warm.mean())
    if METRICS[key].is_accuracy:
        return measure(TopK(_perfect(top_k), top_k.scoring), key).value
    return None


def _perfect(top_k: TopK) -> Rankings:
    """Every held-out pair that can be ranked stands on top, the best liked first."""
    fold, held = top_k.fold, top_k.held_out
    warm = fold.train_row >= 0
    can_rank = warm[held.row] & (fold.train_column[held.item] >= 0)
    liking = held.r if held.rating is None else held.rating
    position = top_k.places_by_user(np.where(can_rank, np.nan_to_num(-liking, nan=1e300), np.inf))
    by_weight = top_k.places_by_user(np.where(can_rank, -held.r, np.inf))
    # These metrics read positions alone, so the lists take no memory.
    shape = (len(fold.audience), top_k.k)
    return Rankings(
        fold,
        items=np.broadcast_to(np.int32(0), shape),
        scores=np.broadcast_to(np.float32(0), shape),
        candidates=np.where(warm, len(fold.catalogue) - fold.user_activity, 0).astype(np.int32),
        position=np.where(can_rank, position, 0).astype(np.int32),
        midrank=np.where(can_rank, by_weight, np.nan),
    )
