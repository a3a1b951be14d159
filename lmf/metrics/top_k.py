"""Rankings cut at K, with the counts that most metrics share."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lmf.data.fold import Fold, HeldOut
from lmf.errors import InputError
from lmf.metrics.scoring import Scoring
from lmf.metrics.tally import Tally, Undefined
from lmf.models.matrix import places_in_rows
from lmf.ranking.rankings import NO_ITEM, Rankings
from lmf.ranking.reactions import Reactions


@dataclass(frozen=True, eq=False)
class TopK:
    rankings: Rankings
    scoring: Scoring = field(default_factory=Scoring)
    reactions: Reactions | None = None

    def __post_init__(self) -> None:
        depth = self.rankings.depth
        if self.k > depth and self.rankings.candidates.max(initial=0) > depth:
            raise InputError(f"K is {self.k}, but only the top {depth} of each list was stored.")

    @property
    def k(self) -> int:
        return self.scoring.k

    @property
    def fold(self) -> Fold:
        return self.rankings.fold

    @property
    def held_out(self) -> HeldOut:
        return self.fold.held_out

    @property
    def top(self) -> NDArray[np.int32]:
        return self.rankings.items[:, : self.k]

    @cached_property
    def list_lengths(self) -> NDArray[np.int64]:
        return (self.top != NO_ITEM).sum(axis=1)

    @cached_property
    def evaluated(self) -> NDArray[np.bool_]:
        """The users who have something held out."""
        return self.fold.evaluated

    @cached_property
    def is_hit(self) -> NDArray[np.bool_]:
        """For each held-out pair, whether it is in the top K."""
        return (self.rankings.position > 0) & (self.rankings.position <= self.k)

    @cached_property
    def hit_position(self) -> NDArray[np.float64]:
        """For each held-out pair, its position. A miss is infinitely far, so 1/position is 0."""
        return np.where(self.is_hit, self.rankings.position, np.inf)

    @cached_property
    def hits(self) -> NDArray[np.float64]:
        return self.sum_by_user(self.is_hit)

    @cached_property
    def possible_hits(self) -> NDArray[np.int64]:
        return np.minimum(self.fold.held_out_counts, self.k)

    @property
    def ratings(self) -> NDArray[np.float64]:
        """The held-out pairs' ratings."""
        if self.held_out.rating is None:
            raise Undefined("needs ratings")
        return self.held_out.rating

    @property
    def spend(self) -> NDArray[np.float64]:
        """The amount spent on each held-out pair."""
        if self.held_out.spend is None or np.isnan(self.held_out.spend).all():
            raise Undefined("needs prices")
        return self.held_out.spend

    @property
    def is_repeat(self) -> NDArray[np.bool_]:
        """For each held-out pair, whether the user had the item before."""
        if not self.fold.counts_repeats:
            raise Undefined("needs repeats to count")
        return self.fold.is_repeat

    def sum_by_user(self, per_pair: NDArray[np.generic]) -> NDArray[np.float64]:
        sums = np.bincount(self.held_out.row, per_pair.astype(float), len(self.fold.audience))
        return sums.astype(float)

    def places_by_user(self, key: NDArray[np.floating]) -> NDArray[np.int64]:
        """Each held-out pair's place from 1 among its user's pairs, by rising key."""
        row = self.held_out.row
        places = np.empty(len(row), np.int64)
        places[np.lexsort((key, row))] = places_in_rows(row) + 1
        return places

    def mean(self, per_user: NDArray[np.generic]) -> Tally:
        return Tally.mean(per_user, self.evaluated)

    def pooled(self, successes: NDArray[np.generic], weights: NDArray[np.generic]) -> Tally:
        """A ratio over held-out pairs."""
        return Tally(self.sum_by_user(successes), self.sum_by_user(weights))

    def require_training(self) -> None:
        if not len(self.fold.catalogue):
            raise Undefined("needs training data")

    def require_own_order(self) -> None:
        if self.rankings.is_reranked:
            raise Undefined("not defined for re-ranked lists")


def ratio(top: NDArray[np.number], bottom: NDArray[np.number]) -> NDArray[np.float64]:
    """top / bottom, and 0 where bottom is 0."""
    return np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0)
