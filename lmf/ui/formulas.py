"""Formulas with their numbers filled in."""

from collections.abc import Sequence
from typing import Literal

import streamlit as st


def show_formulas(
    formulas: Sequence[str], height: Literal["content", "stretch"] = "content"
) -> None:
    """Side by side where they fit. Inline maths can break at a sign where they do not."""
    if formulas:
        with st.container(
            border=True, horizontal=True, vertical_alignment="center", gap="small", height=height
        ):
            for formula in formulas:
                st.markdown(rf"$\displaystyle {formula} \quad$", width="content")
