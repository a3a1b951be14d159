"""What is compared, on which figures, and how they are scored."""

from dataclasses import dataclass
from functools import cached_property

import streamlit as st

from lmf.charts.compared import CompareCharts
from lmf.data.split import Stage
from lmf.metrics.registry import GOALS, METRICS
from lmf.metrics.scoring import GAINS, NOVELTY_SCALES, SIMILARITIES
from lmf.models.registry import FLOORS, SIMPLE_RULES
from lmf.report import deciding
from lmf.report.words import value_noun
from lmf.study.comparison import Comparison
from lmf.study.decision import choose_pair
from lmf.study.runs import Run, names_by_id
from lmf.study.verdict import Verdict
from lmf.ui import session
from lmf.ui.widgets import bound_list, k_slider, metric_box, remembered, scoring_choice
from lmf.workspace.choices import with_changes
from lmf.workspace.stored_study import StoredStudy

_STAGE = "compare stage"


@dataclass(frozen=True)
class Choices:
    study: StoredStudy
    comparison: Comparison
    key: str
    candidate: Run
    reference: Run
    left_out: list[Run]
    """Runs that cannot be judged on this stage."""

    @property
    def charts(self) -> CompareCharts:
        return CompareCharts(self.comparison, self.key, self.reference)

    @cached_property
    def verdict(self) -> Verdict:
        return Verdict(self.comparison, self.candidate, self.reference, self.key)


def show_controls(study: StoredStudy) -> Choices:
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
    hidden = study.choices.hidden.get()
    hideable = [run for run in offered if run.spec.model not in (*SIMPLE_RULES, *FLOORS)]
    runs = [run for run in usable if run not in hideable or run.spec.id not in hidden]

    key = metric_box(study, "Metric", study.choices.metric, METRICS)
    candidate, reference = _show_pair(study, runs, key if key in GOALS else deciding.USUAL)
    k_slider()
    if _has_ratings(study):
        meaning = f"cHR counts only held-out items whose {value_noun(study)} is at least this."
        st.number_input(
            "cHR threshold", step=0.5, format="%g", help=meaning, **scoring_choice("threshold")
        )
    with st.expander("Advanced"):
        _show_hiding(study, hideable, hidden)
        _show_scoring_options(study)
    comparison = Comparison(study, runs, stage, session.scoring())
    left_out = [run for run in offered if run not in usable and run.spec.id not in hidden]
    return Choices(study, comparison, key, candidate, reference, left_out)


def _has_ratings(study: StoredStudy) -> bool:
    return study.data.rating is not None and not study.options.has_cases


def _show_pair(study: StoredStudy, runs: list[Run], goal: str) -> tuple[Run, Run]:
    """Once the sliders have been moved, their run is the candidate until another is chosen."""
    by_id, chosen = {run.spec.id: run for run in runs}, study.choices
    reference = by_id.get(chosen.reference.get() or "")
    moved = by_id.get(study.sliders.id) if study.sliders != study.spec() else None
    wanted = (by_id.get(chosen.candidate.get() or ""), moved)
    candidate = next((run for run in wanted if run and run != reference), None)
    candidate, reference = choose_pair(study, runs, session.scoring(), goal, candidate, reference)
    st.selectbox(
        "Run to beat",
        help="The run that the others are tested against. The default is your imported system, or "
        "else the best simple rule on validation.",
        **remembered(chosen.reference, names_by_id(runs), reference.spec.id),
    )
    rest = names_by_id(run for run in runs if run != reference)
    st.selectbox(
        "Candidate",
        help="The run that the verdict at the top of the page is about.",
        **remembered(chosen.candidate, rest, candidate.spec.id),
    )
    return candidate, reference


def _show_hiding(study: StoredStudy, runs: list[Run], hidden: list[str]) -> None:
    names, stored = names_by_id(runs), study.choices.hidden
    shown = [run_id for run_id in hidden if run_id in names]
    choice = bound_list(
        stored.key, shown, lambda edit: stored.change(lambda ids: with_changes(ids, edit)), names
    )
    st.multiselect("Hide runs", placeholder="None", **choice)


def _show_scoring_options(study: StoredStudy) -> None:
    gain = "How much a hit adds to DCG: 1, its rating, or 2^rating − 1."
    st.selectbox("Gain", GAINS, help=gain, **scoring_choice("gain"))
    space = "How the similarity of two items is measured, for diversity and serendipity."
    st.selectbox("Similarity", SIMILARITIES, help=space, **scoring_choice("similarity"))
    scale = (
        "Novelty is −log2 of the share of users who have the item (bits), or its popularity rank."
    )
    st.selectbox("Novelty in", NOVELTY_SCALES, help=scale, **scoring_choice("novelty"))
    floor = "User coverage counts only items with a higher score. Each model has its own scale."
    st.number_input(
        "Lowest score", value=None, placeholder="None", help=floor, **scoring_choice("min_score")
    )
    if _has_ratings(study):
        st.toggle(
            "cHR counts items under the threshold as misses",
            **scoring_choice("low_rated_as_misses"),
        )
