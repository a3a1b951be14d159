"""Re-ranking for variety, by maximal marginal relevance (Carbonell and Goldstein, 1998).

Each place goes to the item with the highest (1 − variety) × relevance − variety × likeness.
Relevance falls evenly from 1 to 0 down the top 100, so it needs no scores. Likeness is the item's
largest cosine to one that is listed already.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.errors import InputError, require_finite
from lmf.ranking.rankings import DEPTH, NO_ITEM, Rankings
from lmf.ranking.select import Ints
from lmf.runtime.cache import Cache
from lmf.runtime.compiled import Floats, kernel
from lmf.runtime.control import checkpoint
from lmf.runtime.parallel import blocks, map_blocks

# The cosines between this many items take 64 MB.
MOST_ITEMS_AT_ONCE = 4000
# A slider re-ranks the same items again. A value holds its vectors, so that their id stays theirs.
_COSINES: Cache[tuple[int, bytes], tuple[Floats, csr_matrix]] = Cache(
    64, lambda found: found[0].nbytes
)


def require_variety(value: object) -> float:
    if not 0 <= (variety := require_finite("The variety", value)) <= 1:
        raise InputError(f"The variety must be from 0 to 1, not {value}.")
    return variety


def varied_order(items: Ints, vectors: csr_matrix, variety: float) -> Ints:
    """For each list, its places in their new order. `vectors` has a unit row for each item."""
    order = np.tile(np.arange(items.shape[1], dtype=np.int32), (len(items), 1))
    todo = [slice(0, len(items))] if variety and items.size else []
    while todo:
        checkpoint()
        top = items[(rows := todo.pop()), :DEPTH]
        listed = np.flatnonzero(np.bincount(top[top != NO_ITEM], minlength=1))
        if len(listed) > MOST_ITEMS_AT_ONCE and len(top) > 1:
            todo += [
                slice(rows.start + b.start, rows.start + b.stop)
                for b in blocks(len(top), -(-len(top) // 2))
            ]
            continue
        codes = np.where(top == NO_ITEM, NO_ITEM, np.searchsorted(listed, top)).astype(np.int32)
        _pick_greedily(codes, _cosines(vectors, listed), variety, order[rows])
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


def _cosines(vectors: csr_matrix, items: NDArray[np.integer]) -> Floats:
    def make() -> tuple[Floats, csr_matrix]:
        # Items that the data lacks share its last, empty, vector.
        rows = vectors[np.minimum(items, vectors.shape[0] - 1)].astype(np.float32)
        columns, cosines = rows.T.tocsr(), np.zeros((len(items), len(items)), np.float32)
        map_blocks(
            lambda part: (rows[part] @ columns).toarray(out=cosines[part]), blocks(len(items), 256)
        )
        return cosines, vectors

    return _COSINES.get_or_make((id(vectors), items.tobytes()), make)[0]


@kernel
def _pick_greedily(lists: Ints, cosines: Floats, variety: float, order: Ints) -> None:
    likeness, taken = np.empty(lists.shape[1]), np.empty(lists.shape[1], np.bool_)
    for row in range(len(lists)):
        items = lists[row]
        length = (items >= 0).sum()
        likeness[:], taken[:] = 0, False
        for place in range(length):
            best, highest = 0, -2.0
            for j in range(length):
                worth = (1 - variety) * (1 - j / DEPTH) - variety * likeness[j]
                if not taken[j] and worth > highest:
                    best, highest = j, worth
            order[row, place], taken[best] = best, True
            for j in range(length):
                likeness[j] = max(likeness[j], cosines[items[best], items[j]])
