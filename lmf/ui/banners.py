"""Warnings and questions about the split, and links to the other splits that have kept runs."""

from functools import partial
from typing import get_args

import streamlit as st

from lmf.data.notices import no_history
from lmf.data.split_options import PLACEMENTS
from lmf.report.words import counted, joined
from lmf.study.comparison import Comparison
from lmf.study.fairness import LEAK
from lmf.study.leaks import HitFault
from lmf.study.runs import IMPORTED
from lmf.ui.text import literal, show_notice
from lmf.ui.widgets import action
from lmf.workspace.loading import on_corrected_split, open_latest, put_on_show
from lmf.workspace.split_choices import repeats_to_ask_about, set_repeats, start_test_on
from lmf.workspace.stored_study import StoredStudy, carry_runs, kept_elsewhere, runs_to_carry

ANSWERS = {"count": "Yes, repeats count", "exclude": "No, only new items count"}
_CARRIED = "runs carried over"


def show_banners(study: StoredStudy) -> None:
    if study.leaks:
        _show_leak(study)
    elif share := repeats_to_ask_about(study):
        _ask_about_repeats(study, share)
    earlier = study.dataset_choices.earlier.get()
    if earlier and earlier != study.dataset_choices.answered_earlier.get():
        _offer_earlier_runs(study, earlier)


def has_runs_to_fit() -> bool:
    """True once, after a click that has carried kept runs over to the split on show."""
    return bool(st.session_state.pop(_CARRIED, False))


def show_unfair(study: StoredStudy, *comparisons: Comparison) -> None:
    for notice in no_history(comparisons[0].folds):
        show_notice(notice)
    for comparison in comparisons:
        for run in comparison.runs:
            if faults := comparison.faults(run):
                show_notice(f"{run.name}: {' '.join(fault.message.sentence for fault in faults)}")
    offer_remedies(study, *comparisons)


def offer_remedies(study: StoredStudy, *comparisons: Comparison) -> None:
    faults = {run: one.faults(run) for one in comparisons for run in one.runs}
    for run, found in faults.items():
        kind, subject = found[0].kind if found else None, run.spec.id
        if kind in get_args(HitFault):
            label = f"I confirm that {run.name} never saw the test rows"
            st.button(literal(label), **action("trust", subject, partial(study.trust, run.spec)))
        elif kind == "too late" and found[0].message.flag:
            day = run.spec.params["made_on"][0]
            move = action("move", subject, partial(start_test_on, study, day))
            st.button(f"Start the test on {day}", help="Your kept runs are fitted again.", **move)
    kinds = {fault.kind for found in faults.values() for fault in found}
    if "repeats" in kinds and study.data.given_test is None:
        label, tip = (
            "Count repeats",
            "The imported lists are evaluated again, including the items that users already had.",
        )
        if not (study.options.by_rows or study.options.has_cases):
            label = "Count repeats in a backtest"
            tip = (
                "You must then make the lists from the backtest's training rows, and import them "
                "again."
            )
        st.button(
            label, help=tip, **action("count", study.id, partial(set_repeats, study, "count"))
        )


def _show_leak(study: StoredStudy) -> None:
    def rerun() -> None:
        put_on_show(on_corrected_split(study))
        st.session_state[_CARRIED] = True

    imported = [run.name for run in study.runs.kept() if run.spec.model == IMPORTED]
    with st.container(border=True, gap="xsmall", key="banner"):
        st.markdown(f":orange[:material/warning:] {LEAK}")
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(
                "Rerun on the corrected split", type="primary", **action("correct", study.id, rerun)
            )
            st.caption(
                "The kept runs will be fitted again, and you can still open the old split on the "
                "Data page. Imported lists must be made from the new training rows and imported "
                "again" + (f": {literal(joined(imported))}" if imported else "."),
                width="stretch",
            )


def _ask_about_repeats(study: StoredStudy, share: float) -> None:
    lineage = study.workspace.lineages.of(study.dataset.id)

    def answer(repeats: str) -> None:
        # The click may end the typing of a filter or of a split option.
        with open_latest(study.workspace, lineage) as latest:
            set_repeats(latest, repeats)

    now = "count" if study.options.counts_repeats else "are excluded"
    kept = " If you change that, your kept runs stay with this split." * bool(study.runs.kept())
    before, chosen = (
        ("was already clicked in this visit", "clicks")
        if study.options.has_cases
        else ("the user has bought before", "items that users chose")
    )
    with st.container(
        border=True, horizontal=True, vertical_alignment="center", wrap=False, key="banner"
    ):
        st.markdown(
            f"**Does it count as a success to recommend something that {before}?**  \n{share:.0%} "
            f"of the {chosen} in the validation period were such repeats, so your answer can "
            f"change which run is best. Until you answer, repeats {now}.{kept}",
            width="stretch",
        )
        for repeats, label in ANSWERS.items():
            st.button(label, **action(f"{repeats} repeats", lineage.key, partial(answer, repeats)))


def _offer_earlier_runs(study: StoredStudy, earlier_id: str) -> None:
    studies = [one for one in kept_elsewhere(study) if one.dataset.id == earlier_id]
    kept = [run for one in studies for run in one.runs.kept()]
    can_rerun = any(runs_to_carry(one, study) for one in studies)
    imported = [run.name for run in kept if run.spec.model == IMPORTED]
    if not (can_rerun or imported):
        return

    def dismiss() -> None:
        study.dataset_choices.answered_earlier.set(earlier_id)

    def rerun() -> None:
        for one in studies:
            carry_runs(one, study)
        dismiss()
        put_on_show(study)
        st.session_state[_CARRIED] = True

    with st.container(border=True, horizontal=True, vertical_alignment="center", key="banner-runs"):
        st.markdown(
            "**Your change created a new data set, so earlier results do not apply to it.**  \n"
            + literal(
                f"The earlier data set is kept as {studies[0].dataset.name}, with "
                f"{counted(len(kept), 'run')}."
                + (f" You must import these lists again: {joined(imported)}." if imported else "")
            ),
            width="stretch",
        )
        if can_rerun:
            st.button("Rerun the kept runs", type="primary", **action("rerun", study.id, rerun))
        st.button("No, thanks", **action("decline", study.id, dismiss))


def show_other_splits(study: StoredStudy, expanded: bool = True) -> None:
    with st.container():
        if others := kept_elsewhere(study):
            with st.expander("Other splits with kept runs", expanded=expanded):
                for other in others:
                    _show_row(other, is_of_other_data=other.dataset.id != study.dataset.id)


def _show_row(other: StoredStudy, is_of_other_data: bool) -> None:
    data = f"{literal(other.dataset.name)} · " * is_of_other_data
    kept = counted(len(other.runs.kept()), "run")
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.caption(f"{data}{_in_words(other)} · {kept}", width="stretch")
        st.button("Open", size="small", **action("open", other.id, partial(put_on_show, other)))


def _in_words(study: StoredStudy) -> str:
    """From the options alone, so that the split need not be loaded."""
    options = study.options
    details = {
        f"{options.windows} × {options.horizon} days from {options.cut}": options.cut,
        f"{options.folds} folds": options.folds > 1,
        f"seed {options.seed}": options.seed,
        "repeats count" if options.counts_repeats else "repeats excluded": (
            options.may_count_repeats if options.has_cases else options.by_rows
        ),
        "with a fallback" if options.has_fallback else "no fallback": options.fallback,
    }
    split = ", ".join(
        [options.method.capitalize(), *(words for words, on in details.items() if on)]
    )
    return f"{PLACEMENTS[options.placement].capitalize()} · {split}"
