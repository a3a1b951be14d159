"""The log posterior of one data set, and the passes that the solvers use to maximise it."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse import csr_matrix

from lmf.models.logistic.passes import PassInputs, RowPass, Shard, row_pass
from lmf.models.logistic.penalty import Penalty
from lmf.models.logistic.sampling import SAMPLED_COLUMNS, ColumnSampler, similar_order
from lmf.models.logistic.side import Axes, Side
from lmf.models.logistic.spectral import sketch
from lmf.runtime.compiled import Floats

USERS, ITEMS = 0, 1
FIXED_DRAW = 0

Point = tuple[Side, Side]
PassRunner = Callable[[Side, PassInputs], RowPass]
Placement = Callable[[Shard], PassRunner]
"""Puts one side's rows somewhere, and returns the way to pass over them there."""


def on_this_machine(shard: Shard) -> PassRunner:
    return lambda own, inputs: row_pass(shard, own, inputs, shard.rows)


def block_size(rows: int, columns: int, factors: int, sampled: bool) -> int:
    """Large enough for BLAS, small enough to share out and to stop soon. Never set by the cores."""
    most = 256 if sampled else 512  # Fewer rows are more alike, and so share a sample better.
    return max(16, min(most, -(-rows // 6), 2**28 // (columns * (factors + 16))))


class Objective:
    def __init__(
        self,
        confidence: csr_matrix,
        factors: int,
        penalties: Sequence[Penalty],
        sampled: bool,
        seed: int,
        place: Placement = on_this_machine,
    ) -> None:
        self.penalties, self.seed = penalties, seed
        self.mass = [np.asarray(confidence.sum(axis=axis)).ravel() for axis in (1, 0)]
        self.estimated = sampled and max(confidence.shape) > SAMPLED_COLUMNS
        by_user = confidence.astype(np.float32)
        matrices = (by_user, by_user.T.tocsr())
        self._lambdas = [p.of_rows(m.indptr) for p, m in zip(penalties, matrices, strict=True)]
        vectors = sketch(matrices, self.mass, factors, seed)
        self.item_sketch = vectors[ITEMS]
        rng = np.random.default_rng([seed, 1])
        # Without sampling a shuffle will do: it makes the blocks equal work.
        orders = [
            similar_order(side, rng) if self.estimated else rng.permutation(len(side))
            for side in vectors
        ]
        self._passes = []
        for side, matrix in enumerate(matrices):
            (rows, columns), sampler = matrix.shape, None
            if sampled and columns > SAMPLED_COLUMNS:
                columns = SAMPLED_COLUMNS
                sampler = ColumnSampler.of(orders[1 - side], self.mass[1 - side], columns)
            size = block_size(rows, columns, factors, sampler is not None)
            self._passes.append(place(Shard.of(matrix, orders[side], size, sampler)))

    def value(self, point: Sequence[Side], users: RowPass | None = None) -> float:
        """The objective, exact or from one fixed sample. An exact pass `users` is reused."""
        if users is None or self.estimated:
            inputs = PassInputs(
                point[ITEMS], self.penalties[USERS], True, False, (self.seed, FIXED_DRAW)
            )
            users = self._passes[USERS](point[USERS], inputs)
        penalty = sum(self._lambdas[side] @ point[side].squared_norms() for side in (USERS, ITEMS))
        return -float(users.loss.sum() + penalty / 2)

    def row_pass(
        self, side: int, point: Sequence[Side], epoch: int, curvature: Floats | None = None
    ) -> RowPass:
        """One side's gradient, or its Newton step if the other side's curvature is given."""
        other = point[1 - side]
        axes = None if curvature is None else Axes.of(other, curvature)
        inputs = PassInputs(
            axes.frozen(other) if axes else other,
            self.penalties[side],
            with_loss=side == USERS and not self.estimated,
            with_step=True,
            axes=axes,
            draw=(self.seed, epoch, side),
        )
        return self._passes[side](point[side], inputs)
