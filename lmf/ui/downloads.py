"""Files that are made on a click, from runs that may have been deleted since the page was drawn."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from lmf.errors import InputError
from lmf.study.runs import Run
from lmf.ui.widgets import guarded
from lmf.workspace.stored_study import StoredStudy


def download(
    study: StoredStudy,
    runs: Sequence[Run],
    label: str,
    content: Callable[[], bytes | str],
    file_name: str,
    mime: str | None = None,
    **options: Any,
) -> None:
    """If the data or one of the runs is gone, the page is drawn again and says so."""

    def require_present() -> None:
        kept = {run.spec for run in study.runs.kept()}
        gone = [run.name for run in runs if run.kept and run.spec not in kept]
        if study.dataset.id not in study.workspace.datasets.names():
            gone = [study.dataset.name]
        if gone:
            raise InputError(f"{gone[0]} was deleted, so {file_name} was not made.")

    def made() -> bytes | str:
        require_present()
        return content()

    st.download_button(
        label,
        made,
        file_name,
        mime=mime,
        icon=":material/download:",
        on_click=guarded(require_present),
        size=options.pop("size", "small"),
        **options,
    )
