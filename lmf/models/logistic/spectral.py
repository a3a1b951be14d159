"""A quick sketch of the data's main directions. It initialises the fit and finds similar rows."""

import numpy as np
from scipy.sparse import csr_matrix

from lmf.models.logistic.side import ROWS_PER_BLOCK
from lmf.runtime.compiled import Doubles, Floats
from lmf.runtime.parallel import blocks, map_blocks

POWER_ROUNDS = 2
SMOOTHING = 1.0


def sketch(
    matrices: tuple[csr_matrix, csr_matrix], mass: list[Doubles], factors: int, seed: int
) -> tuple[Floats, Floats]:
    """User and item vectors near the top singular vectors of the degree-normalised confidences.

    The first singular vector is only popularity, which the biases hold, so it is taken out. The
    item vectors have a mass-weighted mean square of a little under 1 on each axis.
    """
    total = mass[0].sum() + 1e-30
    user_scale, item_scale = (
        (1 / (m / total + SMOOTHING / len(m)))[:, None].astype(np.float32) for m in mass
    )
    shares = (mass[1] / total).astype(np.float32)
    per_mass = np.float32(1 / total)
    items = np.random.default_rng(seed).standard_normal((len(shares), factors), np.float32)
    items *= np.sqrt(item_scale)
    for _ in range(POWER_ROUNDS):
        users = _product(matrices[0], items, user_scale * per_mass)
        items = _product(matrices[1], users, item_scale * per_mass)
        items -= shares @ items
        items = _whitened(items, item_scale**-0.5)
    return _product(matrices[0], items, user_scale * per_mass), items


def _product(matrix: csr_matrix, vectors: Floats, scale: Floats) -> Floats:
    result = np.empty((matrix.shape[0], vectors.shape[1]), np.float32)
    map_blocks(
        lambda rows: np.multiply(matrix[rows] @ vectors, scale[rows], out=result[rows]),
        blocks(len(result), ROWS_PER_BLOCK),
    )
    return result


def _whitened(vectors: Floats, weights: Floats) -> Floats:
    def moments(rows: slice) -> Floats:
        weighted = vectors[rows] * weights[rows]
        return weighted.T @ weighted

    parts = blocks(len(vectors), ROWS_PER_BLOCK)
    spread, axes = np.linalg.eigh(sum(map_blocks(moments, parts), np.float64(0)))
    # Where the data has fewer directions than factors, the rest must not be scaled up.
    turn = (axes / np.sqrt(np.maximum(spread, 1e-5 * spread[-1] + 1e-10))).astype(np.float32)
    return np.vstack(map_blocks(lambda rows: vectors[rows] @ turn, parts))
