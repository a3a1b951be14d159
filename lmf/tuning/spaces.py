"""A model's search space as Optuna's distributions."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from lmf.data.fold import Fold
from lmf.errors import InputError
from lmf.models.base import Model, Params
from lmf.models.cloning import is_plain
from lmf.models.settings import Range, SearchSpace, clipped, rounded

Draw = dict[str, Any]


class Space:
    def __init__(
        self, model: Model, fold: Fold, ranges: SearchSpace, held: Params | None = None
    ) -> None:
        self._model, self._fold, self._held = model, fold, held or {}
        self.ranges = {name: span for name, span in ranges.items() if name not in self._held}
        if not self.ranges:
            raise InputError(
                f"You fixed every setting of {model.label}, so there is nothing left to tune."
            )

    @property
    def distributions(self) -> dict[str, BaseDistribution]:
        return {name: _distribution(span) for name, span in self.ranges.items()}

    @cached_property
    def first(self) -> tuple[Draw, Params]:
        """The draw that is nearest to the defaults, and the first trial's settings.

        Those are the defaults, except that the number of factors is moved into its range.
        """
        usual = self._model.default_draw(self._fold)
        draw = {name: clipped(usual.get(name), span) for name, span in self.ranges.items()}
        factors = {"factors": draw["factors"]} if "factors" in draw else {}
        return draw, self._model.defaults_for(self._fold) | factors

    @property
    def second(self) -> Draw | None:
        """The model's own guess at better settings, within the ranges."""
        guess = self._model.promising_draw()
        first = self.first[0]
        draw = first | {
            name: clipped(guess[name], self.ranges[name]) for name in guess if name in first
        }
        return None if draw == first else draw

    def params(self, draw: Draw) -> Params:
        usual = self._model.default_draw(self._fold) if self._held else {}
        whole = {name: usual[name] for name in self._held if name in usual} | draw
        return self._model.params_of_draw(whole, self._fold) | self._held


class GivenSpace(Space):
    """Ranges that a user wrote. A draw holds the settings themselves."""

    second = None

    @cached_property
    def first(self) -> tuple[Draw, Params]:
        usual = self._model.defaults_for(self._fold)
        draw = {name: clipped(usual.get(name), span) for name, span in self.ranges.items()}
        return draw, self.params(draw)

    def params(self, draw: Draw) -> Params:
        short = {name: rounded(v) if isinstance(v, float) else v for name, v in draw.items()}
        return self._model.with_params(**short).defaults_for(self._fold)


def checked_space(given: Mapping[str, Any]) -> SearchSpace:
    space: SearchSpace = {}
    for name, span in given.items():
        if isinstance(span, list | tuple | range | np.ndarray):
            span = tuple(one.item() if isinstance(one, np.generic) else one for one in span)
        if not (isinstance(span, Range) or (isinstance(span, tuple) and span)):
            raise InputError(f"The search space of {name} must be a list of values or a Range.")
        if isinstance(span, tuple) and not all(map(is_plain, span)):
            raise InputError(f"The values to try for {name} must be numbers, text or None.")
        space[name] = span
    return space


def _distribution(span: Range | tuple[Any, ...]) -> BaseDistribution:
    if not isinstance(span, Range):
        return CategoricalDistribution(span)
    if span.whole:
        return IntDistribution(int(span.low), int(span.high), log=span.low > 0)
    return FloatDistribution(span.low, span.high, log=span.low > 0)
