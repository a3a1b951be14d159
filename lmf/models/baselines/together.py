"""The two simple rules for a product page, a cart or a visit: bought together, and viewed."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.data.fold import Fold
from lmf.errors import InputError, require_finite, require_positive, require_seed
from lmf.models.base import Arrays, Epoch, require_fitted
from lmf.models.builtin import BuiltInModel
from lmf.models.cost import Cost, Size
from lmf.models.matrix import checked, rising_pairs, row_of_each_pair, trainable, with_values
from lmf.models.settings import Range, SearchSpace
from lmf.runtime.compiled import Floats

# Keeps the scores of any history within float32.
HEAVIEST = 1e15


class BoughtTogether(BuiltInModel):
    """Scores item j by Σ w_i · n_ij ÷ ((n_i + 1) · (n_j + 1)^p), over the given items i.

    n counts baskets, each half for every `half_life` days of its age, and p is
    `popularity_exponent`. Items that were never with a given one follow, in the order of n_j.
    """

    name = "together"
    label = "Bought together"
    description = "It counts which items were most often in one basket with the given items."
    is_baseline = True

    def __init__(
        self, popularity_exponent: float = 0.25, half_life: float = 60.0, seed: int = 0
    ) -> None:
        exponent = require_finite("The popularity exponent", popularity_exponent)
        if not 0 <= exponent <= 1:
            raise InputError(f"The popularity exponent must be from 0 to 1, not {exponent:g}.")
        self._chosen = self._params = {
            "popularity_exponent": exponent,
            "half_life": require_positive("The half-life", half_life),
            "seed": require_seed(seed),
        }
        self._fitted: Arrays | None = None

    def suits(self, fold: Fold) -> bool:
        return fold.has_cases

    def training_matrix(self, fold: Fold) -> csr_matrix:
        if not fold.data.has_times:
            return fold.train.sign()
        return fold.timeline.decayed_rows(self._chosen["half_life"])

    def _epochs(self, user_items: csr_matrix) -> Iterator[Epoch]:
        baskets = trainable(user_items)
        baskets.data = baskets.data.clip(max=1)
        together = csr_matrix(baskets.T @ baskets.sign())
        counts, exponent = together.diagonal(), self._params["popularity_exponent"]
        divisor = (counts + 1)[row_of_each_pair(together)] * (counts + 1)[
            together.indices
        ] ** exponent
        self._fitted = {
            "similarity": with_values(together, together.data / divisor),
            "item_scores": (-1 / (counts + 1)).astype(np.float32),
            "histories": baskets,
        }
        yield Epoch(1, None)

    def score(self, users: NDArray[np.integer]) -> Floats:
        return self.fold_in(require_fitted(self._fitted)["histories"][users])

    def fold_in(self, histories: csr_matrix) -> Floats:
        fitted = require_fitted(self._fitted)
        given = checked(histories, len(fitted["item_scores"]))
        given.data = given.data.clip(max=HEAVIEST)
        scores = (given @ fitted["similarity"]).toarray().astype(np.float32)
        return np.where(scores > 0, scores, fitted["item_scores"])

    def to_arrays(self) -> Arrays:
        return require_fitted(self._fitted)

    def load_arrays(self, arrays: Arrays) -> None:
        self._fitted = {name: arrays[name] for name in ("similarity", "item_scores", "histories")}

    def search_space(self, user_items: csr_matrix) -> SearchSpace:
        return {"popularity_exponent": (0.0, 0.125, 0.25, 0.375, 0.5)}

    def time_search_space(self, fold: Fold) -> SearchSpace:
        return {"half_life": Range(7, 730)}

    def fit_cost(self, size: Size) -> Cost:
        filled = min(size.items**2, size.pairs**2 // max(size.users, 1))
        return Cost(size.co_occurrence_seconds, 40 * filled)


class Viewed(BoughtTogether):
    """Lists the given items, the heaviest first, and then those of Bought together."""

    name = "viewed"
    label = "Viewed"
    description = (
        "It lists the items of this visit, latest first, and then those often viewed with them."
    )

    def suits(self, fold: Fold) -> bool:
        return fold.has_cases and fold.counts_repeats

    def fold_in(self, histories: csr_matrix) -> Floats:
        scores = super().fold_in(histories)
        row, column, place = rising_pairs(checked(histories))
        scores[row, column] = (1 + np.abs(scores).max(axis=1)[row]) * place
        return scores
