"""Compare: which run is better, on which metrics, and whether the difference is significant."""

import streamlit as st

from lmf.report.words import looks_words
from lmf.ui import jobs, own_models, shell, stages
from lmf.ui.banners import show_other_splits, show_unfair
from lmf.ui.compare import adding_runs, certainty, controls, runs, tabs

study = shell.open_study("Compare: see which run is better")
jobs.require_kernels()
tabs.follow_link(study)
own_models.add_to(study)
if not stages.simple_rules_finished(study):
    st.stop()

left, right = shell.controls_and_results()
with left:
    with st.container(border=True):
        choices = controls.show_controls(study)
    adding_runs.show_buttons(study)
    show_other_splits(study, expanded=not study.runs.kept())
    background = st.container()

comparison = choices.comparison
with right:
    with st.container(key="verdict"):
        with st.container():  # Always drawn, or the verdict would show twice while it moves.
            adding_runs.show_progress(study)
            own_models.show_failures(study)
        before_look = st.container()
        allowed = comparison.stage != "test" or stages.may_see_test(comparison, choices.key)
        if not allowed:
            with before_look:
                show_unfair(study, comparison)
        ready = allowed and stages.finished(comparison)
        if ready:
            certainty.show_verdict(choices)
            st.caption(stages.period_and_rules(comparison))
            runs.show_problems(choices)
    tabs.show_tabs(choices, ready)

if ready:
    with background:
        stages.measure_in_background(comparison)
        st.caption(f"{stages.audience_words(comparison)} {looks_words(study)}")
