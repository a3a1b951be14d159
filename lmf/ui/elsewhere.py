"""Links to kept runs that belong to another split, or to an earlier version of the data."""

from functools import partial

import streamlit as st

from lmf.report.words import counted
from lmf.ui.text import literal
from lmf.ui.widgets import action
from lmf.workspace.carrying import kept_elsewhere
from lmf.workspace.loading import put_on_show
from lmf.workspace.stored_study import StoredStudy

SPLITS = {
    "holdout": "Holdout",
    "leave-one-out": "Leave-one-out",
    "leave-last-out": "Leave-last-out",
    "time": "Time",
    "backtest": "Backtest",
}


def show_other_splits(study: StoredStudy, expanded: bool = True) -> None:
    with st.container():
        if others := kept_elsewhere(study):
            with st.expander("Other splits with kept runs", expanded=expanded):
                for other in others:
                    _show_row(other, is_of_other_data=other.dataset.id != study.dataset.id)


def _show_row(other: StoredStudy, is_of_other_data: bool) -> None:
    data = f"{literal(other.dataset.name)} · " * is_of_other_data
    kept = counted(len(other.runs.kept()), "run")
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.caption(f"{data}{_in_words(other)} · {kept}", width="stretch")
        st.button("Open", size="small", **action("open", other.id, partial(put_on_show, other)))


def _in_words(study: StoredStudy) -> str:
    """From the options alone, so that the split need not be loaded."""
    options = study.options
    details = {
        f"{options.windows} × {options.horizon} days from {options.cut}": options.cut,
        f"{options.folds} folds": options.folds > 1,
        f"seed {options.seed}": options.seed,
        "repeats count" if options.counts_repeats else "repeats excluded": options.by_rows,
        "with a fallback" if options.has_fallback else "no fallback": options.fallback,
    }
    return ", ".join([SPLITS[options.method], *(words for words, on in details.items() if on)])
