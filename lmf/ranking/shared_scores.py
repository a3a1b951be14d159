"""Ranking for a model that gives every user the same scores. It costs no users × items pass."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.data.events import pair_keys, places_among
from lmf.models.matrix import row_of_each_pair
from lmf.ranking.rankings import NO_ITEM
from lmf.ranking.select import Ints, Longs
from lmf.runtime.compiled import Doubles, Floats
from lmf.runtime.parallel import blocks

SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


def rank_shared(
    scores: Floats, order: Ints, masked: csr_matrix, wanted: tuple[Longs, Ints], depth: int
) -> tuple[Ints, Ints, Doubles]:
    """Each row's top columns, and the position and midrank of its wanted ones.

    `order` holds the columns that may be listed, best first. A row's own list is that order
    without its `masked` columns. `wanted` is the start of each row's columns, and the columns.
    """
    rows, size = masked.shape[0], len(order)
    place = np.full(len(scores) + 1, -1)  # The last stands for a column outside the catalogue.
    place[order] = np.arange(size)
    masked_places = place[masked.indices]
    keys = np.sort(pair_keys(row_of_each_pair(masked), masked_places)[masked_places >= 0])
    starts = np.searchsorted(keys, pair_keys(np.arange(rows), np.zeros(rows, int)))

    # The masked place m, with i masked ones before it, comes before the free places from m − i on.
    free_before = keys - (np.arange(len(keys)) - starts[keys >> 32])
    top, wanted_free = np.empty((rows, depth), np.int32), np.arange(depth)
    padded = np.append(order, np.int32(NO_ITEM))
    for block in blocks(rows, 10_000):
        own = np.arange(block.start, block.stop)[:, None]
        skipped = np.searchsorted(free_before, pair_keys(own, wanted_free), "right") - starts[own]
        top[block] = padded[np.minimum(wanted_free + skipped, size)]

    row, at = np.repeat(np.arange(rows), np.diff(wanted[0])), place[wanted[1]]
    is_ranked = (at >= 0) & (places_among(pair_keys(row, at), keys) < 0)

    def free_places_before(places: NDArray[np.integer]) -> NDArray[np.integer]:
        return places - (np.searchsorted(keys, pair_keys(row, places)) - starts[row])

    rising, own_score = -scores[order], -scores[wanted[1]]
    above, to_last = (
        free_places_before(np.searchsorted(rising, own_score, side)) for side in SIDES
    )
    position = np.where(is_ranked, free_places_before(np.maximum(at, 0)) + 1, 0).astype(np.int32)
    return top, position, np.where(is_ranked, (above + to_last + 1) / 2, np.nan)
