"""Item-KNN, with the cosine."""

import numpy as np
from scipy.sparse import csr_matrix

from lmf.data.fold import Fold
from lmf.errors import require_whole
from lmf.models.base import Arrays, Params
from lmf.models.baselines.history import HistoryModel
from lmf.models.baselines.neighbour_search import nearest_neighbours
from lmf.models.confidence import confidences_to_try
from lmf.models.cost import SECONDS_PER_SPARSE_PRODUCT, Cost, Size
from lmf.models.matrix import with_values
from lmf.models.settings import Range, SearchSpace
from lmf.runtime.compiled import Floats

MOST_NEIGHBOURS = 5000


class ItemKNN(HistoryModel):
    """Sums each history item's cosine to its nearest neighbours.

    `regularization` is added to each item's squared norm, so that rare items count for less.
    """

    name = "itemknn"
    label = "Item-KNN"
    description = (
        "It lists the items that are most often chosen together with a user's own choices."
    )
    is_baseline = True
    costly_setting = "neighbours"

    def __init__(
        self,
        neighbours: int = 100,
        regularization: float | None = None,
        confidence: str | None = None,
        seed: int = 0,
        half_life: float | None = None,
    ) -> None:
        super().__init__(regularization, confidence, seed, half_life)
        self._chosen["neighbours"] = require_whole("Neighbours", neighbours, 1, MOST_NEIGHBOURS)

    def search_space(self, user_items: csr_matrix) -> SearchSpace:
        return {
            "neighbours": Range(10, 500, whole=True),
            "regularization": Range(1, 100),
            **confidences_to_try(user_items),
        }

    def departures_space(self, fold: Fold, in_time: bool) -> SearchSpace:
        """A product page does best with far more regularization, which favours popular items."""
        return {"regularization": Range(3, 3000)} if fold.has_cases else {}

    def fit_cost(self, size: Size) -> Cost:
        kept = min(self._params["neighbours"], size.items)
        scoring = size.pairs * kept * SECONDS_PER_SPARSE_PRODUCT
        return Cost(3 * size.co_occurrence_seconds, 16 * size.items * kept, scoring)

    def to_arrays(self) -> Arrays:
        return super().to_arrays() | {"similarity": self._similarity}

    def load_arrays(self, arrays: Arrays) -> None:
        super().load_arrays(arrays)
        self._similarity = arrays["similarity"]

    @staticmethod
    def _usual_regularization(histories: csr_matrix) -> float:
        return 10.0

    def _learn(self, histories: csr_matrix, params: Params) -> None:
        squares = np.bincount(histories.indices, histories.data**2) + params["regularization"]
        unit = with_values(histories, histories.data / np.sqrt(squares)[histories.indices])
        # An item is usually its own nearest neighbour, which takes one place.
        self._similarity = nearest_neighbours(unit, min(params["neighbours"] + 1, unit.shape[1]))

    def _scores(self, histories: csr_matrix) -> Floats:
        return (histories.astype(np.float32) @ self._similarity).toarray()
