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
from lmf.runtime.compiled import Doubles, Floats, helper, kernel
from lmf.runtime.parallel import blocks, map_blocks, shares

_NO_AXES = Axes(np.empty(0, np.float32), np.empty((0, 0), np.float32), np.empty(0, np.float32))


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
    other, result = inputs.other, RowPass.zeros(*own.factors.shape)
    regularization = inputs.penalty.of_rows(shard.starts).astype(np.float32)
    axes = inputs.axes or _NO_AXES
    whole = (other.factors, other.bias, np.ones(len(other), np.float32))

    def negatives(block: slice) -> tuple[Floats, Floats, Floats]:
        if not shard.sampler:
            return whole
        number = shard.first_block + block.start // shard.block_size
        rng = np.random.default_rng([*inputs.draw, number])
        held = slice(shard.starts[block.start], shard.starts[block.stop])
        drawn, weights = shard.sampler.draw(shard.columns[held], shard.confidence[held], rng)
        sample = other[drawn]
        return sample.factors, sample.bias, weights

    def work(block: slice) -> None:
        _pass_block(
            places[block],
            regularization[block],
            (shard.starts[block.start : block.stop + 1], shard.columns, shard.confidence),
            (own.factors, own.bias),
            (other.factors, other.bias),
            negatives(block),
            (axes.centre, axes.rotation, axes.spread),
            (inputs.with_loss, inputs.with_step),
            (result.loss, result.step.factors, result.step.bias, result.curvature),
        )

    map_blocks(work, blocks(len(shard.rows), shard.block_size))
    return result


@kernel
def _pass_block(
    rows: NDArray[np.intp],
    regularization: Floats,
    pairs: tuple[NDArray[np.int64], NDArray[np.int32], Floats],
    own: tuple[Floats, Floats],
    other: tuple[Floats, Floats],
    negatives: tuple[Floats, Floats, Floats],
    axes: tuple[Floats, Floats, Floats],
    wanted: tuple[bool, bool],
    result: tuple[Doubles, Floats, Floats, Floats],
) -> None:
    """It is one kernel, because each return to Python waits for the GIL while pages are drawn."""
    (starts, columns, confidence), (centre, rotation, spread) = pairs, axes
    count, width = len(rows), own[0].shape[1]
    factors, step = np.empty((count, width), np.float32), np.zeros((count, width), np.float32)
    bias, loss = np.empty(count, np.float32), np.zeros(count, np.float64)
    bias_step, curvature = np.zeros(count, np.float32), np.zeros(count, np.float32)
    stiffness = np.empty(starts[-1] - starts[0], np.float32)
    for place, row in enumerate(rows):
        bias[place] = own[1][row]
        for k in range(width):
            factors[place, k] = own[0][row, k]
    if len(centre):
        _shift(bias, factors, centre, 1)
        factors = np.dot(factors, rotation)

    sums = (*wanted, loss, step, bias_step)
    dense_pass(factors, bias, *negatives, *sums, curvature)
    observed_pass(starts, columns, confidence, factors, bias, *other, *sums, stiffness)
    for place in range(count if wanted[1] else 0):
        for k in range(width):
            step[place, k] -= regularization[place] * factors[place, k]
    if len(centre):
        hessian = (stiffness, other[0], spread, curvature, regularization)
        newton_steps(starts, columns, *hessian, step, bias_step)
        step = np.dot(step, rotation.T)
        _shift(bias_step, step, centre, -1)

    for place, row in enumerate(rows):
        result[0][row], result[2][row] = loss[place], bias_step[place]
        result[3][row] = curvature[place]
        for k in range(width):
            result[1][row, k] = step[place, k]


@helper
def _shift(bias: Floats, factors: Floats, centre: Floats, sign: int) -> None:
    """The biases make up for the centre that was taken from the other side's factors."""
    for row in range(len(bias)):
        total = np.float32(0)
        for k in range(len(centre)):
            total += factors[row, k] * centre[k]
        bias[row] += sign * total
