"""The models that were named when the server started, and what went wrong with them."""

import logging
import os
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cache

import streamlit as st

from lmf.errors import ModelError
from lmf.models.base import Model
from lmf.models.importing import named_model
from lmf.runtime.cache import Cache
from lmf.study.comparison import Comparison
from lmf.study.naming import LONGEST_NAME
from lmf.study.runs import Spec
from lmf.study.study import Study
from lmf.ui.text import show_error
from lmf.workspace.stored_study import StoredStudy


@dataclass(frozen=True)
class Failure:
    message: str
    trace: str


# Not stored, so that a restart tries again.
_FAILURES: Cache[tuple[Hashable, str], Failure] = Cache(4, lambda failure: 500 + len(failure.trace))


@cache
def _imported(names: str) -> list[Model]:
    return [named_model(name) for name in names.split()]


def add_to(study: StoredStudy) -> None:
    """`lmf --model` sets the variable. Nothing else that the dashboard reads may name code."""
    for model in _imported(os.environ.get("LMF_MODELS", "")):
        spec = study.spec(model.name)
        was_added = study.workspace.choices.was_added(spec.id)
        if not was_added.get():  # So that one that somebody then deleted stays deleted.
            study.runs.keep(spec, study.runs.run_for(spec, spec.model_label[:LONGEST_NAME]).name)
            was_added.set(True)


def show_failures(study: StoredStudy) -> None:
    for run in study.runs.kept():
        if failure := failure_of(study, run.spec):
            show_error(f"The run {run.name} is left out. {failure.message}")
            with st.container(horizontal=True):
                if failure.trace and not study.workspace.commons:  # It shows the server's paths.
                    with st.popover("Traceback", icon=":material/bug_report:", size="small"):
                        st.code(failure.trace, "pytb", wrap_lines=True)
                st.button(
                    "Try again",
                    key=f"retry {run.spec.id}",
                    icon=":material/replay:",
                    size="small",
                    on_click=_FAILURES.forget,
                    args=((study.store.key, run.spec.id),),
                )


def sparing_the_others(comparison: Comparison, work: Callable[[Comparison], None]) -> None:
    """Do the work for all its runs. The failure of a user's model is noted, and not raised."""
    own = [run for run in comparison.runs if run.spec.is_own]
    work(replace(comparison, runs=[run for run in comparison.runs if run not in own]))
    for run in own:
        try:
            work(replace(comparison, runs=[run]))
        except ModelError as error:
            logging.getLogger("lmf").error("A model failed", exc_info=error)
            _FAILURES.put(
                (comparison.study.store.key, run.spec.id), Failure(str(error), error.trace)
            )


def failure_of(study: Study, spec: Spec) -> Failure | None:
    return _FAILURES.get((study.store.key, spec.id))
