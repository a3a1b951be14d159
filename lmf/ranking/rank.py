"""One blocked pass over the catalogue: from a model's scores to Rankings."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.data.fold import Fold
from lmf.errors import InputError, require_whole
from lmf.models.base import Model
from lmf.models.logistic.model import LogisticMF
from lmf.models.ownership import blamed, is_own
from lmf.ranking.fallback import with_fallback
from lmf.ranking.rankings import DEPTH, NO_ITEM, Rankings, best_first, tie_order
from lmf.ranking.select import Ints, Longs, select
from lmf.ranking.shared_scores import rank_shared
from lmf.ranking.variety import varied_order
from lmf.runtime.compiled import Doubles, Floats
from lmf.runtime.control import on_this_thread, progress
from lmf.runtime.parallel import blocks, map_blocks

CELLS_PER_BLOCK = 6_000_000
NO_COLUMNS = np.empty(0, np.int32)


@dataclass(frozen=True)
class Request:
    """What to rank, in the model's own rows and columns."""

    users: NDArray[np.integer]
    masked: csr_matrix
    wanted_starts: Longs
    wanted: Ints
    """Each user's held-out columns; −1 for an item outside the catalogue."""
    depth: int
    seed: int
    positions: bool
    blocked: Ints = field(default_factory=NO_COLUMNS.copy)
    """The columns that no list may hold."""
    given: csr_matrix | None = None
    """For lists that are made from given items, their weights. `users` are then its rows."""

    @property
    def block_size(self) -> int:
        users, columns = self.masked.shape
        return max(1, min(-(-users // 6), CELLS_PER_BLOCK // max(columns, 1), 256))


@dataclass(frozen=True)
class Answer:
    top: Ints
    scores: Floats
    position: Ints
    midrank: Doubles


def rank(
    model: Model,
    fold: Fold,
    depth: int = DEPTH,
    seed: int = 0,
    *,
    positions: bool = True,
) -> Rankings:
    """Rank the whole catalogue for the fold's audience. Ties follow an order drawn from `seed`.

    Without `positions`, only held-out items inside the list get a position, and none a midrank.
    """
    request = request_for(fold, depth, seed, positions)
    return rankings_from(fold, request, answer_by(model, request))


def answer_by(model: Model, request: Request, size: int | None = None) -> Answer:
    if (shared := model.shared_scores()) is not None:
        return _shared_answer(shared, request)

    def score(rows: NDArray[np.integer]) -> Floats:
        if request.given is None:
            return model.score(rows)
        with on_this_thread():  # This is one block already.
            return model.score_given(request.given[rows])

    with blamed(model), on_this_thread() if is_own(model) else nullcontext():
        return answer(score, request, size or request.block_size)


def top_items(
    scores: Floats, exclude: csr_matrix, depth: int, seed: int = 0, blocked: Ints = NO_COLUMNS
) -> Ints:
    """Each row's best columns, padded with NO_ITEM, with ties in the same order as `rank`."""
    if scores.shape != exclude.shape:
        raise InputError(f"The scores are {scores.shape}, but the exclusions {exclude.shape}.")
    rows, columns = scores.shape
    nothing = (np.zeros(rows + 1, np.int64), np.empty(0, np.int32))
    masked = csr_matrix(exclude != 0)  # A stored 0 is no interaction.
    request = Request(
        np.arange(rows), masked, *nothing, _capped(depth, columns), seed, False, blocked
    )
    return answer(scores.__getitem__, request, request.block_size).top


def request_for(fold: Fold, depth: int, seed: int, positions: bool) -> Request:
    warm, depth = fold.is_warm, _capped(depth, len(fold.catalogue))
    histories = fold.histories(warm)
    users = np.arange(histories.shape[0]) if fold.has_cases else fold.train_row[warm]
    starts = np.append(0, np.cumsum(fold.held_out_counts[warm]))
    wanted = fold.train_column[fold.held_out.item[warm[fold.held_out.row]]]
    masked, given = fold.hidden(histories), histories if fold.has_cases else None
    return Request(users, masked, starts, wanted, depth, seed, positions, fold.blocked, given)


def lists_request(
    rows: NDArray[np.integer], histories: csr_matrix, counts_repeats: bool, depth: int
) -> Request:
    """A request for the top lists of these rows of the histories, with no held-out items."""
    columns = histories.shape[1]
    chosen = rows[0] if len(rows) == 1 else rows  # scipy takes one row twice as fast by a number.
    masked = csr_matrix((len(rows), columns)) if counts_repeats else histories[chosen]
    nothing = (np.zeros(len(rows) + 1, np.int64), np.empty(0, np.int32))
    return Request(rows, masked, *nothing, _capped(depth, columns), 0, False)


def answer(score: Callable[[NDArray[np.integer]], Floats], request: Request, size: int) -> Answer:
    (users, columns), pairs = request.masked.shape, len(request.wanted)
    priority, by_priority = _priorities(columns, request.seed)
    masked_starts = request.masked.indptr.astype(np.int64)
    masked = request.masked.indices.astype(np.int32, copy=False)
    found = Answer(
        np.full((users, request.depth), NO_ITEM, np.int32),
        np.empty((users, request.depth), np.float32),
        np.zeros(pairs, np.int32),
        np.full(pairs, np.nan),
    )

    def work(rows: slice) -> None:
        scores = np.ascontiguousarray(score(request.users[rows]), np.float32)
        if scores.shape != (shape := (rows.stop - rows.start, columns)):
            raise InputError(
                f"The scores have the shape {scores.shape}, and they must be users × items: "
                f"{shape}. The model may have been fitted to another catalogue."
            )
        edges, top = slice(rows.start, rows.stop + 1), found.top[rows]
        order = (
            scores.view(np.int32),
            priority,
            by_priority,
            masked_starts[edges],
            masked,
            request.blocked,
        )
        wanted = (request.wanted_starts[edges], request.wanted, bool(request.positions))
        if not select(*order, *wanted, top, found.position, found.midrank):
            raise InputError(
                "The model gave a score that is NaN or infinite, so nothing is ranked."
            )
        found.scores[rows] = np.where(top == NO_ITEM, np.nan, np.take_along_axis(scores, top, 1))

    map_blocks(work, blocks(users, size) if columns else [])
    return found


def _shared_answer(scores: Floats, request: Request) -> Answer:
    if len(scores) != request.masked.shape[1]:
        raise InputError("The model was fitted to another catalogue than the one to rank.")
    order = best_first(scores, request.seed)
    wanted = (request.wanted_starts, request.wanted)
    order = order[~np.isin(order, request.blocked)]
    top, position, midrank = rank_shared(scores, order, request.masked, wanted, request.depth)
    if not request.positions:
        position[position > request.depth], midrank[:] = 0, np.nan
    return Answer(top, np.append(scores, np.float32(np.nan))[top], position, midrank)


def rankings_from(fold: Fold, request: Request, found: Answer) -> Rankings:
    warm = fold.is_warm
    warm_pair = warm[fold.held_out.row]

    def spread(values: np.ndarray, where: NDArray[np.bool_], missing: float) -> np.ndarray:
        full = np.full((len(where), *values.shape[1:]), missing, values.dtype)
        full[where] = values
        return full

    items = np.append(fold.catalogue, np.int32(NO_ITEM))[found.top]
    lost = np.diff(request.masked.indptr) + len(request.blocked)
    lost -= request.masked[:, request.blocked].getnnz(axis=1) if len(request.blocked) else 0
    candidates = (len(fold.catalogue) - lost).astype(np.int32)
    rankings = Rankings(
        fold,
        spread(items, warm, NO_ITEM),
        spread(found.scores, warm, np.nan),
        spread(candidates, warm, 0),
        spread(found.position, warm_pair, 0),
        spread(found.midrank, warm_pair, np.nan),
    )
    return with_fallback(rankings, request.depth, request.seed)


def warm_up() -> None:
    """Compile every kernel, or load it from the cache, so that later steps do not wait for it."""
    pairs = csr_matrix(np.eye(3))
    progress("Compiling the solver", 0.0)
    model = LogisticMF(factors=2, epochs=1).fit(pairs)
    progress("Compiling the ranking", 0.55)
    top_items(model.score(np.arange(3)), pairs, 2)
    varied_order(np.array([[0, 1]], np.int32), pairs, 0.5)
    progress("Compiling the fold-in", 0.8)
    model.fold_in(pairs)
    progress("Compiled", 1.0)


@lru_cache(maxsize=8, typed=True)  # Drawing the order takes longer than ranking one user.
def _priorities(columns: int, seed: int) -> tuple[Ints, Ints]:
    """Each column's priority among ties, and the columns by priority."""
    by_priority = tie_order(columns, seed)
    priority = np.empty_like(by_priority)
    priority[by_priority] = np.arange(columns)
    return priority, by_priority


def _capped(depth: int, columns: int) -> int:
    return min(require_whole("The length of a list", depth, 1, 2**31 - 1), columns)
