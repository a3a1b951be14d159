"""What is compared, on which figures, and how they are scored."""

from dataclasses import dataclass

import streamlit as st

from lmf.data.split import Stage
from lmf.metrics.registry import METRICS
from lmf.metrics.scoring import GAINS, NOVELTY_SCALES, SIMILARITIES
from lmf.study.comparison import Comparison
from lmf.study.runs import Run
from lmf.study.study import Study
from lmf.ui import session
from lmf.ui.widgets import bound, k_slider, metric_box, remembered, scoring_choice

_STAGE, VIEW = "compare stage", "compare view"
TABS = {
    "table": "Table",
    "differences": "Differences",
    "segments": "Segments",
    "ratings": "Ratings",
    "k": "As K grows",
    "dcg": "DCG",
    "catalogue": "Catalogue",
    "reactions": "Reactions",
    "libraries": "Libraries",
    "runs": "Runs",
}
# The view that shows a metric best, for links that name one.
_HOME_VIEWS = {
    **dict.fromkeys(("chr", "rhr"), "ratings"),
    **dict.fromkeys(("dcg", "idcg"), "dcg"),
    **dict.fromkeys(("item_coverage", "gini", "novelty"), "catalogue"),
    **dict.fromkeys(("churn", "responsiveness"), "reactions"),
}


@dataclass(frozen=True)
class Choices:
    comparison: Comparison
    key: str
    reference: Run
    left_out: list[Run]
    """Runs that cannot be judged on this stage."""


def follow_link(study: Study) -> None:
    """/compare?metric=KEY opens on that metric."""
    key = st.query_params.pop("metric", None)
    if key in METRICS:
        study.workspace.remember(f"metric {study.id}", key)
        st.session_state[VIEW] = TABS[_HOME_VIEWS.get(str(key), "differences")]


def show_controls(study: Study) -> Choices:
    st.session_state.setdefault(_STAGE, "validation")
    named = st.segmented_control(
        "Figures",
        ("validation", "test"),
        format_func=str.capitalize,
        key=_STAGE,
        required=True,
        width="stretch",
        persist_state="session",
    )
    stage: Stage = "test" if named == "test" else "validation"
    offered = session.runs(study)
    usable = [run for run in offered if study.can_judge(run.spec, stage)]
    hidden = study.workspace.recall(f"hidden {study.id}", [])
    runs = [run for run in usable if run.spec.id not in hidden]

    key = metric_box(study, "Metric", "metric", "ndcg", list(METRICS))
    by_id = {run.spec.id: run for run in runs}
    popularity = study.floors()[0].spec.id
    reference = st.selectbox(
        "Run to beat",
        list(by_id),
        format_func=lambda run_id: by_id[run_id].name,
        help="The run that the others are tested against.",
        **remembered(study, "reference", popularity, list(by_id)),
    )
    k_slider()
    if study.data.rating is not None:
        meaning = "cHR counts only held-out items rated at least this."
        st.number_input(
            "cHR threshold", step=0.5, format="%g", help=meaning, **scoring_choice("threshold")
        )
    with st.expander("Advanced"):
        _show_hiding(study, [run for run in usable if run not in study.floors()], hidden)
        _show_scoring_options(study)
    comparison = Comparison(study, runs, stage, session.scoring())
    return Choices(comparison, key, by_id[reference], [run for run in offered if run not in usable])


def _show_hiding(study: Study, runs: list[Run], hidden: list[str]) -> None:
    names = {run.spec.id: run.name for run in runs}
    shown = [run_id for run_id in hidden if run_id in names]
    choice = bound("hidden", shown, lambda ids: study.workspace.remember(f"hidden {study.id}", ids))
    st.multiselect(
        "Hide runs", list(names), format_func=names.__getitem__, placeholder="None", **choice
    )


def _show_scoring_options(study: Study) -> None:
    gain = "What a hit is worth to DCG: 1, its rating, or 2^rating − 1."
    st.selectbox("Gain", GAINS, help=gain, **scoring_choice("gain"))
    space = "What makes two items alike, for diversity and serendipity."
    st.selectbox("Similarity", SIMILARITIES, help=space, **scoring_choice("similarity"))
    scale = "−log2 of an item's share of users, or its rank by popularity."
    st.selectbox("Novelty in", NOVELTY_SCALES, help=scale, **scoring_choice("novelty"))
    floor = (
        "User coverage then counts only items that score above this. Each model has its own scale."
    )
    st.number_input(
        "Lowest score", value=None, placeholder="None", help=floor, **scoring_choice("min_score")
    )
    if study.data.rating is not None:
        st.toggle("cHR counts low ratings as misses", **scoring_choice("low_rated_as_misses"))
