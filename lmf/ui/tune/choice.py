"""What can be done with the run that a search or a constraint chose."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from lmf.study.diagnosis import diagnose
from lmf.study.runs import Spec
from lmf.study.study import Study
from lmf.ui import jobs, session, shell
from lmf.ui.findings import show_findings
from lmf.ui.stages import show_test_figures
from lmf.ui.text import literal
from lmf.ui.widgets import guarded, show_reproduction


def show_choice(study: Study, spec: Spec, controls: Any, keep: Callable[[], object]) -> None:
    run = study.shelf.run_for(spec, spec.short_name)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Keep this run",
            icon=":material/bookmark_add:",
            type="primary",
            disabled=run.kept,
            on_click=guarded(keep),
        )
        if st.button("Load into Train", icon=":material/tune:"):
            session.set_sliders(study, spec.params)
            st.switch_page(shell.page_file("train"))
        if run.kept:
            st.page_link(
                shell.page_file("compare"),
                label=f"Kept as {literal(run.name)}. Compare it",
                icon=":material/compare_arrows:",
            )
    with st.expander("Test figures", icon=":material/visibility:"):
        show_test_figures(study, run)
    with st.expander("Reproduce this run", icon=":material/terminal:"):
        show_reproduction(study, spec, "validation")
    with controls:
        needed = [spec, study.spec("popularity")]
        if all(study.has(one, study.live_stage) for one in needed) or jobs.wait_for(
            f"diagnose {spec.id}", "Checking the run", lambda _: diagnose(study, spec)
        ):
            show_findings(study, diagnose(study, spec), load_into_train=True)
