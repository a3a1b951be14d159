"""The fitted models in memory. Models are not stored on disk: a spec fits the same one again.

Runs that differ only in their score weights, their variety or the item rules share one fit.
"""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

from lmf.data.fold import Fold
from lmf.models.base import Model, Params, fit_to
from lmf.models.budget import estimate_cost
from lmf.models.cost import Size
from lmf.models.registry import MODELS
from lmf.ranking.rank import rank
from lmf.runtime.cache import Cache
from lmf.study.results import Result
from lmf.study.runs import Spec
from lmf.study.training import train


@dataclass(frozen=True)
class _Fit:
    model: Model
    params: Params
    size: Size
    facts: dict[str, Any] | None
    """Those of its first Result, if it had one."""


_FITS: Cache[tuple[Hashable, str, str], _Fit] = Cache(
    256, lambda fit: estimate_cost(fit.model, fit.size).bytes
)


class Fits:
    """The fitted models of one fold. `part` is that fold's name within the data set."""

    def __init__(self, store_key: Hashable, part: str, fold: Fold) -> None:
        self._store_key, self._part, self._fold = store_key, part, fold

    def in_memory(self, spec: Spec) -> Model | None:
        fit = _FITS.get(self._key(spec))
        if fit is None or fit.params == spec.params:
            return fit.model if fit else None
        weights = {
            name: (fit.model.score_weights | spec.params)[name] for name in fit.model.score_weights
        }
        return fit.model.reweighted(self._fold, **weights)

    def model(self, spec: Spec) -> Model:
        return self.in_memory(spec) or self._keep(spec, fit_to(spec.make_model(), self._fold), None)

    def result(self, spec: Spec, **watching: Any) -> Result:
        """From a fit in memory if there is one with a whole curve, and otherwise from a new fit."""
        fit = _FITS.get(self._key(spec))
        if fit and fit.facts and (model := self.in_memory(spec)):
            return Result(
                rank(model, self._fold),
                **fit.facts,
                notices=model.notices(self._fold),
                is_reweighted=True,
            )
        model = spec.make_model()
        result = train(model, self._fold, **watching)
        names = ("fit_seconds", "curve", "estimated", "training_ndcg", "personal_share")
        self._keep(
            spec,
            model,
            {name: getattr(result, name) for name in names} if result.is_traced else None,
        )
        return result

    def _keep(self, spec: Spec, model: Model, facts: dict[str, Any] | None) -> Model:
        _FITS.put(self._key(spec), _Fit(model, spec.params, Size.of(self._fold.train), facts))
        return model

    def _key(self, spec: Spec) -> tuple[Hashable, str, str]:
        weights = MODELS[spec.model].score_weights if spec.model in MODELS else {}
        params = {name: value for name, value in spec.params.items() if name not in weights}
        return self._store_key, replace(spec, params=params, variety=0.0).id, self._part
