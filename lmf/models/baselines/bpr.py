"""Bayesian personalized ranking (Rendle and others, 2009), from `implicit`."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_matrix

from lmf.data.fold import Fold
from lmf.errors import require_positive, require_seed
from lmf.models.base import Epoch
from lmf.models.baselines.factors import FactorModel
from lmf.models.cost import Cost, Size
from lmf.models.matrix import trainable, with_values
from lmf.models.settings import (
    Range,
    SearchSpace,
    optional_half_life,
    optional_regularization,
    require_epochs,
    require_factors,
)


class BPR(FactorModel):
    """Learns to put each observed item above a sampled one. It ignores the values.

    With a half-life, each epoch leaves pairs out at random, the older ones more often.
    """

    name = "bpr"
    label = "BPR"
    description = "It learns to rank the items that a user chose above those that they did not."
    checkpoints = (15, 30)

    def __init__(
        self,
        factors: int = 64,
        regularization: float | None = None,
        learning_rate: float = 0.02,
        epochs: int = 60,
        seed: int = 0,
        half_life: float | None = None,
    ) -> None:
        self._chosen = self._params = {
            "factors": require_factors(factors),
            "regularization": optional_regularization(regularization) or 0.01,
            "learning_rate": require_positive("The learning rate", learning_rate),
            "epochs": require_epochs(epochs),
            "seed": require_seed(seed),
            "half_life": optional_half_life(half_life),
        }
        self._factors = None

    def _epochs(self, user_items: csr_matrix) -> Iterator[Epoch]:
        from implicit.cpu.bpr import BayesianPersonalizedRanking

        matrix, params = trainable(user_items), self._params
        liked = with_values(matrix, np.ones(matrix.nnz, np.float32))
        solver = BayesianPersonalizedRanking(
            params["factors"],
            params["learning_rate"],
            params["regularization"],
            iterations=1,
            num_threads=1,  # With more threads, the same seed would give different results.
            random_state=np.random.default_rng(params["seed"]),
        )
        rng = np.random.default_rng([params["seed"], 1])
        matrices = (
            _thinned(matrix, rng) if params["half_life"] else liked for _ in range(params["epochs"])
        )
        failure = "BPR diverged. Lower the learning rate or regularization."
        yield from self._solve(solver, matrices, params, failure)

    def training_matrix(self, fold: Fold) -> csr_matrix:
        """With a half-life, the values are the share of each pair's r that is left after fading."""
        faded = super().training_matrix(fold)
        if not self._chosen["half_life"]:
            return faded
        return with_values(faded, faded.data / fold.timeline.unfaded)

    def search_space(self, user_items: csr_matrix) -> SearchSpace:
        return {
            "factors": Range(16, 128, whole=True),
            "regularization": Range(0.001, 0.05),
            "learning_rate": Range(0.005, 0.05),
        }

    def fit_cost(self, size: Size) -> Cost:
        factors = self._params["factors"]
        seconds = self._params["epochs"] * 8 * size.visit_seconds(factors)
        return Cost(seconds, 3 * size.factor_bytes(factors), is_serial=True)


def _thinned(matrix: csr_matrix, rng: np.random.Generator) -> csr_matrix:
    """Each pair, kept with a chance in proportion to its value."""
    kept = rng.random(matrix.nnz) * matrix.data.max() <= matrix.data
    thinned = with_values(matrix, kept.astype(np.float32)).copy()
    thinned.eliminate_zeros()
    return thinned
