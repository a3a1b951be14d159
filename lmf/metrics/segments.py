"""Groups of users: by activity, or by a column of the data. Groups of items: by popularity."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lmf.data.fold import Fold
from lmf.data.split_options import HOME, PRODUCT
from lmf.metrics.certainty import FEWEST_USERS
from lmf.metrics.tally import Tally
from lmf.metrics.top_k import TopK
from lmf.metrics.variety import listed

MOST_GROUPS = 8
NEW_USERS, NEW_ITEMS, OTHER = "New", "New-item", "Other"
THIRDS = {HOME: ("Light", "Medium", "Heavy"), PRODUCT: ("Known-item",)}


@dataclass(frozen=True, eq=False)
class Segment:
    name: str
    detail: str
    members: list[NDArray[np.bool_]]
    """For each window or fold, a mask over its audience or over the data's items."""
    users: int | None = None
    """How many different users it has, if it is a group of users."""

    @property
    def is_small(self) -> bool:
        """Whether it has too few users for a test."""
        return self.users is not None and self.users < FEWEST_USERS

    @property
    def label(self) -> str:
        return f"{self.name} ({self.detail}{', small group' * self.is_small})"


def user_segments(*folds: Fold) -> list[Segment]:
    """Thirds of the returning users by their training items, and one group of new users.

    Users of equal activity stay together. A user stays in the third of the first window in
    which they have a history. Cases are grouped in the same way, by their given items.
    """
    evaluated = np.concatenate([fold.evaluated for fold in folds])
    new = evaluated & np.concatenate([fold.is_new for fold in folds])
    first = _first_cases(folds, returning := evaluated & ~new)
    activity = np.concatenate([fold.user_activity for fold in folds])[first]
    found = []
    if returning.any():
        cuts = np.quantile(
            activity[np.unique(first[returning])], [1 / 3, 2 / 3], method="inverted_cdf"
        )
        third = np.where(returning, np.searchsorted(cuts, activity), -1)
        found = [
            _users(folds, name, third == number, _span(activity[third == number], "items"))
            for number, name in enumerate(
                THIRDS.get(folds[0].placement, ("Short", "Medium", "Long"))
            )
            if (third == number).any()
        ]
    cold = (NEW_ITEMS, "no known item") if folds[0].has_cases else (NEW_USERS, "no history")
    return found + ([_users(folds, cold[0], new, cold[1])] if new.any() else [])


def column_segments(*folds: Fold) -> list[Segment]:
    """The groups of the data's segment column, largest first. The smallest are merged as Other."""
    groups = [f.data.segments[f.audience] for f in folds if f.data.segments is not None]
    if not groups:
        return []
    evaluated = np.concatenate([fold.evaluated for fold in folds])
    first = _first_cases(folds, evaluated)
    codes, names = pd.factorize(np.concatenate(groups)[first], sort=True)
    sizes = np.bincount(codes[np.unique(first[evaluated])], minlength=len(names))
    largest = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    if len(largest) > MOST_GROUPS:
        # A group that the data itself calls Other joins the tail.
        largest = largest[names[largest] != OTHER][: MOST_GROUPS - 1]
    found = [_users(folds, names[code], evaluated & (codes == code)) for code in largest]
    rest = evaluated & ~np.isin(codes, largest)
    return found + ([_users(folds, OTHER, rest)] if rest.any() else [])


def item_segments(*folds: Fold) -> list[Segment]:
    """Three groups with a third of the training pairs each. Unseen items belong to the tail."""
    thirds = []
    for fold in folds:
        falling = np.sort(fold.item_popularity)[::-1]
        shares = falling.sum() * np.array([1 / 3, 2 / 3])
        cuts = falling[np.searchsorted(np.cumsum(falling), shares)]
        thirds.append(np.searchsorted(-cuts, -fold.item_popularity))
    third, users = np.array(thirds), np.array([fold.item_popularity for fold in folds])
    return [
        Segment(name, _span(users[third == number], "users"), list(third == number))
        for number, name in enumerate(("Head", "Middle", "Tail"))
        if (third == number).any()
    ]


def _first_cases(folds: Sequence[Fold], cases: NDArray[np.bool_]) -> NDArray[np.intp]:
    """For each place in all the folds' audiences, the first of that user's `cases`."""
    users = np.concatenate([fold.audience for fold in folds])
    known, places = np.unique(users[cases], return_index=True)
    first = np.zeros(users.max(initial=0) + 1, np.intp)
    first[known] = np.flatnonzero(cases)[places]
    return first[users]


def _span(counts: NDArray[np.int64], unit: str) -> str:
    low, high = counts.min(), counts.max()
    unit = unit.removesuffix("s") if high == 1 else unit
    return f"{low:,} {unit}" if low == high else f"{low:,}–{high:,} {unit}"


def _users(folds: Sequence[Fold], name: str, cases: NDArray[np.bool_], detail: str = "") -> Segment:
    """`cases` is a mask over all the folds' audiences, one after another."""
    audiences = [fold.audience for fold in folds]
    users = len(np.unique(np.concatenate(audiences)[cases]))
    members = np.split(cases, np.cumsum([len(audience) for audience in audiences])[:-1])
    return Segment(name, detail or f"{users:,} {folds[0].noun}{'s' * (users > 1)}", members, users)


def hit_rate_among(top_k: TopK, items: NDArray[np.bool_]) -> Tally:
    """The share of held-out pairs with one of these items that were listed."""
    inside = items[top_k.held_out.item]
    return top_k.pooled(top_k.is_hit & inside, inside)


def exposure_among(top_k: TopK, items: NDArray[np.bool_]) -> Tally:
    """The share of all places in the lists that these items take."""
    row, item = listed(top_k)
    taken = np.bincount(row, np.append(items, False)[item], len(top_k.fold.audience))
    return Tally(taken.astype(float), top_k.list_lengths.astype(float))
