"""Runs side by side: each figure with its interval, and each metric with its meaning."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import jinja2
import streamlit as st

from lmf.charts.style import look_of
from lmf.metrics.registry import METRICS, Metric
from lmf.report.scorecard import cell_of
from lmf.study.comparison import Comparison, Estimate
from lmf.ui.widgets import tooltip

_TABLE = jinja2.Environment(autoescape=True).from_string(
    (Path(__file__).parent / "assets/metric_table.html").read_text("utf-8")
)


def show_metric_table(comparison: Comparison, keys: Sequence[str] = ()) -> None:
    """These metrics, or else all of them under their questions."""
    chosen = [METRICS[key].on(comparison.study.data) for key in keys or METRICS]
    groups = [
        (question, [_row(comparison, metric) for metric in metrics])
        for question, metrics in groupby(chosen, lambda metric: "" if keys else metric.question)
    ]
    runs = [(run.name, look_of(run).colour) for run in comparison.runs]
    st.html(_TABLE.render(runs=runs, groups=groups))


def _row(comparison: Comparison, metric: Metric) -> dict[str, Any]:
    found = [comparison.estimate(run, metric.key) for run in comparison.runs]
    signed = {one.value * metric.direction for one in found if one.value is not None}
    best = max(signed) * metric.direction if len(signed) > 1 else None
    ceiling = comparison.ceiling(metric.key) if signed else None
    return {
        "title": metric.title(comparison.scoring.k),
        "tip": tooltip(comparison.study, metric.key),
        "arrow": metric.arrow,
        "cells": [_cell(metric, one, best) for one in found],
        "ceiling": "" if ceiling is None else metric.format(ceiling),
    }


def _cell(metric: Metric, found: Estimate, best: float | None) -> dict[str, str]:
    cell = cell_of(metric, found)
    style = "reason" if found.value is None else "best" if found.value == best else ""
    return {"text": cell.text or cell.reason, "interval": cell.interval, "style": style}
