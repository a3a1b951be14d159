"""Fit, rank and score in one call, with nothing stored."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from lmf.control import progress
from lmf.data.fold import Fold
from lmf.data.split import Split, Stage
from lmf.errors import require_choice
from lmf.metrics.certainty import interval
from lmf.metrics.judged import Judged
from lmf.metrics.ratings import hit_rate_by_rating
from lmf.metrics.reactions import Reactions, reaction_details, response_curve
from lmf.metrics.registry import FOLD_IN, METRICS, measure
from lmf.metrics.scoring import Scoring
from lmf.models.base import Model
from lmf.models.registry import make_model
from lmf.ranking.rank import warm_up
from lmf.ranking.rankings import DEPTH
from lmf.study.protocol import measure_reactions
from lmf.study.training import Result, train


def evaluate(
    model: Model,
    split: Split,
    *,
    stage: Stage = "test",
    metrics: Iterable[str] | None = None,
    **scoring: Any,
) -> dict[str, Any]:
    """Fit the model and return what `lmf evaluate --json` prints.

    Test figures come from a fit on train and validation, and validation figures from one on
    train. `scoring` takes `k`, `threshold` and the other options in docs/metrics.md.
    """
    require_choice("The stage", stage, ("validation", "test"))
    choices, keys, fold = Scoring(**scoring), metric_keys(metrics), split.fold(stage)
    warm_up()
    progress(f"Fitting {model.label}")
    result = train(model, fold, depth=max(DEPTH, choices.k))
    return run_summary(model, result, choices, keys)


def metric_keys(wanted: Iterable[str] | None) -> list[str]:
    keys = [wanted] if isinstance(wanted, str) else list(METRICS if wanted is None else wanted)
    for key in keys:
        require_choice("A metric", key, METRICS)
    return keys


def reactions_of(model: Model, fold: Fold, depth: int = DEPTH) -> Reactions:
    another_seed = {"seed": (model.params["seed"] + 1) % 2**32}
    reseeded = make_model(model.name, model.params | another_seed).fit(fold.train)
    return measure_reactions(model, reseeded, fold, depth)


def run_summary(model: Model, result: Result, scoring: Scoring, keys: list[str]) -> dict[str, Any]:
    reactions = None
    if model.folds_in and any(METRICS[key].needs == FOLD_IN for key in keys):
        progress("Measuring churn and responsiveness")
        reactions = reactions_of(model, result.rankings.fold, scoring.k)
    figures = summary(Judged(result.rankings, scoring, reactions), keys)
    about = {"model": model.name, "params": model.params, "fit_seconds": result.fit_seconds}
    return about | figures


def summary(judged: Judged, keys: list[str]) -> dict[str, Any]:
    """Plain JSON. An undefined figure is None, with its reason under `undefined`."""
    progress("Scoring")
    fold, measured = judged.fold, {key: measure(judged, key) for key in keys}
    intervals = {key: interval(found.tally) for key, found in measured.items() if found.tally}
    evaluated = int(judged.evaluated.sum())
    trained = bool(len(fold.catalogue))
    report: dict[str, Any] = {
        "k": judged.k,
        "users": {"evaluated": evaluated, "skipped": len(fold.audience) - evaluated},
        "cold": {"users": fold.cold_users, "items": fold.cold_items, "pairs": fold.cold_pairs}
        if trained
        else None,
        "metrics": {key: found.value for key, found in measured.items()},
        "intervals": {key: list(ends) for key, ends in intervals.items() if not np.isnan(ends[0])},
        "undefined": {key: found.reason for key, found in measured.items() if found.value is None},
        "rhr": [],
        "reactions": None,
    }
    if measure(judged, "rhr").value is not None:
        by_rating = hit_rate_by_rating(judged).astype(object)
        report["rhr"] = by_rating.where(by_rating.notna(), None).to_dict("records")
    if judged.reactions:
        report["reactions"] = reaction_details(judged) | {"curve": response_curve(judged)}
    return report
