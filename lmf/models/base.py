"""The one interface that every model has. Only `fit` and `score` have no default."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.data.fold import Fold
from lmf.errors import InputError
from lmf.models.cloning import class_path, rebuilt, settings_of
from lmf.models.cost import Cost, Size
from lmf.models.settings import SearchSpace, rounded
from lmf.runtime.compiled import Doubles, Floats

Params = dict[str, Any]
Arrays = dict[str, Any]
"""numpy arrays of numbers and scipy CSR matrices, by name."""
State = TypeVar("State")


def require_fitted(state: State | None) -> State:
    if state is None:
        raise InputError("The model has not been fitted yet. Call fit first.")
    return state


@dataclass(frozen=True)
class Epoch:
    number: int
    """The first epoch is number 1."""
    objective: float | None
    """The log posterior, which training maximises. None for a model that does not report one."""
    estimated: bool = False
    """Whether the objective comes from a fixed sample of the cells."""


@dataclass(frozen=True)
class Explanation:
    """One score, divided into parts that add up to it."""

    score: float
    history: Doubles
    """One part for each item in the user's history."""
    all_items: float
    user_bias: float
    item_bias: float
    weighted: dict[str, float] = field(default_factory=dict)
    """What each of the model's `score_weights` adds, where it is not neutral."""


class Model(ABC):
    """Settings are the constructor's keyword arguments, kept in attributes of the same names."""

    name: str
    """What commands and workspaces call it. By default, package.module:Class."""
    label: str
    short_label = ""
    """For names of runs, where the label is long."""
    description = "It is a model that was written for this study."
    """One sentence on what it does, for a reader who knows nothing of recommenders."""
    version = 1
    """Raise it when a change to the algorithm changes the scores. Stored runs then say so."""
    is_baseline = False
    needs_times = False
    has_learning_curve = False
    """Whether a fit on validation is scored after every epoch."""
    checkpoints: tuple[int, ...] = ()
    """Without a learning curve, the epochs after which a search may prune a poor trial."""
    score_weights: ClassVar[Params] = {}
    """Settings that need no new fit, with the values at which they change nothing."""
    needs_training_rows = False
    """Whether `score_given` reads arrays with a row for each basket, so a file must keep them."""
    costly_setting = ""
    """The setting to lower when memory is short."""

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls) and ":" in getattr(cls, "name", ":"):
            cls.name, cls.label = class_path(cls), vars(cls).get("label", cls.__name__)

    @abstractmethod
    def fit(self, user_items: csr_matrix) -> Any:
        """Fit to a users × items matrix of r."""

    @abstractmethod
    def score(self, users: NDArray[np.integer]) -> Floats:
        """A new users × items array of finite scores. Safe to call from several threads."""

    def fit_epochs(self, user_items: csr_matrix) -> Iterator[Epoch]:
        """The same fit, step by step. The model is usable after every epoch."""
        self.fit(user_items)
        yield Epoch(1, None)

    def fit_fold(self, fold: Fold) -> Iterator[Epoch]:
        """Every fit inside the product starts here."""
        return self.fit_epochs(self.training_matrix(fold))

    def training_matrix(self, fold: Fold) -> csr_matrix:
        """The users' histories, weighted as this model reads them."""
        return fold.train

    @property
    def params(self) -> Params:
        """The constructor arguments that reproduce the fit. They can be stored as JSON."""
        return settings_of(self)

    @property
    def short_name(self) -> str:
        """What a run is called until someone names it."""
        return self.label

    def with_params(self, **changes: Any) -> Self:
        """A new model of the same class, with these settings changed. It is not fitted yet."""
        return rebuilt(self, changes)

    def reweighted(self, fold: Fold, **weights: float) -> Self:
        """This fitted model with other `score_weights`, and with no new fit."""
        return self

    def defaults_for(self, fold: Fold) -> Params:
        """`params`, with the settings that a fit would take from the data filled in."""
        return self.params

    def unset_defaults(self, fold: Fold) -> Params:
        """None for each setting that has the value which it would take from this fold's data."""
        return {}

    def fixed_at(self, params: Params) -> AbstractContextManager[None]:
        """Inside, a fit uses these results of `defaults_for` or of `unset_defaults`."""
        return nullcontext()

    def search_space(self, user_items: csr_matrix) -> SearchSpace:
        """The settings worth tuning on this data."""
        return {}

    def departures_space(self, fold: Fold, in_time: bool) -> SearchSpace:
        """Settings beyond the model's paper. A search tries them unless it is told not to."""
        return {}

    def departures(self) -> list[str]:
        """In words, each way in which its settings depart from its paper."""
        return []

    def time_search_space(self, fold: Fold) -> SearchSpace:
        """Settings that a search tries when the split is in time."""
        return {}

    def suits(self, fold: Fold) -> bool:
        """Whether it is worth tuning as a baseline for this fold's placement."""
        return self.folds_in or not fold.has_cases

    def require_placement(self, fold: Fold) -> None:
        if fold.has_cases and not (self.folds_in or self.offers("score_given")):
            raise InputError(
                f"{self.label} has no fold-in, so it cannot make a list from given items. It can "
                "be evaluated only for the home page."
            )

    def notices(self, fold: Fold) -> list[str]:
        """Notices to show beside the model's metrics on this fold."""
        return []

    def default_draw(self, fold: Fold) -> Params:
        """The point of the search space that stands for the defaults."""
        return self.defaults_for(fold)

    def promising_draw(self) -> Params:
        """Changes to the default draw that often do better. A search tries them second."""
        return {}

    def params_of_draw(self, draw: Params, fold: Fold) -> Params:
        """The settings that a point of the search space stands for."""
        short = {name: rounded(v) if isinstance(v, float) else v for name, v in draw.items()}
        return self.defaults_for(fold) | short

    def fit_cost(self, size: Size) -> Cost:
        """The estimated time of a fit on one core, and its memory."""
        return Cost(0, 0)

    def check_size(self, size: Size) -> None:  # noqa: B027  Most models have no limit.
        """Raise InputError if the data is too large for this model on any machine."""

    def fold_in(self, histories: csr_matrix) -> Floats:
        """Scores for users who are given by their rows of r, with the items frozen."""
        raise InputError(f"{self.label} has no fold-in, so a new history needs a full refit.")

    def fold_in_new_users(self, histories: csr_matrix) -> Floats:
        """`fold_in` for users who have only just come, so that each history is a small sample."""
        return self.fold_in(histories)

    def score_given(self, given: csr_matrix) -> Floats:
        """Scores for product pages, carts or visits. Each row has the given items' weights."""
        return self.fold_in(given)

    def fold_in_series(self, series: Iterable[csr_matrix]) -> Iterator[Floats]:
        """`fold_in` for histories that change a little at each step. Only the order must agree."""
        return map(self.fold_in, series)

    def shared_scores(self) -> Floats | None:
        """One score for each item, if every user gets the same. Ranking is then far quicker."""
        return None

    def item_embeddings(self) -> Floats | None:
        """A vector for each item, for neighbours and the map."""
        return None

    def explain(self, train: csr_matrix, user: int, item: int) -> Explanation:
        """`train` is what the model was fitted to; `user` and `item` are its row and column."""
        raise InputError(f"{self.label} cannot explain its scores.")

    def personal_share(self) -> float | None:
        """The share of the spread in a user's scores that does not come from item popularity."""
        return None

    def to_arrays(self) -> Arrays:
        """All that the fit learned, for a model file."""
        raise InputError(
            f"{self.label} cannot be saved, because it has no methods to_arrays and load_arrays."
        )

    def load_arrays(self, arrays: Arrays) -> None:
        """The inverse of `to_arrays`, on a new model with the fitted one's `params`."""
        raise InputError(f"{self.label} cannot be loaded, because it has no method load_arrays.")

    def offers(self, method: str) -> bool:
        """Whether it has its own version of an optional method, such as `explain`."""
        return getattr(type(self), method) is not getattr(Model, method)

    @property
    def folds_in(self) -> bool:
        return self.offers("fold_in")


def fit_to(model: Model, fold: Fold) -> Model:
    for _ in model.fit_fold(fold):
        pass
    return model
