"""Tune: landscapes, sweeps, searches and trade-offs."""

import streamlit as st

from lmf.report.words import looks_words
from lmf.ui import jobs, shell
from lmf.ui.tune.grids import show_landscape, show_sweep
from lmf.ui.tune.search import show_search
from lmf.ui.tune.tradeoffs import show_trade_offs
from lmf.ui.widgets import is_requested, remembered, stage_words

VIEWS = {
    "landscape": show_landscape,
    "sweep": show_sweep,
    "search": show_search,
    "trade-offs": show_trade_offs,
}

study = shell.open_study("Tune: find good hyperparameters")
jobs.require_kernels()
if is_requested("search", study):
    study.choices.tune_view.set("search")

with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
    choice = remembered(study.choices.tune_view, {key: key.capitalize() for key in VIEWS})
    view = st.segmented_control("View", required=True, label_visibility="collapsed", **choice)
    st.caption(f"{stage_words(study, study.live_stage)}. {looks_words(study)}", width="content")

controls, results = shell.controls_and_results()
with results:
    VIEWS[str(view)](study, controls)
