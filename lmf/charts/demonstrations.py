"""The charts of the lessons that run a model."""

from typing import Any

import altair as alt
import pandas as pd

from lmf.charts.lessons import PAIR
from lmf.charts.style import (
    ACCENT,
    DECORATION,
    IN_ORDER,
    INK,
    PALETTE,
    Figure,
    base,
    layered,
    metric_axis,
    metric_tip,
    run_lines,
)
from lmf.lessons.pitfalls import Experiment
from lmf.metrics.registry import METRICS

_MATRICES = {
    "r": ("What was seen?", "R: how much each user did.", "d"),
    "confidence": ("How much does it weigh?", "The confidence, α·r.", "~r"),
    "p": ("What does LMF make of it?", "p. Ringed cells were 0.", ".2f"),
}


def along_blend(curves: pd.DataFrame, key: str, blend: int, k: int) -> Figure:
    """Columns blend, and one for each metric."""
    metric, now = METRICS[key], curves.set_index("blend")[key][blend]
    axis = metric_axis(metric)
    axis.title, axis.tickCount = None, 3
    table = curves[["blend"]].assign(value=curves[key], here=curves["blend"] == blend)
    chart = base(table, 110).encode(
        x=alt.X("blend:Q", axis=alt.Axis(title="Luck (%)", values=[0, 50, 100])),
        y=alt.Y("value:Q", axis=axis, scale=alt.Scale(zero=False)),
        tooltip=[alt.Tooltip("blend:Q", title="Luck (%)"), metric_tip("value", metric)],
    )
    here = chart.transform_filter(alt.datum.here)
    return Figure(
        metric.title(k),
        f"At the dot: {metric.format(now)}",
        layered(chart.mark_line(color=ACCENT), here.mark_circle(color=ACCENT, size=130, opacity=1)),
    )


def lists_by_item(items: pd.DataFrame) -> Figure:
    """Columns item and lists."""
    chart = base(items, 110).encode(
        x=alt.X("item:N", axis=alt.Axis(title="Item", labelAngle=0)),
        y=alt.Y("lists:Q", axis=alt.Axis(title="Lists", tickCount=3)),
    )
    return Figure(
        "Which items are shown?",
        "An item is covered if it is in any user's list.",
        layered(
            chart.mark_bar(color=ACCENT),
            chart.mark_text(color=INK, dy=-7).encode(text=alt.Text("lists:Q")),
        ),
    )


def story(table: pd.DataFrame, genres: list[str]) -> Figure:
    """Columns event, position, genre and title."""
    chart = base(table.assign(letter=table["genre"].str[0]), 170).encode(
        x=alt.X(
            "event:N",
            sort=IN_ORDER,
            axis=alt.Axis(title="After each event", labelAngle=-45, labelOverlap=False),
        ),
        y=alt.Y("position:O", title="Position"),
        tooltip=[alt.Tooltip("title:N", title="Song")],
    )
    scale = alt.Scale(domain=genres, range=PALETTE[: len(genres)])
    colour = alt.Color("genre:N", scale=scale, legend=None)
    return Figure(
        "How soon does Jazz show?",
        f"Each column is the list. {', '.join(f'{name[0]} is {name}' for name in genres)}.",
        layered(
            chart.mark_rect(
                opacity=0.55, cornerRadius=3, width={"band": 0.9}, height={"band": 0.9}
            ).encode(color=colour),
            chart.mark_text(color=INK).encode(text=alt.Text("letter:N")),
        ),
    )


def matrix(cells: pd.DataFrame, column: str) -> Figure:
    """Columns user, item, r, confidence and p."""
    title, note, number_format = _MATRICES[column]
    # Confidence is shaded on one scale for every alpha, so that a change of alpha shows.
    shade = {"r": cells["r"] / 9, "confidence": cells["confidence"] / 20, "p": cells["p"] ** 2}
    table = cells.assign(value=cells[column], shade=0.7 * shade[column].clip(upper=1) ** 0.5)
    plain: dict[str, Any] = {"ticks": False, "domain": False, "labelPadding": 4, "titlePadding": 2}
    chart = base(table[["user", "item", "r", "value", "shade"]], 115).encode(
        x=alt.X("item:N", axis=alt.Axis(title=None, orient="top", labelAngle=0, **plain)),
        y=alt.Y("user:N", axis=alt.Axis(title="User", **plain)),
    )
    layers = [
        chart.mark_rect(color=ACCENT, **DECORATION).encode(
            opacity=alt.Opacity("shade:Q", scale=None)
        ),
        chart.mark_text(color=INK, fontSize=11).encode(
            text=alt.Text("value:Q", format=number_format)
        ),
    ]
    if column == "p":
        unknown = chart.transform_filter(alt.datum.r == 0)
        inset: dict[str, Any] = {"width": {"band": 0.84}, "height": {"band": 0.78}}
        layers.append(
            unknown.mark_rect(
                filled=False, stroke=INK, strokeWidth=0.8, cornerRadius=8, **inset, **DECORATION
            )
        )
    return Figure(title, note, layered(*layers))


def factor_paths(paths: pd.DataFrame, extent: pd.DataFrame) -> Figure:
    """Columns epoch, name, kind, x and y. `extent` holds the axes still from epoch to epoch."""
    epoch = int(paths["epoch"].max())
    scale = alt.Scale(zero=False, nice=False, padding=14)
    kinds = ["User", "Item"]
    legend = alt.Legend(title=None, orient="right", symbolOpacity=1)
    colours = alt.Scale(domain=kinds, range=[look.colour for look in PAIR])
    shapes = alt.Scale(domain=kinds, range=[look.shape for look in PAIR])
    x = alt.X("x:Q", axis=alt.Axis(title="Factor 1", tickCount=5), scale=scale)
    y = alt.Y("y:Q", axis=alt.Axis(title="Factor 2", tickCount=5), scale=scale)
    chart, corners = (
        base(table.round(3), 180).encode(x=x, y=y)
        for table in (paths.assign(now=paths["epoch"] == epoch), extent)
    )
    now = chart.transform_filter(alt.datum.now)
    colour = alt.Color("kind:N", scale=colours, legend=legend)
    return Figure(
        "Where do the factors go?",
        f"Paths up to epoch {epoch}. A user scores an item high when both lie the same way from 0.",
        layered(
            corners.mark_point(opacity=0, **DECORATION),
            chart.mark_line(opacity=0.35, strokeWidth=1.2, **DECORATION).encode(
                color=colour, detail=alt.Detail("name:N"), order=alt.Order("epoch:Q")
            ),
            now.mark_point(filled=True, size=110, opacity=1).encode(
                color=colour, shape=alt.Shape("kind:N", scale=shapes, legend=legend)
            ),
            now.mark_text(
                color=INK,
                # Like users end on one spot, so their labels lean apart.
                dx=alt.expr("datum.kind == 'User' ? (datum.name % 3 - 1) * 9 : 0"),
                dy=alt.expr("datum.kind == 'User' ? -13 : 14"),
                fontSize=13,
            ).encode(text=alt.Text("name:N")),
        ),
    )


def two_curves(curves: pd.DataFrame, experiment: Experiment, step: int) -> Figure:
    """Columns step, run and value."""
    metric = METRICS[experiment.metric]
    axis = metric_axis(metric)
    axis.title = experiment.axis
    x = alt.X("step:O", axis=alt.Axis(title=experiment.setting, labelAngle=0))
    chart = base(curves).encode(
        x=x,
        y=alt.Y("value:Q", axis=axis, scale=alt.Scale(zero=False)),
        tooltip=[
            alt.Tooltip("step:O", title=experiment.setting),
            metric_tip("value", metric, experiment.axis),
        ],
    )
    now = base(pd.DataFrame({"step": [step]})).mark_rule(color=INK, strokeDash=[4, 3], opacity=0.6)
    looks = dict(zip(experiment.series, PAIR, strict=True))
    return Figure(
        experiment.question, experiment.setup, layered(now.encode(x=x), run_lines(chart, looks))
    )
