"""Any object with `fit` and `score`, as a Model."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.errors import InputError
from lmf.models.base import Model, Params
from lmf.models.cloning import class_path, rebuilt, settings_of
from lmf.models.settings import SearchSpace
from lmf.runtime.compiled import Floats


class Adapter(Model):
    """It also passes on `fold_in` and `search_space`, where the object has them."""

    def __init__(self, inner: Any) -> None:
        self.inner = inner
        self.name, self.label = class_path(type(inner)), type(inner).__name__

    def fit(self, user_items: csr_matrix) -> None:
        self.inner.fit(user_items.copy())  # Other runs share the matrix.

    def score(self, users: NDArray[np.integer]) -> Floats:
        return np.asarray(self.inner.score(users), np.float32)

    @property
    def params(self) -> Params:
        return settings_of(self.inner)

    def with_params(self, **changes: Any) -> Self:
        return type(self)(rebuilt(self.inner, changes))

    def search_space(self, user_items: csr_matrix) -> SearchSpace:
        return self.inner.search_space(user_items) if self.offers("search_space") else {}

    def fold_in(self, histories: csr_matrix) -> Floats:
        if not self.folds_in:
            return super().fold_in(histories)
        return np.asarray(self.inner.fold_in(histories), np.float32)

    def offers(self, method: str) -> bool:
        return super().offers(method) and hasattr(self.inner, method)


def as_model(given: object) -> Model:
    if isinstance(given, Model):
        return given
    if isinstance(given, type):
        raise InputError(f"{given.__name__} is a class. Pass a model: {given.__name__}().")
    if lacking := [name for name in ("fit", "score") if not callable(getattr(given, name, None))]:
        raise InputError(
            f"A model needs the methods fit and score, and {type(given).__name__} has no "
            f"{' or '.join(lacking)}."
        )
    return Adapter(given)
