"""The charts of the lessons that run an experiment."""

import altair as alt
import pandas as pd

from lmf.charts.channels import IN_ORDER, colour_by, metric_axis, metric_tip, tip
from lmf.charts.marks import base, labels, layered, run_lines
from lmf.charts.style import ACCENT, INK, PALETTE, Figure
from lmf.metrics.registry import METRICS
from lmf.teaching.charts.lists import PAIR, tiles
from lmf.teaching.lessons.pitfalls import Experiment


def along_blend(curves: pd.DataFrame, key: str, blend: int, k: int) -> Figure:
    """Columns blend, and one for each metric."""
    metric, now = METRICS[key], curves.set_index("blend")[key][blend]
    axis = metric_axis(metric)
    axis.title, axis.tickCount = None, 3
    table = curves[["blend"]].assign(value=curves[key], here=curves["blend"] == blend)
    chart = base(table, 110).encode(
        x=alt.X("blend:Q", axis=alt.Axis(title="Randomness (%)", values=[0, 50, 100])),
        y=alt.Y("value:Q", axis=axis, scale=alt.Scale(zero=False)),
        tooltip=[tip("blend:Q", "Randomness (%)"), metric_tip("value", metric)],
    )
    here = chart.transform_filter(alt.datum.here)
    return Figure(
        metric.title(k),
        f"At your setting (the dot), it is {metric.format(now)}.",
        layered(chart.mark_line(color=ACCENT), here.mark_circle(color=ACCENT, size=130, opacity=1)),
    )


def lists_by_item(items: pd.DataFrame) -> Figure:
    """Columns item and lists."""
    chart = base(items, 110).encode(
        x=alt.X("item:N", axis=alt.Axis(title="Item", labelAngle=0)),
        y=alt.Y("lists:Q", axis=alt.Axis(title="Lists", tickCount=3)),
    )
    return Figure(
        "Number of lists that contain each item",
        "An item is covered if it is in any user's list.",
        layered(chart.mark_bar(color=ACCENT), labels(chart, "lists:Q", dy=-7)),
    )


def story(table: pd.DataFrame, genres: list[str]) -> Figure:
    """Columns event, position, genre and title."""
    axis = alt.Axis(title="Play", labelAngle=-45, labelOverlap=False)
    chart = base(table.assign(letter=table["genre"].str[0]), 170).encode(
        x=alt.X("event:N", sort=IN_ORDER, axis=axis),
        y=alt.Y("position:O", title="Position"),
        tooltip=[tip("title:N", "Song")],
    )
    colour = colour_by("genre", dict(zip(genres, PALETTE, strict=False)))
    return Figure(
        "The list after each play",
        f"Each column is one list. {', '.join(f'{name[0]} is {name}' for name in genres)}.",
        layered(tiles(chart, colour, 0.55), labels(chart, "letter:N")),
    )


def two_curves(curves: pd.DataFrame, experiment: Experiment, step: int) -> Figure:
    """Columns step, run and value."""
    metric = METRICS[experiment.metric]
    axis = metric_axis(metric)
    axis.title = title = experiment.axis or metric.title(10)
    x = alt.X("step:O", axis=alt.Axis(title=experiment.setting, labelAngle=0))
    chart = base(curves).encode(
        x=x,
        y=alt.Y("value:Q", axis=axis, scale=alt.Scale(zero=False)),
        tooltip=[tip("step:O", experiment.setting), metric_tip("value", metric, title)],
    )
    now = base(pd.DataFrame({"step": [step]})).mark_rule(color=INK, strokeDash=[4, 3], opacity=0.6)
    looks = dict(zip(experiment.series, PAIR, strict=True))
    return Figure(
        experiment.chart_title, experiment.setup, layered(now.encode(x=x), run_lines(chart, looks))
    )
