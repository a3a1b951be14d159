"""A model's search space as Optuna's distributions."""

from functools import cached_property
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from lmf.data.fold import Fold
from lmf.models.base import Model, Params
from lmf.models.settings import Range, SearchSpace

Draw = dict[str, Any]


class Space:
    def __init__(self, model: Model, fold: Fold, ranges: SearchSpace) -> None:
        self._model, self._fold, self.ranges = model, fold, ranges

    @property
    def distributions(self) -> dict[str, BaseDistribution]:
        return {name: _distribution(span) for name, span in self.ranges.items()}

    @cached_property
    def first(self) -> tuple[Draw, Params]:
        """The draw that is nearest to the defaults, and the first trial's settings.

        Those are the defaults, but for a number of factors outside its range.
        """
        usual = self._model.default_draw(self._fold)
        draw = {name: _clipped(usual.get(name), span) for name, span in self.ranges.items()}
        factors = {"factors": draw["factors"]} if "factors" in draw else {}
        return draw, self._model.defaults_for(self._fold) | factors

    def params(self, draw: Draw) -> Params:
        return self._model.params_of_draw(draw, self._fold)


def _distribution(span: Range | tuple[Any, ...]) -> BaseDistribution:
    if not isinstance(span, Range):
        return CategoricalDistribution(span)
    if span.whole:
        return IntDistribution(int(span.low), int(span.high), log=True)
    return FloatDistribution(span.low, span.high, log=True)


def _clipped(value: Any, span: Range | tuple[Any, ...]) -> Any:
    if not isinstance(span, Range):
        return value if value in span else span[0]
    inside = min(max(value or 0, span.low), span.high)
    return int(inside) if span.whole else float(inside)
