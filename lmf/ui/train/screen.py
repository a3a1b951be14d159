"""The sliders as this tab shows them. Another tab may have moved the stored ones since."""

import streamlit as st

from lmf.study.runs import Spec
from lmf.study.study import Study
from lmf.ui import session


def _key(study: Study) -> str:
    return f"sliders on screen {study.id}"


def show_stored(study: Study) -> Spec:
    st.session_state[_key(study)] = spec = session.slider_spec(study)
    return spec


def shown(study: Study) -> Spec:
    """With every move that was made in this tab, even if the page has not been drawn since."""
    return st.session_state[_key(study)]


def move_to(study: Study, spec: Spec) -> None:
    session.load_into_sliders(study, spec)
    st.session_state[_key(study)] = spec
