"""The formulas and charts of each lesson."""

import time
from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from lmf.charts import demonstrations, lessons
from lmf.charts.moves import list_moves
from lmf.charts.style import Figure
from lmf.lessons import hits, reactions, variety
from lmf.lessons.lesson import Example, Lesson, Worked
from lmf.lessons.lists import STARS
from lmf.lessons.pitfalls import EXPERIMENTS
from lmf.ui import figures
from lmf.ui.formulas import show_formulas
from lmf.ui.learn.address import OnShow
from lmf.ui.learn.controls import REPLAY
from lmf.ui.text import show_hint

FRAME_SECONDS = 0.12


def _row(charts: list[Figure]) -> None:
    for column, figure in zip(st.columns(len(charts), gap="xsmall"), charts, strict=True):
        with column:
            figures.show(figure, downloads=len(charts) <= 2)


def _precision(example: Example, worked: Worked) -> None:
    _row([lessons.precision_and_recall(worked.tables["by_k"], example["k"])])


def _ndcg(example: Example, worked: Worked) -> None:
    _row([lessons.gain_by_place(worked.tables["places"], key) for key in ("dcg", "idcg")])


def _leave_one_out(example: Example, worked: Worked) -> None:
    _row([lessons.left_out(worked.tables["users"], example["k"], hits.PLACES)])


def _ratings(example: Example, worked: Worked) -> None:
    counted = lessons.counted_hits(worked.tables["items"], example["threshold"], STARS)
    _row([counted, lessons.rates_by_rating(worked.tables["rates"], STARS)])


def _mpr(example: Example, worked: Worked) -> None:
    _row([lessons.percentiles(worked.tables["places"], example["k"], worked.figures["mpr"])])


def _variety(example: Example, worked: Worked) -> None:
    curves, blend, k = worked.tables["curves"], example["blend"], example["k"]
    _row([demonstrations.along_blend(curves, key, blend, k) for key in variety.KEYS])
    _row([demonstrations.lists_by_item(worked.tables["items"])])


def _reactions(example: Example, worked: Worked) -> None:
    story = demonstrations.story(worked.tables["story"], list(reactions.GENRES.values()))
    _row([list_moves(worked.tables["moves"], "What did the last event change?", 42), story])


def _factors(example: Example, worked: Worked) -> None:
    if tables := worked.tables:
        _row([demonstrations.matrix(tables["cells"], name) for name in ("r", "confidence", "p")])
        paths = demonstrations.factor_paths(tables["paths"], tables["extent"])
        figures.show(paths, downloads=False)


def _pitfalls(example: Example, worked: Worked) -> None:
    experiment = EXPERIMENTS[example["experiment"]]
    step = example[experiment.field]
    _row([demonstrations.two_curves(worked.tables["curves"], experiment, step)])


_VIEWS: dict[str, Callable[[Example, Worked], None]] = {
    "precision": _precision,
    "ndcg": _ndcg,
    "hr": _leave_one_out,
    "chr": _ratings,
    "mpr": _mpr,
    "coverage": _variety,
    "churn": _reactions,
    "lmf": _factors,
    "pitfalls": _pitfalls,
}


def show_worked_example(shown: OnShow, worked: Worked) -> None:
    """The formulas and the charts, after each epoch in turn if a replay was asked for."""
    lesson, example, place = shown.lesson, shown.example, st.container()
    if not (st.session_state.get(REPLAY) and "epoch" in example):
        _show(place, lesson, example, worked)  # In no placeholder: that would blank every edit.
        return
    slot = place.empty()
    for epoch in range(1, example["epoch"] + 1):
        _show(slot, lesson, example, lesson.work(example | {"epoch": epoch}))
        time.sleep(FRAME_SECONDS)


def _show(place: DeltaGenerator, lesson: Lesson, example: Example, worked: Worked) -> None:
    with place.container(gap="xsmall"):
        with st.container(gap="xsmall"):
            show_formulas(worked.formulas)
            if worked.remark:
                show_hint(worked.remark)
        _VIEWS[lesson.address](example, worked)
