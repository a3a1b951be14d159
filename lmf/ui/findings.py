"""A diagnosis, each finding with a next step that one click applies."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from lmf.tuning.diagnosis import Finding
from lmf.ui import shell
from lmf.ui.text import literal
from lmf.ui.widgets import guarded, make_request
from lmf.workspace.stored_study import StoredStudy


def show_finding(
    title: str, evidence: str, step: str, key: str, apply: Callable[[], None] | None
) -> bool:
    with st.container(border=True, gap="xsmall"):
        st.markdown(f":orange[:material/warning:] **{title}**")
        st.caption(literal(evidence))
        return st.button(
            step, key=f"finding {key} {step}", size="small", on_click=apply and guarded(apply)
        )


def show_findings(
    study: StoredStudy, findings: list[Finding], load_into_train: bool = False
) -> None:
    for found in findings:
        apply = partial(study.set_sliders, found.params, found.variety) if found.params else None
        if show_finding(found.title, found.evidence, found.step, found.key, apply):
            if apply is None:
                make_request("search", study)
                st.switch_page(shell.page_file("tune"))
            if load_into_train:
                st.switch_page(shell.page_file("train"))
