"""The views that ask whether a difference is real, and for whom."""

from dataclasses import replace

import streamlit as st

from lmf.charts import certainty
from lmf.charts.style import look_of, looks_of
from lmf.metrics import segments
from lmf.metrics.certainty import FEWEST_USERS
from lmf.metrics.registry import METRICS, NO_INTERVAL
from lmf.study.comparison import Comparison
from lmf.study.runs import Run
from lmf.study.verdict import WITHHELD, Verdict
from lmf.ui import banners, figures, shell
from lmf.ui.compare.controls import Choices
from lmf.ui.text import literal, show_hint
from lmf.ui.user_gain import inspect_address

_TONES = {
    "better": (st.success, "check_circle"),
    "worse": (st.warning, "trending_down"),
    WITHHELD: (st.error, "block"),
}


def show_verdict(choices: Choices) -> None:
    comparison = choices.comparison
    verdict = Verdict(comparison, choices.candidate, choices.reference, choices.key)
    if METRICS[choices.key].direction and choices.candidate.spec.model != "random":
        rival = verdict.rival if verdict.outcome != WITHHELD else None
        sentences = [verdict.sentence, *([rival.sentence] if rival and rival.test else [])]
        is_beaten = verdict.outcome == "better" and rival and rival.outcome == "worse"
        say, icon = _TONES.get("" if is_beaten else verdict.outcome, (st.info, "balance"))
        say("  \n".join(map(literal, sentences)), icon=f":material/{icon}:")
    # Lists that wait for test are checked now, so that no look is spent on faulty ones.
    waiting = replace(comparison, runs=choices.left_out, stage="test")
    banners.show_unfair_lists(comparison, waiting)
    study = choices.comparison.study
    if study.options.counts_repeats and all(r.spec.model != "repeat" for r in study.runs.kept()):
        st.caption(
            ":orange[:material/warning:] Buy again is not among these runs yet. It is hard to beat "
            "when repeats count, so add the tuned baselines before you decide."
        )


def pick_run(comparison: Comparison, key: str, without: Run | None = None) -> Run:
    by_id = {run.spec.id: run for run in comparison.runs if run != without}
    chosen = st.selectbox(
        "Run", list(by_id), format_func=lambda run_id: by_id[run_id].name, key=key, width=320
    )
    return by_id[chosen]


def _applies(choices: Choices) -> bool:
    found = [choices.comparison.measured(run, choices.key) for run in choices.comparison.runs]
    if all(one.value is None for one in found):
        show_hint(f"{METRICS[choices.key].label} does not apply here: {found[0].reason}.")
        return False
    return True


def _show_windows(choices: Choices) -> None:
    comparison, options = choices.comparison, choices.comparison.study.options
    if len(comparison.folds) > 1:
        table, metric = comparison.by_window(choices.key), METRICS[choices.key]
        looks = looks_of(comparison.runs)
        figures.show(
            certainty.by_window(table, metric, comparison.scoring.k, options.part_noun, looks)
        )
    elif options.test_parts > 1:
        st.caption(
            f"Choose Test to see each run in each of the {options.test_parts} {options.part_noun}s."
        )


def show_differences(choices: Choices) -> None:
    comparison, key, reference = choices.comparison, choices.key, choices.reference
    metric, k, looks = METRICS[key], comparison.scoring.k, looks_of(comparison.runs)
    if not _applies(choices):
        return
    figures.show(certainty.estimates(comparison.estimates([key]), metric, k, looks))
    _show_windows(choices)
    table, base = comparison.difference_table(key, reference), comparison.measured(reference, key)
    if table.empty:
        no_figure = f"{reference.name} has no {metric.label}: {base.reason}."
        lonely = "Keep a run on Train, or add the baselines, to test it against the run to beat."
        show_hint(no_figure if base.value is None else lonely if base.tally else NO_INTERVAL)
        return
    figures.show_pairs(
        [
            certainty.differences(table, metric, k, reference.name, looks),
            certainty.wins_and_losses(table, metric),
        ]
    )
    run = pick_run(comparison, "differences run", without=reference)
    per_user = comparison.user_differences(key, run, reference)
    if not per_user.empty:
        event = figures.show(
            certainty.user_differences(per_user, metric, k, look_of(run)), on_select="rerun"
        )
        for picked in event.selection.get(certainty.PICKED_USER, []):
            address = inspect_address(comparison, run, picked["user"])
            address["versus"] = reference.spec.id
            st.switch_page(shell.page_file("inspect"), query_params=address)


def _show_user_segments(
    choices: Choices, parts: list[segments.Segment], grouping: str, note: str
) -> None:
    comparison, metric = choices.comparison, METRICS[choices.key]
    title = metric.title(comparison.scoring.k)
    note += " Bars are 95% intervals."
    if any(part.is_small for part in parts):
        note += f" A small group has under {FEWEST_USERS} users, so its figures are mostly chance."
    figures.show(
        certainty.by_segment(
            comparison.by_user_segment(choices.key, parts),
            replace(metric, label=title),
            f"{title} by {grouping}",
            note,
            looks_of(comparison.runs),
        ),
        key=note,
    )


def show_segments(choices: Choices) -> None:
    comparison, metric = choices.comparison, METRICS[choices.key]
    looks, folds = looks_of(comparison.runs), comparison.folds
    if any(comparison.measured(run, choices.key).tally for run in comparison.runs):
        by_activity = segments.user_segments(*folds)
        note = "Returning users are grouped in thirds, by their items in training."
        if by_activity[-1].name == segments.NEW_USERS:
            fate = "the same recent bestsellers" if folds[0].has_fallback else "no list"
            note += f" New users get {fate} from every run."
        _show_user_segments(choices, by_activity, "user activity", note)
        if by_column := segments.column_segments(*folds):
            note = "The largest groups come first."
            if by_column[-1].name == segments.OTHER:
                note += f" {segments.OTHER} holds all the smaller ones."
            column = comparison.study.dataset.summary["chosen"]["segment"]
            _show_user_segments(choices, by_column, column, note)
    elif _applies(choices):
        show_hint(f"{metric.label} describes all lists together, so it has no segments of users.")
    questions = (
        (segments.hit_rate_among, "Share of held-out items listed", "Which items are found?"),
        (segments.exposure_among, "Share of all places", "Which items get the room?"),
    )
    note = "Head, middle and tail each hold a third of the training pairs."
    figures.show_pairs(
        [
            certainty.by_segment(
                comparison.by_item_segment(tally),
                replace(METRICS["hr"], label=label),
                title,
                note,
                looks,
            )
            for tally, label, title in questions
        ]
    )
