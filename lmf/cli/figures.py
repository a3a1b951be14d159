"""A run's metrics as lines for a terminal."""

from collections.abc import Iterator, Sequence
from typing import Any

from lmf.data.fold import Fold
from lmf.data.fold_facts import period_words, window_words
from lmf.data.split import Split, Stage
from lmf.metrics.certainty import TOO_FEW_FOR_INTERVAL
from lmf.metrics.registry import METRICS
from lmf.report.words import counted, repeats_words, shares_words
from lmf.study.fairness import SERIOUS
from lmf.study.runs import Spec


def figure_lines(summary: dict[str, Any], split: Split, stage: Stage = "test") -> Iterator[str]:
    folds, warnings = split.folds(stage), summary.get("warnings", [])
    yield from (f"Warning: {warning['text']}" for warning in warnings)
    if any(warning["share"] >= SERIOUS for warning in warnings):
        yield "These metrics cannot be fairly compared with those of a model."
    if "model" in summary:
        shown = Spec("", summary["model"], summary["params"]).shown_params.items()
        settings = ", ".join(f"{name} {value}" for name, value in shown) or "no settings"
        yield f"{summary['model']}: {settings}; fitted in {summary['fit_seconds']:.2f} s"
    users = summary["users"]
    opening = (
        "Validation metrics for a sample of"
        if stage == "sample"
        else f"{stage.title()} metrics for"
    )
    evaluated = counted(users["evaluated"], folds[0].noun)
    skipped = f" ({users['skipped']:,} skipped: no held-out items)" * (not folds[0].has_cases)
    yield f"{opening} {evaluated}{skipped}, with 95% confidence intervals"
    yield f"Split: {split.words}."
    if split.rules:
        yield f"Item rules apply to every list: {split.rules.words}."
    if period := period_words(folds):
        yield f"These metrics cover {period}, in {counted(len(folds), 'window')}."
        yield repeats_words(folds)
        for number, (fold, window) in enumerate(zip(folds, summary["windows"], strict=True)):
            if shares := shares_words([window], "user", fold):
                yield f"{window_words(fold, number)}: {shares}."
    if (cold := summary["cold"]) and cold["pairs"]:
        users = "" if folds[0].has_fallback else f"a user ({cold['users']:,}) or "
        yield (
            f"{cold['pairs']:,} held-out pairs have {users}an item ({cold['items']:,}) that "
            "is not in the training data. MPR and AUC leave them out."
        )
    yield ""
    for key, value in summary["metrics"].items():
        metric, ends = METRICS[key].on(split.data), summary["intervals"].get(key, ())
        beside = summary["undefined"].get(key) or " to ".join(map(metric.format, ends))
        beside = beside or TOO_FEW_FOR_INTERVAL * metric.per_user
        title = f"{metric.title(summary['k'])} {metric.arrow}"
        yield f"{title:<27}{metric.format(value):>9}   {beside}".rstrip()
    if summary["rhr"] and "rhr" in summary["metrics"]:
        yield from ("", "Hit rate by actual value (rHR)")
        for row in summary["rhr"]:
            rate = METRICS["rhr"].format(row["rate"])
            yield f"{row['label']:<27}{rate:>9}   {row['hits']:,} of {row['count']:,}"

    yield from _breakdown_lines(summary, folds)


def _breakdown_lines(summary: dict[str, Any], folds: Sequence[Fold]) -> Iterator[str]:
    """One metric by window and by segment. The JSON output has every metric."""
    defined = [key for key in summary["intervals"] if summary["metrics"][key] is not None]
    if not defined:
        return
    metric = METRICS["ndcg" if "ndcg" in defined else defined[0]]
    windows = [
        {**row, "name": window_words(fold, number)}
        for number, (row, fold) in enumerate(zip(summary["windows"], folds, strict=False))
    ]
    groups = {
        "window" if folds[0].window else "fold": windows if len(windows) > 1 else [],
        "given items" if folds[0].has_cases else "users' activity": [
            s for s in summary["segments"] if s["by"] == "activity" and folds[0].window
        ],
        "segment": [s for s in summary["segments"] if s["by"] == "column"],
    }
    for noun, rows in groups.items():
        if rows:
            yield from ("", f"{metric.title(summary['k'])} by {noun}")
        for row in rows:
            figure, small = metric.format(row["metrics"].get(metric.key)), row.get("small", False)
            users = counted(row["users"], folds[0].noun) + ", a small group" * small
            yield f"{row['name'][:26]:<26}{figure:>7}   {users}"
