"""The part of the objective that has no data in it: Σ softplus(s) over the cells, in tiles.

The loops over a tile's row are short and separate on purpose: one long chain of dependent
operations leaves the vector units idle.
"""

import numpy as np

from lmf.runtime.compiled import Doubles, Floats, helper, kernel

TILE_COLUMNS = 256
f32 = np.float32
# Past this score p is 0 or 1 to float32, and products of the odds would become denormal and slow.
SATURATED = f32(40)


@helper
def _exp(score: np.float32) -> np.float32:
    """To float32's precision, in operations that vectorise."""
    power = min(max(score, -SATURATED), SATURATED) * f32(1.44269504)
    whole = np.rint(power)
    x = power - whole
    series = f32(0.00133908634) * x + f32(0.00967603192)
    series = (series * x + f32(0.0555035711)) * x + f32(0.240221075)
    series = (series * x + f32(0.693147188)) * x + f32(1.00000008)
    return np.int32(f32(series).view(np.int32) + (np.int32(whole) << 23)).view(f32)


@helper
def _log1p(odds: np.float32) -> np.float32:
    """The exponent of 1 + odds gives the whole part, and a polynomial in its mantissa the rest."""
    bits = f32(f32(1) + odds).view(np.int32)
    x = odds if bits < 0x40000000 else np.int32(bits & 0x7FFFFF | 0x3F800000).view(f32) - f32(1)
    series = (f32(-0.00837115255) * x + f32(0.0434938998)) * x - f32(0.106850029)
    series = (series * x + f32(0.176874767)) * x - f32(0.244747742)
    series = (series * x + f32(0.332719284)) * x - f32(0.499971745)
    return (series * x + f32(0.999999781)) * x + f32(np.int32((bits >> 23) - 127)) * f32(0.69314718)


@helper
def _beyond_saturation(
    products: Floats, bias: np.float32, offsets: Floats, weights: Floats
) -> np.float32:
    total = f32(0)
    for j in range(len(products)):
        total += weights[j] * max(products[j] + offsets[j] + (bias - SATURATED), f32(0))
    return total


@helper
def _to_odds(products: Floats, bias: np.float32, offsets: Floats) -> None:
    for j in range(len(products)):
        products[j] = _exp(products[j] + offsets[j] + bias)


@helper
def _softplus_sum(odds: Floats, weights: Floats) -> np.float32:
    total = f32(0)
    for j in range(len(odds)):
        total += weights[j] * _log1p(odds[j])
    return total


@helper
def _to_probabilities(odds: Floats, weights: Floats) -> tuple[np.float32, np.float32]:
    """Replace odds by weighted p, and return the weighted sums of p and of p(1 − p)."""
    mass, curvature = f32(0), f32(0)
    for j in range(len(odds)):
        miss = f32(1) / (f32(1) + odds[j])
        odds[j] = p = weights[j] * odds[j] * miss
        mass += p
        curvature += p * miss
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
            cells = tile[row]
            if with_loss:
                loss[row] += _beyond_saturation(cells, bias[row], offset, weight)
            _to_odds(cells, bias[row], offset)
            if with_loss:
                loss[row] += _softplus_sum(cells, weight)
            if with_gradient:
                mass, bend = _to_probabilities(cells, weight)
                bias_gradient[row] -= mass
                curvature[row] += bend
        if with_gradient:
            np.dot(tile, columns, pull)
            for row in range(rows):
                for k in range(width):
                    gradient[row, k] -= pull[row, k]
