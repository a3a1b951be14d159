"""Where are the good settings?"""

import streamlit as st

from lmf.report.words import looks_words
from lmf.ui import jobs, shell
from lmf.ui.findings import START_SEARCH
from lmf.ui.tune.grids import show_landscape, show_sweep
from lmf.ui.tune.search import show_search
from lmf.ui.tune.tradeoffs import show_trade_offs
from lmf.ui.widgets import remembered, stage_words

VIEWS = {
    "Landscape": show_landscape,
    "Sweep": show_sweep,
    "Search": show_search,
    "Trade-offs": show_trade_offs,
}

study = shell.open_study("Where are the good settings?")
jobs.require_kernels()
if st.session_state.get(START_SEARCH):
    study.workspace.remember(f"tune view {study.id}", "Search")

with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
    choice = remembered(study, "tune view", "Landscape")
    view = st.segmented_control(
        "View", list(VIEWS), required=True, label_visibility="collapsed", **choice
    )
    st.caption(f"{stage_words(study, study.live_stage)}. {looks_words(study)}", width="content")

controls, results = shell.controls_and_results()
with results:
    VIEWS[str(view)](study, controls)
