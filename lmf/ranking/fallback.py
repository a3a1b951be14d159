"""The recent bestsellers: for users whom no model knows, and for places that a rule empties."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.data.events import pair_keys
from lmf.data.fold import Fold
from lmf.models.baselines.recent import BESTSELLER_HALF_LIFE, bestseller_scores
from lmf.ranking.rankings import NO_ITEM, Rankings, best_first
from lmf.ranking.shared_scores import rank_shared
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
    return best_first(_SCORES[fold], seed)


def with_fallback(rankings: Rankings, depth: int, seed: int = 0, whole: bool = True) -> Rankings:
    """Fill in the cold users' empty lists. `whole` says that the run ranks the whole catalogue."""
    fold = rankings.fold
    cold = ~fold.is_warm
    if not (fold.has_fallback and cold.any()):
        return rankings
    order = fold.catalogue[_allowed_order(fold, seed)]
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


def within_rules(rankings: Rankings) -> tuple[Rankings, int]:
    """Imported lists without their blocked items, filled to their old length from the fallback.

    Also gives the number of items that were taken out.
    """
    fold, items = rankings.fold, rankings.items
    ids = pd.Index([*fold.data.item_ids, *rankings.foreign_ids], dtype="str")
    stays = np.append(fold.rules.allows(ids), False)[items]
    lengths, kept = (items != NO_ITEM).sum(axis=1), stays.sum(axis=1)
    if (lengths == kept).all():
        return rankings, 0

    taken = np.append(fold.train_column, -1)[np.minimum(items, fold.data.n_items)]
    row, place = np.nonzero(stays & (taken >= 0))
    shape = (len(items), len(fold.catalogue))
    listed = csr_matrix((np.ones(len(row)), (row, taken[row, place])), shape)
    histories = fold.histories(np.arange(len(items)))
    nothing = (np.zeros(len(items) + 1, np.int64), np.empty(0, np.int32))
    order = _allowed_order(fold) if shape[1] else nothing[1]
    scores = np.zeros(shape[1], np.float32)
    fillers = rank_shared(scores, order, listed + fold.hidden(histories), nothing, items.shape[1])[
        0
    ]

    first = np.argsort(~stays, axis=1, kind="stable")
    beyond = np.arange(items.shape[1]) - kept[:, None]
    filler = np.append(fold.catalogue, NO_ITEM)[np.take_along_axis(fillers, beyond.clip(0), 1)]
    ruled = np.where(beyond < 0, np.take_along_axis(items, first, 1), filler).astype(np.int32)
    ruled[np.arange(items.shape[1]) >= lengths[:, None]] = NO_ITEM
    row, place = np.nonzero(ruled != NO_ITEM)
    held = pair_keys(fold.held_out.row, fold.held_out.item)
    found = pd.Index(pair_keys(row, ruled[row, place])).get_indexer(pd.Index(held))
    changed = replace(
        rankings,
        items=ruled,
        scores=np.where(beyond < 0, np.take_along_axis(rankings.scores, first, 1), np.nan),
        position=np.append(place + 1, 0)[found].astype(np.int32),
    )
    return changed, int((lengths - kept).sum())


def _allowed_order(fold: Fold, seed: int = 0) -> NDArray[np.int32]:
    order = fallback_order(fold, seed)
    return order[~np.isin(order, fold.blocked)]
