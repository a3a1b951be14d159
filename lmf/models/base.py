"""The one interface that every model has."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.errors import InputError

Params = dict[str, Any]
State = TypeVar("State")


def fitted(state: State | None) -> State:
    if state is None:
        raise InputError("The model has not been fitted yet. Call fit first.")
    return state


@dataclass(frozen=True)
class Epoch:
    number: int
    """From 1."""
    objective: float | None
    """The log posterior, which the fit raises. None for a model that has no such figure."""
    estimated: bool = False
    """Whether the objective comes from a fixed sample of the cells."""


@dataclass(frozen=True)
class Range:
    """A setting's range for a search, on a log scale."""

    low: float
    high: float
    whole: bool = False


class Model(ABC):
    """Settings, `seed` among them, are keyword arguments; the constructor checks them."""

    name: ClassVar[str]
    label: ClassVar[str]
    _params: Params

    @abstractmethod
    def fit_epochs(self, user_items: csr_matrix) -> Iterator[Epoch]:
        """Fit to a users × items matrix of r. The model is usable after every epoch."""

    def fit(self, user_items: csr_matrix) -> Self:
        for _ in self.fit_epochs(user_items):
            pass
        return self

    @abstractmethod
    def score(self, users: NDArray[np.integer]) -> NDArray[np.float32]:
        """A new users × items array of finite scores. Safe to call from several threads."""

    def fold_in(self, histories: csr_matrix) -> NDArray[np.float32]:
        """Scores for users who are given by their rows of r, with the items frozen."""
        raise InputError(f"{self.label} cannot take in a new history without a full refit.")

    @property
    def folds_in(self) -> bool:
        return type(self).fold_in is not Model.fold_in

    @property
    def params(self) -> Params:
        """Constructor arguments, fit for JSON, that repeat the fit. A fit fills in defaults."""
        return dict(self._params)

    @classmethod
    def search_space(cls, user_items: csr_matrix) -> dict[str, Range | tuple[str, ...]]:
        """The settings worth tuning on this data. LMF's are in lmf.study.spaces."""
        return {}
