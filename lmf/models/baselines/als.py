"""Alternating least squares (Hu, Koren and Volinsky, 2008), from `implicit`."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_matrix

from lmf.data.fold import Fold
from lmf.errors import require_seed
from lmf.models.base import Epoch, Params, require_fitted
from lmf.models.baselines.factors import FactorModel
from lmf.models.confidence import (
    confidence_matrix,
    confidences_to_try,
    default_confidence,
    optional_confidence,
    unit_alpha,
)
from lmf.models.cost import SECONDS_PER_FLOP, Cost, Size
from lmf.models.matrix import checked, trainable, with_values
from lmf.models.settings import (
    Range,
    SearchSpace,
    optional_alpha,
    optional_half_life,
    optional_regularization,
    require_epochs,
    require_factors,
    rounded,
)
from lmf.runtime.blas import single_threaded_blas
from lmf.runtime.compiled import Floats
from lmf.runtime.parallel import blocks, map_blocks, thread_count


class ALS(FactorModel):
    """Least squares towards 1 with weight 1 + c where observed, and towards 0 elsewhere."""

    name = "als"
    label = "ALS"
    description = (
        "It learns a short profile of every user and item, and lists the items that match best."
    )
    checkpoints = (3,)

    def __init__(
        self,
        factors: int = 32,
        alpha: float | None = None,
        regularization: float | None = None,
        epochs: int = 15,
        confidence: str | None = None,
        seed: int = 0,
        half_life: float | None = None,
    ) -> None:
        self._chosen = self._params = {
            "factors": require_factors(factors),
            "alpha": optional_alpha(alpha),
            "regularization": optional_regularization(regularization),
            "epochs": require_epochs(epochs),
            "confidence": optional_confidence(confidence),
            "seed": require_seed(seed),
            "half_life": optional_half_life(half_life),
        }
        self._factors = None

    def _epochs(self, user_items: csr_matrix) -> Iterator[Epoch]:
        from implicit.cpu.als import AlternatingLeastSquares

        matrix = trainable(user_items)
        params = self._completed(matrix)
        c = confidence_matrix(matrix, params["confidence"], params["alpha"])
        weights = with_values(c, (1 + c.data).astype(np.float32))
        solver = AlternatingLeastSquares(
            params["factors"],
            params["regularization"],
            iterations=1,
            num_threads=thread_count(),
            random_state=params["seed"],
        )
        failure = "ALS overflowed. Lower alpha or regularization."
        yield from self._solve(solver, [weights] * params["epochs"], params, failure)

    @single_threaded_blas()
    def fold_in(self, histories: csr_matrix) -> Floats:
        # Solved in float64: implicit's float32 Cholesky fails on large confidences.
        items, params = require_fitted(self._factors)[1].astype(np.float64), self._params
        c = confidence_matrix(checked(histories, len(items)), params["confidence"], params["alpha"])
        shared = items.T @ items + params["regularization"] * np.eye(items.shape[1])
        scores = np.empty(c.shape, np.float32)

        def solve(row: int) -> np.ndarray:
            pairs = slice(c.indptr[row], c.indptr[row + 1])
            seen, extra = items[c.indices[pairs]], c.data[pairs]
            normal = shared + (seen.T * extra) @ seen
            normal.flat[:: len(normal) + 1] *= 1 + 1e-12  # Never singular, however small λ is.
            return np.linalg.solve(normal, (1 + extra) @ seen)

        def work(rows: slice) -> None:
            scores[rows] = np.array([solve(row) for row in range(rows.start, rows.stop)]) @ items.T

        map_blocks(work, blocks(len(scores), 64))
        return scores

    def score_given(self, given: csr_matrix) -> Floats:
        """A few factors cannot single out a visit's own items, so their weights are added."""
        return self.fold_in(given) + given.astype(np.float32).toarray()

    def search_space(self, user_items: csr_matrix) -> SearchSpace:
        matrix = trainable(user_items)
        confidence = default_confidence(matrix)
        alpha = _usual_alpha(matrix, confidence)
        regularization = _usual_regularization(confidence_matrix(matrix, confidence, alpha))
        return {
            "factors": Range(16, 128, whole=True),
            "alpha": Range(alpha / 4, alpha * 4),
            "regularization": Range(regularization / 4, regularization * 3),
            **confidences_to_try(matrix),
        }

    def params_of_draw(self, draw: Params, fold: Fold) -> Params:
        """Alpha is drawn for the default confidence, and keeps its mean c under another."""
        params, matrix = super().params_of_draw(draw, fold), fold.train
        ratio = unit_alpha(matrix, params["confidence"]) / unit_alpha(
            matrix, default_confidence(matrix)
        )
        return params | {"alpha": rounded(ratio * params["alpha"])}

    def fit_cost(self, size: Size) -> Cost:
        factors = self._params["factors"]
        epoch = 10 * size.visit_seconds(factors) + 32 * size.rows * factors**2 * SECONDS_PER_FLOP
        return Cost(self._params["epochs"] * epoch, 2 * size.factor_bytes(factors))

    def _completed(self, matrix: csr_matrix) -> Params:
        params = dict(self._chosen)
        params["confidence"] = params["confidence"] or default_confidence(matrix)
        params["alpha"] = params["alpha"] or _usual_alpha(matrix, params["confidence"])
        params["regularization"] = params["regularization"] or _usual_regularization(
            confidence_matrix(matrix, params["confidence"], params["alpha"])
        )
        return params


def _usual_alpha(matrix: csr_matrix, confidence: str) -> float:
    sparsity = math.prod(matrix.shape) / matrix.nnz
    return rounded(min(max(sparsity**0.5 / 2, 1), 25) * unit_alpha(matrix, confidence))


def _usual_regularization(c: csr_matrix) -> float:
    sparsity = 1 - c.nnz / math.prod(c.shape)
    noise = sum(math.sqrt(c.nnz / size) for size in c.shape) * sparsity
    return rounded(max(1.1 * math.sqrt(1 + c.data.mean()) * noise, 0.01))
