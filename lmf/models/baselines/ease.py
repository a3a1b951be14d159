"""EASE (Steck, 2019): a ridge regression of each item on all the others."""

import numpy as np
from scipy.sparse import csr_matrix

from lmf.data.fold import Fold
from lmf.errors import InputError
from lmf.models.base import Arrays, Params
from lmf.models.baselines.history import HistoryModel
from lmf.models.confidence import confidences_to_try
from lmf.models.cost import SECONDS_PER_FLOP, Cost, Size
from lmf.models.matrix import trainable
from lmf.models.settings import Range, SearchSpace, rounded
from lmf.runtime.compiled import Floats
from lmf.runtime.parallel import blocks, map_blocks

MOST_ITEMS = 20_000
BLOCK = 256
# Above this many items the inverse is float32, if its condition number is surely below the second.
LARGE, WELL_CONDITIONED = 4000, 1e5


class EASE(HistoryModel):
    """Scores are h − hP/diag(P), with P = (XᵀX + λI)⁻¹, for at most 20,000 items.

    With fewer users than items only K = (XXᵀ + λI)⁻¹ is kept, since λP = I − XᵀKX.
    """

    name = "ease"
    label = "EASE"
    description = (
        "It learns which items go together, and lists those that go with a user's own choices."
    )
    is_baseline = True

    def search_space(self, user_items: csr_matrix) -> SearchSpace:
        usual = self._usual_regularization(trainable(user_items))
        return {"regularization": Range(usual / 8, usual * 8), **confidences_to_try(user_items)}

    def departures_space(self, fold: Fold, in_time: bool) -> SearchSpace:
        """A product page does best with far more regularization, which favours popular items."""
        usual = self._usual_regularization(fold.train)
        return {"regularization": Range(usual / 4, usual * 64)} if fold.has_cases else {}

    def fit_cost(self, size: Size) -> Cost:
        side = min(size.users, size.items)
        share = 0.5 if size.users >= size.items > LARGE else 1  # Of the time, in float32.
        inverting = size.co_occurrence_seconds + 1.2 * share * side**3 * SECONDS_PER_FLOP
        scoring = share * (size.pairs * side * 0.6e-9 + size.cells * 4e-9)
        return Cost(inverting, 8 * side**2, scoring)

    def check_size(self, size: Size) -> None:
        if size.items > MOST_ITEMS:
            raise InputError(
                f"EASE handles at most {MOST_ITEMS:,} items, and this data has {size.items:,}. "
                "Remove rare items, or use another model."
            )

    def to_arrays(self) -> Arrays:
        return super().to_arrays() | {"inverse": self._inverse, "diagonal": self._diagonal}

    def load_arrays(self, arrays: Arrays) -> None:
        super().load_arrays(arrays)
        self._inverse, self._diagonal = arrays["inverse"], arrays["diagonal"]
        self.needs_training_rows = len(self._inverse) < len(self._diagonal)
        self._by_item = arrays["histories"].T.tocsr() if self.needs_training_rows else None

    @staticmethod
    def _usual_regularization(histories: csr_matrix) -> float:
        return rounded(2.5 * sum(histories.nnz / size for size in histories.shape))

    def _learn(self, histories: csr_matrix, params: Params) -> None:
        n_users, n_items = histories.shape
        self.check_size(Size.of(histories))
        by_item = histories.T.tocsr()
        self.needs_training_rows = n_users < n_items
        if n_users >= n_items:
            # No eigenvalue of XᵀX is above its largest row sum.
            condition = (by_item @ (histories @ np.ones(n_items))).max() / params["regularization"]
            kind = np.float32 if n_items > LARGE and condition < WELL_CONDITIONED else np.float64
            inverse = _ridge_inverse(by_item, histories, params["regularization"], kind)
            self._by_item, self._inverse, self._diagonal = None, inverse, inverse.diagonal()
            return
        inverse = _ridge_inverse(histories, by_item, params["regularization"], np.float64)
        explained = map_blocks(
            lambda items: by_item[items].multiply(by_item[items] @ inverse) @ np.ones(n_users),
            blocks(n_items, 2 * BLOCK),
        )
        self._by_item, self._inverse = by_item, inverse
        self._diagonal = 1 - np.concatenate(explained)

    def _scores(self, histories: csr_matrix) -> Floats:
        histories = histories.astype(self._inverse.dtype)
        own = histories.toarray()
        if self._by_item is None:
            product = histories @ self._inverse
        else:
            overlap = (histories @ self._by_item).toarray()
            product = own - (self._by_item @ (self._inverse @ overlap.T)).T
        return (own - product / self._diagonal).astype(np.float32, order="C")


def _ridge_inverse(
    rows: csr_matrix, transposed: csr_matrix, regularization: float, kind: type
) -> np.ndarray:
    """(AAᵀ + λI)⁻¹, block by block. One LAPACK call could be neither shared nor stopped."""
    parts = blocks(rows.shape[0], BLOCK)
    matrix: np.ndarray = np.empty((rows.shape[0], rows.shape[0]), kind)
    map_blocks(lambda part: np.copyto(matrix[part], (rows[part] @ transposed).toarray()), parts)
    # Any less would vanish in rounding and leave the matrix singular.
    matrix[np.diag_indices_from(matrix)] += max(regularization, 1e-9 * matrix.diagonal().max())
    for pivot in parts:
        _sweep(matrix, pivot, parts)

    def mirror(part: slice) -> None:
        matrix[part, : part.stop] *= -1
        matrix[: part.start, part] = matrix[part, : part.start].T

    map_blocks(mirror, parts)
    return matrix


def _sweep(matrix: np.ndarray, pivot: slice, parts: list[slice]) -> None:
    """The sweep operator, on the lower triangle. After all pivots, it is minus the inverse."""
    column = np.vstack([matrix[pivot, : pivot.start].T, matrix[pivot.start :, pivot]])
    root = np.linalg.inv(np.linalg.cholesky(column[pivot]))
    half = column @ root.T

    def eliminate(part: slice) -> None:
        matrix[part, : part.stop] -= half[part] @ half[: part.stop].T

    map_blocks(eliminate, parts[::-1])  # The longest rows go first, so the threads end together.
    swept = half @ root
    swept[pivot] = -root.T @ root
    matrix[pivot, : pivot.start] = swept[: pivot.start].T
    matrix[pivot.start :, pivot] = swept[pivot.start :]
