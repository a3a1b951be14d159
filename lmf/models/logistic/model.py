"""Logistic matrix factorization (Johnson, 2014)."""

import copy
from collections.abc import Iterable, Iterator
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_matrix
from scipy.special import expit

from lmf.data.fold import Fold
from lmf.errors import InputError
from lmf.models.base import Arrays, Epoch, Explanation, Params, require_fitted
from lmf.models.builtin import BuiltInModel, one_at_a_time
from lmf.models.confidence import confidence_matrix, confidence_values
from lmf.models.cost import SECONDS_PER_FLOP, SECONDS_PER_SIGMOID, Cost, Size
from lmf.models.logistic import defaults, search
from lmf.models.logistic.departures import (
    NEUTRAL,
    NEW_USER_EXPONENT,
    SCORE_WEIGHTS,
    by_activity,
    departure_words,
    repeats_of,
    trend_of,
)
from lmf.models.logistic.foldin import FoldIn
from lmf.models.logistic.given import item_queries, log_shares
from lmf.models.logistic.objective import ITEMS, USERS, Objective, Placement, Point, on_this_machine
from lmf.models.logistic.penalty import Penalty
from lmf.models.logistic.sampling import SAMPLED_COLUMNS
from lmf.models.logistic.side import Side
from lmf.models.logistic.solvers import SOLVERS
from lmf.models.matrix import checked, row_of_each_pair, trainable
from lmf.models.settings import SearchSpace
from lmf.runtime.compiled import Doubles, Floats


class LogisticMF(BuiltInModel):
    """Scores are s = x_u·y_i + β_u + β_i, and p = σ(s). A setting of None comes from the data.

    The fit maximises Σ [c·s − (1 + c)·log(1 + e^s)] − λ/2·(Σ‖x‖² + Σ‖y‖²) over all cells, where
    λ is `regularization` and c is α·r, α·log(1 + r) or α for `confidence` linear, log or binary.
    `solver` is newton or adagrad. `dense` is exact, or sampled for large catalogues.
    The settings from `regularization_exponent` on depart from the paper, and are off by default.
    docs/model.md defines them.
    """

    name = "lmf"
    label = "Logistic MF"
    description = (
        "It learns tastes from what all users chose, and lists the items that best fit each user."
    )
    short_label = "LMF"
    has_learning_curve = True
    costly_setting = "factors"
    later_settings: ClassVar = NEUTRAL
    score_weights: ClassVar = SCORE_WEIGHTS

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
        popularity_weight: float = 1.0,
        activity_exponent: float = 0.0,
        trend_weight: float = 0.0,
        repeat_weight: float = 0.0,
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
            popularity_weight=popularity_weight,
            activity_exponent=activity_exponent,
            trend_weight=trend_weight,
            repeat_weight=repeat_weight,
        )
        self._point: Point | None = None
        self._item_columns: Floats | None = None
        self._next_fold: Fold | None = None
        self._queries: Floats | None = None
        self._trend: Floats | None = None
        self._repeats: csr_matrix | None = None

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

    @property
    def item_offset(self) -> Floats:
        """What an item adds to every user's score: its weighted bias, and its weighted trend."""
        offset = np.float32(self._params["popularity_weight"]) * self.item_bias
        if self._trend is None:
            return offset
        return offset + np.float32(self._params["trend_weight"]) * self._trend

    def fit_fold(self, fold: Fold) -> Iterator[Epoch]:
        self.read_times(fold)
        return super().fit_fold(fold)

    def read_times(self, fold: Fold) -> None:
        """The next fit takes from it what a matrix lacks: times, and whether rows are baskets."""
        self._next_fold = fold

    def _set_bonuses(self, fold: Fold | None) -> None:
        self._trend = self._repeats = self._item_columns = None
        if fold and self._chosen["trend_weight"]:
            self._trend = trend_of(fold.require_times("The trend weight"))
        if fold and self._chosen["repeat_weight"]:
            self._repeats = repeats_of(fold.require_times("The repeat weight"))

    def reweighted(self, fold: Fold, **weights: float) -> Self:
        checked_weights = {name: self.with_params(**weights)._chosen[name] for name in weights}
        twin = copy.copy(self)
        twin._chosen, twin._params = self._chosen | checked_weights, self._params | checked_weights
        twin._set_bonuses(fold)
        return twin

    def notices(self, fold: Fold) -> list[str]:
        idle = self._chosen["repeat_weight"] and not fold.counts_repeats
        return ["Repeats are excluded, so the repeat weight changes nothing."] if idle else []

    def _epochs(self, user_items: csr_matrix) -> Iterator[Epoch]:
        return self._optimize(user_items, on_this_machine)

    def fit_epochs_at(self, user_items: csr_matrix, place: Placement) -> Iterator[Epoch]:
        """`fit_epochs`, with the passes over the rows run wherever `place` puts them."""
        return one_at_a_time(self._optimize(user_items, place))

    def _optimize(self, user_items: csr_matrix, place: Placement) -> Iterator[Epoch]:
        fold, self._next_fold = self._next_fold, None
        matrix = trainable(user_items)
        self._set_bonuses(fold)
        baskets = matrix if fold and fold.has_cases else None
        params = defaults.lmf_defaults(matrix, baskets is not None, **self._chosen)
        objective = Objective(
            _confidence(matrix, params, matrix.nnz / matrix.shape[0]),
            params["factors"],
            _penalties(params, matrix),
            params["dense"] == "sampled",
            params["seed"],
            place,
        )
        del matrix
        steps = SOLVERS[params["solver"]](objective, params["factors"], params["epochs"])
        for number, (point, value) in enumerate(steps, 1):
            self._params, self._point, self._item_columns = params, point, None
            self._queries = None if baskets is None else item_queries(baskets, self.user_factors)
            self._user_penalty = objective.penalties[USERS]
            yield Epoch(number, value, objective.estimated)

    def score(self, users: NDArray[np.integer]) -> Floats:
        scores = self._scores(self.user_factors[users], self.user_bias[users])
        return scores if self._repeats is None else self._with_repeats(scores, self._repeats[users])

    def confidence_of(self, r: ArrayLike) -> Doubles:
        """c for each r, with the fitted settings."""
        require_fitted(self._point)
        return confidence_values(r, self._params["confidence"], self._params["alpha"])

    def fold_in(self, histories: csr_matrix) -> Floats:
        return self._with_own_items(self._scores(*self.fold_in_factors(histories)), histories)

    def fold_in_new_users(self, histories: csr_matrix) -> Floats:
        """A short history gets more weight, or lambda would shrink its list to the bestsellers."""
        matrix, params, eager = checked(histories), self._params, copy.copy(self)
        # A lambda that grows is lower for a short history, which has much the same effect.
        exponent = NEW_USER_EXPONENT - params["regularization_exponent"]
        eager._params = params | {"activity_exponent": max(exponent, params["activity_exponent"])}
        scores = np.empty((matrix.shape[0], len(self.item_bias)), np.float32)
        is_short = matrix.getnnz(axis=1) < self._user_penalty.mean_pairs
        for model, rows in ((eager, is_short), (self, ~is_short)):
            if rows.any():
                scores[rows] = model.fold_in(matrix[rows])
        return scores

    def score_given(self, given: csr_matrix) -> Floats:
        """After a fit to baskets, this is more accurate than fold-in, and needs no solve."""
        if self._queries is None or type(self).fold_in is not LogisticMF.fold_in:
            return self.fold_in(given)
        given = checked(given, len(self.item_bias))
        scores = log_shares(given, self._queries, require_fitted(self._point)[ITEMS])
        scores += self.item_offset - self.item_bias
        return self._with_repeats(scores, given)

    def fold_in_factors(
        self, histories: csr_matrix, start: tuple[ArrayLike, ArrayLike] | None = None
    ) -> tuple[Doubles, Doubles]:
        """The best factors and bias for each row of r, with the items frozen.

        `start`, the factors and biases of similar histories, only saves time.
        """
        items, params = require_fitted(self._point)[ITEMS], self._params
        matrix = checked(histories, len(items))
        confidence = _confidence(matrix, params, self._user_penalty.mean_pairs)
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
            scores = start[0].astype(np.float32) @ self.item_factors.T + self.item_offset
            yield self._with_own_items(scores, histories)

    def item_embeddings(self) -> Floats:
        return self.item_factors

    def explain(self, train: csr_matrix, user: int, item: int) -> Explanation:
        """At a user's optimum the gradient is zero, so λ·x = Σ_history c·(1 − p)·y − Σ_all p·y.

        Multiplying by one item's y splits that item's score exactly.
        """
        history, items = train[user], require_fitted(self._point)[ITEMS]
        (strength,) = self._user_penalty.of_rows(history.indptr)
        if strength == 0:
            raise InputError("A score can be explained only when lambda is above 0.")
        (factors,), (bias,) = self.fold_in_factors(history)
        confidence = _confidence(history, self._params, self._user_penalty.mean_pairs)
        vectors, seen = items.factors.astype(float), confidence.indices
        scores = vectors @ factors + bias + items.bias
        likeness = vectors @ vectors[item] / strength
        terms = {
            "popularity_weight": items.bias[item],
            "trend_weight": 0 if self._trend is None else self._trend[item],
            "repeat_weight": 0 if self._repeats is None else self._repeats[user, item],
        }
        weighted = {
            name: float((self._params[name] - neutral) * terms[name])
            for name, neutral in SCORE_WEIGHTS.items()
            if self._params[name] != neutral
        }
        return Explanation(
            score=float(scores[item]) + sum(weighted.values()),
            history=confidence.data * expit(-scores[seen]) * likeness[seen],
            all_items=-float(expit(scores) @ likeness),
            user_bias=float(bias),
            item_bias=float(items.bias[item]),
            weighted=weighted,
        )

    def to_arrays(self) -> Arrays:
        optional = {"trend": self._trend, "repeats": self._repeats, "item_queries": self._queries}
        return {
            "user_factors": self.user_factors,
            "user_bias": self.user_bias,
            "item_factors": self.item_factors,
            "item_bias": self.item_bias,
            "item_offset": self.item_offset,
            "mean_user_pairs": np.array(self._user_penalty.mean_pairs),
        } | {name: array for name, array in optional.items() if array is not None}

    def load_arrays(self, arrays: Arrays) -> None:
        users = Side(arrays["user_factors"], arrays["user_bias"])
        items = Side(arrays["item_factors"], arrays["item_bias"])
        strength = (self._params["regularization"], self._params["regularization_exponent"])
        self._point, self._item_columns = (users, items), None
        self._queries = arrays.get("item_queries")
        self._trend, self._repeats = arrays.get("trend"), arrays.get("repeats")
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
        others = sum(params[name] != neutral for name, neutral in NEUTRAL.items())
        return (
            f"{self.short_label} {sizes}, {params['factors']} factors"
            + f", {others} more setting{'s' * (others > 1)}" * bool(others)
        )

    def defaults_for(self, fold: Fold) -> Params:
        params = self._without_later_defaults(self._chosen)
        if None in params.values():
            matrix = trainable(self.training_matrix(fold))
            params = defaults.lmf_defaults(matrix, fold.has_cases, **self._chosen)
        return self._without_later_defaults(params)

    def search_space(self, user_items: csr_matrix) -> SearchSpace:
        return search.space(user_items)

    def departures_space(self, fold: Fold, in_time: bool) -> SearchSpace:
        fading = super().time_search_space(fold) if in_time else {}
        return search.beyond_the_paper(fold, in_time) | fading

    def time_search_space(self, fold: Fold) -> SearchSpace:
        return {}  # Its half-life is one of its departures.

    def departures(self) -> list[str]:
        return departure_words(self._params)

    def promising_draw(self) -> Params:
        return search.PROMISING_DRAW

    def default_draw(self, fold: Fold) -> Params:
        return self.defaults_for(fold) | search.DEFAULT_DRAW

    def params_of_draw(self, draw: Params, fold: Fold) -> Params:
        params = super().params_of_draw(draw, fold)
        matrix = self.with_params(**params).training_matrix(fold)
        # The default for baskets is fewer, but only to keep the sliders quick.
        usual = defaults.default_epochs(params["solver"], params["dense"])
        params["epochs"] = self._chosen["epochs"] or usual
        return params | search.alpha_and_lambda(draw, params["confidence"], matrix, fold.has_cases)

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

    def _scores(self, factors: np.ndarray, bias: np.ndarray) -> Floats:
        # With the biases as two more columns, one matrix product writes the scores once.
        if self._item_columns is None:
            ones = np.ones_like(self.item_bias)
            # Stored transposed, which BLAS reads faster.
            self._item_columns = np.column_stack(
                [self.item_factors, ones, self.item_offset]
            ).T.copy()
        rows = np.column_stack([factors, bias, np.ones_like(bias)]).astype(np.float32)
        return rows @ self._item_columns

    def _with_own_items(self, scores: Floats, histories: csr_matrix) -> Floats:
        """A history has no times, so each of its items counts as one row from today."""
        if self._repeats is None:
            return scores
        return self._with_repeats(scores, np.log(2) * checked(histories).sign())

    def _with_repeats(self, scores: Floats, repeats: csr_matrix) -> Floats:
        scores[row_of_each_pair(repeats), repeats.indices] += (
            self._params["repeat_weight"] * repeats.data
        )
        return scores


def _confidence(matrix: csr_matrix, params: Params, mean_pairs: float) -> csr_matrix:
    confidence = confidence_matrix(matrix, params["confidence"], params["alpha"])
    return by_activity(confidence, params["activity_exponent"], mean_pairs)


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
