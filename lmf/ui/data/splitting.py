"""The controls that choose how the data is split."""

from datetime import date
from typing import Any

import streamlit as st

from lmf.data.calendar import day_of
from lmf.data.split_options import BACKTEST, METHODS, TIMED_METHODS
from lmf.errors import InputError, without_flag
from lmf.ui import session
from lmf.ui.banners import SPLITS
from lmf.ui.data.settings import FIRST_DAY, LAST_DAY
from lmf.ui.tab import Latest
from lmf.ui.text import scroll_to, show_error
from lmf.ui.widgets import bound
from lmf.workspace.lineage import Lineage
from lmf.workspace.loading import open_latest
from lmf.workspace.split_choices import change_split
from lmf.workspace.stored_study import StoredStudy

REPEATS = {"count": "Count", "exclude": "Exclude"}
FALLBACKS = {"recent": "Recent bestsellers", "none": "No list"}
_REFUSAL = Latest("split refused", "")


def _option(lineage: Lineage, name: str, shown: Any) -> dict[str, Any]:
    """Arguments for a widget that sets one option. A refused choice leaves the split as it was."""

    def save(value: Any) -> None:
        try:
            with open_latest(session.workspace(), lineage) as latest:
                change_split(latest, name, value)
        except InputError as refusal:
            _REFUSAL.set(without_flag(refusal.message))

    return bound(f"split {name} of {lineage.key}", shown, save)


def show_split(study: StoredStudy, lineage: Lineage) -> None:
    options, timed = study.options, study.data.has_times
    st.selectbox(
        "Split",
        [method for method in METHODS if timed or method not in TIMED_METHODS],
        format_func=SPLITS.__getitem__,
        help="The split divides the data into train, validation and test. Each run belongs to one "
        "split, and you see it again when you return to that split."
        + ("" if timed else " A backtest and the other time-based splits need a time column."),
        **_option(lineage, "method", study.method),
    )
    own_test = study.data.given_test is not None
    st.caption(
        "Your test file is the test part. This split only takes the validation part from the main "
        "file."
        if own_test
        else METHODS[study.method]
    )
    if study.method == BACKTEST:
        _show_calendar(study, lineage)
    if options.is_timed:
        _show_rules(study, lineage)
    elif not own_test:
        meaning = (
            "Choose 2 or more for cross-validation. Each fold has a different test part, and the "
            "metrics are averaged over all folds."
        )
        st.number_input(
            "Folds", min_value=1, help=meaning, **_option(lineage, "folds", options.folds)
        )
    if study.method not in ("time", BACKTEST):
        st.number_input("Seed of the split", min_value=0, **_option(lineage, "seed", study.seed))
    if refusal := _REFUSAL.take():
        with st.container(key="split-refusal"):
            show_error(f"The split was not changed. {refusal}")
            scroll_to("split-refusal", refusal)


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
    st.segmented_control(
        "Repeats",
        list(REPEATS),
        format_func=REPEATS.__getitem__,
        required=True,
        width="stretch",
        help="A repeat is an item that the user already has in the training data. With Count, it "
        "can be recommended again and can be a hit. With Exclude, only new items can.",
        **_option(lineage, "repeats", options.repeats_rule),
    )
    st.selectbox(
        "New users get",
        list(FALLBACKS),
        format_func=FALLBACKS.__getitem__,
        help="Cold start: users with no training data get this fallback list, which is the same "
        "in every run. With “No list”, they score 0.",
        **_option(lineage, "fallback", "recent" if options.has_fallback else "none"),
    )
