"""What if: edit a user's history, and see how their list changes."""

from typing import Any

import numpy as np
import streamlit as st

from lmf.charts.one_user import list_moves
from lmf.charts.reactions import interest_in_list
from lmf.data.split_options import CART, HOME, PRODUCT, VISIT
from lmf.explain import one_item, one_user, response
from lmf.explain.moves import churn_formula
from lmf.models.base import Model
from lmf.ui import figures
from lmf.ui.inspect.controls import Choices
from lmf.ui.inspect.models import fitted_model
from lmf.ui.text import literal, show_formulas, show_hint

# For each placement, what a list is made from, and the switch that empties it.
EDITED = {
    HOME: ("the history", "Start as a new user"),
    PRODUCT: ("the given item", "Start with no item"),
    CART: ("the cart", "Start with an empty cart"),
    VISIT: ("the visit", "Start a new visit"),
}


def show_what_if(choices: Choices, row: int) -> None:
    comparison, run = choices.comparison, choices.run
    study, fold, k = comparison.study, comparison.fold, comparison.scoring.k
    if run.spec.variety:
        show_hint(f"{run.name} is re-ranked for variety. Choose a run with no variety.")
        return
    if not run.spec.offers("fold_in"):
        show_hint(
            f"{run.name} cannot score an edited history or basket (fold-in). Choose a run of "
            "Logistic MF."
        )
        return
    above_the_controls = st.container()
    edited, start = EDITED[fold.placement]
    st.caption(f"Add items to {edited}, or remove some, to see how the list changes.")
    is_new = st.toggle(start, key="new user", persist_state="session")
    past = one_user.history(fold, row, run.spec.make_model().training_matrix(fold)).head(
        0 if is_new else None
    )
    whose = f"{study.id} {comparison.stage} {choices.window} {'new' if is_new else row}"
    if fold.has_fallback and past.empty:
        st.caption(
            f"When metrics are calculated, a {fold.noun} with no known item gets the bestsellers. "
            "Here, both lists come from the model."
        )
    finding, adding, removing = st.columns([2, 3, 3], gap="xsmall")
    text = finding.text_input(
        "Find items to add", placeholder="Title or id", key="find to add", persist_state="session"
    )
    matches = one_item.search(fold, text)
    offered = matches[~np.isin(matches, past.index)][: one_item.MOST_MATCHES]
    added = _pick(adding, "Add", whose, choices, offered)
    removed = _pick(
        removing, "Remove", whose, choices, past.index[: one_item.MOST_MATCHES].to_numpy()
    )
    if text and not len(offered):
        show_hint(f"No other training item matches {text}.")
    if (model := fitted_model(choices)) is None:
        return
    if choices.key == "responsiveness" and not fold.has_cases:
        with above_the_controls:
            _show_response(choices, model, row)
    found = one_user.what_if(model, fold, past, added, removed, k)
    if found.is_mostly_popular and not fold.has_cases:
        advice = " A higher activity exponent on Train gives a short history more weight."
        show_hint(
            f"Popularity outweighs this history: a user with no history also gets {found.popular} "
            f"items of this list.{advice * (run.spec.fits_sliders and not past.empty)}"
        )
    figures.show(list_moves(found.moves, f"Top {k} before and after the change"))
    if len(found.risers):
        st.markdown("**The items whose scores rose most**")
        names = {"title": "Item", "before": "Position before", "after": "Position after"}
        st.dataframe(found.risers.rename(columns=names), hide_index=True)
    if fold.has_cases:
        clicks = " Added items are the next clicks, in order." * (fold.placement == VISIT)
        st.caption(f"Both lists leave out the items that you added or removed.{clicks}")
        return
    show_formulas([churn_formula(found.moves, k)])
    st.caption(
        "Both lists come from fold-in: the user is fitted again while the items stay fixed. They "
        "leave out the items that you added or removed. An added item gets the median interaction "
        f"strength, r = {one_user.usual_r(fold, past):g}. The fewer items you must add before a "
        "new interest enters the list, the more responsive the model is."
        + " A new user's few items get extra weight."
        * (past.empty and run.spec.fits_sliders)
    )


def _pick(
    place: Any,
    label: str,
    whose: str,
    choices: Choices,
    offered: np.ndarray,
) -> list[int]:
    """The chosen items stay among the options when the search changes."""
    key, fold = f"{label} {whose}", choices.comparison.fold
    items = np.array(list(dict.fromkeys([*offered, *st.session_state.get(key, [])])), int)
    labels = one_item.typeable_labels(fold, items)
    return place.multiselect(
        label,
        labels,
        format_func=labels.__getitem__,
        key=key,
        placeholder="None",
        wrap=True,
        select_all=False,
        filter_mode="contains",
        persist_state="session",
    )


def _show_response(choices: Choices, model: Model, row: int) -> None:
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
