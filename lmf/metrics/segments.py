"""Light, medium and heavy users; head, middle and tail items."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lmf.data.fold import Fold
from lmf.metrics.tally import Tally
from lmf.metrics.top_k import TopK
from lmf.metrics.variety import listed


@dataclass(frozen=True, eq=False)
class Segment:
    name: str
    detail: str
    members: NDArray[np.bool_]

    @property
    def label(self) -> str:
        return f"{self.name} ({self.detail})"


def _thirds(
    names: Sequence[str], third: NDArray[np.integer], counts: NDArray[np.int64], unit: str
) -> list[Segment]:
    found = []
    for number, name in enumerate(names):
        if (members := third == number).any():
            low, high = counts[members].min(), counts[members].max()
            span = f"{low:,}" if low == high else f"{low:,}–{high:,}"
            found.append(Segment(name, f"{span} {unit}", members))
    return found


def user_segments(fold: Fold) -> list[Segment]:
    """Thirds of the evaluated users by training items. Users of equal activity stay together."""
    evaluated, activity = fold.evaluated, fold.user_activity
    cuts = np.quantile(activity[evaluated], [1 / 3, 2 / 3], method="inverted_cdf")
    third = np.where(evaluated, np.searchsorted(cuts, activity), -1)
    return _thirds(("Light", "Medium", "Heavy"), third, activity, "items")


def item_segments(fold: Fold) -> list[Segment]:
    """Items that hold a third of the training pairs each. Unseen items belong to the tail."""
    users = fold.item_popularity
    falling = np.sort(users)[::-1]
    cuts = falling[np.searchsorted(np.cumsum(falling), users.sum() * np.array([1 / 3, 2 / 3]))]
    third = np.searchsorted(-cuts, -users)
    return _thirds(("Head", "Middle", "Tail"), third, users, "users")


def hit_rate_among(top_k: TopK, items: NDArray[np.bool_]) -> Tally:
    """The share of held-out pairs with one of these items that were listed."""
    inside = items[top_k.held_out.item]
    return top_k.pooled(top_k.is_hit & inside, inside)


def exposure_among(top_k: TopK, items: NDArray[np.bool_]) -> Tally:
    """The share of all places in the lists that these items take."""
    row, item = listed(top_k)
    taken = np.bincount(row, np.append(items, False)[item], len(top_k.fold.audience))
    return Tally(taken.astype(float), top_k.list_lengths.astype(float))
