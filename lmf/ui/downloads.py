"""Files that are made on a click, when the page that offers them may be out of date."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import streamlit as st

from lmf.errors import InputError
from lmf.report import tables
from lmf.study.comparison import Comparison
from lmf.study.runs import Run
from lmf.study.study import Study
from lmf.ui import session
from lmf.ui.widgets import guarded

_TABLES = (
    ("Metrics (CSV)", tables.metrics_csv, "metrics.csv", "text/csv"),
    ("Per-user values (CSV)", tables.per_user_csv, "per-user.csv", "text/csv"),
    ("Recommendations (CSV)", tables.recommendations_csv, "recommendations.csv", "text/csv"),
    ("Table (Markdown)", tables.metrics_markdown, "metrics.md", "text/markdown"),
)


def download(
    study: Study,
    runs: Sequence[Run],
    label: str,
    content: Callable[[], bytes | str],
    file_name: str,
    mime: str | None = None,
    **options: Any,
) -> None:
    """If the data or a run is gone, or the item rules have changed, the page says so instead."""
    workspace = session.workspace()

    def require_current() -> None:
        kept = {run.spec for run in study.runs.kept()}
        gone = [run.name for run in runs if run.kept and run.spec not in kept]
        if study.dataset.id not in workspace.datasets.names():
            gone = [study.dataset.name]
        if gone:
            raise InputError(f"{gone[0]} was deleted, so {file_name} was not made.")
        if workspace.choices.of_dataset(study.dataset.id).rules.get() != study.rules:
            raise InputError(
                f"The item rules were changed after this page was drawn, so {file_name} was not "
                "made. Check the page, and download it again."
            )

    def made() -> bytes | str:
        require_current()
        return content()

    st.download_button(
        label,
        made,
        file_name,
        mime=mime,
        icon=":material/download:",
        on_click=guarded(require_current),
        size=options.pop("size", "small"),
        **options,
    )


def show_downloads(comparison: Comparison) -> None:
    """A comparison's tables."""
    with st.container(horizontal=True):
        for label, make, name, mime in _TABLES:
            content, name = partial(make, comparison), f"{comparison.stage}-{name}"
            download(comparison.study, comparison.runs, label, content, name, mime)
