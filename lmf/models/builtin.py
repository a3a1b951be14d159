"""What the models of this package share: checked settings, a half-life, and a fit in epochs."""

import copy
import inspect
import warnings
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self

from scipy.sparse import csr_matrix

from lmf.data.fold import Fold
from lmf.errors import DataWarning, require_choice
from lmf.models.base import Epoch, Model, Params
from lmf.models.cloning import argument_names, described
from lmf.models.matrix import trainable
from lmf.models.settings import SearchSpace, rounded
from lmf.runtime.blas import single_threaded_blas

# A search tries no half-life, and half-lives of these fractions of the training period.
HALF_LIFE_SHARES = (1 / 12, 1 / 4, 1 / 2)


class BuiltInModel(Model):
    _chosen: Params
    """The settings as they were given. None stands for a default from the data."""
    _params: Params
    """The same, with the defaults filled in once there is a fit."""
    later_settings: ClassVar[Params] = {}
    """Settings added after the model's first release, with their defaults.

    `params` leaves them out at those values, so that stored runs keep their ids.
    """

    @abstractmethod
    def _epochs(self, user_items: csr_matrix) -> Iterator[Epoch]: ...

    def fit_epochs(self, user_items: csr_matrix) -> Iterator[Epoch]:
        return one_at_a_time(self._epochs(user_items))

    def fit(self, user_items: csr_matrix) -> Self:
        for name in ("half_life", "trend_weight", "repeat_weight"):
            if self.chosen_params.get(name) and not self.needs_times:
                warnings.warn(f"A matrix has no times, so {name} has no effect.", DataWarning, 2)
        for _ in self.fit_epochs(user_items):
            pass
        return self

    def fit_fold(self, fold: Fold) -> Iterator[Epoch]:
        if type(self).fit is BuiltInModel.fit:
            yield from super().fit_fold(fold)
        else:  # A subclass has a fit of its own, which must not be skipped.
            yield from Model.fit_epochs(self, self.training_matrix(fold))

    def training_matrix(self, fold: Fold) -> csr_matrix:
        days = self._chosen.get("half_life")
        return fold.train if days is None else fold.require_times("A half-life").faded(days)

    def time_search_space(self, fold: Fold) -> SearchSpace:
        if "half_life" not in self.later_settings or not fold.timeline.days:
            return {}
        return {"half_life": (None, *(rounded(fold.timeline.days * s) for s in HALF_LIFE_SHARES))}

    @property
    def params(self) -> Params:
        return self._without_later_defaults(self._params)

    def defaults_for(self, fold: Fold) -> Params:
        if None not in self._without_later_defaults(self._chosen).values():
            return self._without_later_defaults(self._chosen)
        return self._without_later_defaults(self._completed(trainable(self.training_matrix(fold))))

    def unset_defaults(self, fold: Fold) -> Params:
        usual, chosen = self._plain_class()()._chosen, self._without_later_defaults(self._chosen)
        unset: Params = {
            name: None
            for name, value in chosen.items()
            if usual[name] is None
            if self.with_params(**{name: None}).defaults_for(fold)[name] == value
        }
        if "alpha" in chosen and "alpha" not in unset:
            unset.pop("confidence", None)  # An alpha suits only one form of confidence.
        return unset

    @contextmanager
    def fixed_at(self, params: Params) -> Iterator[None]:
        chosen, self._chosen = self._chosen, self._chosen | params
        try:
            yield
        finally:
            self._chosen = chosen

    def with_params(self, **changes: Any) -> Self:
        # A subclass may have any constructor, so a copy is set up again by the one that we wrote.
        for name in changes:
            require_choice(f"A setting of {self.label}", name, self._chosen)
        twin = copy.copy(self)
        self._plain_class().__init__(twin, **self._chosen | changes)
        return twin

    def __repr__(self) -> str:
        return described(type(self).__name__, self.chosen_params)

    @property
    def chosen_params(self) -> Params:
        """The settings that were given, unless at their defaults. A fit does not change them."""
        usual = self._plain_class()()._chosen
        return {name: value for name, value in self._chosen.items() if value != usual[name]}

    def _plain_class(self) -> Any:
        """The class of ours whose constructor takes all the settings."""
        return next(
            kind
            for kind in reversed(type(self).__mro__)
            if issubclass(kind, BuiltInModel) and not inspect.isabstract(kind)
            if set(self._chosen) <= set(argument_names(kind))
        )

    def _completed(self, matrix: csr_matrix) -> Params:
        """The chosen settings, with defaults from this data in place of None."""
        return self._chosen

    def _without_later_defaults(self, params: Params) -> Params:
        return {n: v for n, v in params.items() if (n, v) not in self.later_settings.items()}


def one_at_a_time(epochs: Iterator[Epoch]) -> Iterator[Epoch]:
    """BLAS is limited during each epoch, and not while the caller works between two."""
    while True:
        with single_threaded_blas():
            epoch = next(epochs, None)
        if epoch is None:
            return
        yield epoch
