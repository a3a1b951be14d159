"""The part of the objective that holds the data, Σ c·softplus(−s), and each row's Newton step."""

import math

import numpy as np
from numpy.typing import NDArray

from lmf.runtime.compiled import Doubles, Floats, helper, kernel, prefetch

# Extra curvature for pairs that are still fitted badly. Without it clustered data oscillates.
DAMPING = 0.25
CONJUGATE_STEPS = 3
# A step may move a row's scores by this much, as a root mean square.
TRUST_RADIUS = 1.5
# Keeps the step of an empty or unregularized row finite.
RIDGE = 1e-6
PAIRS_AHEAD = 10
FLOATS_PER_CACHE_LINE = 16
f32 = np.float32


@helper
def _fetch_ahead(others: Floats, columns: NDArray[np.int32], pair: int) -> None:
    """Waiting for memory otherwise takes two thirds of a pass over a large catalogue."""
    width = others.shape[1]
    start = columns[min(pair + PAIRS_AHEAD, len(columns) - 1)] * width
    for k in range(0, width + FLOATS_PER_CACHE_LINE - 1, FLOATS_PER_CACHE_LINE):
        prefetch(others, start + k)


@helper
def _dot(left: Floats, right: Floats) -> np.float32:
    total = f32(0)
    for k in range(len(left)):
        total += left[k] * right[k]
    return total


@helper
def _add(target: Floats, scale: np.float32, vector: Floats) -> None:
    for k in range(len(vector)):
        target[k] += scale * vector[k]


@kernel
def observed_pass(
    starts: NDArray[np.int64],
    columns: NDArray[np.int32],
    confidence: Floats,
    factors: Floats,
    bias: Floats,
    others: Floats,
    offsets: Floats,
    with_loss: bool,
    with_gradient: bool,
    loss: Doubles,
    gradient: Floats,
    bias_gradient: Floats,
    stiffness: Floats,
) -> None:
    """Add the observed pairs' loss and ascent gradient, and note each pair's curvature."""
    for row in range(len(factors)):
        own, slope = factors[row], gradient[row]
        for pair in range(starts[row], starts[row + 1]):
            _fetch_ahead(others, columns, pair)
            other, c = others[columns[pair]], confidence[pair]
            score = _dot(own, other) + bias[row] + offsets[columns[pair]]
            decay = math.exp(-min(abs(score), f32(40)))
            if with_loss:
                loss[row] += c * (max(-score, f32(0)) + math.log1p(decay))
            if with_gradient:
                miss = (decay if score > 0 else f32(1)) / (f32(1) + decay)
                _add(slope, c * miss, other)
                bias_gradient[row] += c * miss
                stiffness[pair - starts[0]] = c * miss * (1 - miss + DAMPING * miss)


@kernel
def newton_steps(
    starts: NDArray[np.int64],
    columns: NDArray[np.int32],
    stiffness: Floats,
    others: Floats,
    spread: Floats,
    curvature: Floats,
    regularization: Floats,
    gradient: Floats,
    bias_gradient: Floats,
) -> None:
    """Replace each row's gradient by H⁻¹·gradient, through preconditioned conjugate gradients.

    H = curvature·diag(spread) + Σ stiffness·y yᵀ + λ, with the bias as a last coordinate whose y
    is 1. It is never formed. `others` are in their principal axes, with variances `spread`.
    """
    width = others.shape[1]
    scratch = np.empty((6, width + 1), f32)
    base, diagonal, residual = scratch[0], scratch[1], scratch[2]
    direction, product, step = scratch[3], scratch[4], scratch[5]
    for row in range(len(gradient)):
        first, last = starts[row], starts[row + 1]
        for k in range(width):
            base[k] = curvature[row] * spread[k] + regularization[row] + f32(RIDGE)
            diagonal[k] = base[k]
            residual[k] = gradient[row, k]
        base[width] = diagonal[width] = curvature[row] + RIDGE
        residual[width] = bias_gradient[row]
        for pair in range(first, last):
            _fetch_ahead(others, columns, pair)
            other, weight = others[columns[pair]], stiffness[pair - starts[0]]
            for k in range(width):
                diagonal[k] += weight * other[k] * other[k]
            diagonal[width] += weight
        for k in range(width + 1):
            step[k] = direction[k] = 0

        previous = f32(1)
        for _ in range(CONJUGATE_STEPS):
            for k in range(width + 1):
                product[k] = residual[k] / diagonal[k]
            size = _dot(residual, product)
            if size < 1e-20:
                break
            for k in range(width + 1):
                direction[k] = product[k] + size / previous * direction[k]
                product[k] = base[k] * direction[k]
            for pair in range(first, last):
                other = others[columns[pair]]
                push = stiffness[pair - starts[0]] * (_dot(other, direction) + direction[width])
                _add(product, push, other)
                product[width] += push
            length = size / max(_dot(direction, product), f32(1e-6) * size)
            _add(step, length, direction)
            _add(residual, -length, product)
            previous = size

        moved = step[width] * step[width]
        for k in range(width):
            moved += spread[k] * step[k] * step[k]
        scale = f32(TRUST_RADIUS / max(math.sqrt(moved), TRUST_RADIUS))
        for k in range(width):
            gradient[row, k] = scale * step[k]
        bias_gradient[row] = scale * step[width]
