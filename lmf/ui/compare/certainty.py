"""The verdict, and the views of significance and of segments."""

from contextlib import suppress
from dataclasses import replace

import streamlit as st

from lmf.charts import certainty
from lmf.charts.compared import NotDrawn
from lmf.data.fold_facts import window_words
from lmf.metrics.registry import METRICS
from lmf.report.words import beyond_models_words
from lmf.study.comparison import Comparison
from lmf.study.decision import Decision
from lmf.study.runs import Run
from lmf.study.verdict import WITHHELD, Verdict
from lmf.ui import banners, figures, shell
from lmf.ui.compare.controls import Choices
from lmf.ui.text import literal, show_hint
from lmf.ui.user_gain import inspect_address

_TONES = {
    "better": (st.success, "check_circle"),
    "worse": (st.warning, "trending_down"),
    WITHHELD: (st.warning, "block"),
}


def show_verdict(choices: Choices) -> None:
    comparison, verdict = choices.comparison, choices.verdict
    if METRICS[choices.key].direction and choices.candidate.spec.model != "random":
        decision = Decision(verdict)
        rival, lmf = (
            (verdict.rival, _against_lmf(verdict)) if verdict.outcome != WITHHELD else (None, None)
        )
        sentences = dict.fromkeys(
            [*decision.sentences, *([lmf.sentence] if lmf and lmf.test else [])]
        )
        is_beaten = decision.rule_suffices or (rival and rival.outcome == "worse")
        tone = "" if is_beaten and verdict.outcome == "better" else verdict.outcome
        say, icon = _TONES.get(tone, (st.info, "balance"))
        say("  \n".join(map(literal, sentences)), icon=f":material/{icon}:")
    # Lists that wait for test are checked now, so that test is not used on faulty ones.
    waiting = replace(comparison, runs=choices.left_out, stage="test")
    banners.show_unfair(choices.study, comparison, waiting)


def _against_lmf(verdict: Verdict) -> Verdict | None:
    """When another model is the candidate, the page must still say how LMF did."""
    ours = [run for run in verdict.comparison.runs if run.spec.fits_sliders]
    best = verdict.comparison.best(verdict.key, ours) if ours else None
    return replace(verdict, reference=best) if best and verdict.candidate not in ours else None


def pick_run(comparison: Comparison, key: str, without: Run | None = None) -> Run:
    by_id = {run.spec.id: run for run in comparison.runs if run != without}
    chosen = st.selectbox(
        "Run", list(by_id), format_func=lambda run_id: by_id[run_id].name, key=key, width=320
    )
    return by_id[chosen]


def _show_windows(choices: Choices) -> None:
    options = choices.comparison.study.options
    if len(choices.comparison.folds) > 1:
        figures.show(choices.charts.windows())
        for number, fold in enumerate(choices.comparison.folds):
            if shares := beyond_models_words(choices.study, [fold]):
                st.caption(f"{window_words(fold, number)}: {shares}.")
    elif options.test_parts > 1:
        st.caption(
            f"Choose Test to see each run in each of the {options.test_parts} {options.part_noun}s."
        )


def show_differences(choices: Choices) -> None:
    comparison, charts, reference = choices.comparison, choices.charts, choices.reference
    try:
        figures.show(charts.estimates())
        _show_windows(choices)
        figures.show_pairs([charts.differences(), charts.wins()])
        run = pick_run(comparison, "differences run", without=reference)
        event = figures.show(charts.user_differences(run), on_select="rerun")
    except NotDrawn as reason:
        show_hint(str(reason))
        return
    for picked in event.selection.get(certainty.PICKED_USER, []):
        address = inspect_address(comparison, run, picked["user"])
        address["versus"] = reference.spec.id
        st.switch_page(shell.page_file("inspect"), query_params=address)


def show_segments(choices: Choices) -> None:
    charts = choices.charts
    try:
        figures.show(charts.activity(), key="activity")
    except NotDrawn as reason:
        show_hint(str(reason))
    with suppress(NotDrawn):
        figures.show(charts.column_segments(), key="column")
    figures.show_pairs([charts.item_hits(), charts.item_exposure()])
