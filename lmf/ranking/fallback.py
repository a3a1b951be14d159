"""The list for users whom no model knows: the recent bestsellers, the same for every run."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from lmf.data.fold import Fold
from lmf.models.baselines.recent import BESTSELLER_HALF_LIFE, bestseller_scores
from lmf.ranking.rankings import NO_ITEM, Rankings, tie_order
from lmf.runtime.compiled import Floats

_SCORES: WeakKeyDictionary[Fold, Floats] = WeakKeyDictionary()


def fallback_order(fold: Fold, seed: int = 0) -> NDArray[np.int32]:
    """The catalogue's columns, best first, as `recent` ranks them at its defaults.

    Without times, they are ranked by popularity.
    """
    if fold not in _SCORES:
        timed = fold.data.has_times
        rows = fold.timeline.decayed_rows(BESTSELLER_HALF_LIFE) if timed else fold.train.sign()
        _SCORES[fold] = bestseller_scores(rows)
    ties = tie_order(len(fold.catalogue), seed)[::-1]
    return ties[np.argsort(-_SCORES[fold][ties], kind="stable")]


def with_fallback(rankings: Rankings, depth: int, seed: int = 0, whole: bool = True) -> Rankings:
    """Fill in the cold users' empty lists. `whole` says that the run ranks the whole catalogue."""
    fold = rankings.fold
    cold = fold.train_row < 0
    if not (fold.has_fallback and cold.any()):
        return rankings
    order = fold.catalogue[fallback_order(fold, seed)]
    top = order[:depth]
    padding = ((0, 0), (0, max(len(top) - rankings.depth, 0)))
    items = np.pad(rankings.items, padding, constant_values=NO_ITEM)
    items[cold, : len(top)] = top
    places = np.zeros(fold.data.n_items, np.int32)
    places[order] = np.arange(1, len(order) + 1)
    is_cold, place = cold[fold.held_out.row], places[fold.held_out.item]
    return replace(
        rankings,
        items=items,
        scores=np.pad(rankings.scores, padding, constant_values=np.nan),
        candidates=np.where(cold & whole, len(order), rankings.candidates).astype(np.int32),
        position=np.where(is_cold, place, rankings.position),
        midrank=np.where(is_cold & (place > 0) & whole, place, rankings.midrank),
    )
