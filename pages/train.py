"""Train: the effect of alpha, lambda and factors on this data."""

import streamlit as st

from lmf.study.comparison import Comparison
from lmf.tuning.diagnosis import diagnose
from lmf.ui import jobs, session, shell
from lmf.ui.findings import show_findings
from lmf.ui.handover import show_hand_over
from lmf.ui.stages import show_test_figures
from lmf.ui.train.controls import put_on_screen, show_controls, show_keep
from lmf.ui.train.live import show_fit
from lmf.ui.train.rules import show_rules
from lmf.ui.user_gain import show_user_gain

study = shell.open_study("Train: move the sliders and watch the metrics")
jobs.require_kernels()
run = study.runs.run_for(put_on_screen(study))

controls, results = shell.controls_and_results()
with controls.container(border=True):
    lines, metric = show_controls(study, run.spec)
    show_rules(study)
    show_keep(study, run)

with results:
    if show_fit(study, run, lines, metric):
        with controls:
            show_findings(study, diagnose(study, run.spec))
        show_user_gain(Comparison(study, [run], study.live_stage, session.scoring()), run)
        with st.expander("Test figures", icon=":material/visibility:"):
            show_test_figures(study, run)
        show_hand_over(study, run.spec, study.live_stage)
