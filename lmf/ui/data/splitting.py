"""The controls that choose the placement, and how the data is split."""

from datetime import date
from typing import Any

import streamlit as st

from lmf.data import split_options
from lmf.data.calendar import day_of
from lmf.data.split_options import BACKTEST, BASKET_METHODS, METHODS, PLACEMENTS, TIMED_METHODS
from lmf.errors import InputError, without_flag
from lmf.report.words import joined
from lmf.ui import session
from lmf.ui.data.settings import FIRST_DAY, LAST_DAY
from lmf.ui.tab import Latest
from lmf.ui.text import literal, scroll_to, show_error
from lmf.ui.widgets import bound
from lmf.workspace.lineage import Lineage
from lmf.workspace.loading import open_latest
from lmf.workspace.split_choices import change_split, unsupported_placements
from lmf.workspace.stored_study import StoredStudy

FALLBACKS = {"recent": "Recent bestsellers", "none": "No list"}
MADE_FROM = {
    split_options.HOME: "From the user's history",
    split_options.PRODUCT: "From the one item on the page",
    split_options.CART: "From the items in the cart",
    split_options.VISIT: "From this visit's clicks so far",
}
BASKET_SPLITS = METHODS | {
    "holdout": "Whole baskets are split at random: 70% train, 10% validation and 20% test.",
    "time": "Whole baskets are split by time: 70% train, then 10% validation and 20% test.",
}
_REFUSAL = Latest("split refused", "")


def _option(
    lineage: Lineage, name: str, shown: Any, labels: dict[str, str] | None = None
) -> dict[str, Any]:
    """Arguments for a widget that sets one option. A refused choice leaves the split as it was."""

    def save(value: Any) -> None:
        try:
            with open_latest(session.workspace(), lineage) as latest:
                change_split(latest, name, value)
        except InputError as refusal:
            _REFUSAL.set(without_flag(refusal.message))

    return bound(f"split {name} of {lineage.key}", shown, save, labels)


def show_split(study: StoredStudy, lineage: Lineage) -> None:
    _show_placement(study, lineage)
    options, timed = study.options, study.data.has_times
    methods = {
        method: method.capitalize()
        for method in METHODS
        if (timed or method not in TIMED_METHODS)
        and (method in BASKET_METHODS or not options.has_cases)
    }
    st.selectbox(
        "Split",
        help="The split divides the data into train, validation and test. Each run belongs to one "
        "split, and you see it again when you return to that split."
        + ("" if timed else " A backtest and the other time-based splits need a time column."),
        **_option(lineage, "method", study.method, methods),
    )
    own_test = study.data.given_test is not None
    st.caption(
        "Your test file is the test part. This split only takes the validation part from the main "
        "file."
        if own_test
        else (BASKET_SPLITS if options.has_cases else METHODS)[study.method]
    )
    if study.method == BACKTEST:
        _show_calendar(study, lineage)
    if options.is_timed or options.has_cases:
        _show_rules(study, lineage)
    if not (options.is_timed or own_test):
        meaning = (
            "Choose 2 or more for cross-validation. Each fold has a different test part, and the "
            "metrics are averaged over all folds."
        )
        st.number_input(
            "Folds", min_value=1, help=meaning, **_option(lineage, "folds", options.folds)
        )
    draws_given = options.placement in (split_options.PRODUCT, split_options.CART)
    if draws_given or study.method not in ("time", BACKTEST):
        st.number_input("Seed of the split", min_value=0, **_option(lineage, "seed", study.seed))
    if refusal := _REFUSAL.take():
        with st.container(key="split-refusal"):
            show_error(f"The split was not changed. {refusal}")
            scroll_to("split-refusal", refusal)


def _show_placement(study: StoredStudy, lineage: Lineage) -> None:
    causes = unsupported_placements(study)
    labels = {one: words.capitalize() for one, words in PLACEMENTS.items() if one not in causes}
    st.radio(
        "Where will the list be shown?",
        captions=[MADE_FROM[one] for one in labels],
        help="The place decides what a list is made from, and the best model often depends on it. "
        "Each place has its own split and its own runs.",
        **_option(lineage, "placement", study.options.placement, labels),
    )
    with st.container(gap="xsmall"):
        for cause in sorted(set(causes.values())):
            names = [words for one, words in PLACEMENTS.items() if causes.get(one) == cause]
            st.caption(f"**Not offered: {joined(names)}.** {literal(cause)}")
        if study.options.has_cases:
            st.caption(literal(" ".join(map(without_flag, study.split.baskets.notices))))


def _show_calendar(study: StoredStudy, lineage: Lineage) -> None:
    options, (first, latest) = study.options, map(day_of, study.data.log.span)
    st.date_input(
        "Cut date",
        None,
        FIRST_DAY,
        LAST_DAY,
        format="YYYY-MM-DD",
        help=f"The first day of the first test window. The data runs from {first} to {latest}. If "
        "you choose a later date, windows that no longer fit in the data are removed.",
        **_option(lineage, "cut", date.fromisoformat(str(options.cut))),
    )
    horizon, windows = st.columns(2, gap="xsmall")
    meaning = "The length of each window, in days."
    horizon.number_input(
        "Horizon", step=1, help=meaning, **_option(lineage, "horizon", options.horizon)
    )
    meaning = (
        "The number of test windows after the validation window. Each model is fitted again for "
        "each window."
    )
    windows.number_input(
        "Windows", step=1, help=meaning, **_option(lineage, "windows", options.windows)
    )


def _show_rules(study: StoredStudy, lineage: Lineage) -> None:
    options = study.options
    had, label, cold = (
        (
            "was already clicked in this visit",
            "If no given item is known",
            "cases with no given item that is in the",
        )
        if options.has_cases
        else ("the user already has in the training data", "New users get", "users with no")
    )
    if options.may_count_repeats:
        st.segmented_control(
            "Repeats",
            ("count", "exclude"),
            format_func=str.capitalize,
            required=True,
            width="stretch",
            help=f"A repeat is an item that {had}. With Count, it can be recommended again and can "
            "be a hit. With Exclude, only new items can.",
            **_option(lineage, "repeats", options.repeats_rule),
        )
    st.selectbox(
        label,
        list(FALLBACKS),
        format_func=FALLBACKS.__getitem__,
        help=f"Cold start: {cold} training data get this fallback list, which is the same in "
        "every run. With “No list”, they score 0.",
        **_option(lineage, "fallback", "recent" if options.has_fallback else "none"),
    )
