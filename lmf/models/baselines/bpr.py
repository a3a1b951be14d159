"""Bayesian personalized ranking (Rendle and others, 2009), from `implicit`."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.errors import InputError, require_positive, require_seed
from lmf.models.base import Epoch, require_fitted
from lmf.models.builtin import BuiltInModel
from lmf.models.cost import Cost, Size
from lmf.models.matrix import trainable, with_values
from lmf.models.settings import (
    Range,
    SearchSpace,
    optional_regularization,
    require_epochs,
    require_factors,
)
from lmf.runtime.compiled import Floats
from lmf.runtime.control import checkpoint
from lmf.runtime.parallel import thread_count


class BPR(BuiltInModel):
    """Learns to put each observed item above a sampled one. It ignores the values."""

    name = "bpr"
    label = "BPR"
    is_baseline = True
    costly_setting = "factors"

    def __init__(
        self,
        factors: int = 64,
        regularization: float | None = None,
        learning_rate: float = 0.02,
        epochs: int = 60,
        seed: int = 0,
    ) -> None:
        self._chosen = self._params = {
            "factors": require_factors(factors),
            "regularization": optional_regularization(regularization) or 0.01,
            "learning_rate": require_positive("The learning rate", learning_rate),
            "epochs": require_epochs(epochs),
            "seed": require_seed(seed),
        }
        self._factors: tuple[Floats, Floats] | None = None

    def _epochs(self, user_items: csr_matrix) -> Iterator[Epoch]:
        from implicit.cpu.bpr import BayesianPersonalizedRanking
        from implicit.recommender_base import ModelFitError

        matrix, params = trainable(user_items), self._params
        liked = with_values(matrix, np.ones(matrix.nnz, np.float32))
        solver = BayesianPersonalizedRanking(
            params["factors"],
            params["learning_rate"],
            params["regularization"],
            iterations=1,  # Each call goes on from the last one's factors and random state.
            num_threads=1,  # Its threads race by design, so that no seed would repeat.
            random_state=np.random.default_rng(params["seed"]),
        )
        for number in range(1, params["epochs"] + 1):
            checkpoint()
            try:
                solver.fit(liked, show_progress=False)
            except ModelFitError:
                raise InputError(
                    "BPR diverged. Lower the learning rate or regularization."
                ) from None
            self._factors = (solver.user_factors, solver.item_factors)
            yield Epoch(number, None)

    def score(self, users: NDArray[np.integer]) -> Floats:
        user_factors, item_factors = require_fitted(self._factors)
        return user_factors[users] @ item_factors.T

    def search_space(self, user_items: csr_matrix) -> SearchSpace:
        return {
            "factors": Range(16, 128, whole=True),
            "regularization": Range(0.001, 0.05),
            "learning_rate": Range(0.005, 0.05),
        }

    def fit_cost(self, size: Size) -> Cost:
        factors = self._params["factors"]
        epoch = 8 * size.visit_seconds(factors) * thread_count()  # It runs on one thread.
        return Cost(self._params["epochs"] * epoch, 3 * size.factor_bytes(factors))
