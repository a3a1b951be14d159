"""A run's figures as plain JSON."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from lmf.errors import require_choice
from lmf.metrics.certainty import interval
from lmf.metrics.ratings import hit_rate_by_rating
from lmf.metrics.reactions import reaction_details, response_curve
from lmf.metrics.registry import FOLD_IN, METRICS, measure
from lmf.metrics.scoring import Scoring
from lmf.metrics.top_k import TopK
from lmf.models.base import Model
from lmf.runtime.control import progress
from lmf.study.reactions import measure_reactions
from lmf.study.results import Result


def metric_keys(wanted: Iterable[str] | None) -> list[str]:
    keys = [wanted] if isinstance(wanted, str) else list(METRICS if wanted is None else wanted)
    for key in keys:
        require_choice("A metric", key, METRICS)
    return keys


def run_summary(model: Model, result: Result, scoring: Scoring, keys: list[str]) -> dict[str, Any]:
    reactions = None
    if model.folds_in and any(METRICS[key].needs == FOLD_IN for key in keys):
        progress("Measuring churn and responsiveness")
        reactions = measure_reactions(model, result.rankings.fold, scoring.k)
    figures = summary(TopK(result.rankings, scoring, reactions), keys)
    about = {"model": model.name, "params": model.params, "fit_seconds": result.fit_seconds}
    return about | figures


def summary(top_k: TopK, keys: list[str]) -> dict[str, Any]:
    """Plain JSON. An undefined figure is None, with its reason under `undefined`."""
    progress("Scoring")
    fold, measured = top_k.fold, {key: measure(top_k, key) for key in keys}
    intervals = {key: interval(found.tally) for key, found in measured.items() if found.tally}
    evaluated = int(top_k.evaluated.sum())
    trained = bool(len(fold.catalogue))
    report: dict[str, Any] = {
        "k": top_k.k,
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
    if measure(top_k, "rhr").value is not None:
        by_rating = hit_rate_by_rating(top_k).astype(object)
        report["rhr"] = by_rating.where(by_rating.notna(), None).to_dict("records")
    if top_k.reactions:
        report["reactions"] = reaction_details(top_k) | {"curve": response_curve(top_k)}
    return report
