"""What a search may try: Optuna's distributions, and the settings that a draw stands for."""

from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from lmf.models import defaults
from lmf.models.base import Params, Range
from lmf.models.registry import MODELS, make_model
from lmf.study.study import Study

Draw = dict[str, Any]
EXPONENT, EXPONENTS = "regularization_exponent", Range(0.15, 0.8)


class Space:
    """A baseline's own ranges, around its defaults."""

    def __init__(self, study: Study, model: str, seed: int) -> None:
        self._train = study.fold("validation").train
        self._usual = self._defaults(study, model, seed)
        self.ranges = self._ranges(model)

    @property
    def distributions(self) -> dict[str, BaseDistribution]:
        return {name: _distribution(span) for name, span in self.ranges.items()}

    def first(self) -> tuple[Draw, Params]:
        """The defaults, and the draw that is nearest to them."""
        return {
            name: _clipped(self._usual[name], span) for name, span in self.ranges.items()
        }, self._usual

    def params(self, draw: Draw) -> Params:
        rounded = {n: defaults.rounded(v) if isinstance(v, float) else v for n, v in draw.items()}
        return self._usual | rounded

    def _defaults(self, study: Study, model: str, seed: int) -> Params:
        fitting = make_model(model, {"seed": seed})
        if None in fitting.params.values():  # These are known after the first epoch.
            next(fitting.fit_epochs(self._train))
        return fitting.params

    def _ranges(self, model: str) -> dict[str, Range | tuple[str, ...]]:
        return MODELS[model].search_space(self._train)


class LmfSpace(Space):
    """Alpha and lambda are drawn as multiples of their defaults.

    The good values of each move with the confidence and with one another, and the defaults follow.
    """

    def __init__(self, study: Study, seed: int, factors: tuple[int, int], growing: bool) -> None:
        self._factors, self._growing = factors, growing
        super().__init__(study, "lmf", seed)

    def first(self) -> tuple[Draw, Params]:
        draw = super().first()[0] | {"alpha": 1.0, "regularization": 1.0}
        return draw, self.params(draw | {EXPONENT: 0.0})

    def params(self, draw: Draw) -> Params:
        confidence = (self._usual | draw)["confidence"]
        alpha = defaults.rounded(draw["alpha"] * defaults.default_alpha(self._train, confidence))
        usual_lambda = defaults.default_regularization(self._train, confidence, alpha)
        # A growing lambda bears harder on the rows that matter most, so it starts lower.
        eased = draw["regularization"] * (1 - draw.get(EXPONENT, 0) / 2)
        regularization = defaults.rounded(eased * usual_lambda)
        return super().params(draw) | {"alpha": alpha, "regularization": regularization}

    def _defaults(self, study: Study, model: str, seed: int) -> Params:
        return study.spec("lmf", {"seed": seed}).params

    def _ranges(self, model: str) -> dict[str, Range | tuple[str, ...]]:
        ranges: dict[str, Range | tuple[str, ...]] = {
            "alpha": Range(1 / 6, 3),
            "regularization": Range(1 / 2.5, 1.6),
            "factors": Range(*self._factors, whole=True),
        }
        if self._train.data.min() < self._train.data.max():  # Or the three forms are one.
            ranges["confidence"] = defaults.CONFIDENCES
        if self._growing:
            ranges[EXPONENT] = EXPONENTS
        return ranges


def _distribution(span: Range | tuple[str, ...]) -> BaseDistribution:
    if not isinstance(span, Range):
        return CategoricalDistribution(span)
    if span.whole:
        return IntDistribution(int(span.low), int(span.high), log=True)
    return FloatDistribution(span.low, span.high, log=True)


def _clipped(value: Any, span: Range | tuple[str, ...]) -> Any:
    if not isinstance(span, Range):
        return value if value in span else span[0]
    inside = min(max(value, span.low), span.high)
    return int(inside) if span.whole else float(inside)
