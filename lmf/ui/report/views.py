"""The report as it will be sent, its parts to save, and the presenting view."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import streamlit as st

from lmf.data.item_rules import ItemRules
from lmf.report import deciding
from lmf.report.brief import Brief
from lmf.report.document import Report, compose, to_html, to_slides
from lmf.report.opening import most_listed
from lmf.report.words import shortened
from lmf.study.comparison import Comparison
from lmf.study.verdict import named
from lmf.ui import banners, figures, shell, stages
from lmf.ui.downloads import download, show_downloads
from lmf.ui.handover import show_hand_over
from lmf.ui.metric_table import show_metric_table
from lmf.ui.report import choices
from lmf.ui.text import literal, show_hint
from lmf.ui.widgets import action
from lmf.workspace.loading import change_rules
from lmf.workspace.split_choices import leave_out
from lmf.workspace.stored_study import StoredStudy

STYLE = Path(__file__).with_name("style.css")
# The click on Download may end the typing of a note, which another thread has yet to save.
SAVING_SECONDS = 0.4
MOST_TO_BLOCK = 8


def is_presenting() -> bool:
    return st.query_params.get("view") == "present"


def report_of(study: StoredStudy, brief: Brief) -> Report | None:
    """None until the look at test has been asked for, and the runs are fitted."""
    comparison, above = brief.comparison, st.container()
    deciding.name_metric(study, brief.key, comparison.scoring)
    if _waits_for_fair_runs(study, comparison):
        return None
    if not stages.may_see_test(comparison, brief.key):
        above.subheader("Choose the deciding metric before you see test results", anchor=False)
        above.markdown(
            f"The report will compare {literal(named(brief.candidate))} with "
            f"{literal(named(brief.reference))} on **{brief.metric.title(brief.k)}**, using the "
            "test set. If another metric matters more to you, choose it now on the left."
        )
    elif stages.finished(comparison, brief.reacting):
        with st.spinner("Testing the differences"):
            return compose(brief)
    return None


def _waits_for_fair_runs(study: StoredStudy, comparison: Comparison) -> bool:
    """A look at test cannot be taken back, so it is not spent on runs that spoil the verdict."""
    seen = study.store.test_looks()
    if all(run.spec.id in seen for run in comparison.runs):
        return False
    if tuned := [run for run in comparison.runs if run.is_tuned_elsewhere]:
        st.subheader("Tune these runs again before you see test results", anchor=False)
        banners.show_unfair(study, replace(comparison, runs=tuned))
        st.markdown("Press **Add tuned baselines** on Compare, or choose other runs on the left.")
        return True
    faults = {run: [f for f in comparison.faults(run) if f.is_serious] for run in comparison.runs}
    if not (unfair := [run for run in faults if faults[run]]):
        return False
    st.subheader("Correct the imported lists before you see test results", anchor=False)
    st.markdown(
        "These lists cannot be compared fairly, and the test set should be used only once. "
        "Correct them and import them under the same name, or leave them out."
    )
    banners.show_unfair(study, replace(comparison, runs=unfair))
    with st.container(horizontal=True, vertical_alignment="center"):
        for run in unfair:
            leave = action("leave out", run.spec.id, partial(leave_out, study, run))
            st.button(literal(f"Leave out {run.name}"), **leave)
        st.page_link(
            shell.page_file("compare"), label="Import lists on Compare", icon=":material/upload:"
        )
    if not any(fault.is_leak for run in unfair for fault in faults[run]):
        with st.expander("If the lists cannot be corrected", type="compact"):
            st.caption("You get a verdict only if they win in spite of this.")
            stages.may_see_test(comparison)
    return True


def show_report(study: StoredStudy, report: Report) -> None:
    banners.offer_remedies(study, report.brief.pair)
    with st.container(horizontal=True, horizontal_alignment="right", key="report-actions"):
        _show_blocking(study, report.brief)
        _show_present_and_download(study, report)
    preview, charts, table, export = st.tabs(
        ["Preview", "Save charts", "Save tables", "Export"],
        key="report view",
        on_change="rerun",
    )
    if preview.open:
        with preview, st.container(key="report-preview"):
            with st.spinner("Drawing the charts"):
                html = to_html(report)
            st.iframe(html, height=720, alt="The report")
    if charts.open:
        with charts:
            for figure in report.figures:
                figures.show(figure)
            if not report.figures:
                show_hint("The report has no charts. Select Charts on the left to add them.")
    if table.open:
        with table:
            show_downloads(report.brief.comparison)
            show_metric_table(report.brief.comparison)
    if export.open:
        with export:
            run = report.brief.proposed
            role = "candidate" if run == report.brief.candidate else "advised simple rule"
            st.caption(literal(f"The {role} is {run.name}: {run.spec.settings}."))
            show_hand_over(study, run.spec, "test", expanded=True)


def _show_blocking(study: StoredStudy, brief: Brief) -> None:
    def block(item: str) -> None:
        change_rules(study, lambda rules: ItemRules.of(rules.only, [*rules.exclude, item]))

    with st.popover("Block an item", icon=":material/block:"):
        st.caption(
            "These items are most often first in a list. To undo a block, open Item rules on Train."
        )
        for item, title in most_listed(brief, MOST_TO_BLOCK)[["item", "title"]].to_numpy():
            label = literal(f"Block {shortened(title)}")
            st.button(label, **action("block", f"{study.id} {item}", partial(block, item)))


def _show_present_and_download(study: StoredStudy, report: Report) -> None:
    def latest() -> str:
        time.sleep(SAVING_SECONDS)
        brief = replace(report.brief, **choices.presentation(study))
        return to_html(report if brief == report.brief else compose(brief))

    st.button(
        "Present",
        icon=":material/slideshow:",
        on_click=st.query_params.update,
        kwargs={"view": "present"},
    )
    download(
        study,
        report.brief.comparison.runs,
        "Download the report",
        latest,
        "report.html",
        "text/html",
        type="primary",
        size=None,
    )


def show_slides(study: StoredStudy, brief: Brief) -> None:
    st.button("Leave", key="leave", icon=":material/close:", on_click=st.query_params.clear)
    if report := report_of(study, brief):
        with st.spinner("Drawing the charts"):
            html = to_slides(report)
        with st.container(key="report-slides"):
            st.iframe(html, height=720, alt="The slides")
