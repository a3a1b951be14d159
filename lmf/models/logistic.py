"""Logistic matrix factorization (Johnson, 2014)."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_matrix

from lmf.errors import InputError
from lmf.models import defaults
from lmf.models.base import Epoch, Model, Params, fitted
from lmf.models.compiled import Doubles, Floats
from lmf.models.foldin import FoldIn
from lmf.models.matrix import checked, trainable
from lmf.models.objective import ITEMS, USERS, Objective, Placement, Point, on_this_machine
from lmf.models.penalty import Penalty
from lmf.models.solvers import SOLVERS


class LogisticMF(Model):
    """Scores are s = x_u·y_i + β_u + β_i, and p = σ(s). A setting of None comes from the data.

    The fit maximises Σ [c·s − (1 + c)·log(1 + e^s)] − λ/2·(Σ‖x‖² + Σ‖y‖²) over all cells, where
    λ is `regularization` and c is α·r, α·log(1 + r) or α for `confidence` linear, log or binary.
    `solver` is newton or adagrad. `dense` is exact, or sampled for large catalogues.
    A `regularization_exponent` above 0 departs from the paper: λ grows with a row's pairs.
    """

    name = "lmf"
    label = "Logistic MF"

    def __init__(
        self,
        factors: int = defaults.FACTORS,
        alpha: float | None = None,
        regularization: float | None = None,
        epochs: int | None = None,
        confidence: str | None = None,
        solver: str = "newton",
        seed: int = 0,
        dense: str | None = None,
        regularization_exponent: float = 0.0,
    ) -> None:
        self._chosen = self._params = defaults.lmf_settings(
            factors=factors,
            alpha=alpha,
            regularization=regularization,
            epochs=epochs,
            confidence=confidence,
            solver=solver,
            seed=seed,
            dense=dense,
            regularization_exponent=regularization_exponent,
        )
        self._point: Point | None = None
        self._item_columns: Floats | None = None

    @property
    def user_factors(self) -> Floats:
        return fitted(self._point)[USERS].factors

    @property
    def item_factors(self) -> Floats:
        return fitted(self._point)[ITEMS].factors

    @property
    def user_bias(self) -> Floats:
        return fitted(self._point)[USERS].bias

    @property
    def item_bias(self) -> Floats:
        return fitted(self._point)[ITEMS].bias

    def fit_epochs(self, user_items: csr_matrix) -> Iterator[Epoch]:
        return self._fit_epochs(user_items, on_this_machine)

    def _fit_epochs(self, user_items: csr_matrix, place: Placement) -> Iterator[Epoch]:
        matrix = trainable(user_items)
        params = defaults.lmf_defaults(matrix, **self._chosen)
        objective = Objective(
            defaults.confidence_matrix(matrix, params["confidence"], params["alpha"]),
            params["factors"],
            _penalties(params, matrix),
            params["dense"] == "sampled",
            params["seed"],
            place,
        )
        del matrix
        climb = SOLVERS[params["solver"]](objective, params["factors"], params["epochs"])
        for number, (point, value) in enumerate(climb, 1):
            self._params, self._point, self._item_columns = params, point, None
            self._user_penalty = objective.penalties[USERS]
            yield Epoch(number, value, objective.estimated)

    def score(self, users: NDArray[np.integer]) -> Floats:
        return self._scores(self.user_factors[users], self.user_bias[users])

    def confidence_of(self, r: ArrayLike) -> Doubles:
        """c for each r, with the fitted settings."""
        fitted(self._point)
        return defaults.confidence_values(r, self._params["confidence"], self._params["alpha"])

    def fold_in(
        self, histories: csr_matrix, start: tuple[ArrayLike, ArrayLike] | None = None
    ) -> Floats:
        return self._scores(*self.fold_in_factors(histories, start))

    def fold_in_factors(
        self, histories: csr_matrix, start: tuple[ArrayLike, ArrayLike] | None = None
    ) -> tuple[Doubles, Doubles]:
        """The best factors and bias for each row of r, with the items frozen.

        `start`, the factors and biases of similar histories, only saves time.
        """
        items, params = fitted(self._point)[ITEMS], self._params
        matrix = checked(histories, len(items))
        confidence = defaults.confidence_matrix(matrix, params["confidence"], params["alpha"])
        guess = None if start is None else _as_vectors(start, matrix.shape[0], params["factors"])
        vectors = FoldIn(items, self._user_penalty).solve(confidence, guess)
        return vectors[:, :-1], vectors[:, -1]

    def _scores(self, factors: np.ndarray, bias: np.ndarray) -> Floats:
        # With the biases as two more columns, one matrix product writes the scores once.
        if self._item_columns is None:
            ones = np.ones_like(self.item_bias)
            # Stored transposed, which BLAS reads faster.
            self._item_columns = np.column_stack([self.item_factors, ones, self.item_bias]).T.copy()
        rows = np.column_stack([factors, bias, np.ones_like(bias)]).astype(np.float32)
        return rows @ self._item_columns


def _penalties(params: Params, matrix: csr_matrix) -> list[Penalty]:
    strength = (params["regularization"], params["regularization_exponent"])
    return [Penalty(*strength, matrix.nnz / rows) for rows in matrix.shape]


def _as_vectors(start: tuple[ArrayLike, ArrayLike], rows: int, width: int) -> Doubles:
    factors, bias = (np.asarray(part, np.float64) for part in start)
    if factors.shape != (rows, width) or bias.shape != (rows,):
        raise InputError(f"The start must hold {width} factors and a bias for each history.")
    if not (np.isfinite(factors).all() and np.isfinite(bias).all()):
        raise InputError("The start holds a value that is NaN or infinite.")
    return np.column_stack([factors, bias])
