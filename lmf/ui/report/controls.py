"""The Report page's controls."""

import streamlit as st

from lmf.metrics.registry import METRICS
from lmf.report.brief import SECTIONS, Brief
from lmf.report.document import usual_title
from lmf.study.runs import Run, names_by_id
from lmf.ui.report import choices
from lmf.ui.report.missing import ROLES
from lmf.ui.widgets import bound, bound_list, k_slider, remembered
from lmf.workspace.choices import Stored
from lmf.workspace.stored_study import StoredStudy

LONGEST_TITLE, LONGEST_NOTES = 120, 4000
_HELP = {
    "candidate": "The run that you are thinking of using. The default is the best on validation.",
    "reference": "The run that the candidate is compared with. The default is the best simple "
    "rule. To use your current system here, press Import lists on Compare.",
}


def show_controls(study: StoredStudy, brief: Brief, runs: list[Run], missing: list[str]) -> None:
    """The boxes of the `missing` roles stay empty."""
    chosen = study.choices
    with st.container(border=True):
        for name, offered, run in (
            ("candidate", choices.candidates(runs), brief.candidate),
            ("reference", [run for run in runs if run != brief.candidate], brief.reference),
        ):
            shown = None if name in missing else run.spec.id
            stored = chosen.report_role(name)
            choice = bound(stored.key, shown, stored.set, names_by_id(offered))
            st.selectbox(ROLES[name].capitalize(), help=_HELP[name], **choice)
        _show_others(
            chosen.report_others,
            brief,
            [run for run in runs if run not in (*brief.pair.runs, brief.decision.validated_rule)],
        )
        keys = choices.deciding_keys(study, list(brief.pair.runs))
        titles = {key: METRICS[key].title(brief.k) for key in keys}
        st.selectbox(
            "Deciding metric",
            help=f"{brief.metric.tooltip} The decision is based on this metric. If you change it "
            "after you have seen test results, the report shows a warning.",
            **remembered(chosen.report_metric, titles, brief.key),
        )
    with st.container(border=True):
        st.text_input(
            "Title",
            max_chars=LONGEST_TITLE,
            placeholder=usual_title(study),
            **remembered(chosen.report_title),
        )
        st.text_area("Notes", max_chars=LONGEST_NOTES, height=68, **remembered(chosen.report_notes))
        with st.container(gap=None):
            st.caption("Sections after page one")
            for name, label in SECTIONS.items():
                st.checkbox(label, **remembered(chosen.report_section(name)))
        with st.expander("Advanced"):
            k_slider()
            st.toggle("Show user ids", **remembered(chosen.report_user_ids))


def _show_others(stored: Stored[dict[str, bool]], brief: Brief, others: list[Run]) -> None:
    """Only the runs that were added or removed are stored, so one kept later is included."""
    shown = [run.spec.id for run in others if run in brief.comparison.runs]
    choice = bound_list(
        stored.key, shown, lambda edit: stored.change(lambda old: old | edit), names_by_id(others)
    )
    st.multiselect("Other runs", placeholder="None", **choice)
