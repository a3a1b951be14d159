"""The part of the objective that has no data in it: Σ softplus(s) over the cells, in tiles."""

import numpy as np

from lmf.models.compiled import Doubles, Floats, helper, kernel

TILE_COLUMNS = 512
f32 = np.float32


@helper
def _decay(score: np.float32) -> np.float32:
    """e^−|s| to float32's precision, in operations that vectorise."""
    # The floor keeps later products clear of denormal numbers, which are slow.
    power = max(abs(score) * f32(-1.44269504), f32(-60))
    whole = np.rint(power)
    x = power - whole
    series = f32(0.00133908634) * x + f32(0.00967603192)
    series = (series * x + f32(0.0555035711)) * x + f32(0.240221075)
    series = (series * x + f32(0.693147188)) * x + f32(1.00000008)
    return series * np.int32((np.int32(whole) + 127) << 23).view(f32)


@helper
def _log1p(x: np.float32) -> np.float32:
    """For x from 0 to 1."""
    series = (f32(-0.00837115255) * x + f32(0.0434938998)) * x - f32(0.106850029)
    series = (series * x + f32(0.176874767)) * x - f32(0.244747742)
    series = (series * x + f32(0.332719284)) * x - f32(0.499971745)
    return (series * x + f32(0.999999781)) * x


@helper
def _softplus_sum(scores: Floats, bias: np.float32, offsets: Floats, weights: Floats) -> np.float32:
    total = f32(0)
    for j in range(len(scores)):
        score = scores[j] + bias + offsets[j]
        total += weights[j] * (max(score, f32(0)) + _log1p(_decay(score)))
    return total


@helper
def _to_probabilities(
    scores: Floats, bias: np.float32, offsets: Floats, weights: Floats
) -> tuple[np.float32, np.float32]:
    """Replace scores by weighted p, and return the weighted sums of p and of p(1 − p)."""
    mass, curvature = f32(0), f32(0)
    for j in range(len(scores)):
        score = scores[j] + bias + offsets[j]
        decay = _decay(score)
        larger = f32(1) / (f32(1) + decay)
        weighted = weights[j] * larger
        smaller = weighted * decay
        p = weighted if score > 0 else smaller
        scores[j] = p
        mass += p
        curvature += smaller * larger
    return mass, curvature


@kernel
def dense_pass(
    factors: Floats,
    bias: Floats,
    others: Floats,
    offsets: Floats,
    weights: Floats,
    with_loss: bool,
    with_gradient: bool,
    loss: Doubles,
    gradient: Floats,
    bias_gradient: Floats,
    curvature: Floats,
) -> None:
    """Add each row's Σ softplus(s), ascent gradient and Σ p(1 − p), over weighted columns."""
    rows, width = factors.shape
    buffer = np.empty(rows * TILE_COLUMNS, f32)
    pull = np.empty((rows, width), f32)
    for start in range(0, len(others), TILE_COLUMNS):
        stop = min(start + TILE_COLUMNS, len(others))
        columns, offset, weight = others[start:stop], offsets[start:stop], weights[start:stop]
        tile = buffer[: rows * (stop - start)].reshape(rows, stop - start)
        np.dot(factors, columns.T, tile)
        for row in range(rows):
            if with_loss:
                loss[row] += _softplus_sum(tile[row], bias[row], offset, weight)
            if with_gradient:
                mass, bend = _to_probabilities(tile[row], bias[row], offset, weight)
                bias_gradient[row] -= mass
                curvature[row] += bend
        if with_gradient:
            np.dot(tile, columns, pull)
            for row in range(rows):
                for k in range(width):
                    gradient[row, k] -= pull[row, k]
