"""One user's responsiveness, worked out."""

import streamlit as st

from lmf.charts.reactions import interest_in_list
from lmf.explain import response
from lmf.models.base import Model
from lmf.ui import figures
from lmf.ui.formulas import show_formulas
from lmf.ui.inspect.controls import Choices
from lmf.ui.text import literal, show_hint


def show_response(choices: Choices, model: Model, row: int) -> None:
    top_k = choices.comparison.top_k(choices.run)
    if (found := response.of_user(model, top_k, row)) is None:
        show_hint(
            "Responsiveness is not measured for this user. It needs a training history, and a "
            "group of items that is new to the user."
        )
        return
    st.markdown(
        f"This user is given a new interest: **{literal(found.interest)}** and the items that are "
        "most similar to it. They are added to the history one at a time."
    )
    show_formulas([found.formula])
    figures.show(interest_in_list(found.counts, top_k.k))
    st.markdown("**Try your own changes**")
