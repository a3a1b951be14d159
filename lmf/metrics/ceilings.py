"""The best figure that any model could reach on a fold."""

import numpy as np

from lmf.metrics.judged import Judged
from lmf.metrics.registry import ACCURATE, METRICS, NEAR_THE_TOP, measure
from lmf.ranking.rankings import Rankings


def ceiling(judged: Judged, key: str) -> float | None:
    """None where there is no such bound. A model cannot serve cold users or list cold items."""
    fold = judged.fold
    warm = fold.train_row >= 0
    if key == "item_coverage":
        return min(1.0, float(warm.sum()) * judged.k / len(fold.catalogue))
    if key == "user_coverage":
        return float(warm.mean())
    if METRICS[key].question in (ACCURATE, NEAR_THE_TOP):
        return measure(Judged(_perfect(judged), judged.scoring), key).value
    return None


def _perfect(judged: Judged) -> Rankings:
    """Every held-out pair that can be ranked stands on top, the best liked first."""
    fold, held = judged.fold, judged.held_out
    warm = fold.train_row >= 0
    can_rank = warm[held.row] & (fold.train_column[held.item] >= 0)
    liking = held.r if held.rating is None else held.rating
    position = judged.places_by_user(np.where(can_rank, np.nan_to_num(-liking, nan=1e300), np.inf))
    by_weight = judged.places_by_user(np.where(can_rank, -held.r, np.inf))
    # These metrics read positions alone, so the lists take no memory.
    shape = (len(fold.audience), judged.k)
    return Rankings(
        fold,
        items=np.broadcast_to(np.int32(0), shape),
        scores=np.broadcast_to(np.float32(0), shape),
        candidates=np.where(warm, len(fold.catalogue) - fold.user_activity, 0).astype(np.int32),
        position=np.where(can_rank, position, 0).astype(np.int32),
        midrank=np.where(can_rank, by_weight, np.nan),
    )
