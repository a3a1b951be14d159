"""Finds common problems of an LMF run from its validation results, and suggests a next step."""

import math
from dataclasses import dataclass

import numpy as np

from lmf.metrics.certainty import paired_tests
from lmf.metrics.registry import METRICS
from lmf.metrics.scoring import Scoring
from lmf.models.base import Params
from lmf.models.confidence import confidence_values
from lmf.models.logistic import defaults
from lmf.models.registry import SLIDER_MODEL
from lmf.models.settings import rounded
from lmf.study.results import Result
from lmf.study.runs import Run, Spec
from lmf.study.study import Study
from lmf.study.training import CURVE_K
from lmf.tuning.sliders import best_guess, with_confidence

LEAST_PERSONAL_SHARE = 0.03
OVERFIT_RATIO, FALL_FROM_PEAK, LOOSE_LAMBDA = 2.0, 0.05, 1 / 3
CONVERGED_GAIN, SETTLED_NDCG = 0.005, 0.02
HEAVIEST_PAIRS, HEAVY_SHARE = 0.05, 0.5
MOST_EPOCHS = 100

_NDCG = METRICS["ndcg"]


@dataclass(frozen=True)
class Finding:
    key: str
    title: str
    evidence: str
    step: str
    params: Params | None
    """The settings that the step leads to. None where the step is a search."""
    variety: float | None = None
    """The variety that it leads to, if it changes that."""


def ranked_rules(study: Study, rules: list[Run]) -> list[Run]:
    """The best on validation first."""
    scoring, stage = Scoring(k=CURVE_K), study.live_stage
    return sorted(rules, key=lambda r: -(study.measure(r.spec, stage, scoring, "ndcg").value or 0))


def diagnose(study: Study, spec: Spec) -> list[Finding]:
    """The likeliest cause first, and variety's last. A healthy run gives none."""
    varied, spec = spec, spec.with_variety(0)
    result = study.compute(spec, study.live_stage)
    usual = study.spec("lmf", spec.params | {"regularization": None}).params
    flat = _plain_popularity(result, usual)
    overfit = _overfitting(result, spec.params, usual)
    is_settled = study.options.has_cases and _is_level(result)
    unfinished = None if flat or overfit or is_settled else _not_converged(result, spec.params)
    causes = [found for found in (_heavy(study, spec.params), flat, overfit, unfinished) if found]
    rule = ranked_rules(study, study.simple_rules())[0]
    weak = None if flat else _no_better_than(rule, study, spec)
    if varied.variety and not (flat or weak):
        weak = _lost_to_variety(rule, study, varied)
    return causes + ([weak] if weak else [])


def _lost_to_variety(rule: Run, study: Study, spec: Spec) -> Finding | None:
    varied, plain, floor = (
        study.measure(run, study.live_stage, Scoring(k=CURVE_K), "ndcg").value
        for run in (spec, spec.with_variety(0), rule.spec)
    )
    if varied is None or floor is None or varied >= floor:
        return None
    half = math.floor(10 * spec.variety) / 20  # A stop of the slider.
    return Finding(
        "variety",
        f"Variety takes this run below {rule.name}",
        f"NDCG is {_NDCG.format(varied)} with variety {spec.variety:g}, and {_NDCG.format(plain)} "
        f"without it. {rule.name}, which needs no model, has {_NDCG.format(floor)}.",
        f"Lower variety to {half:g}",
        spec.params,
        half,
    )


def _plain_popularity(result: Result, usual: Params) -> Finding | None:
    if result.personal_share is None or result.personal_share >= LEAST_PERSONAL_SHARE:
        return None
    return Finding(
        "popularity",
        "Underfitting: the model ranks by popularity only",
        f"Lambda is so large that the factors explain only {result.personal_share:.1%} of the "
        "variation in the scores. Every user gets almost the same ranking.",
        f"Set lambda to {usual['regularization']:g}",
        usual,
    )


def _overfitting(result: Result, params: Params, usual: Params) -> Finding | None:
    curve = [epoch["ndcg"] or 0.0 for epoch in result.curve]
    if not result.training_ndcg or result.training_ndcg < OVERFIT_RATIO * curve[-1]:
        return None
    # Training always scores higher, so the gap alone proves nothing.
    fell = curve[-1] < (1 - FALL_FROM_PEAK) * max(curve)
    if not fell and params["regularization"] > LOOSE_LAMBDA * usual["regularization"]:
        return None
    stronger = max(usual["regularization"], rounded(1.5 * params["regularization"]))
    peak = f" An earlier epoch reached {_NDCG.format(max(curve))} on validation." if fell else ""
    return Finding(
        "overfitting",
        "Overfitting",
        f"NDCG is {_NDCG.format(result.training_ndcg)} on the training data, but only "
        f"{_NDCG.format(curve[-1])} on validation.{peak}",
        f"Raise lambda to {stronger:g}",
        params | {"regularization": stronger},
    )


def _is_level(result: Result) -> bool:
    """On baskets, the objective goes on rising long after the lists have stopped improving."""
    curve = [epoch["ndcg"] or 0.0 for epoch in result.curve]
    return len(curve) > 1 and curve[-1] <= (1 + SETTLED_NDCG) * curve[-2]


def _not_converged(result: Result, params: Params) -> Finding | None:
    objective = [epoch["objective"] or 0.0 for epoch in result.curve]
    if len(objective) < 2:
        evidence = "One epoch is not enough to show whether training has converged."
    else:
        gain = (objective[-1] - objective[-2]) / max(abs(objective[-1]), 1e-12)
        if gain < CONVERGED_GAIN:
            return None
        evidence = (
            f"The last epoch still improved the objective by {gain:.1%}, so more training may help."
        )
    usual = defaults.default_epochs(params["solver"], params["dense"])
    epochs = min(max(usual, 2 * params["epochs"]), MOST_EPOCHS)
    step, fix = f"Train for {epochs} epochs", {"epochs": epochs}
    if epochs <= params["epochs"]:
        step, fix = "Search for better settings", {}
    return Finding(
        "unconverged", "Training has not converged", evidence, step, params | fix if fix else None
    )


def _heavy(study: Study, params: Params) -> Finding | None:
    r = study.spec(SLIDER_MODEL, params).make_model().training_matrix(study.fold("validation")).data
    c = confidence_values(r, params["confidence"], 1.0)
    light = len(c) - max(1, int(HEAVIEST_PAIRS * len(c)))
    share = np.partition(c, light)[light:].sum() / c.sum()
    if share <= HEAVY_SHARE or len(c) * HEAVIEST_PAIRS < 1:
        return None
    gentler = "log" if params["confidence"] == "linear" else "binary"
    return Finding(
        "heavy",
        "A few very large values dominate training",
        f"The {HEAVIEST_PAIRS:.0%} of user-item pairs with the largest values have {share:.0%} of "
        "the total confidence, so the other pairs have little effect on the model.",
        f"Use {gentler} confidence",
        with_confidence(study, params, gentler),
    )


def _no_better_than(rule: Run, study: Study, spec: Spec) -> Finding | None:
    own, floor = (
        study.measure(run, study.live_stage, Scoring(k=CURVE_K), "ndcg")
        for run in (spec, rule.spec)
    )
    if own.tally is None or floor.tally is None:
        return None
    (test,) = paired_tests([own.tally], floor.tally)
    if (
        test is None
        or test.verdict == "better"
        or (test.verdict == "too few users" and test.value > 0)
    ):
        return None
    guess = best_guess(study)
    untried = spec.params != guess
    conclusion = {
        "worse": "The model is clearly worse.",
        "too few users": "There are too few users to test the difference.",
    }.get(test.verdict, "The difference could be due to chance.")
    return Finding(
        "weak",
        f"The model is no better than {rule.name}",
        f"NDCG is {_NDCG.format(own.value)} for the model, and {_NDCG.format(floor.value)} for "
        f"{rule.name}, which needs no model. {conclusion}",
        "Use the best guess" if untried else "Search for better settings",
        guess if untried else None,
    )
