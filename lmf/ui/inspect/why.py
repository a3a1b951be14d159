"""Why this item: one score, split into its terms."""

import streamlit as st

from lmf.charts.one_user import waterfall
from lmf.errors import InputError
from lmf.explain import one_user
from lmf.ui import figures
from lmf.ui.inspect.controls import Choices, item_in_address, pick_item
from lmf.ui.inspect.models import fitted_model
from lmf.ui.text import show_formulas, show_hint

FORMULA = (
    r"s_{ui} = \sum_{j \in \text{history}} \frac{c_{uj} (1 - p_{uj})\, y_j \cdot y_i}{\lambda}"
    r" - \sum_{\text{all } j} \frac{p_{uj}\, y_j \cdot y_i}{\lambda} + \beta_i + \beta_u"
)


def show_why(choices: Choices, row: int) -> None:
    top_k = choices.comparison.top_k(choices.run)
    fold = top_k.fold
    if fold.has_cases:
        show_hint(
            "This view splits up the score of a user whom the model was trained on, so it is only "
            "for the home page. To see what a given item does to this list, remove it in What if."
        )
        return
    if fold.train_row[row] < 0:
        show_hint(f"{one_user.no_history_words(fold)} There is no score to explain.")
        return
    if not choices.run.spec.offers("explain"):
        show_hint("Explaining a score needs Logistic MF's factors. Choose a run of that model.")
        return
    if not (labels := one_user.explainable(top_k, row)):
        show_hint("This user has no list, so there is no score to explain. Pick another.")
        return
    for item in item_in_address(fold, "why"):  # A smaller K, or another run, may not list it.
        labels.setdefault(item, f"{fold.data.item_labels[item]} (not in the top {top_k.k})")
    item = pick_item(fold, "why", labels, width=480)
    model = fitted_model(choices)
    if model is None:
        return
    try:
        found = model.explain(
            model.training_matrix(fold), fold.train_row[row], fold.train_column[item]
        )
    except InputError as reason:
        show_hint(str(reason))
        return
    figures.show(waterfall(one_user.causes(found, fold, row), found.score))
    parts = (found.all_items, found.item_bias, found.user_bias, *found.weighted.values())
    formula = " + ".join([FORMULA, *(one_user.WEIGHTED_TERMS[name][1] for name in found.weighted)])
    terms = " ".join([f"{found.history.sum():z.3f}", *(f"{part:+z.3f}" for part in parts)])
    show_formulas([rf"{formula} = {terms} = \mathbf{{{found.score:z.3f}}}"])
    st.caption(
        "For the terms to add up exactly, the user is first fitted again while the items stay "
        "fixed (fold-in). The user's list was ranked by the scores of the last training epoch, "
        "which may differ a little. In the formula, $y$ is an item's factors, $c$ the confidence, "
        r"$p$ the sigmoid of a score, and $\beta$ a bias."
    )
