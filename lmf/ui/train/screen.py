"""The sliders as this tab shows them. Another tab may have moved the stored ones since."""

import streamlit as st

from lmf.study.runs import Spec
from lmf.workspace.stored_study import StoredStudy


def _key(study: StoredStudy) -> str:
    return f"sliders on screen {study.id}"


def show_stored(study: StoredStudy) -> Spec:
    st.session_state[_key(study)] = spec = study.sliders
    return spec


def shown(study: StoredStudy) -> Spec:
    """With every move that was made in this tab, even if the page has not been drawn since."""
    return st.session_state[_key(study)]


def move_to(study: StoredStudy, spec: Spec) -> None:
    study.set_sliders(spec.params, spec.variety)
    st.session_state[_key(study)] = spec
