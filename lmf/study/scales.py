"""Where the sliders reach, and the presets, both from the training data."""

import math
from dataclasses import dataclass

from lmf.models import defaults
from lmf.models.base import Params
from lmf.study import memory
from lmf.study.study import Study

FACTOR_STEPS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)
_DECADE = (1, 1.25, 1.6, 2, 2.5, 3.2, 4, 5, 6.3, 8)
ALPHA_REACH, LAMBDA_REACH = 40, 100


@dataclass(frozen=True)
class Scales:
    usual: Params
    """The defaults for this form of confidence."""
    alpha: list[float]
    regularization: list[float]

    def steps(self, setting: str) -> list[float]:
        return list(FACTOR_STEPS) if setting == "factors" else getattr(self, setting)


def log_steps(low: float, high: float) -> list[float]:
    """Round numbers, ten to a decade, that span the range."""
    first, last = math.floor(10 * math.log10(low)), math.ceil(10 * math.log10(high))
    return [float(f"{_DECADE[step % 10]}e{step // 10}") for step in range(first, last + 1)]


def scales(study: Study, confidence: str) -> Scales:
    """Lambda reaches the value at which even the largest alpha leaves plain popularity."""

    def make() -> Scales:
        train = study.fold("validation").train
        usual = defaults.lmf_defaults(train, confidence=confidence)
        alpha, regularization = usual["alpha"], usual["regularization"]
        alphas = log_steps(alpha / ALPHA_REACH, alpha * ALPHA_REACH)
        top = defaults.regularization_ceiling(train, confidence, alphas[-1])
        lambdas = log_steps(regularization / LAMBDA_REACH, max(top, 4 * regularization))
        return Scales(usual, sorted({*alphas, alpha}), sorted({*lambdas, regularization}))

    return memory.FIGURES.get_or_make((study.id, "scales", confidence), make, lambda _: 5000)


def presets(study: Study) -> dict[str, Params]:
    def make() -> dict[str, Params]:
        train, usual = study.fold("validation").train, study.spec().params
        ceiling = defaults.regularization_ceiling(train, usual["confidence"], usual["alpha"])
        loose = defaults.rounded(usual["regularization"] / 30)
        return {
            "Recommended": usual,
            "Paper's settings": usual | defaults.paper_settings(train),
            "Underfit": usual | {"factors": 2, "regularization": defaults.rounded(1.5 * ceiling)},
            "Overfit": usual | {"factors": 96, "regularization": loose, "epochs": 15},
        }

    return memory.FIGURES.get_or_make((study.id, "presets"), make, lambda _: 5000)


def with_confidence(study: Study, params: Params, confidence: str) -> Params:
    """Another form of confidence puts c on another scale, so alpha and lambda start afresh."""
    fresh = {"confidence": confidence, "alpha": None, "regularization": None}
    return study.spec("lmf", params | fresh).params
