"""What can be done with the run that a search or a constraint chose."""

from typing import Any

import streamlit as st

from lmf.study.runs import Spec
from lmf.tuning.diagnosis import diagnose
from lmf.ui import jobs, shell
from lmf.ui.findings import show_findings
from lmf.ui.handover import show_hand_over
from lmf.ui.stages import show_test_figures
from lmf.ui.text import literal
from lmf.ui.widgets import keep_form
from lmf.workspace.stored_study import StoredStudy


def show_choice(study: StoredStudy, spec: Spec, controls: Any, name: str, trials: int) -> None:
    """`name` is the one offered, and `trials` the number of runs that it was chosen from."""
    run = study.runs.run_for(spec, spec.short_name)

    def keep(typed: str) -> None:
        on_sliders = spec == study.sliders
        study.runs.keep_new(spec, typed or name, trials, on_sliders=on_sliders)
        study.choices.candidate.set(spec.id)

    st.caption(literal(f"Settings of this run: {spec.settings}."))
    with st.container(horizontal=True, vertical_alignment="center"):
        if not run.kept:
            keep_form(spec.id, "Keep this run", name, keep, type="primary", width=400)
        if st.button("Load into Train", key=f"load {spec.id}", icon=":material/tune:"):
            study.set_sliders(spec.params, spec.variety)
            st.switch_page(shell.page_file("train"))
        if run.kept:
            st.page_link(
                shell.page_file("compare"),
                label=f"Kept as {literal(run.name)}. Open Compare",
                icon=":material/compare_arrows:",
            )
    with st.expander("Test figures", icon=":material/visibility:"):
        show_test_figures(study, run)
    show_hand_over(study, spec, study.live_stage)
    with controls:
        needed = [spec, *(rule.spec for rule in study.simple_rules())]
        if all(study.has(one, study.live_stage) for one in needed) or jobs.wait_for(
            f"diagnose {spec.id}", "Checking the run", lambda _: diagnose(study, spec)
        ):
            show_findings(study, diagnose(study, spec), load_into_train=True)
