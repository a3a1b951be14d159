"""Item similarity for diversity and serendipity. It is the same for every model."""

from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.data.fold import Fold
from lmf.metrics.tally import Undefined
from lmf.runtime.parallel import blocks, map_blocks

BLOCK_CELLS = 2_000_000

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
