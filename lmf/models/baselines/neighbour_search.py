"""Each item's nearest neighbours, as `implicit` finds them, in blocks between which Stop is heard.

A user with n items costs n² steps there. Here the longest history that an item is in costs only
as many steps as there are neighbours, so one bot with a million items costs little.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.runtime.compiled import Doubles, Floats, helper, kernel
from lmf.runtime.parallel import map_blocks

Ints = NDArray[np.int64]
Rows = tuple[Ints, Ints, Doubles]
LONG_HISTORY = 10_000
BLOCK_STEPS = 10_000_000
UNTOUCHED, LAST = -1, -2


def nearest_neighbours(user_items: csr_matrix, count: int) -> csr_matrix:
    """XᵀX for an X above 0, with only the `count` largest values of each row."""
    users, n_items = user_items.sorted_indices(), user_items.shape[1]
    items = users.T.tocsr()
    lengths = np.diff(users.indptr)
    is_long = lengths > max(LONG_HISTORY, count)
    strongest = np.zeros((int(is_long.sum()), count), np.int64)
    for place, user in enumerate(np.flatnonzero(is_long)):
        strongest[place] = users.indptr[user] + np.argsort(-users[user].data, kind="stable")[:count]
    long_place = np.where(is_long, np.cumsum(is_long) - 1, -1)

    met = csr_matrix((lengths[items.indices], items.indices, items.indptr), items.shape, np.int64)
    longest = met.max(axis=1).toarray().ravel()
    steps = np.asarray(met.sum(axis=1)).ravel() - longest * (longest > max(LONG_HISTORY, count))
    block = np.cumsum(steps + 10 * count) // max(BLOCK_STEPS, 10 * n_items)
    ends = [0, *(np.flatnonzero(np.diff(block)) + 1), n_items]

    columns, values = np.zeros((n_items, count), np.int32), np.zeros((n_items, count), np.float32)
    shared = (_rows(users), _rows(items), long_place, strongest, columns, values)
    map_blocks(lambda at: _search(int(ends[at]), int(ends[at + 1]), *shared), range(len(ends) - 1))
    starts = np.arange(n_items + 1) * count
    similarity = csr_matrix((values.ravel(), columns.ravel(), starts), (n_items, n_items))
    similarity.eliminate_zeros()
    return similarity


def _rows(matrix: csr_matrix) -> Rows:
    indices = (matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64))
    return *indices, matrix.data.astype(np.float64)


@helper
def _is_less(scores: Doubles, found: Ints, one: int, score: float, item: int) -> bool:
    return scores[one] < score or (scores[one] == score and found[one] < item)


@helper
def _replace_least(scores: Doubles, found: Ints, score: float, item: int) -> None:
    """In a heap with the least score, and of equal scores the lowest item, at its root."""
    at = 0
    while 2 * at + 1 < len(scores):
        child = 2 * at + 1
        right = min(child + 1, len(scores) - 1)
        if _is_less(scores, found, right, scores[child], found[child]):
            child = right
        if not _is_less(scores, found, child, score, item):
            break
        scores[at], found[at], at = scores[child], found[child], child
    scores[at], found[at] = score, item


@kernel
def _search(
    first: int,
    end: int,
    users: Rows,
    items: Rows,
    long_place: Ints,
    strongest: Ints,
    columns: NDArray[np.int32],
    values: Floats,
) -> None:
    (user_starts, user_items, user_values), (item_starts, item_users, item_values) = users, items
    sums, chain = np.zeros(len(columns)), np.full(len(columns), UNTOUCHED)
    scores, found = np.empty(columns.shape[1]), np.empty(columns.shape[1], np.int64)
    for item in range(first, end):
        skipped, low, high, head = -1, 0, 0, LAST
        for pair in range(item_starts[item], item_starts[item + 1]):
            user = item_users[pair]
            if long_place[user] >= 0 and user_starts[user + 1] - user_starts[user] > high - low:
                skipped, low, high = pair, user_starts[user], user_starts[user + 1]
        if skipped >= 0:
            # Of the items that only this user brings, none but the strongest can be nearest.
            for other in strongest[long_place[item_users[skipped]]]:
                chain[user_items[other]], head = head, user_items[other]
        for pair in range(item_starts[item], item_starts[item + 1]):
            if pair != skipped:
                user, weight = item_users[pair], item_values[pair]
                for other in range(user_starts[user], user_starts[user + 1]):
                    column = user_items[other]
                    sums[column] += weight * user_values[other]
                    if chain[column] == UNTOUCHED:
                        chain[column], head = head, column
        scores[:], found[:] = 0.0, 0
        while head != LAST:
            column, head = head, chain[head]
            score, sums[column], chain[column] = sums[column], 0.0, UNTOUCHED
            start, stop = low, high
            while start < stop:  # A binary search of the skipped user's items.
                middle = (start + stop) // 2
                start, stop = (middle + 1, stop) if user_items[middle] < column else (start, middle)
            if start < high and user_items[start] == column:
                score += item_values[skipped] * user_values[start]
            if score > scores[0]:
                _replace_least(scores, found, score, column)
        for place in range(len(scores)):
            columns[item, place], values[item, place] = found[place], scores[place]
