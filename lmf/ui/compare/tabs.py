"""Compare's tabs, and the views in each."""

from collections.abc import Callable

import streamlit as st

from lmf.metrics.registry import METRICS
from lmf.ui.compare import certainty, runs, views
from lmf.ui.compare.controls import Choices
from lmf.workspace.stored_study import StoredStudy

View = Callable[[Choices], None]

OPEN_TAB = "compare view"
TABS: dict[str, tuple[View, ...]] = {
    "Overview": (views.show_overview,),
    "All metrics": (views.show_table, views.show_conventions),
    "Differences, segments": (certainty.show_differences, certainty.show_segments),
    "Precision, recall, NDCG, rHR": (views.show_ranking, views.show_ratings, views.show_gains),
    "Coverage, novelty, churn": (views.show_catalogue, views.show_reactions),
}
# The view that shows a metric best. For the other metrics, that is the view of differences.
_HOME_VIEWS: dict[str, View] = {
    **dict.fromkeys(("chr", "rhr"), views.show_ratings),
    **dict.fromkeys(("dcg", "idcg"), views.show_gains),
    **dict.fromkeys(("item_coverage", "gini", "novelty"), views.show_catalogue),
    **dict.fromkeys(("churn", "responsiveness"), views.show_reactions),
}


def follow_link(study: StoredStudy) -> None:
    """/compare?metric=KEY opens on that metric."""
    key = st.query_params.pop("metric", None)
    if key in METRICS:
        study.choices.metric.set(str(key))
        home = _home_of(str(key))
        st.session_state[OPEN_TAB] = next(name for name, held in TABS.items() if home in held)


def show_tabs(choices: Choices, is_ready: bool) -> None:
    """Only the open tab is drawn. It starts with the view of the chosen metric, if it has that."""
    *tabs, runs_tab = st.tabs([*TABS, "Runs"], key=OPEN_TAB, on_change="rerun")
    for tab, held in zip(tabs, TABS.values(), strict=True):
        if is_ready and tab.open:
            for show in sorted(held, key=lambda view: view is not _home_of(choices.key)):
                with tab.container():
                    show(choices)
    if runs_tab.open:
        with runs_tab:
            runs.show_runs(choices.study, choices.comparison.stage)


def _home_of(key: str) -> View:
    return _HOME_VIEWS.get(key, certainty.show_differences)
