"""What can be done with the run that a search or a constraint chose."""

from typing import Any

import streamlit as st

from lmf.store.names import LONGEST_NAME
from lmf.study.runs import Spec
from lmf.study.study import Study
from lmf.tuning.diagnosis import diagnose
from lmf.ui import jobs, session, shell
from lmf.ui.findings import show_findings
from lmf.ui.handover import show_hand_over
from lmf.ui.stages import show_test_figures
from lmf.ui.text import literal
from lmf.ui.widgets import guarded


def show_choice(study: Study, spec: Spec, controls: Any, name: str, trials: int) -> None:
    """`name` is the one offered, and `trials` the number of runs that it was chosen from."""
    run, key = study.runs.run_for(spec, spec.short_name), f"name for {spec.id}"

    def keep() -> None:
        typed, on_sliders = st.session_state[key].strip(), spec == session.slider_spec(study)
        study.runs.keep(spec, typed or name, trials=trials, on_sliders=on_sliders)
        study.workspace.remember(f"candidate {study.id}", spec.id)

    with st.container(horizontal=True, vertical_alignment="center"):
        if not run.kept:
            with (
                st.form("keep", border=False, width="content"),
                st.container(horizontal=True, wrap=False, gap="xsmall"),
            ):
                st.text_input(
                    "Name this run",
                    key=key,
                    placeholder=name,
                    max_chars=LONGEST_NAME,
                    label_visibility="collapsed",
                    width=260,
                )
                st.form_submit_button(
                    "Keep this run",
                    icon=":material/bookmark_add:",
                    type="primary",
                    on_click=guarded(keep),
                )
        if st.button("Load into Train", icon=":material/tune:"):
            session.load_into_sliders(study, spec)
            st.switch_page(shell.page_file("train"))
        if run.kept:
            st.page_link(
                shell.page_file("compare"),
                label=f"Kept as {literal(run.name)}. Compare it",
                icon=":material/compare_arrows:",
            )
    with st.expander("Test figures", icon=":material/visibility:"):
        show_test_figures(study, run)
    show_hand_over(study, spec, study.live_stage)
    with controls:
        needed = [spec, study.spec("popularity")]
        if all(study.has(one, study.live_stage) for one in needed) or jobs.wait_for(
            f"diagnose {spec.id}", "Checking the run", lambda _: diagnose(study, spec)
        ):
            show_findings(study, diagnose(study, spec), load_into_train=True)
