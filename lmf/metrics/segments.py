"""Light, medium and heavy users; head, middle and tail items."""

import numpy as np
from numpy.typing import NDArray

from lmf.data.fold import Fold
from lmf.metrics.judged import Judged
from lmf.metrics.tally import Tally
from lmf.metrics.variety import listed


def _span(name: str, counts: NDArray[np.int64], unit: str) -> str:
    low, high = counts.min(), counts.max()
    return f"{name} ({low:,} {unit})" if low == high else f"{name} ({low:,}–{high:,} {unit})"


def user_segments(fold: Fold) -> dict[str, NDArray[np.bool_]]:
    """Thirds of the evaluated users by training items. Users of equal activity stay together."""
    evaluated, activity = fold.evaluated, fold.user_activity
    cuts = np.quantile(activity[evaluated], [1 / 3, 2 / 3], method="inverted_cdf")
    third = np.where(evaluated, np.searchsorted(cuts, activity), -1)
    return {
        _span(name, activity[third == number], "items"): third == number
        for number, name in enumerate(("Light", "Medium", "Heavy"))
        if (third == number).any()
    }


def item_segments(fold: Fold) -> dict[str, NDArray[np.bool_]]:
    """Items that hold a third of the training pairs each. Unseen items belong to the tail."""
    users = fold.item_popularity
    falling = np.sort(users)[::-1]
    cuts = falling[np.searchsorted(np.cumsum(falling), users.sum() * np.array([1 / 3, 2 / 3]))]
    third = np.searchsorted(-cuts, -users)
    return {
        _span(name, users[third == number], "users"): third == number
        for number, name in enumerate(("Head", "Middle", "Tail"))
        if (third == number).any()
    }


def hit_rate_among(judged: Judged, items: NDArray[np.bool_]) -> Tally:
    """The share of held-out pairs with one of these items that were listed."""
    inside = items[judged.held_out.item]
    return judged.pooled(judged.is_hit & inside, inside)


def exposure_among(judged: Judged, items: NDArray[np.bool_]) -> Tally:
    """The share of all places in the lists that these items take."""
    row, item = listed(judged)
    taken = np.bincount(row, np.append(items, False)[item], len(judged.fold.audience))
    return Tally(taken.astype(float), judged.list_lengths.astype(float))
