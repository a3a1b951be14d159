"""What every page must say about the split before it shows a figure."""

import streamlit as st

from lmf.report.words import joined
from lmf.study.comparison import Comparison
from lmf.study.fairness import LEAK
from lmf.study.loading import on_corrected_split, put_on_show
from lmf.study.runs import IMPORTED
from lmf.study.split_choices import (
    change_split,
    count_repeats,
    has_same_rows_with_repeats,
    repeats_to_ask_about,
)
from lmf.study.study import Study
from lmf.ui.text import literal, show_notice
from lmf.ui.widgets import guarded

ANSWERS = {"count": "Yes, repeats count", "exclude": "No, only new items count"}
_CORRECTED = "split corrected"


def show_banners(study: Study) -> None:
    if study.leaks:
        _show_leak(study)
    elif share := repeats_to_ask_about(study):
        _ask_about_repeats(study, share)


def was_just_corrected() -> bool:
    """True once, after the click that moves the runs to the corrected split."""
    return bool(st.session_state.pop(_CORRECTED, False))


def show_unfair_lists(*comparisons: Comparison) -> None:
    for comparison in comparisons:
        for run in comparison.runs:
            if faults := comparison.faults(run):
                show_notice(f"{run.name}: {' '.join(fault.message.sentence for fault in faults)}")
    offer_to_count_repeats(*comparisons)


def offer_to_count_repeats(*comparisons: Comparison) -> None:
    study = comparisons[0].study
    kinds = {fault.kind for one in comparisons for run in one.runs for fault in one.faults(run)}
    if "repeats" in kinds and study.data.given_test is None:
        label, tip = "Count repeats", "The imported lists are judged again, with all their rows."
        if not has_same_rows_with_repeats(study):
            label = "Count repeats in a backtest"
            tip = "The lists must then be made from its training rows, and imported again."
        st.button(label, help=tip, on_click=guarded(count_repeats), args=(study,))


def _show_leak(study: Study) -> None:
    def rerun() -> None:
        put_on_show(on_corrected_split(study))
        st.session_state[_CORRECTED] = True

    imported = [run.name for run in study.runs.kept() if run.spec.model == IMPORTED]
    with st.container(border=True, gap="xsmall", key="banner"):
        st.markdown(f":orange[:material/warning:] {LEAK}")
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Rerun on the corrected split", type="primary", on_click=guarded(rerun))
            st.caption(
                "The kept runs are fitted again, and this split stays available on Data. Imported "
                "lists must be made from the new training rows and imported again"
                + (f": {literal(joined(imported))}" if imported else "."),
                width="stretch",
            )


def _ask_about_repeats(study: Study, share: float) -> None:
    kept = " Models kept so far stay with that choice, on Data." if study.runs.kept() else ""
    with st.container(
        border=True, horizontal=True, vertical_alignment="center", wrap=False, key="banner"
    ):
        st.markdown(
            "**Does it count as a success to recommend something that the user has bought "
            f"before?**  \n{share:.0%} of what users chose in the test period were such repeats, "
            f"so the answer can change which run wins. Until you answer, they are excluded.{kept}",
            width="stretch",
        )
        st.button(ANSWERS["count"], on_click=guarded(count_repeats), args=(study,))
        exclude = (study, "repeats", "exclude")
        st.button(ANSWERS["exclude"], on_click=guarded(change_split), args=exclude)
