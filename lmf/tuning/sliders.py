"""The ranges of the sliders, and the presets. Both are computed from the training data."""

import math
from dataclasses import dataclass

from lmf.models.base import Params
from lmf.models.logistic import defaults
from lmf.models.registry import SLIDER_MODEL, make_model
from lmf.models.settings import clipped, rounded
from lmf.runtime.cache import Cache
from lmf.study.naming import digest
from lmf.study.study import Study

FACTOR_STEPS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)
HALF_LIFE_STEPS = (1.0, 3.0, 7.0, 14.0, 30.0, 60.0, 90.0, 180.0, 365.0, 730.0, 1825.0)
_DECADE = (1, 1.25, 1.6, 2, 2.5, 3.2, 4, 5, 6.3, 8)
ALPHA_REACH, LAMBDA_REACH = 40, 100


@dataclass(frozen=True)
class SliderRanges:
    alpha: list[float]
    regularization: list[float]

    def steps(self, setting: str) -> list[float]:
        return list(FACTOR_STEPS) if setting == "factors" else getattr(self, setting)


_RANGES: Cache[tuple[str, str, float | None], SliderRanges] = Cache(1, lambda _: 5000)
_PRESETS: Cache[str, dict[str, Params]] = Cache(1, lambda _: 5000)
_USUAL_LAMBDAS: Cache[tuple[str, str], float] = Cache(2, lambda _: 500)


def log_steps(low: float, high: float) -> list[float]:
    """Round numbers, ten to a decade, that span the range."""
    first, last = math.floor(10 * math.log10(low)), math.ceil(10 * math.log10(high))
    return [float(f"{_DECADE[step % 10]}e{step // 10}") for step in range(first, last + 1)]


def slider_ranges(study: Study, confidence: str, half_life: float | None = None) -> SliderRanges:
    """The largest lambda reduces the model to popularity, even at the largest alpha."""

    def make() -> SliderRanges:
        model = make_model(SLIDER_MODEL, {"half_life": half_life})
        train = model.training_matrix(study.fold("validation"))
        usual = defaults.lmf_defaults(train, study.options.has_cases, confidence=confidence)
        alpha, regularization = usual["alpha"], usual["regularization"]
        alphas = log_steps(alpha / ALPHA_REACH, alpha * ALPHA_REACH)
        top = defaults.max_regularization(train, confidence, alphas[-1])
        lambdas = log_steps(regularization / LAMBDA_REACH, max(top, 4 * regularization))
        return SliderRanges(sorted({*alphas, alpha}), sorted({*lambdas, regularization}))

    return _RANGES.get_or_make((study.id, confidence, half_life), make)


def usual_lambda(study: Study, params: Params) -> float:
    """The default lambda for the alpha of these settings."""
    unset = params | {"regularization": None}
    return _USUAL_LAMBDAS.get_or_make(
        (study.id, digest(unset | {"factors": None})),
        lambda: study.spec(SLIDER_MODEL, unset).params["regularization"],
    )


def best_guess(study: Study) -> Params:
    """A search's second trial, with each setting beyond the paper that applies to this split."""
    model, fold = make_model(SLIDER_MODEL), study.fold("validation")
    space = model.search_space(fold.train) | model.departures_space(fold, study.options.is_timed)
    guess = {
        n: clipped(value, space[n]) for n, value in model.promising_draw().items() if n in space
    }
    params = model.params_of_draw(model.default_draw(fold) | guess, fold)
    return study.spec(SLIDER_MODEL, params).params


def presets(study: Study) -> dict[str, Params]:
    def make() -> dict[str, Params]:
        train, usual = study.fold("validation").train, study.spec().params
        largest = defaults.max_regularization(train, usual["confidence"], usual["alpha"])
        loose = rounded(usual["regularization"] / 30)
        return {
            "Best guess": best_guess(study),
            "Defaults": usual,
            "Paper's settings": usual | defaults.paper_settings(train),
            "Underfit": usual | {"factors": 2, "regularization": rounded(1.5 * largest)},
            "Overfit": usual | {"factors": 96, "regularization": loose, "epochs": 15},
        }

    return _PRESETS.get_or_make(study.id, make)


def with_confidence(study: Study, params: Params, confidence: str) -> Params:
    """Another form of confidence puts c on another scale, so alpha and lambda are reset."""
    fresh = {"confidence": confidence, "alpha": None, "regularization": None}
    return study.spec("lmf", params | fresh).params
