"""The two baselines that shops really run: recent bestsellers, and buy again.

Their scores are ranks, with 1 for the worst item, since decayed counts can be too close together,
or too small, for float32. A matrix with no times is taken as the decayed rows themselves.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.data.fold import Fold
from lmf.errors import require_positive, require_seed
from lmf.models.base import Arrays, Epoch, require_fitted
from lmf.models.baselines.simple import Popularity
from lmf.models.builtin import BuiltInModel
from lmf.models.matrix import checked, rising_pairs, trainable
from lmf.models.settings import Range, SearchSpace
from lmf.runtime.compiled import Floats

BESTSELLER_HALF_LIFE, OWN_HALF_LIFE = 7.0, 60.0


def bestseller_scores(decayed_rows: csr_matrix) -> Floats:
    totals = np.bincount(decayed_rows.indices, decayed_rows.data, decayed_rows.shape[1])
    return (np.unique(totals, return_inverse=True)[1] + 1).astype(np.float32)


class RecentBestsellers(Popularity):
    """Ranks items by their rows, each counting half for every `half_life` days of its age."""

    name = "recent"
    label = "Recent bestsellers"
    description = "It shows everyone the items that were chosen most often lately."
    needs_times = True

    def __init__(self, half_life: float = BESTSELLER_HALF_LIFE, seed: int = 0) -> None:
        super().__init__(seed)
        self._chosen["half_life"] = require_positive("The half-life", half_life)

    def training_matrix(self, fold: Fold) -> csr_matrix:
        return fold.require_times(self.label).decayed_rows(self._chosen["half_life"])

    def _epochs(self, user_items: csr_matrix) -> Iterator[Epoch]:
        self._scores = bestseller_scores(trainable(user_items))
        yield Epoch(1, None)

    def search_space(self, user_items: csr_matrix) -> SearchSpace:
        return {"half_life": Range(1, 365)}


class BuyAgain(BuiltInModel):
    """Ranks a user's own items by their decayed rows, and fills the list with recent bestsellers.

    The bestsellers' order also breaks ties among a user's own items.
    """

    name = "repeat"
    label = "Buy again"
    description = (
        "It lists what each user chose often and lately, then fills up with recent bestsellers."
    )
    is_baseline = True
    needs_times = True

    def __init__(
        self,
        half_life: float = OWN_HALF_LIFE,
        recent_half_life: float = BESTSELLER_HALF_LIFE,
        seed: int = 0,
    ) -> None:
        self._chosen = self._params = {
            "half_life": require_positive("The half-life", half_life),
            "recent_half_life": require_positive("The recent half-life", recent_half_life),
            "seed": require_seed(seed),
        }
        self._fitted: tuple[csr_matrix, Floats] | None = None

    def training_matrix(self, fold: Fold) -> csr_matrix:
        return fold.require_times(self.label).decayed_rows(self._chosen["half_life"])

    def suits(self, fold: Fold) -> bool:
        return not fold.has_cases

    def fit_fold(self, fold: Fold) -> Iterator[Epoch]:
        own = self.training_matrix(fold)
        return self._learn(own, fold.timeline.decayed_rows(self._chosen["recent_half_life"]))

    def _epochs(self, user_items: csr_matrix) -> Iterator[Epoch]:
        return self._learn(user_items, user_items)

    def _learn(self, own: csr_matrix, sold: csr_matrix) -> Iterator[Epoch]:
        self._fitted = (trainable(own), bestseller_scores(trainable(sold)))
        yield Epoch(1, None)

    def score(self, users: NDArray[np.integer]) -> Floats:
        return self.fold_in(require_fitted(self._fitted)[0][users])

    def fold_in(self, histories: csr_matrix) -> Floats:
        bestsellers = require_fitted(self._fitted)[1]
        own = checked(histories, len(bestsellers))
        row, column, place = rising_pairs(own, bestsellers[own.indices])
        scores = np.tile(bestsellers, (own.shape[0], 1))
        scores[row, column] = len(bestsellers) + place
        return scores

    def to_arrays(self) -> Arrays:
        own, bestsellers = require_fitted(self._fitted)
        return {"own_rows": own, "bestsellers": bestsellers}

    def load_arrays(self, arrays: Arrays) -> None:
        self._fitted = (arrays["own_rows"], arrays["bestsellers"])

    def search_space(self, user_items: csr_matrix) -> SearchSpace:
        return {"half_life": Range(7, 730), "recent_half_life": Range(1, 365)}

    def notices(self, fold: Fold) -> list[str]:
        if fold.counts_repeats:
            return []
        return ["Repeats are excluded, so its lists hold only recent bestsellers."]
