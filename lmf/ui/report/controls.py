"""The Report page's controls."""

from functools import partial
from typing import Any

import streamlit as st

from lmf.metrics.registry import METRICS
from lmf.report.brief import SECTIONS, Brief
from lmf.report.document import usual_title
from lmf.study.runs import Run, names_by_id
from lmf.ui.report import choices
from lmf.ui.report.missing import ROLES
from lmf.ui.widgets import bound, k_slider

LONGEST_TITLE, LONGEST_NOTES = 120, 4000
_HELP = {
    "candidate": "The run that you are thinking of using. The default is the best on validation.",
    "reference": "The baseline that the candidate is compared with. To use your current system "
    "here, press Import lists on Compare.",
}


def show_controls(brief: Brief, runs: list[Run], missing: list[str]) -> None:
    """The boxes of the `missing` roles stay empty."""
    study = brief.comparison.study

    def choice(name: str, value: Any, labels: dict[str, str] | None = None) -> dict[str, Any]:
        save = partial(choices.store, study, name)
        return bound(f"report {name} of {study.id}", value, save, labels)

    with st.container(border=True):
        for name, offered, chosen in (
            ("candidate", choices.candidates(runs), brief.candidate),
            ("reference", [run for run in runs if run != brief.candidate], brief.reference),
        ):
            shown = None if name in missing else chosen.spec.id
            label = ROLES[name].capitalize()
            st.selectbox(label, help=_HELP[name], **choice(name, shown, names_by_id(offered)))
        _show_others(brief, [run for run in runs if run not in brief.pair.runs])
        keys = choices.deciding_keys(study, list(brief.pair.runs))
        st.selectbox(
            "Deciding metric",
            help=f"{brief.metric.tooltip} The decision is based on this metric. If you change it "
            "after you have seen test results, the report shows a warning.",
            **choice("metric", brief.key, {key: METRICS[key].title(brief.k) for key in keys}),
        )
    with st.container(border=True):
        st.text_input(
            "Title",
            max_chars=LONGEST_TITLE,
            placeholder=usual_title(study),
            **choice("title", brief.title),
        )
        st.text_area("Notes", max_chars=LONGEST_NOTES, height=68, **choice("notes", brief.notes))
        with st.container(gap=None):
            st.caption("Sections after page one")
            for name, label in SECTIONS.items():
                st.checkbox(label, **choice(name, name in brief.sections))
        with st.expander("Advanced"):
            k_slider()
            st.toggle("Show user ids", **choice("user ids", brief.user_ids))


def _show_others(brief: Brief, others: list[Run]) -> None:
    study = brief.comparison.study

    def save(ids: list[str]) -> None:
        """Store a choice for each run, so that a run kept later is included by default."""
        answers = {run.spec.id: run.spec.id in ids for run in others}
        choices.store(study, "others", choices.stored(study, "others", {}) | answers)

    shown = [run.spec.id for run in others if run in brief.comparison.runs]
    choice = bound(f"report others of {study.id}", shown, save, names_by_id(others))
    st.multiselect("Other runs", placeholder="None", **choice)
