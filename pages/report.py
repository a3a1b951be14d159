"""The Report page: a decision and its evidence, as one file or as slides."""

import streamlit as st

from lmf.ui import jobs, own_models, shell, stages
from lmf.ui.banners import show_other_splits
from lmf.ui.report import choices, controls, missing, views

study = shell.open_study("Report: get a decision and share it")
jobs.require_kernels()
st.html(views.STYLE)
runs = choices.offered_runs(study)
if not stages.finished(choices.on_validation(study, runs)):
    st.stop()
brief = choices.brief_of(study, runs)
gone = missing.check_runs(study, brief, runs)

if views.is_presenting() and not gone:
    views.show_slides(study, brief)
else:
    left, right = shell.controls_and_results()
    with left:
        controls.show_controls(study, brief, runs, gone)
        show_other_splits(study, expanded=not study.runs.kept())
    with right:
        own_models.show_failures(study)
        with st.container():
            missing.offer_latest_import(study, brief, [] if gone else runs)
        if gone:
            missing.show_missing(study, brief, gone)
        elif report := views.report_of(study, brief):
            views.show_report(study, report)
