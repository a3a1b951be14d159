"""The two simplest baselines. Any useful model should be better than both."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.errors import require_seed
from lmf.models.base import Arrays, Epoch, require_fitted
from lmf.models.builtin import BuiltInModel
from lmf.models.cost import Cost, Size
from lmf.models.matrix import checked, trainable
from lmf.runtime.compiled import Floats


class Popularity(BuiltInModel):
    """Scores each item by its number of training users."""

    name = "popularity"
    label = "Popularity"
    description = "It shows everyone the items that the most users have chosen."
    is_baseline = True

    def __init__(self, seed: int = 0) -> None:
        self._chosen = self._params = {"seed": require_seed(seed)}
        self._scores: Floats | None = None

    def _epochs(self, user_items: csr_matrix) -> Iterator[Epoch]:
        self._scores = trainable(user_items).getnnz(axis=0).astype(np.float32)
        yield Epoch(1, None)

    def score(self, users: NDArray[np.integer]) -> Floats:
        return np.tile(require_fitted(self._scores), (len(users), 1))

    def shared_scores(self) -> Floats | None:
        return require_fitted(self._scores) if type(self).score is Popularity.score else None

    def fold_in(self, histories: csr_matrix) -> Floats:
        return self.score(np.arange(checked(histories, len(require_fitted(self._scores))).shape[0]))

    def to_arrays(self) -> Arrays:
        return {"item_scores": require_fitted(self._scores)}

    def load_arrays(self, arrays: Arrays) -> None:
        self._scores = arrays["item_scores"]


class Random(BuiltInModel):
    """Gives each user their own seeded order."""

    name = "random"
    label = "Random"
    description = "It lists items at random."
    is_baseline = True

    def __init__(self, seed: int = 0) -> None:
        self._chosen = self._params = {"seed": require_seed(seed)}
        self._n_items: int | None = None

    def _epochs(self, user_items: csr_matrix) -> Iterator[Epoch]:
        self._n_items = trainable(user_items).shape[1]
        yield Epoch(1, None)

    def score(self, users: NDArray[np.integer]) -> Floats:
        return self._drawn([[int(user)] for user in users])

    def score_given(self, given: csr_matrix) -> Floats:
        return self._drawn(given.tolil().rows.tolist())

    def _drawn(self, keys: list[list[int]]) -> Floats:
        scores = np.empty((len(keys), require_fitted(self._n_items)), np.float32)
        for key, row in zip(keys, scores, strict=True):
            # A spawned stream, unlike any that the split or the tie order draws from this seed.
            stream = np.random.SeedSequence(self._params["seed"], spawn_key=key)
            np.random.default_rng(stream).random(out=row, dtype=np.float32)
        return scores

    def to_arrays(self) -> Arrays:
        return {"n_items": np.array(require_fitted(self._n_items))}

    def load_arrays(self, arrays: Arrays) -> None:
        self._n_items = int(arrays["n_items"])

    def fit_cost(self, size: Size) -> Cost:
        return Cost(size.cells * 3e-9, 0)
