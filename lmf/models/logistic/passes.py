"""One pass over rows against the frozen other side: their loss, and their gradient or step."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.models.logistic.dense import dense_pass
from lmf.models.logistic.observed import newton_steps, observed_pass
from lmf.models.logistic.penalty import Penalty
from lmf.models.logistic.sampling import ColumnSampler
from lmf.models.logistic.side import Axes, Side
from lmf.runtime.compiled import Doubles, Floats
from lmf.runtime.parallel import blocks, map_blocks, shares


@dataclass(frozen=True)
class Shard:
    """Whole blocks of one side's rows, with their confidences. One machine holds a shard."""

    rows: NDArray[np.intp]
    starts: NDArray[np.int64]
    columns: NDArray[np.int32]
    confidence: Floats
    block_size: int
    sampler: ColumnSampler | None
    """None where the dense term is exact."""
    first_block: int = 0

    @classmethod
    def of(
        cls, matrix: csr_matrix, rows: NDArray[np.intp], size: int, sampler: ColumnSampler | None
    ) -> "Shard":
        part = matrix[rows]
        starts, columns = part.indptr.astype(np.int64), part.indices.astype(np.int32, copy=False)
        return cls(rows, starts, columns, part.data.astype(np.float32, copy=False), size, sampler)

    def divided(self, parts: int) -> list["Shard"]:
        """At most this many shards. Blocks keep their rows and numbers, and so their results."""
        size = self.block_size
        shards = []
        for rows in shares(len(self.rows), size, parts):
            starts = self.starts[rows.start : rows.stop + 1]
            pairs = slice(starts[0], starts[-1])
            held = (starts - starts[0], self.columns[pairs], self.confidence[pairs])
            shards.append(Shard(self.rows[rows], *held, size, self.sampler, rows.start // size))
        return shards


@dataclass(frozen=True)
class PassInputs:
    """Everything that a pass needs besides the rows themselves."""

    other: Side
    penalty: Penalty
    with_loss: bool
    with_step: bool
    draw: tuple[int, ...]
    """Seeds each block's sample of columns."""
    axes: Axes | None = None
    """The axes that `other` is in. With them the step is Newton's; without, it is the gradient."""


@dataclass(frozen=True)
class RowPass:
    """For each row."""

    loss: Doubles
    """The negated log likelihood before the step."""
    step: Side
    curvature: Floats
    """Σ p(1 − p) over all columns."""

    @classmethod
    def zeros(cls, rows: int, width: int) -> "RowPass":
        step = Side(np.zeros((rows, width), np.float32), np.zeros(rows, np.float32))
        return cls(np.zeros(rows), step, np.zeros(rows, np.float32))

    def put(self, rows: NDArray[np.intp], part: "RowPass") -> None:
        self.loss[rows], self.curvature[rows] = part.loss, part.curvature
        self.step.factors[rows], self.step.bias[rows] = part.step.factors, part.step.bias


def row_pass(shard: Shard, own: Side, inputs: PassInputs, places: NDArray[np.intp]) -> RowPass:
    """`places` says where the shard's rows are in `own` and in the result."""
    result = RowPass.zeros(*own.factors.shape)

    def work(block: slice) -> None:
        rows = places[block]
        result.put(rows, _pass_block(shard, block, own[rows], inputs))

    map_blocks(work, blocks(len(shard.rows), shard.block_size))
    return result


def _pass_block(shard: Shard, block: slice, own: Side, inputs: PassInputs) -> RowPass:
    other, axes = inputs.other, inputs.axes
    if axes:
        own = axes.enter(own)
    starts = shard.starts[block.start : block.stop + 1]
    if shard.sampler:
        rng = np.random.default_rng(
            [*inputs.draw, shard.first_block + block.start // shard.block_size]
        )
        held = slice(starts[0], starts[-1])
        drawn, weights = shard.sampler.draw(shard.columns[held], shard.confidence[held], rng)
        negatives = other[drawn]
    else:
        negatives, weights = other, np.ones(len(other), np.float32)

    result = RowPass.zeros(*own.factors.shape)
    step, vectors = result.step, (own.factors, own.bias)
    sums = (inputs.with_loss, inputs.with_step, result.loss, step.factors, step.bias)
    stiffness = np.empty(starts[-1] - starts[0], np.float32)
    dense_pass(*vectors, negatives.factors, negatives.bias, weights, *sums, result.curvature)
    pairs = (starts, shard.columns)
    observed_pass(*pairs, shard.confidence, *vectors, other.factors, other.bias, *sums, stiffness)
    if not inputs.with_step:
        return result
    regularization = inputs.penalty.of_rows(starts).astype(np.float32)
    step.factors[:] -= regularization[:, None] * own.factors
    if not axes:
        return result
    hessian = (stiffness, other.factors, axes.spread, result.curvature, regularization)
    newton_steps(*pairs, *hessian, step.factors, step.bias)
    return RowPass(result.loss, axes.leave(step), result.curvature)
