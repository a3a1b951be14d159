"""A comparison's tables, each made only when it is asked for."""

from functools import partial

import streamlit as st

from lmf.report import tables
from lmf.study.comparison import Comparison

_FILES = (
    ("Metrics (CSV)", tables.metrics_csv, "metrics.csv", "text/csv"),
    ("Per-user values (CSV)", tables.per_user_csv, "per-user.csv", "text/csv"),
    ("Recommendations (CSV)", tables.recommendations_csv, "recommendations.csv", "text/csv"),
    ("Table (Markdown)", tables.metrics_markdown, "metrics.md", "text/markdown"),
)


def show_downloads(comparison: Comparison) -> None:
    with st.container(horizontal=True):
        for label, make, name, mime in _FILES:
            st.download_button(
                label,
                partial(make, comparison),
                f"{comparison.stage}-{name}",
                mime,
                icon=":material/download:",
                on_click="ignore",
                size="small",
            )
