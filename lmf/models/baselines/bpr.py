"""Bayesian personalized ranking (Rendle and others, 2009), from `implicit`."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.data.fold import Fold
from lmf.errors import InputError, require_positive, require_seed
from lmf.models.base import Arrays, Epoch, Params, require_fitted
from lmf.models.builtin import BuiltInModel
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
from lmf.runtime.compiled import Floats
from lmf.runtime.control import checkpoint
from lmf.runtime.parallel import thread_count


class BPR(BuiltInModel):
    """Learns to put each observed item above a sampled one. It ignores the values.

    With a half-life, each epoch leaves pairs out at random, the older ones more often.
    """

    name = "bpr"
    label = "BPR"
    description = "It learns to rank the items that a user chose above those that they did not."
    is_baseline = True
    checkpoints = (15, 30)
    costly_setting = "factors"
    later_settings: ClassVar = {"half_life": None}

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
            iterations=1,  # Each call continues from the last one's factors and random state.
            num_threads=1,  # With more threads, the same seed would give different results.
            random_state=np.random.default_rng(params["seed"]),
        )
        rng = np.random.default_rng([params["seed"], 1])
        for number in range(1, params["epochs"] + 1):
            checkpoint()
            try:
                solver.fit(
                    _thinned(matrix, rng) if params["half_life"] else liked, show_progress=False
                )
            except ModelFitError:
                raise InputError(
                    "BPR diverged. Lower the learning rate or regularization."
                ) from None
            self._factors = (solver.user_factors, solver.item_factors)
            yield Epoch(number, None)

    def score(self, users: NDArray[np.integer]) -> Floats:
        user_factors, item_factors = require_fitted(self._factors)
        return user_factors[users] @ item_factors.T

    def training_matrix(self, fold: Fold) -> csr_matrix:
        """With a half-life, the values are the share of each pair's r that is left after fading."""
        faded = super().training_matrix(fold)
        return (
            with_values(faded, faded.data / fold.train.data) if self._chosen["half_life"] else faded
        )

    def to_arrays(self) -> Arrays:
        user_factors, item_factors = require_fitted(self._factors)
        return {"user_factors": user_factors, "item_factors": item_factors}

    def load_arrays(self, arrays: Arrays) -> None:
        self._factors = (arrays["user_factors"], arrays["item_factors"])

    def search_space(self, user_items: csr_matrix) -> SearchSpace:
        return {
            "factors": Range(16, 128, whole=True),
            "regularization": Range(0.001, 0.05),
            "learning_rate": Range(0.005, 0.05),
        }

    def promising_draw(self) -> Params:
        return {"factors": 128}

    def fit_cost(self, size: Size) -> Cost:
        factors = self._params["factors"]
        epoch = 8 * size.visit_seconds(factors) * thread_count()  # It runs on one thread.
        return Cost(self._params["epochs"] * epoch, 3 * size.factor_bytes(factors))


def _thinned(matrix: csr_matrix, rng: np.random.Generator) -> csr_matrix:
    """Each pair, kept with a chance in proportion to its value."""
    kept = rng.random(matrix.nnz) * matrix.data.max() <= matrix.data
    thinned = with_values(matrix, kept.astype(np.float32)).copy()
    thinned.eliminate_zeros()
    return thinned
