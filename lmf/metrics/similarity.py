"""Item similarity for diversity and serendipity. It is the same for every model."""

from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.data.fold import Fold
from lmf.metrics.tally import Undefined
from lmf.models.matrix import row_of_each_pair
from lmf.ranking.select import Ints
from lmf.runtime.compiled import Doubles, kernel
from lmf.runtime.parallel import blocks, map_blocks

BLOCK_CELLS = 2_000_000
# Looking up one pair's cosine takes as long as adding this many of a vector's values.
ADDITIONS_PER_PAIR = 30

_spaces: WeakKeyDictionary[Fold, dict[str, csr_matrix]] = WeakKeyDictionary()


def item_vectors(fold: Fold, similarity: str = "co-occurrence") -> csr_matrix:
    """A unit row for each item of the data, and one more for ids that the data lacks.

    An item that nothing is known about has a row of zeros, so it resembles no other.
    """
    known = _spaces.setdefault(fold, {})
    if similarity not in known:
        item, feature = _genres(fold) if similarity == "genres" else _training_users(fold)
        lengths = np.sqrt(np.bincount(item))
        shape = (fold.data.n_items + 1, int(feature.max()) + 1)
        known[similarity] = csr_matrix((1 / lengths[item], (item, feature)), shape=shape)
    return known[similarity]


def _training_users(fold: Fold) -> tuple[NDArray[np.integer], NDArray[np.integer]]:
    if not len(fold.catalogue):
        raise Undefined("needs training data")
    return fold.data.item[fold.is_train], fold.data.user[fold.is_train]


def _genres(fold: Fold) -> tuple[NDArray[np.integer], NDArray[np.integer]]:
    if fold.data.genres is None or not (fold.data.genres != "").any():
        raise Undefined("needs genres")
    genre = pd.Series(fold.data.genres).str.split("|").explode()
    tagged = genre[genre != ""].rename("genre").reset_index().drop_duplicates()
    return tagged["index"].to_numpy(), pd.factorize(tagged["genre"])[0]


def summed_cosines(
    vectors: csr_matrix, item: NDArray[np.integer], row: NDArray[np.integer], sets: csr_matrix
) -> NDArray[np.float64]:
    """For each n, the cosines between `item[n]` and the items in `sets[row[n]]`, added up."""
    left, left_place = np.unique(item, return_inverse=True)
    right = np.unique(sets.indices)
    sets, right_vectors = sets[:, right], vectors[right].T.tocsr()
    order = np.argsort(left_place, kind="stable")
    widest = max(1, np.diff(sets.indptr).max(initial=0))
    sums = np.zeros(len(item))

    def fill(block: slice) -> None:
        cosines = (vectors[left[block]] @ right_vectors).toarray()
        first, last = np.searchsorted(left_place, [block.start, block.stop], sorter=order)
        for part in blocks(last - first, max(1, BLOCK_CELLS // widest)):
            chosen = order[first:last][part]
            members = sets[row[chosen]].tocoo()
            values = cosines[left_place[chosen][members.row] - block.start, members.col]
            sums[chosen] = np.bincount(members.row, values * members.data, len(chosen))

    map_blocks(fill, blocks(len(left), max(1, BLOCK_CELLS // max(1, len(right)))))
    return sums


def cosines_within(vectors: csr_matrix, lists: csr_matrix) -> Doubles:
    """For each row of `lists`, the sum of the cosines of its ordered pairs of different items.

    Short lists look up each pair. Long ones add up their vectors, which is linear in their length.
    """
    lengths, sizes = np.diff(lists.indptr).astype(float), np.diff(vectors.indptr)[lists.indices]
    pairs, additions = lengths @ lengths, int(sizes.sum()) + len(lengths) * vectors.shape[1] // 8
    if pairs < max(BLOCK_CELLS, additions / ADDITIONS_PER_PAIR):
        row = row_of_each_pair(lists)
        others = summed_cosines(vectors, lists.indices, row, lists) - (sizes > 0)
        return np.bincount(row, others, len(lengths)).astype(float)
    sums, arrays = np.zeros(len(lengths)), (vectors.indptr, vectors.indices, vectors.data)

    def fill(rows: slice) -> None:
        starts, total = lists.indptr[rows.start : rows.stop + 1], np.empty(vectors.shape[1])
        _add_up(starts, lists.indices, *arrays, total, sums[rows])

    map_blocks(fill, blocks(len(sums), 1 + 10 * BLOCK_CELLS * len(sums) // (additions + 1)))
    return sums


@kernel
def _add_up(
    list_starts: Ints,
    items: Ints,
    starts: Ints,
    features: Ints,
    values: Doubles,
    total: Doubles,
    sums: Doubles,
) -> None:
    """An item's dot product with the total of those before it is the sum of its cosines to them."""
    for row in range(len(sums)):
        total[:], cosines = 0, 0.0
        for item in items[list_starts[row] : list_starts[row + 1]]:
            for p in range(np.uint64(starts[item]), np.uint64(starts[item + 1])):
                cosines += values[p] * total[np.uint32(features[p])]
                total[np.uint32(features[p])] += values[p]
        sums[row] = 2 * cosines
