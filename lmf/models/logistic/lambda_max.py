"""λ_max: the top singular value of the gradient matrix at the biases-only optimum.

There p = σ(β_u + β_i) is smooth in the two biases, so interpolating on a grid of them stands in
for the users × items matrix.
"""

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import expit

from lmf.models.matrix import row_of_each_pair, with_values
from lmf.runtime.blas import single_threaded_blas
from lmf.runtime.compiled import Doubles
from lmf.runtime.control import checkpoint

GRID = 160
BIAS_ROUNDS = 40
POWER_ROUNDS = 12


@single_threaded_blas()
def top_gradient_singular_value(confidence: csr_matrix) -> float:
    pairs = (row_of_each_pair(confidence), confidence.indices)
    user_bias, item_bias = _biases(confidence, pairs)
    misses = expit(-user_bias[pairs[0]] - item_bias[pairs[1]])
    observed = with_values(confidence, confidence.data * misses)
    (user_grid, users), (item_grid, items) = _interpolation(user_bias), _interpolation(item_bias)
    p = expit(user_grid[:, None] + item_grid)

    right = np.random.default_rng(0).standard_normal((confidence.shape[1], 6))
    for _ in range(POWER_ROUNDS):
        checkpoint()
        left = np.linalg.qr(observed @ right - users @ (p @ (items.T @ right)))[0]
        right = observed.T @ left - items @ (p.T @ (users.T @ left))
    return float(np.linalg.norm(right, 2))


def _biases(confidence: csr_matrix, pairs: tuple[np.ndarray, np.ndarray]) -> list[Doubles]:
    """Alternating steps that match each row's Σ p to its Σ c(1 − p), on a log scale."""
    biases = [np.zeros(size) for size in confidence.shape]
    for _ in range(BIAS_ROUNDS):
        checkpoint()
        longest = 0.0
        for side, size in enumerate(confidence.shape):
            own_grid, own = _interpolation(biases[side])
            other_grid, other = _interpolation(biases[1 - side])
            p, counts = expit(own_grid[:, None] + other_grid), other.T @ np.ones(other.shape[0])
            mass, bend = own @ (p @ counts), own @ ((p * (1 - p)) @ counts)
            miss = expit(-biases[0][pairs[0]] - biases[1][pairs[1]])
            push = np.bincount(pairs[side], confidence.data * miss, size) + 1e-12
            give = np.bincount(pairs[side], confidence.data * miss * (1 - miss), size)
            step = np.log(push / mass) / np.maximum(bend / mass + give / push, 0.5)
            biases[side] = biases[side] + step
            longest = max(longest, np.abs(step).max())
        if longest < 1e-3:
            break
    return biases


def _interpolation(values: Doubles) -> tuple[Doubles, csr_matrix]:
    """A grid, and the weights that take a function on it to the values."""
    grid = np.linspace(values.min(), values.max() + 1e-6, GRID)
    place = (values - grid[0]) / (grid[1] - grid[0])
    below = np.minimum(place.astype(np.int32), GRID - 2)
    weights = np.column_stack([below + 1 - place, place - below]).ravel()
    nodes = np.column_stack([below, below + 1]).ravel()
    return grid, csr_matrix((weights, nodes, np.arange(0, len(nodes) + 1, 2)), (len(values), GRID))
