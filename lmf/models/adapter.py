"""Any object with `fit` and `score`, as a Model."""

import inspect
import threading
from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, issparse

from lmf.data.fold import Fold
from lmf.errors import InputError
from lmf.models.base import Epoch, Model, Params
from lmf.models.cloning import class_path, described, rebuilt, settings_of
from lmf.models.settings import SearchSpace
from lmf.runtime.compiled import Floats

# Two pages may ask at once, and a user's code need not be thread-safe.
_SCORING = threading.RLock()


class Adapter(Model):
    """Wraps a user's model, with those of Model's optional methods below that it has."""

    def __init__(self, inner: Any) -> None:
        self.inner = inner
        self.name, self.label = class_path(type(inner)), type(inner).__name__

    def __repr__(self) -> str:
        return described(self.label, self.params)

    def fit(self, user_items: csr_matrix, **ids: Any) -> None:
        self.inner.fit(user_items.copy(), **ids)  # Other runs share the matrix.

    def fit_fold(self, fold: Fold) -> Iterator[Epoch]:
        """A `fit` that names `user_ids` or `item_ids` gets the ids of its rows or columns."""
        wanted = inspect.signature(self.inner.fit).parameters
        ids = {"user_ids": fold.user_ids, "item_ids": fold.item_ids}
        self.fit(fold.train, **{name: ids[name] for name in ids if name in wanted})
        yield Epoch(1, None)

    def score(self, users: NDArray[np.integer]) -> Floats:
        return self._array_from("score", users.copy())

    @property
    def params(self) -> Params:
        return settings_of(self.inner)

    def with_params(self, **changes: Any) -> Self:
        return type(self)(rebuilt(self.inner, changes))

    def search_space(self, user_items: csr_matrix) -> SearchSpace:
        space = getattr(self.inner, "search_space", {})
        return dict(space if isinstance(space, Mapping) else space(user_items))

    def fold_in(self, histories: csr_matrix) -> Floats:
        if not self.folds_in:
            return super().fold_in(histories)
        return self._array_from("fold_in", histories.copy())

    def score_given(self, given: csr_matrix) -> Floats:
        if not self.offers("score_given"):
            return self.fold_in(given)
        return self._array_from("score_given", given.copy())

    def item_embeddings(self) -> Floats | None:
        return self._array_from("item_embeddings") if self.offers("item_embeddings") else None

    def offers(self, method: str) -> bool:
        return super().offers(method) and hasattr(self.inner, method)

    def _array_from(self, method: str, *arguments: Any) -> Floats:
        with _SCORING, np.errstate(over="ignore"):
            found = getattr(self.inner, method)(*arguments)
            return np.array(found.toarray() if issparse(found) else found, np.float32)


class ImplicitAdapter(Adapter):
    """A model of the library `implicit`, which has factors or similarities but no `score`."""

    def fit(self, user_items: csr_matrix, **ids: Any) -> None:
        if getattr(self.inner, "user_factors", None) is not None:
            # Its fit would continue from the previous factors, which may have seen the test rows.
            self.inner.user_factors = self.inner.item_factors = None
        self.inner.fit(user_items.copy(), show_progress=False)
        self._histories = user_items
        self._fitted = self.inner.to_cpu() if hasattr(self.inner, "to_cpu") else self.inner

    def score(self, users: NDArray[np.integer]) -> Floats:
        if self._has_similarities:
            return self.fold_in(self._histories[users])
        return self._scores(self._fitted.user_factors[users])

    def fold_in(self, histories: csr_matrix) -> Floats:
        if self._has_similarities:
            return (histories @ self._fitted.similarity).toarray().astype(np.float32)
        if not self.folds_in:
            return super().fold_in(histories)
        rows = np.arange(histories.shape[0])
        with _SCORING:
            return self._scores(self._fitted.recalculate_user(rows, histories.astype(np.float32)))

    def item_embeddings(self) -> Floats | None:
        return None if self._has_similarities else self._fitted.item_factors

    def offers(self, method: str) -> bool:
        if method == "fold_in":  # Of its factor models, only ALS can solve for one user.
            return self._has_similarities or hasattr(self.inner, "partial_fit_users")
        return not self._has_similarities if method == "item_embeddings" else super().offers(method)

    @property
    def _has_similarities(self) -> bool:
        return hasattr(self.inner, "similarity")

    def _scores(self, user_factors: Floats) -> Floats:
        return (user_factors @ self._fitted.item_factors.T).astype(np.float32, copy=False)


def as_model(given: object) -> Model:
    if isinstance(given, Model):
        return given
    if isinstance(given, type):
        raise InputError(f"{given.__name__} is a class. Pass a model: {given.__name__}().")
    lacking = [name for name in ("fit", "score") if not callable(getattr(given, name, None))]
    is_implicit = any(kind.__module__.startswith("implicit.") for kind in type(given).__mro__)
    if is_implicit and (hasattr(given, "item_factors") or hasattr(given, "similarity")):
        return Adapter(given) if not lacking else ImplicitAdapter(given)
    if lacking:
        raise InputError(
            f"A model needs the methods fit and score, and {type(given).__name__} has no "
            f"{' or '.join(lacking)}."
        )
    return Adapter(given)
