"""What a model file holds in place of a model whose code is not ours: each user's top list."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.errors import InputError
from lmf.handover.list_maker import LOWEST_SCORE
from lmf.models.base import Arrays, Model, Params
from lmf.ranking.rankings import NO_ITEM
from lmf.runtime.compiled import Floats


class StoredLists(Model):
    def __init__(self, name: str, params: Params, n_items: int) -> None:
        self.name, self.label = name, f"{name.rpartition(':')[2]} (stored lists)"
        self._params, self._n_items = params, n_items

    @property
    def params(self) -> Params:
        return self._params

    def fit(self, user_items: csr_matrix) -> None:
        raise InputError(f"{self.label} cannot be fitted again.")

    def score(self, users: NDArray[np.integer]) -> Floats:
        scores = np.full((len(users), self._n_items), LOWEST_SCORE)
        row, place = np.nonzero(self._items[users] != NO_ITEM)
        scores[row, self._items[users[row], place]] = self._scores[users[row], place]
        return scores

    def to_arrays(self) -> Arrays:
        return {"list_items": self._items, "list_scores": self._scores}

    def load_arrays(self, arrays: Arrays) -> None:
        self._items, self._scores = arrays["list_items"], arrays["list_scores"]
        if not ((self._items >= NO_ITEM) & (self._items < self._n_items)).all():
            raise ValueError("A list holds an item that does not exist.")
