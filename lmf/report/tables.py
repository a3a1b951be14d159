"""A comparison's figures as files: CSV for a spreadsheet, and Markdown for a document."""

import re

import pandas as pd

from lmf.errors import without_flag
from lmf.metrics.registry import METRICS
from lmf.report.scorecard import cell_of
from lmf.report.spreadsheet import for_spreadsheet
from lmf.study.comparison import Comparison
from lmf.study.verdict import warnings_of

_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$:]")


def metrics_csv(comparison: Comparison) -> bytes:
    """A row for each metric and run, unrounded."""
    table = comparison.estimates(list(METRICS))
    table.insert(1, "k", comparison.scoring.k)
    threshold = table["metric"].map({"chr": comparison.scoring.threshold})
    return for_spreadsheet(table.assign(stage=comparison.stage, chr_threshold=threshold))


def per_user_csv(comparison: Comparison) -> bytes:
    table = comparison.per_user(list(METRICS))
    if "chr" in table:
        table["chr_threshold"] = comparison.scoring.threshold
    return _of_lists(comparison, table)


def recommendations_csv(comparison: Comparison) -> bytes:
    """The top K lists that were evaluated, with titles where the data has them."""
    data, k = comparison.fold.data, comparison.scoring.k
    table = comparison.each_window(
        lambda one: one.breakdown(lambda top_k: top_k.rankings.to_frame(k))
    )
    table.insert(0, "run", table.pop("run"))
    if data.titles is not None:
        table["title"] = table["item"].map(pd.Series(data.titles, data.item_ids))
    return _of_lists(comparison, table)


def _of_lists(comparison: Comparison, table: pd.DataFrame) -> bytes:
    """Away from the home page, a list is for a basket or a click."""
    names = {"user": comparison.fold.noun, "training_items": "given_items"}
    return for_spreadsheet(table.rename(columns=names) if comparison.fold.has_cases else table)


def metrics_markdown(comparison: Comparison) -> str:
    runs = comparison.runs
    rows = [["Metric", *(_literal(run.name) for run in runs)], [":--", *["--:"] * len(runs)]]
    for key, metric in METRICS.items():
        cells = [cell_of(metric, comparison.estimate(run, key)) for run in runs]
        texts = [f"{c.text} ({c.interval})" if c.interval else c.text or c.reason for c in cells]
        title = metric.on(comparison.study.data).title(comparison.scoring.k)
        rows.append([f"{title} {metric.arrow}".strip(), *texts])
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    about = f"{comparison.stage.capitalize()} figures on {_literal(comparison.study.dataset.name)}"
    notes = [f"{about}, with 95% confidence intervals."]
    if comparison.study.data.rating is not None:
        notes.append(f"The cHR threshold is {comparison.scoring.threshold:g}.")
    notes += [_literal(without_flag(warning)) for warning in warnings_of(comparison, runs)]
    return f"{table}\n{' '.join(notes)}\n"


def _literal(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
