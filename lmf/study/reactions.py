"""Measuring churn and responsiveness: freeze the items, and refit sampled users by fold-in."""

import time
from collections.abc import Callable, Collection

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.data.fold import Fold
from lmf.metrics.reactions import RESPONSE_WINDOW
from lmf.metrics.similarity import item_vectors
from lmf.models.base import Model, fit_to
from lmf.models.ownership import blamed
from lmf.ranking.rank import rank, top_items
from lmf.ranking.rankings import DEPTH, NO_ITEM
from lmf.ranking.reactions import ALL_REACTIONS, RESEEDING, Reactions
from lmf.ranking.select import Ints
from lmf.runtime.blas import single_threaded_blas
from lmf.runtime.compiled import Doubles, Floats
from lmf.runtime.control import checkpoint
from lmf.runtime.parallel import blocks

CHURN_USERS, RESPONSE_USERS, TIMED_USERS = 200, 100, 9
EVENTS, NEIGHBOURS, POPULAR_ITEMS = 20, 100, 100
# In a small catalogue an interest, and the items that count as popular, are at most this share.
LARGEST_SHARE = 0.25
SCORES_AT_ONCE = 2**26

ListsOf = Callable[[Floats, csr_matrix], NDArray[np.int32]]
"""From scores, and further items to leave out, to lists."""

DESCRIPTION = (
    "Churn and responsiveness have no standard formula. Both are measured by fold-in: the model's "
    "item parameters stay fixed, and only the sampled user is fitted again. For churn, each of up "
    f"to {CHURN_USERS} users gets one of their held-out events added to their history. Their lists "
    "before and after are compared, with that item left out of both. For responsiveness, each of "
    f"up to {RESPONSE_USERS} users gets a new interest: a popular item that is unlike their "
    f"history, and the {NEIGHBOURS} items most similar to it. Up to {EVENTS} of these items are "
    "added to the history, one at a time. The list has responded when one of the other items of "
    "that interest enters the top K. Responsiveness is the share of users whose list responds "
    f"within {RESPONSE_WINDOW} events."
)


@single_threaded_blas()
def measure_reactions(
    model: Model, fold: Fold, depth: int = DEPTH, keys: Collection[str] = ALL_REACTIONS
) -> Reactions:
    """For a fitted model, and the metrics among `keys`. The users depend on the fold alone."""
    rng = np.random.default_rng(0)
    churn_rows, events = _one_event_each(fold, rng)
    warm = np.flatnonzero(fold.train_row >= 0)
    sampled = np.sort(rng.permutation(warm)[:RESPONSE_USERS]).astype(np.int32)
    skipped = next((key for key in ALL_REACTIONS if key not in keys), "")
    no_rows, no_lists = np.empty(0, np.int32), np.empty((0, 0), np.int32)
    churn: tuple[Ints, Ints, Ints, Ints] = (no_rows, no_lists, no_lists, no_lists)
    response: tuple[Ints, Ints, Doubles] = (no_rows, np.empty((0, 1, 0), np.int32), np.empty(0))
    with blamed(model):
        matrix = model.training_matrix(fold)
        if skipped != "churn":
            again = no_lists if skipped == RESEEDING else _reseeded(model, fold, churn_rows, depth)
            churn = (churn_rows, *_churn(model, fold, matrix, churn_rows, events, depth), again)
        if skipped != "responsiveness":
            response = _response(model, fold, matrix, sampled, depth)
    return Reactions(*churn, *response, skipped)


def _groups(users: int, fold: Fold) -> list[slice]:
    """Few enough users at a time that their scores for every item fit in memory."""
    return blocks(max(users, 1), max(SCORES_AT_ONCE // len(fold.catalogue), 1))


def _churn(
    model: Model, fold: Fold, matrix: csr_matrix, rows: Ints, events: csr_matrix, depth: int
) -> tuple[Ints, Ints]:
    """The lists before and after the events."""
    histories = matrix[fold.train_row[rows]]
    around = [
        lists_around(model, histories[part], events[part], _lists_of(fold, histories[part], depth))
        for part in _groups(len(rows), fold)
    ]
    before, after = map(np.concatenate, zip(*around, strict=True))
    return before, after


def _reseeded(model: Model, fold: Fold, rows: Ints, depth: int) -> Ints:
    """The lists of a fit with another seed."""
    seed = model.params.get("seed")
    another_seed = {"seed": (seed + 1) % 2**32} if isinstance(seed, int) else {}
    reseeded = fit_to(model.with_params(**model.params | another_seed), fold)
    return rank(reseeded, fold.for_users(fold.audience[rows]), depth, positions=False).items


def _response(
    model: Model, fold: Fold, matrix: csr_matrix, sampled: Ints, depth: int
) -> tuple[Ints, Ints, Doubles]:
    """The users who could be given a new interest, their lists as it is fed, and the timings."""
    interests = _new_interests(fold, fold.train[fold.train_row[sampled]])
    rows = sampled[[len(interest) > 1 for interest in interests]]
    histories = matrix[fold.train_row[rows]]
    fed = [interest for interest in interests if len(interest) > 1]
    turns = max((min(EVENTS, len(interest) // 2) for interest in fed), default=0)
    lists = [
        _feed(model, histories[part], fed[part], turns, _lists_of(fold, histories[part], depth))
        for part in _groups(len(rows), fold)
    ]
    return rows, np.concatenate(lists), _times(model, histories[:TIMED_USERS], depth)


@single_threaded_blas()
def feed_one_user(
    model: Model, fold: Fold, row: int, depth: int
) -> tuple[int, NDArray[np.int32]] | None:
    """The column at the centre of their new interest, and their lists after 0, 1, 2 … events."""
    if (own := fold.train_row[row]) < 0:
        return None
    (interest,) = _new_interests(fold, fold.train[[own]])
    if len(interest) < 2:
        return None
    with blamed(model):
        history, turns = model.training_matrix(fold)[[own]], min(EVENTS, len(interest) // 2)
        (lists,) = _feed(model, history, [interest], turns, _lists_of(fold, history, depth))
    return interest[0], lists


def _lists_of(fold: Fold, histories: csr_matrix, depth: int) -> ListsOf:
    hidden = fold.hidden(histories)
    return lambda scores, more: top_items(scores, hidden + more, depth, blocked=fold.blocked)


def lists_around(
    model: Model, histories: csr_matrix, events: csr_matrix, lists_of: ListsOf
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Lists before and after the events. Both come from fold-in, and both leave the events out."""
    marked = events.copy()
    marked.data[:] = 1
    before, after = (
        lists_of(model.fold_in(rows), marked) for rows in (histories, histories + events)
    )
    return before, after


def _one_event_each(fold: Fold, rng: np.random.Generator) -> tuple[NDArray[np.int32], csr_matrix]:
    held = fold.held_out
    known = (fold.train_row[held.row] >= 0) & (fold.train_column[held.item] >= 0)
    shuffled = rng.permutation(np.flatnonzero(known))
    one_each = shuffled[np.unique(held.row[shuffled], return_index=True)[1]]
    pairs = np.sort(rng.permutation(one_each)[:CHURN_USERS])
    cells = (np.arange(len(pairs)), fold.train_column[held.item[pairs]])
    return held.row[pairs], csr_matrix((held.r[pairs], cells), (len(pairs), len(fold.catalogue)))


def _new_interests(fold: Fold, histories: csr_matrix) -> list[NDArray[np.int64]]:
    """For each history, the popular item least like it, then that item's nearest neighbours."""
    most = max(1, int(LARGEST_SHARE * len(fold.catalogue)))
    vectors = item_vectors(fold)[fold.catalogue]
    by_popularity = np.argsort(-fold.item_popularity[fold.catalogue], kind="stable")
    popular = by_popularity[: min(POPULAR_ITEMS, most)]
    by_user = vectors.T.tocsr()
    interests = []
    for history in np.split(histories.indices, histories.indptr[1:-1]):
        checkpoint()
        cosines = (vectors[popular] @ vectors[history].T).toarray()
        likeness = np.where(np.isin(popular, history), np.inf, cosines.sum(axis=1))
        farthest = np.argmin(likeness)
        nearness = (vectors[popular[farthest]] @ by_user).toarray().ravel()
        nearness *= np.isfinite(likeness[farthest])
        nearness[popular[farthest]] *= 2
        nearness[history] = 0
        near = by_popularity[nearness[by_popularity] > 0]
        nearest = near[np.argsort(-nearness[near], kind="stable")]
        interests.append(nearest[: 1 + min(NEIGHBOURS, most)])
    return interests


def _feed(
    model: Model,
    histories: csr_matrix,
    interests: list[NDArray[np.int64]],
    turns: int,
    lists_of: ListsOf,
) -> NDArray[np.int32]:
    """Each user's list after 0, 1, 2 … events, with only the interest's unfed items left in."""
    if not interests:
        return np.empty((0, 1, 0), np.int32)
    fed = [interest[: min(EVENTS, len(interest) // 2)] for interest in interests]
    row = np.repeat(np.arange(len(fed)), [len(items) for items in fed])
    turn = np.concatenate([np.arange(len(items)) for items in fed])
    usual_r = np.array([np.median(r) for r in np.split(histories.data, histories.indptr[1:-1])])

    def with_events(count: int) -> csr_matrix:
        cells = (row[turn < count], np.concatenate(fed)[turn < count])
        return histories + csr_matrix((usual_r[cells[0]], cells), histories.shape)

    # Items still to be fed are hidden from the start, or feeding one would free a place.
    hidden, lists = with_events(EVENTS) - histories, []
    for scores in model.fold_in_series(map(with_events, range(turns + 1))):
        checkpoint()
        lists.append(lists_of(scores, hidden))
    stacked = np.stack(lists, axis=1)
    inside = [np.isin(seen, interest) for seen, interest in zip(stacked, interests, strict=True)]
    return np.where(inside, stacked, NO_ITEM).astype(np.int32)


def _times(model: Model, histories: csr_matrix, depth: int) -> NDArray[np.float64]:
    milliseconds = []
    for history in histories:
        checkpoint()
        started = time.perf_counter()
        top_items(model.fold_in(history), history, depth)
        milliseconds.append(1000 * (time.perf_counter() - started))
    return np.array(milliseconds)
