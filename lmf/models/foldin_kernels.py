"""The float64 kernels of the fold-in. A vector is factors and a bias; a feature, factors and 1."""

import math

import numpy as np
from numpy.typing import NDArray

from lmf.models.compiled import Doubles, helper, kernel

TILE_COLUMNS = 512


@helper
def _decay(score: float) -> float:
    """e^−|s| as (e^(−|s|/64))^64, which vectorises."""
    x = max(-abs(score), -40.0) / 64
    series = 1.0
    for term in range(9, 0, -1):
        series = 1 + series * x * (1 / term)
    for _ in range(6):
        series *= series
    return series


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
    for start in range(0, len(features), TILE_COLUMNS):
        stop = min(start + TILE_COLUMNS, len(features))
        tile, offset = (
            buffer[: rows * (stop - start)].reshape(rows, stop - start),
            offsets[start:stop],
        )
        np.dot(vectors, features[start:stop].T, tile)
        for row in range(rows):
            # One logarithm serves the whole row: 512 factors of at most 2 cannot overflow.
            cells, linear, product, bend = tile[row], 0.0, 1.0, 0.0
            for j in range(len(cells)):
                score = cells[j] + offset[j]
                decay = _decay(score)
                linear += max(score, 0.0)
                product *= 1 + decay
                larger = 1 / (1 + decay)
                cells[j] = larger if score > 0 else decay * larger
                bend += decay * larger * larger
            loss[row] += linear + math.log(product)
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
