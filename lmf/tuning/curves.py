"""The run at every stop of Train's sliders, and the order in which to compute them."""

import math
import os
from dataclasses import replace
from functools import cache

from lmf.errors import InputError
from lmf.models.base import Params
from lmf.models.budget import estimate_cost
from lmf.models.cost import Size
from lmf.runtime.cache import Cache
from lmf.runtime.parallel import thread_count
from lmf.study.runs import Spec
from lmf.study.study import Study
from lmf.tuning.sliders import slider_ranges, usual_lambda
from lmf.tuning.weights import WEIGHTS, weight_of, with_weight

# Of one core, for all the curves around one run.
BUDGET_SECONDS = 90
# A coarse curve has its two ends, and the stops that halve it this many times.
COARSE_LEVEL = 2
SEEDS = 4
# Times the estimate for a run: with its learning curve, and if it is only ranked again.
TRACED_SHARE, RERANKING_SHARE = 1.4, 0.2

Line = dict[float, Spec]
"""The run at each stop of one slider, while the others stay where they are."""
_USUAL_RUNS: Cache[str, Spec] = Cache(1, lambda _: 2000)


def budget_seconds() -> int:
    chosen = os.environ.get("LMF_CURVE_SECONDS") or str(BUDGET_SECONDS)
    if not chosen.isdecimal():
        raise InputError(f"LMF_CURVE_SECONDS must be a whole number, not {chosen}.")
    return int(chosen)


def on_ridge(study: Study, params: Params) -> Params:
    """With the lambda that is the default for this alpha."""
    return params | {"regularization": usual_lambda(study, params)}


def setting_line(study: Study, spec: Spec, name: str, follows: bool = False) -> Line:
    """If lambda `follows` alpha, then alpha's line lies along the ridge."""
    params = spec.params
    steps = slider_ranges(study, params["confidence"], params.get("half_life")).steps(name)
    line = {value: params | {name: value} for value in sorted({*steps, params[name]})}
    if follows and name == "alpha":
        line = {value: on_ridge(study, moved) for value, moved in line.items()}
    return {value: replace(spec, params=moved) for value, moved in line.items()}


def weight_line(study: Study, spec: Spec, name: str) -> Line:
    weight, own = WEIGHTS[name], weight_of(spec, name)
    steps = [round(n * weight.step, 3) for n in range(round(weight.highest / weight.step) + 1)]
    return {value: with_weight(study, spec, name, value) for value in sorted({*steps, own})}


def usual_run(study: Study) -> Spec:
    """The run at the defaults, which take a pass over the data to compute."""
    return _USUAL_RUNS.get_or_make(study.id, study.spec)


def reseeded(study: Study) -> list[Spec]:
    """The default run, with several seeds."""
    usual = usual_run(study)
    return [replace(usual, params=usual.params | {"seed": seed}) for seed in range(SEEDS)]


def seed_noise(figures: list[float | None]) -> float | None:
    """The range of the reseeded runs' figures, once they are all known."""
    known = [figure for figure in figures if figure is not None]
    return max(known) - min(known) if len(known) == SEEDS else None


def coarse_to_fine(study: Study, own: Spec, lines: dict[str, Line]) -> dict[Spec, float]:
    """The runs that the time budget allows, in order, each with its level of detail."""
    size, stops = Size.of(study.fold("validation").train), []

    @cache
    def seconds(factors: int) -> float:
        model = replace(own, params=own.params | {"factors": factors}).make_model()
        return estimate_cost(model, size).seconds * thread_count()

    for name, line in lines.items():
        share = RERANKING_SHARE if name in WEIGHTS else TRACED_SHARE
        for level, spec in zip(_levels(len(line)), line.values(), strict=True):
            # Re-ranking is quick, and needs the sliders' fit while that is still in memory.
            early = level - 3 * (name in WEIGHTS)
            stops.append((early, share * seconds(spec.params["factors"]), spec))
    for spec in reseeded(study):
        stops.append((COARSE_LEVEL + 1, TRACED_SHARE * seconds(spec.params["factors"]), spec))
    planned: dict[Spec, float] = {own: -math.inf}
    left = float(budget_seconds())
    for level, cost, spec in sorted(stops, key=lambda stop: stop[:2]):
        if spec not in planned and cost <= left:
            planned[spec], left = level, left - cost
    return planned


def _levels(count: int) -> list[int]:
    """For each stop, how often the range must be halved to reach it. The ends come second."""
    levels, spans = [COARSE_LEVEL] * count, [(0, count - 1, 1)]
    for low, high, level in spans:
        if high - low > 1:
            levels[middle := (low + high) // 2] = level
            spans += [(low, middle, level + 1), (middle, high, level + 1)]
    return levels
