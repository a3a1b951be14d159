"""The float64 kernels of the fold-in. A vector is factors and a bias; a feature, factors and 1."""

import math

import numpy as np
from numpy.typing import NDArray

from lmf.runtime.compiled import Doubles, helper, kernel

TILE_COLUMNS = 512


@helper
def _to_decays(products: Doubles, offsets: Doubles, decays: Doubles) -> None:
    """e^−|s| as (e^(−|s|/64))^64, in two short loops that vectorise."""
    for j in range(len(products)):
        x = min(abs(products[j] + offsets[j]), 40.0) * (-1 / 64)
        square = x * x
        low = 1 + x + square * (1 / 2 + x * (1 / 6))
        high = 1 / 24 + x * (1 / 120) + square * (1 / 720 + x * (1 / 5040))
        decays[j] = low + square * square * high
    for j in range(len(products)):
        fourth = (decays[j] ** 2) ** 2
        sixteenth = (fourth**2) ** 2
        decays[j] = (sixteenth**2) ** 2


@helper
def _to_probabilities(products: Doubles, offsets: Doubles, decays: Doubles) -> tuple[float, float]:
    """Replace the products by p, and return Σ softplus(s) and Σ p(1 − p)."""
    # One logarithm serves the whole row: 512 factors of at most 2 cannot overflow.
    linear, product, curvature = 0.0, 1.0, 0.0
    for j in range(len(products)):
        score, decay = products[j] + offsets[j], decays[j]
        larger = 1 / (1 + decay)
        linear += max(score, 0.0)
        product *= 1 + decay
        products[j] = larger if score > 0 else decay * larger
        curvature += decay * larger * larger
    return linear + math.log(product), curvature


@kernel
def evaluate(
    starts: NDArray[np.int64],
    columns: NDArray[np.int64],
    confidence: Doubles,
    vectors: Doubles,
    features: Doubles,
    offsets: Doubles,
    loss: Doubles,
    gradient: Doubles,
    curvature: Doubles,
    stiffness: Doubles,
) -> None:
    """Add each row's negated log likelihood, gradient and Σ p(1 − p); note each pair's."""
    rows, width = vectors.shape
    buffer, pull = np.empty(rows * TILE_COLUMNS), np.empty((rows, width))
    decays = np.empty(TILE_COLUMNS)
    for start in range(0, len(features), TILE_COLUMNS):
        stop = min(start + TILE_COLUMNS, len(features))
        tile, offset = (
            buffer[: rows * (stop - start)].reshape(rows, stop - start),
            offsets[start:stop],
        )
        np.dot(vectors, features[start:stop].T, tile)
        for row in range(rows):
            _to_decays(tile[row], offset, decays)
            softplus, bend = _to_probabilities(tile[row], offset, decays)
            loss[row] += softplus
            curvature[row] += bend
        np.dot(tile, features[start:stop], pull)
        for row in range(rows):
            for k in range(width):
                gradient[row, k] += pull[row, k]
    for row in range(rows):
        for pair in range(starts[row], starts[row + 1]):
            feature, score = features[columns[pair]], offsets[columns[pair]]
            for k in range(width):
                score += vectors[row, k] * feature[k]
            decay = math.exp(-abs(score))
            stiffness[pair] = confidence[pair] * decay / (1 + decay) ** 2
            loss[row] += confidence[pair] * (max(-score, 0.0) + math.log1p(decay))
            push = confidence[pair] * (decay if score > 0 else 1.0) / (1 + decay)
            for k in range(width):
                gradient[row, k] -= push * feature[k]


@kernel
def observed_hessians(
    starts: NDArray[np.int64],
    columns: NDArray[np.int64],
    stiffness: Doubles,
    features: Doubles,
    rows: NDArray[np.intp],
    hessians: Doubles,
) -> None:
    """Write Σ stiffness·y yᵀ over the pairs of each of the rows that has any."""
    for place in range(len(rows)):
        first, last = starts[rows[place]], starts[rows[place] + 1]
        scaled = np.empty((last - first, features.shape[1]))
        for pair in range(first, last):
            root, feature = math.sqrt(stiffness[pair]), features[columns[pair]]
            for k in range(len(feature)):
                scaled[pair - first, k] = root * feature[k]
        if last > first:
            np.dot(scaled.T, scaled, hessians[place])
