"""Re-ranking for variety, by maximal marginal relevance (Carbonell and Goldstein, 1998).

Each place goes to the item with the highest (1 − variety) × relevance − variety × likeness.
Relevance falls evenly from 1 to 0 down the top 100, so it needs no scores. Likeness is the item's
largest cosine to one that is listed already.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.errors import InputError, require_finite
from lmf.ranking.rankings import DEPTH, NO_ITEM, Rankings
from lmf.ranking.select import Ints, Longs
from lmf.runtime.compiled import Floats, kernel
from lmf.runtime.parallel import blocks, map_blocks

# The cosines that are kept take 64 MB. That is all of them, up to 4,000 listed items.
MOST_COSINES = 16_000_000
TAKEN = 2.0  # In place of the likeness of an item that has its place. No cosine is as large.
# An item × user matrix and its transpose, each as the three arrays of a CSR matrix.
_Both = tuple[np.ndarray, ...]


def require_variety(value: object) -> float:
    if not 0 <= (variety := require_finite("The variety", value)) <= 1:
        raise InputError(f"The variety must be from 0 to 1, not {value}.")
    return variety


def varied_order(items: Ints, vectors: csr_matrix, variety: float, k: int | None = None) -> Ints:
    """For each list, the old places of its new top `k`. `vectors` has a unit row for each item.

    The cosines of the items that are listed most are kept. A list that takes another item waits
    for the next round, which computes that item's cosines once for all the lists that took it.
    """
    order = np.tile(np.arange(items.shape[1], dtype=np.int32)[:k], (len(items), 1))
    top = items[:, :DEPTH]
    counts = np.bincount(top[top != NO_ITEM])
    if not (variety and counts.any()):
        return order
    listed = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    code_of = np.full(len(counts) + 1, NO_ITEM, np.int32)
    code_of[listed] = np.arange(len(listed))
    lists, both = code_of[top], _both_ways(vectors, listed)
    kept = np.empty((min(len(listed), MOST_COSINES // len(listed)), len(listed)), np.float32)
    map_blocks(lambda part: _fill_cosines(both, part.start, kept[part]), blocks(len(kept), 256))

    likeness, filled = np.zeros(top.shape, np.float32), np.ones(len(top), np.int32)
    ends = np.minimum((top != NO_ITEM).sum(axis=1), order.shape[1])
    extend = partial(_extend, lists, both, kept, float(variety), ends, likeness, filled, order)
    while len(rows := np.flatnonzero(filled < ends)):
        rows = rows[np.argsort(lists[rows, order[rows, filled[rows] - 1]])]
        map_blocks(extend, [rows[part] for part in blocks(len(rows), 1024)])
    return order


def with_variety(rankings: Rankings, vectors: csr_matrix, variety: float) -> Rankings:
    """Cold users keep the fallback list, which is the same in every run."""
    fold, held = rankings.fold, rankings.fold.held_out
    order = varied_order(rankings.items, vectors, variety)
    if fold.has_fallback:
        order[~fold.is_warm] = np.arange(rankings.depth)
    moved = (rankings.position > 0) & (rankings.position <= rankings.depth)
    position = rankings.position.copy()
    position[moved] = np.argsort(order, axis=1)[held.row[moved], position[moved] - 1] + 1
    return replace(
        rankings,
        items=np.take_along_axis(rankings.items, order, 1),
        scores=np.take_along_axis(rankings.scores, order, 1),
        position=position,
        is_reranked=True,
    )


def _both_ways(vectors: csr_matrix, items: NDArray[np.integer]) -> _Both:
    # Items that the data lacks share its last, empty, vector.
    rows = vectors[np.minimum(items, vectors.shape[0] - 1)].astype(np.float32)
    columns = rows.T.tocsr()
    # Products are made in double precision and then rounded, so no processor fuses them with a sum.
    weights = rows.data.astype(np.float64)
    return rows.indptr, rows.indices, weights, columns.indptr, columns.indices, columns.data


@kernel
def _fill_cosines(both: _Both, first: int, cosines: Floats) -> None:
    """A row for each item from `first` on."""
    user_starts, users, weights, item_starts, items, other_weights = both
    for number in range(len(cosines)):
        row = cosines[number]
        row[:] = 0
        for p in range(user_starts[first + number], user_starts[first + number + 1]):
            weight = weights[p]
            for q in range(np.uint64(item_starts[users[p]]), np.uint64(item_starts[users[p] + 1])):
                row[np.uint32(items[q])] += np.float32(weight * other_weights[q])


@kernel
def _extend(
    lists: Ints,
    both: _Both,
    kept: Floats,
    variety: float,
    ends: Longs,
    likeness: Floats,
    filled: Ints,
    order: Ints,
    rows: Longs,
) -> None:
    """Fill at least one more place of each of these lists, and go on while cosines are kept."""
    spare, in_spare = np.empty((1, kept.shape[1]), np.float32), np.int64(NO_ITEM)
    for row in rows:
        items, alike = lists[row], likeness[row]
        length, first = (items >= 0).sum(), filled[row]
        for place in range(first, ends[row]):
            last = np.int64(items[order[row, place - 1]])
            if last >= len(kept) and last != in_spare:
                if place > first:
                    break
                _fill_cosines(both, last, spare)
                in_spare = last
            cosines = kept[last] if last < len(kept) else spare[0]
            alike[order[row, place - 1]] = TAKEN
            best, highest = 0, -2.0
            for j in range(length):
                if alike[j] < TAKEN:
                    alike[j] = max(alike[j], cosines[items[j]])
                    worth = (1 - variety) * (1 - j / DEPTH) - variety * alike[j]
                    if worth > highest:
                        best, highest = j, worth
            order[row, place], filled[row] = best, place + 1
