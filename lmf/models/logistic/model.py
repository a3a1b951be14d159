"""Logistic matrix factorization (Johnson, 2014)."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_matrix

from lmf.data.fold import Fold
from lmf.errors import InputError
from lmf.models.base import Arrays, Epoch, Explanation, Params, require_fitted
from lmf.models.builtin import BuiltInModel, one_at_a_time
from lmf.models.confidence import confidence_matrix, confidence_values
from lmf.models.cost import SECONDS_PER_FLOP, SECONDS_PER_SIGMOID, Cost, Size
from lmf.models.logistic import defaults, search
from lmf.models.logistic.explanation import explain_score
from lmf.models.logistic.foldin import FoldIn
from lmf.models.logistic.objective import ITEMS, USERS, Objective, Placement, Point, on_this_machine
from lmf.models.logistic.penalty import Penalty
from lmf.models.logistic.sampling import SAMPLED_COLUMNS
from lmf.models.logistic.side import Side
from lmf.models.logistic.solvers import SOLVERS
from lmf.models.matrix import checked, trainable, with_values
from lmf.models.settings import SearchSpace
from lmf.runtime.compiled import Doubles, Floats


class LogisticMF(BuiltInModel):
    """Scores are s = x_u·y_i + β_u + β_i, and p = σ(s). A setting of None comes from the data.

    The fit maximises Σ [c·s − (1 + c)·log(1 + e^s)] − λ/2·(Σ‖x‖² + Σ‖y‖²) over all cells, where
    λ is `regularization` and c is α·r, α·log(1 + r) or α for `confidence` linear, log or binary.
    `solver` is newton or adagrad. `dense` is exact, or sampled for large catalogues.
    A `regularization_exponent` above 0 departs from the paper: λ grows with a row's pairs.
    A `half_life` in days fades old rows, where the data has times.
    """

    name = "lmf"
    label = "Logistic MF"
    description = (
        "It learns tastes from what all users chose, and lists the items that best fit each user."
    )
    short_label = "LMF"
    has_learning_curve = True
    costly_setting = "factors"
    later_settings: ClassVar = {"half_life": None}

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
        half_life: float | None = None,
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
            half_life=half_life,
        )
        self._point: Point | None = None
        self._item_columns: Floats | None = None

    @property
    def user_factors(self) -> Floats:
        return require_fitted(self._point)[USERS].factors

    @property
    def item_factors(self) -> Floats:
        return require_fitted(self._point)[ITEMS].factors

    @property
    def user_bias(self) -> Floats:
        return require_fitted(self._point)[USERS].bias

    @property
    def item_bias(self) -> Floats:
        return require_fitted(self._point)[ITEMS].bias

    def _epochs(self, user_items: csr_matrix) -> Iterator[Epoch]:
        return self._climb(user_items, on_this_machine)

    def fit_epochs_at(self, user_items: csr_matrix, place: Placement) -> Iterator[Epoch]:
        """`fit_epochs`, with the passes over the rows run wherever `place` puts them."""
        return one_at_a_time(self._climb(user_items, place))

    def _climb(self, user_items: csr_matrix, place: Placement) -> Iterator[Epoch]:
        matrix = trainable(user_items)
        params = self._completed(matrix)
        objective = Objective(
            confidence_matrix(matrix, params["confidence"], params["alpha"]),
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
        require_fitted(self._point)
        return confidence_values(r, self._params["confidence"], self._params["alpha"])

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
        items, params = require_fitted(self._point)[ITEMS], self._params
        matrix = checked(histories, len(items))
        confidence = confidence_matrix(matrix, params["confidence"], params["alpha"])
        guess = None if start is None else _as_vectors(start, matrix.shape[0], params["factors"])
        vectors = FoldIn(items, self._user_penalty).solve(confidence, guess)
        return vectors[:, :-1], vectors[:, -1]

    def fold_in_series(self, series: Iterable[csr_matrix]) -> Iterator[Floats]:
        start = None
        for histories in series:
            if type(self).fold_in is not LogisticMF.fold_in:  # A subclass scores in its own way.
                yield self.fold_in(histories)
                continue
            start = self.fold_in_factors(histories, start)
            yield start[0].astype(np.float32) @ self.item_factors.T + self.item_bias

    def item_embeddings(self) -> Floats:
        return self.item_factors

    def explain(self, train: csr_matrix, user: int, item: int) -> Explanation:
        history, items = train[user], require_fitted(self._point)[ITEMS]
        (strength,) = self._user_penalty.of_rows(history.indptr)
        (factors,), (bias,) = self.fold_in_factors(history)
        confidence = with_values(history, self.confidence_of(history.data))
        return explain_score(items, factors, bias, confidence, strength, item)

    def to_arrays(self) -> Arrays:
        return {
            "user_factors": self.user_factors,
            "user_bias": self.user_bias,
            "item_factors": self.item_factors,
            "item_bias": self.item_bias,
            "mean_user_pairs": np.array(self._user_penalty.mean_pairs),
        }

    def load_arrays(self, arrays: Arrays) -> None:
        users = Side(arrays["user_factors"], arrays["user_bias"])
        items = Side(arrays["item_factors"], arrays["item_bias"])
        strength = (self._params["regularization"], self._params["regularization_exponent"])
        self._point, self._item_columns = (users, items), None
        self._user_penalty = Penalty(*strength, float(arrays["mean_user_pairs"]))

    def personal_share(self) -> float:
        users, items = (
            factors.astype(float) - factors.mean(axis=0)
            for factors in (self.user_factors, self.item_factors)
        )
        squares = abs(np.sum((users.T @ users) * (items.T @ items)))
        personal = np.sqrt(squares / len(users) / len(items))
        return float(personal / max(personal + self.item_bias.std(), 1e-6))

    @property
    def short_name(self) -> str:
        params = self._params
        if params["alpha"] is None or params["regularization"] is None:
            return self.label
        growth = params["regularization_exponent"]
        growing = f" growing by {growth:g}" if growth else ""
        sizes = f"α {params['alpha']:g}, λ {params['regularization']:g}{growing}"
        fading = f", half-life {params['half_life']:g}" if params["half_life"] else ""
        return f"{self.short_label} {sizes}, {params['factors']} factors{fading}"

    def search_space(self, user_items: csr_matrix) -> SearchSpace:
        return search.space(user_items)

    def wider_search_space(self) -> SearchSpace:
        return search.WIDER_SPACE

    def default_draw(self, fold: Fold) -> Params:
        return self.defaults_for(fold) | search.DEFAULT_MULTIPLES

    def params_of_draw(self, draw: Params, fold: Fold) -> Params:
        params = super().params_of_draw(draw, fold)
        matrix = self.with_params(**params).training_matrix(fold)
        return params | search.alpha_and_lambda(draw, params["confidence"], matrix)

    def fit_cost(self, size: Size) -> Cost:
        factors, cells = self._params["factors"], 2 * size.cells
        term = self._params["dense"] or defaults.default_dense(size.users, size.items)
        epochs = self._params["epochs"] or defaults.default_epochs(self._params["solver"], term)
        if term == "sampled":
            cells = min(cells, size.rows * SAMPLED_COLUMNS)
        dense = cells * (4 * factors * SECONDS_PER_FLOP + SECONDS_PER_SIGMOID)
        turning = 8 * size.rows * factors**2 * SECONDS_PER_FLOP
        epoch = dense + turning + 10 * size.visit_seconds(factors)
        return Cost((epochs + 0.5) * epoch, 7 * size.factor_bytes(factors))

    def _completed(self, matrix: csr_matrix) -> Params:
        return defaults.lmf_defaults(matrix, **self._chosen)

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
