"""The kernel that turns rows of scores into top lists and the ranks of chosen items."""

import numpy as np
from numpy.typing import NDArray

from lmf.runtime.compiled import Doubles, helper, kernel

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]

MASKED = -(2**31)
EMPTY = -(2**63)
INFINITY_BITS = 0x7F800000
i32 = np.int32


@helper
def _to_levels(bits: Ints, levels: Ints) -> bool:
    """Turn float32 bits into integers of the same order. False if a score is not finite."""
    largest = i32(0)
    for j in range(len(bits)):
        size = i32(bits[j] & 0x7FFFFFFF)
        levels[j] = size if bits[j] >= 0 else i32(-size)
        largest = max(largest, size)
    return bool(largest < INFINITY_BITS)


@helper
def _replace_least(heap: Longs, size: int, key: int) -> None:
    place, child = 0, 1
    while child < size:
        child += child + 1 < size and heap[child + 1] < heap[child]
        if heap[child] >= key:
            break
        heap[place] = heap[child]
        place, child = child, 2 * child + 1
    heap[place] = key


@helper
def _keep_best(levels: Ints, priority: Ints, peaks: Ints, heap: Longs) -> None:
    """Fill the heap with the best keys: a level, then the column's priority among ties.

    Column j is in lane j mod len(peaks). The k-th highest lane peak is a floor for the k-th best
    score, so only the few lanes that reach it are read one by one.
    """
    lanes, depth = len(peaks), len(heap)
    peaks[:] = MASKED
    for start in range(0, len(levels), lanes):
        stretch = levels[start : start + lanes]
        for lane in range(len(stretch)):
            peaks[lane] = max(peaks[lane], stretch[lane])
    heap[:] = MASKED + 1
    for peak in peaks:
        if peak > heap[0]:
            _replace_least(heap, depth, np.int64(peak))
    floor = heap[0]
    heap[:] = EMPTY
    for lane in range(lanes):
        if peaks[lane] >= floor:
            for j in range(lane, len(levels), lanes):
                if levels[j] >= floor:
                    key = (np.int64(levels[j]) << 32) + priority[j]
                    if key > heap[0]:
                        _replace_least(heap, depth, key)


@helper
def _position(levels: Ints, priority: Ints, column: int) -> tuple[int, float]:
    """A column's position from 1, and its mean position among equal scores."""
    level, own = levels[column], priority[column]
    above, equal, ahead = i32(0), i32(0), i32(0)
    for j in range(len(levels)):
        above = i32(above + (levels[j] > level))
        equal = i32(equal + (levels[j] == level))
    if equal > 1:
        for j in range(len(levels)):
            ahead = i32(ahead + ((levels[j] == level) & (priority[j] > own)))
    return int(above + ahead + 1), float(above + (equal + 1) / 2)


@kernel
def select(
    score_bits: Ints,
    priority: Ints,
    by_priority: Ints,
    masked_starts: Longs,
    masked: Ints,
    blocked: Ints,
    wanted_starts: Longs,
    wanted: Ints,
    below_the_list: bool,
    top: Ints,
    position: Ints,
    midrank: Doubles,
) -> bool:
    """Fill each row of `top`, and the position of its wanted columns. False on a non-finite score.

    Places that nothing fills, and wanted columns that are masked or below 0, are left as they are.
    """
    columns, depth = score_bits.shape[1], top.shape[1]
    levels, heap = np.empty(columns, i32), np.empty(depth, np.int64)
    peaks = np.empty(min(columns, 32 * (int(np.sqrt(depth * columns)) // 64 + 1) + depth), i32)
    for row in range(len(score_bits)):
        if not _to_levels(score_bits[row], levels):
            return False
        for pair in range(masked_starts[row], masked_starts[row + 1]):
            levels[masked[pair]] = MASKED
        for column in blocked:
            levels[column] = MASKED
        _keep_best(levels, priority, peaks, heap)
        for place in range(depth - 1, -1, -1):
            if heap[0] != EMPTY:
                top[row, place] = by_priority[heap[0] & 0xFFFFFFFF]
            _replace_least(heap, place, heap[place])
        for pair in range(wanted_starts[row], wanted_starts[row + 1]):
            column = wanted[pair]
            if column < 0 or levels[column] == MASKED:
                continue
            if below_the_list:
                position[pair], midrank[pair] = _position(levels, priority, column)
            else:
                for place in range(depth):
                    if top[row, place] == column:
                        position[pair] = place + 1
    return True
