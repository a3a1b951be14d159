"""The fitted models in memory. Models are not stored on disk: a spec fits the same one again."""

from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any

from lmf.data.fold import Fold
from lmf.models.base import Model, Params, fit_to
from lmf.models.budget import estimate_cost
from lmf.models.cost import Size
from lmf.models.registry import MODELS
from lmf.ranking.rank import rank
from lmf.ranking.rankings import DEPTH
from lmf.runtime.cache import MEGABYTE, Cache
from lmf.study.results import Result
from lmf.study.runs import Spec
from lmf.study.training import train


@dataclass(frozen=True)
class Place:
    """A fold, and a key that no other fold has."""

    fold: Fold
    key: Hashable
    leaking: Fold | None = None
    """The fold that the defaults came from, if it trains on rows that this one is judged on."""

    def own_defaults(self, model: Model) -> AbstractContextManager[None]:
        """Inside, a fit to this fold takes such defaults again, from its own training rows."""
        return model.fixed_at(model.unset_defaults(self.leaking) if self.leaking else {})


@dataclass(frozen=True)
class _Fit:
    model: Model
    params: Params
    size: Size
    facts: dict[str, Any] | None
    """Those of its first Result, if it had one."""


# A user's model gives no estimate of its size.
_FITS: Cache[tuple[Hashable, str], _Fit] = Cache(
    256, lambda fit: estimate_cost(fit.model, fit.size).bytes or MEGABYTE
)


class Fits:
    """Runs that differ only in their score weights, variety or item rules share one fit."""

    def __init__(self, depth: int = DEPTH, keeps_new: bool = True) -> None:
        self.depth, self._keeps_new = depth, keeps_new

    def in_memory(self, spec: Spec, place: Place) -> Model | None:
        fit = _FITS.get(_key(spec, place))
        if fit is None or fit.params == spec.params:
            return fit.model if fit else None
        weights = {
            name: (fit.model.score_weights | spec.params)[name] for name in fit.model.score_weights
        }
        return fit.model.reweighted(place.fold, **weights)

    def model(self, spec: Spec, place: Place) -> Model:
        if found := self.in_memory(spec, place):
            return found
        with place.own_defaults(model := spec.make_model()):
            fit_to(model, place.fold)
        return _keep(spec, place, model, None)

    def result(self, spec: Spec, place: Place, **watching: Any) -> Result:
        """From a fit in memory if there is one with a whole curve, and otherwise from a new fit."""
        fit, fold = _FITS.get(_key(spec, place)), place.fold
        if fit and fit.facts and (model := self.in_memory(spec, place)):
            notices = model.notices(fold)
            return Result(
                rank(model, fold, self.depth), **fit.facts, notices=notices, is_reweighted=True
            )
        with place.own_defaults(model := spec.make_model()):
            result = train(model, fold, depth=self.depth, **watching)
        names = ("fit_seconds", "curve", "estimated", "training_ndcg", "personal_share")
        facts = {name: getattr(result, name) for name in names} if result.is_traced else None
        if self._keeps_new:
            _keep(spec, place, model, facts)
        return result


class FitsInPlace(Fits):
    """For a single run. Its template itself is fitted to the `last` fold, with no curve."""

    def __init__(self, last: Fold, depth: int, trainer: Callable[..., Result] = train) -> None:
        super().__init__(depth)
        self._last, self._train = last, trainer
        self._latest: dict[Fold, Model] = {}

    def in_memory(self, spec: Spec, place: Place) -> Model | None:
        return self._latest.get(place.fold)

    def result(self, spec: Spec, place: Place, **watching: Any) -> Result:
        model = spec.template if spec.template and place.fold is self._last else spec.make_model()
        self._latest = {place.fold: model}
        with place.own_defaults(model):
            return self._train(model, place.fold, depth=self.depth)


def _keep(spec: Spec, place: Place, model: Model, facts: dict[str, Any] | None) -> Model:
    _FITS.put(_key(spec, place), _Fit(model, spec.params, Size.of(place.fold.train), facts))
    return model


def _key(spec: Spec, place: Place) -> tuple[Hashable, str]:
    weights = MODELS[spec.model].score_weights if spec.model in MODELS else {}
    params = {name: value for name, value in spec.params.items() if name not in weights}
    return place.key, replace(spec, params=params, variety=0.0).id
