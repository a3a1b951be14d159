"""Models whose scores are a function of the user's history alone."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.errors import require_seed
from lmf.models.base import Arrays, Epoch, Params, require_fitted
from lmf.models.builtin import BuiltInModel
from lmf.models.confidence import (
    confidence_matrix,
    default_confidence,
    optional_confidence,
    unit_alpha,
)
from lmf.models.matrix import checked, trainable
from lmf.models.settings import optional_half_life, optional_regularization
from lmf.runtime.compiled import Floats
from lmf.runtime.parallel import blocks, map_blocks


class HistoryModel(BuiltInModel):
    """Histories are weighted by `confidence`, scaled to a mean of 1 in training."""

    later_settings: ClassVar = {"half_life": None}

    def __init__(
        self,
        regularization: float | None = None,
        confidence: str | None = None,
        seed: int = 0,
        half_life: float | None = None,
    ) -> None:
        self._chosen = self._params = {
            "regularization": optional_regularization(regularization),
            "confidence": optional_confidence(confidence),
            "seed": require_seed(seed),
            "half_life": optional_half_life(half_life),
        }
        self._histories: csr_matrix | None = None

    def _epochs(self, user_items: csr_matrix) -> Iterator[Epoch]:
        matrix = trainable(user_items)
        params = self._completed(matrix)
        alpha = unit_alpha(matrix, params["confidence"])
        histories = confidence_matrix(matrix, params["confidence"], alpha)
        self._learn(histories, params)
        self._params, self._alpha, self._histories = params, alpha, histories
        yield Epoch(1, None)

    def _completed(self, matrix: csr_matrix) -> Params:
        return self._chosen | {
            "regularization": self._chosen["regularization"] or self._usual_regularization(matrix),
            "confidence": self._chosen["confidence"] or default_confidence(matrix),
        }

    def score(self, users: NDArray[np.integer]) -> Floats:
        return self._scores(require_fitted(self._histories)[users])

    def fold_in(self, histories: csr_matrix) -> Floats:
        matrix = checked(histories, require_fitted(self._histories).shape[1])
        weighted = confidence_matrix(matrix, self._params["confidence"], self._alpha)
        scores = np.empty(matrix.shape, np.float32)
        map_blocks(
            lambda rows: np.copyto(scores[rows], self._scores(weighted[rows])),
            blocks(len(scores), 64),
        )
        return scores

    def score_given(self, given: csr_matrix) -> Floats:
        """The weights are added, because regularization holds back a visit's own items."""
        given = checked(given, require_fitted(self._histories).shape[1])
        return self._scores(given) + given.astype(np.float32).toarray()

    def promising_draw(self) -> Params:
        return {"confidence": "binary"}

    def to_arrays(self) -> Arrays:
        return {"histories": require_fitted(self._histories), "alpha": np.array(self._alpha)}

    def load_arrays(self, arrays: Arrays) -> None:
        self._histories, self._alpha = arrays["histories"], float(arrays["alpha"])

    @staticmethod
    @abstractmethod
    def _usual_regularization(histories: csr_matrix) -> float: ...

    @abstractmethod
    def _learn(self, histories: csr_matrix, params: Params) -> None: ...

    @abstractmethod
    def _scores(self, histories: csr_matrix) -> Floats: ...
