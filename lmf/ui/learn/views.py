"""The formulas and charts of each lesson."""

import time
from typing import Any

import pandas as pd
import streamlit as st

from lmf.charts.one_user import list_moves
from lmf.charts.style import Figure
from lmf.teaching.charts import demonstrations, lists, model, splits
from lmf.teaching.lessons import hits, objective, reactions, variety
from lmf.teaching.lessons.lesson import Example, Lesson, Worked
from lmf.teaching.lessons.lists import STARS
from lmf.teaching.lessons.pitfalls import EXPERIMENTS
from lmf.ui import figures
from lmf.ui.learn.address import OnShow
from lmf.ui.learn.controls import REPLAY
from lmf.ui.text import show_formulas, show_hint, show_table

FRAME_SECONDS = 0.12


def _row(charts: list[Figure]) -> None:
    for column, figure in zip(st.columns(len(charts), gap="xsmall"), charts, strict=True):
        with column:
            figures.show(figure, downloads=len(charts) <= 2)


def _objective(tables: dict[str, pd.DataFrame]) -> None:
    side = tables["update"]["side"].iloc[0]
    first, other = {"users": ("user 1", "items"), "items": ("item A", "users")}[side]
    st.markdown(f"**The next update moves the {side},** while the {other} stay fixed. For {first}:")
    show_formulas(tables["update"]["formula"].tolist())
    steps, progress, cells = st.columns(3, gap="xsmall")
    with steps:
        figures.show(model.next_steps(tables["vectors"], side), downloads=False)
    with progress:
        figure = model.objective_by_update(tables["progress"], objective.MOST_UPDATES)
        figures.show(figure, downloads=False)
    with cells.container(border=True, height="stretch"):
        st.markdown("**Every cell, before the next update**")
        table = tables["cells"]
        show_table(
            table.map(_cell).assign(**{name: table[name].map("{:g}".format) for name in "rc"})
        )


def _cell(number: float) -> str:
    return f"{number:z.2f}".replace("-", "−")


def _show_charts(lesson: Lesson, example: Example, worked: Worked) -> None:
    tables = worked.tables
    match lesson.address:
        case "start":
            ranking = splits.popularity_list(tables["ranked"], example["k"])
            _row([splits.split_cells(tables["cells"]), ranking])
        case "factors":
            _row([model.score_parts(tables["parts"]), model.sigmoid(tables["curve"])])
        case "objective":
            _objective(tables)
        case "lmf" if tables:
            paths = model.factor_paths(tables["paths"], tables["reach"].squeeze())
            _row([*(model.matrix(tables["cells"], name) for name in ("target", "p")), paths])
        case "precision":
            _row([lists.precision_and_recall(tables["by_k"], example["k"])])
        case "ndcg":
            _row([lists.gain_by_place(tables["places"], key) for key in ("dcg", "idcg")])
        case "map":
            pairs = [lists.ordered_pairs(tables["pairs"])] if len(tables["pairs"]) else []
            _row([lists.precision_at_hits(tables["places"]), *pairs])
        case "hr":
            _row([lists.left_out(tables["users"], example["k"], hits.PLACES)])
        case "chr":
            counted = lists.counted_hits(tables["items"], example["threshold"], STARS)
            _row([counted, lists.rates_by_rating(tables["rates"], STARS)])
        case "mpr":
            _row([lists.percentiles(tables["places"], example["k"], worked.figures["mpr"])])
        case "coverage":
            curves, blend, k = tables["curves"], example["blend"], example["k"]
            _row([demonstrations.along_blend(curves, key, blend, k) for key in variety.KEYS])
            _row([demonstrations.lists_by_item(tables["items"])])
        case "churn":
            story = demonstrations.story(tables["story"], list(reactions.GENRES.values()))
            _row(
                [list_moves(tables["moves"], "The list before and after the last play", 42), story]
            )
        case "backtest":
            _row([splits.timeline(tables["purchases"], example["cut"])])
            users = tables["users"].set_index("user").map(", ".join).rename("User {}".format)
            users = users.replace(
                {"history": {"": "New user"}, "relevant": {"": "Skipped"}}
            ).replace("", "None")
            with st.container(border=True):
                show_table(users.rename(columns=str.capitalize))
        case "pitfalls":
            experiment = EXPERIMENTS[example["experiment"]]
            step = example[experiment.field]
            _row([demonstrations.two_curves(tables["curves"], experiment, step)])


def show_worked_example(shown: OnShow, worked: Worked) -> None:
    """The formulas and the charts, after each epoch in turn if a replay was asked for."""
    lesson, example, place = shown.lesson, shown.example, st.container()
    if not (st.session_state.get(REPLAY) and "epoch" in example):
        _show(place, lesson, example, worked)  # A placeholder would flicker on every edit.
        return
    slot = place.empty()
    for epoch in range(1, example["epoch"] + 1):
        _show(slot, lesson, example, lesson.work(example | {"epoch": epoch}))
        time.sleep(FRAME_SECONDS)


def _show(place: Any, lesson: Lesson, example: Example, worked: Worked) -> None:
    with place.container(gap="xsmall"):
        with st.container(gap="xsmall"):
            show_formulas(worked.formulas)
            if worked.remark:
                show_hint(worked.remark)
        _show_charts(lesson, example, worked)
