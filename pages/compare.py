"""Which run is better, on what, and is the difference real?"""

import streamlit as st

from lmf.report.words import looks_words
from lmf.ui import jobs, own_models, shell, stages
from lmf.ui.compare import certainty, controls, opponents, runs, views
from lmf.ui.elsewhere import show_other_splits

VIEWS = {
    "table": views.show_table,
    "differences": certainty.show_differences,
    "segments": certainty.show_segments,
    "ratings": views.show_ratings,
    "k": views.show_ranking,
    "dcg": views.show_gains,
    "catalogue": views.show_catalogue,
    "reactions": views.show_reactions,
    "libraries": views.show_conventions,
}

study = shell.open_study("Which run is better, and are we sure?")
jobs.require_kernels()
controls.follow_link(study)
own_models.add_to(study)

left, right = shell.controls_and_results()
with left:
    with st.container(border=True):
        choices = controls.show_controls(study)
    opponents.show_opponent_buttons(study)
    show_other_splits(study, expanded=not study.runs.kept())
    background = st.container()

comparison = choices.comparison
with right:
    with st.container(key="verdict"):
        opponents.show_opponent_progress(study)
        own_models.show_failures(study)
        allowed = comparison.stage != "test" or stages.may_see_test(comparison, choices.key)
        ready = allowed and stages.finished(comparison)
        if ready:
            certainty.show_verdict(choices)
            st.caption(stages.period_and_rules(comparison))
            runs.show_problems(choices)
    *tabs, runs_tab = st.tabs(
        [controls.TABS[key] for key in (*VIEWS, "runs")], key=controls.VIEW, on_change="rerun"
    )
    for tab, show in zip(tabs, VIEWS.values(), strict=True):
        if ready and tab.open:
            with tab:
                show(choices)
    if runs_tab.open:
        with runs_tab:
            runs.show_runs(study, comparison.stage)

if ready:
    with background:
        stages.measure_in_background(comparison)
        st.caption(f"{stages.audience_words(comparison)} {looks_words(study)}")
