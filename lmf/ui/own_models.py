"""The models that were named when the server started, and what went wrong with them."""

import os
from functools import cache

import streamlit as st

from lmf.models.base import Model
from lmf.models.importing import named_model
from lmf.ui import session
from lmf.ui.text import show_error
from lmf.workspace import own_runs
from lmf.workspace.stored_study import StoredStudy


@cache
def _imported(names: str) -> list[Model]:
    return [named_model(name) for name in names.split()]


def add_to(study: StoredStudy) -> None:
    """`lmf --model` sets the variable. Nothing else that the dashboard reads may name code."""
    own_runs.add_own_models(study, _imported(os.environ.get("LMF_MODELS", "")))


def show_failures(study: StoredStudy) -> None:
    for run in study.runs.kept():
        if failure := own_runs.failure_of(study, run.spec):
            show_error(f"The run {run.name} is left out. {failure.message}")
            with st.container(horizontal=True):
                if failure.trace and not session.is_shared():  # It shows the server's paths.
                    with st.popover("Traceback", icon=":material/bug_report:", size="small"):
                        st.code(failure.trace, "pytb", wrap_lines=True)
                st.button(
                    "Try again",
                    key=f"retry {run.spec.id}",
                    icon=":material/replay:",
                    size="small",
                    on_click=own_runs.forget_failure,
                    args=(study, run.spec),
                )
