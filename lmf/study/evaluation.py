"""A run's figures as plain JSON."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from lmf.data.calendar import day_of
from lmf.data.fold import Fold
from lmf.data.fold_facts import beyond_models, judged_users
from lmf.data.split import Stage
from lmf.errors import require_choice
from lmf.metrics.certainty import interval
from lmf.metrics.pooling import pooled_among
from lmf.metrics.ratings import hit_rate_by_rating
from lmf.metrics.reactions import reaction_details, response_curve
from lmf.metrics.registry import METRICS, measure_windows
from lmf.metrics.scoring import Scoring
from lmf.metrics.segments import column_segments, user_segments
from lmf.metrics.tally import Measured
from lmf.ranking.reactions import RESEEDING
from lmf.runtime.control import progress
from lmf.study.runs import IMPORTED, Spec
from lmf.study.study import Study


def metric_keys(wanted: Iterable[str] | None) -> list[str]:
    keys = [wanted] if isinstance(wanted, str) else list(METRICS if wanted is None else wanted)
    for key in keys:
        require_choice("A metric", key, METRICS)
    return keys


def summary(
    study: Study, spec: Spec, stage: Stage, scoring: Scoring, keys: list[str]
) -> dict[str, Any]:
    """Pooled over the windows. An undefined figure is None, with its reason under `undefined`."""
    progress(f"Fitting {spec.model_label}")
    results = study.results(spec, stage, [*keys, RESEEDING])
    progress("Computing the metrics")
    folds, windows = study.folds(stage), study.top_ks(spec, stage, scoring)
    measured = {key: study.measure(spec, stage, scoring, key) for key in keys}
    intervals = {key: interval(found.tally) for key, found in measured.items() if found.tally}
    evaluated = judged_users(folds)
    everyone = len(np.unique(np.concatenate([fold.audience for fold in folds])))
    cold = {
        "users": sum(fold.cold_users for fold in folds),
        "items": sum(fold.cold_items for fold in folds),
        "pairs": sum(fold.cold_pairs for fold in folds),
    }
    report: dict[str, Any] = {
        "split": study.options.described(),
        "k": scoring.k,
        "users": {"evaluated": evaluated, "skipped": everyone - evaluated},
        "cold": cold if len(folds[0].catalogue) else None,
        "metrics": {key: found.value for key, found in measured.items()},
        "intervals": {key: list(ends) for key, ends in intervals.items() if not np.isnan(ends[0])},
        "undefined": {key: found.reason for key, found in measured.items() if found.value is None},
        "rhr": [],
        "reactions": None,
        "windows": _windows(study, folds, measured),
        "segments": _segments(folds, measured),
    }
    if measure_windows(windows, "rhr").value is not None:
        by_rating = hit_rate_by_rating(*windows).astype(object)
        report["rhr"] = by_rating.where(by_rating.notna(), None).to_dict("records")
    if all(top_k.reactions for top_k in windows):
        report["reactions"] = reaction_details(*windows) | {"curve": response_curve(*windows)}
    if spec.model == IMPORTED:
        return report
    seconds = sum(result.fit_seconds or 0.0 for result in results)
    return {"model": spec.model, "params": spec.params, "fit_seconds": seconds} | report


def _windows(
    study: Study, folds: Sequence[Fold], measured: dict[str, Measured]
) -> list[dict[str, Any]]:
    if len(folds) == 1 and not folds[0].window:
        return []
    return [
        {
            "start": fold.window and day_of(fold.window.start),
            "end": fold.window and day_of(fold.window.end),
            "users": int(fold.evaluated.sum()),
            **beyond_models(fold, study.dataset.rows_without_user),
            "metrics": {
                key: (found.windows[number] if found.windows else found).value
                for key, found in measured.items()
            },
        }
        for number, fold in enumerate(folds)
    ]


def _segments(folds: Sequence[Fold], measured: dict[str, Measured]) -> list[dict[str, Any]]:
    groups = {"activity": user_segments(*folds), "column": column_segments(*folds)}
    return [
        {
            "by": by,
            "name": part.name,
            "users": part.users,
            "small": part.is_small,
            "metrics": {
                key: tally.value
                for key, found in measured.items()
                if (tally := pooled_among(folds, found, part.members))
            },
        }
        for by, parts in groups.items()
        for part in parts
    ]
