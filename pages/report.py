"""What do I tell the people who decide?"""

import streamlit as st

from lmf.ui import jobs, own_models, shell, stages
from lmf.ui.report import choices, controls, views

study = shell.open_study("What do I tell the people who decide?")
jobs.require_kernels()
st.html(views.STYLE)
runs = choices.offered_runs(study)
if not stages.finished(choices.on_validation(study, runs)):
    st.stop()
brief = choices.brief_of(study, runs)

if views.is_presenting():
    views.show_slides(brief)
else:
    left, right = shell.controls_and_results()
    with left:
        controls.show_controls(brief, runs)
    with right:
        own_models.show_failures(study)
        if report := views.report_of(brief):
            views.show_report(report)
