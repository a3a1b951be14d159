"""Which columns stand for the whole catalogue in an estimate of the dense term.

A row's Σ p lies mostly on the few columns near its own. So similar rows share a block, similar
columns share a group, and a block draws mostly from the groups that hold its observed pairs.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lmf.runtime.compiled import Doubles, Floats
from lmf.runtime.control import checkpoint

SAMPLED_COLUMNS = 1024
LOCAL_SHARE = 0.7
SMALLEST_GROUP = 64
MOST_GROUPS = 1024


def group_size(count: int) -> int:
    """The number of groups is capped, so that a draw costs the same on any catalogue."""
    return max(SMALLEST_GROUP, -(-count // MOST_GROUPS))


def similar_order(vectors: Floats, rng: np.random.Generator) -> NDArray[np.intp]:
    """The rows, with similar directions together: halved along their main axis, repeatedly."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors)) + np.float32(1e-20)
    directions, size = vectors / lengths[:, None], group_size(len(vectors))

    def ordered(rows: NDArray[np.intp]) -> list[NDArray[np.intp]]:
        if len(rows) <= size:
            return [rows]
        checkpoint()
        points = directions.take(rows, axis=0)
        some = points[:512] - points[:512].mean(axis=0)
        axis = some[0]
        for _ in range(4):
            axis = some.T @ (some @ axis)
            axis /= np.abs(axis).max() + np.float32(1e-20)
        cut = -(-len(rows) // size) // 2 * size
        low = np.zeros(len(rows), bool)
        low[np.argpartition(points @ axis, cut)[:cut]] = True
        return ordered(rows[low]) + ordered(rows[~low])

    return np.concatenate(ordered(rng.permutation(len(vectors))))


@dataclass(frozen=True)
class ColumnSampler:
    """Systematic sampling. Weights are inverse inclusion probabilities, so sums are unbiased."""

    order: NDArray[np.intp]
    group: NDArray[np.int16]
    """Of each column."""
    edges: Doubles
    """The running total of the columns' confidence mass, in `order`, from 0."""
    group_edges: Doubles
    size: int

    @classmethod
    def of(cls, order: NDArray[np.intp], mass: Doubles, size: int) -> "ColumnSampler":
        # Every column needs a chance, or the estimate would leave out the empty ones.
        edges = np.append(0, np.cumsum(mass[order] / (mass.mean() + 1e-300) + 0.01))
        each = group_size(len(order))
        group = np.empty(len(order), np.int16)
        group[order] = np.arange(len(order)) // each
        return cls(order, group, edges, np.append(edges[:-1:each], edges[-1]), size)

    def draw(
        self, observed: NDArray[np.int32], confidence: Floats, rng: np.random.Generator
    ) -> tuple[NDArray[np.intp], Floats]:
        """Columns and their weights, for a block of rows that has these observed pairs."""
        masses = np.diff(self.group_edges)
        local = np.bincount(self.group.take(observed), confidence, len(masses))
        shares = (1 - LOCAL_SHARE) * masses / masses.sum()
        shares += LOCAL_SHARE * local / (local.sum() + 1e-300)
        shares *= self.size / shares.sum()
        # Evenly spaced points fall on a line where each column has its stretch. A column is drawn
        # with a probability equal to that stretch, or for certain if the stretch passes 1.
        points = np.arange(self.size) + rng.random()
        along = np.interp(points, np.append(0, np.cumsum(shares)), self.group_edges)
        places = np.searchsorted(self.edges[1:-1], along)
        places = places[np.diff(places, prepend=-1) > 0]
        columns = self.order[places]
        stretch = (self.edges[places + 1] - self.edges[places]) * (shares / masses)[
            self.group[columns]
        ]
        return columns, (1 / np.minimum(stretch, 1)).astype(np.float32)
