"""A comparison's tables, each made only when it is asked for."""

from functools import partial

import streamlit as st

from lmf.report import tables
from lmf.study.comparison import Comparison
from lmf.ui.downloads import download

_FILES = (
    ("Metrics (CSV)", tables.metrics_csv, "metrics.csv", "text/csv"),
    ("Per-user values (CSV)", tables.per_user_csv, "per-user.csv", "text/csv"),
    ("Recommendations (CSV)", tables.recommendations_csv, "recommendations.csv", "text/csv"),
    ("Table (Markdown)", tables.metrics_markdown, "metrics.md", "text/markdown"),
)


def show_downloads(comparison: Comparison) -> None:
    with st.container(horizontal=True):
        for label, make, name, mime in _FILES:
            content, name = partial(make, comparison), f"{comparison.stage}-{name}"
            download(comparison.study, comparison.runs, label, content, name, mime)
