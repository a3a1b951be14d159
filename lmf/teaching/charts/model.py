"""The charts of the lessons on LMF itself."""

from math import ceil
from typing import Any

import altair as alt
import pandas as pd

from lmf.charts.channels import IN_ORDER, between, colour_by, mapped, tip
from lmf.charts.marks import DECORATION, base, labels, layered, marked_line
from lmf.charts.style import ACCENT, BAD, INK, MUTED, Figure
from lmf.teaching.charts.lists import PAIR, TILE

_MATRICES = {
    "target": (
        "Target p of each cell",
        "Fitted alone, a cell would reach this p. A higher confidence brings it nearer to 1.",
    ),
    "p": ("Fitted p", "The outlined cells are 0 in the data."),
}
_KINDS = dict(zip(("User", "Item"), PAIR, strict=True))
_LEGEND = alt.Legend(title=None, orient="bottom", symbolOpacity=1)
_KIND_COLOUR = colour_by("kind", {kind: look.colour for kind, look in _KINDS.items()}, _LEGEND)
_SHAPES = mapped({kind: look.shape for kind, look in _KINDS.items()})
_KIND_SHAPE = alt.Shape("kind:N", scale=_SHAPES, legend=_LEGEND)


def cell_grid(cells: pd.DataFrame, height: int) -> alt.Chart:
    """Columns user and item."""
    plain: dict[str, Any] = {"ticks": False, "domain": False, "labelPadding": 4, "titlePadding": 8}
    return base(cells, height).encode(
        x=alt.X("item:N", axis=alt.Axis(title=None, orient="top", labelAngle=0, **plain)),
        y=alt.Y("user:N", axis=alt.Axis(title="User", **plain)),
    )


def matrix(cells: pd.DataFrame, column: str) -> Figure:
    """Columns user, item, r, confidence, target and p."""
    chart = cell_grid(cells.assign(value=cells[column], shade=0.7 * cells[column]), 240).encode(
        tooltip=[tip("r:Q", "Plays r"), tip("confidence:Q", "Confidence c", "~r")]
    )
    layers = [
        chart.mark_rect(color=ACCENT, aria=False, **TILE).encode(
            opacity=alt.Opacity("shade:Q", scale=None)
        ),
        labels(chart, "value:Q", ".2f", fontSize=12),
    ]
    if column == "p":
        unknown = chart.transform_filter(alt.datum.r == 0)
        layers.append(
            unknown.mark_rect(filled=False, stroke=INK, strokeWidth=0.8, aria=False, **TILE)
        )
    return Figure(*_MATRICES[column], layered(*layers))


def _plane(table: pd.DataFrame, reach: float, height: int) -> tuple[alt.Chart, list[alt.Chart]]:
    """Columns x and y, with a unit equally long on both axes; and the lines through the origin."""

    def channel(number: int, own: str, other: str) -> dict[str, Any]:
        end = f"{ceil(2 * reach) / 2} * max(1, {own} / max({other}, 1))"
        scale = alt.Scale(domain=alt.ExprRef(f"[-{end}, {end}]"), nice=False)
        axis = alt.Axis(title=f"Factor {number}", tickCount=5, format="~r")
        return {"axis": axis, "scale": scale}

    x = alt.X("x:Q", **channel(1, "width", "height"))
    y = alt.Y("y:Q", **channel(2, "height", "width"))
    origin = base(pd.DataFrame({"x": [0], "y": [0]}), height)
    rule = origin.mark_rule(color=INK, opacity=0.5, **DECORATION)
    return base(table.round(3), height).encode(x=x, y=y), [rule.encode(x=x), rule.encode(y=y)]


def _named_points(chart: alt.Chart) -> list[alt.Chart]:
    # Similar users end on one spot, so their labels lean apart.
    dx = alt.expr("datum.kind == 'User' ? (datum.name % 3 - 1) * 9 : 0")
    dy = alt.expr("datum.kind == 'User' ? -13 : 14")
    points = chart.mark_point(filled=True, size=90, opacity=1)
    names = labels(chart, "name:N", dx=dx, dy=dy, fontSize=13)
    return [points.encode(color=_KIND_COLOUR, shape=_KIND_SHAPE), names]


def factor_paths(paths: pd.DataFrame, reach: float) -> Figure:
    """Columns epoch, name, kind, x and y. `reach` is the largest factor from now on."""
    epoch = int(paths["epoch"].max())
    chart, axes = _plane(paths.assign(now=paths["epoch"] == epoch), 1.1 * reach, 250)
    lines = chart.mark_line(opacity=0.35, strokeWidth=1.2, clip=True, **DECORATION).encode(
        color=_KIND_COLOUR, detail=alt.Detail("name:N"), order=alt.Order("epoch:Q")
    )
    return Figure(
        "Factors of users and items",
        f"The lines are the paths up to epoch {epoch}. A score is high when the user and the item "
        "lie in the same direction from the origin.",
        layered(*axes, lines, *_named_points(chart.transform_filter(alt.datum.now))),
    )


def next_steps(vectors: pd.DataFrame, side: str) -> Figure:
    """Columns name, kind, x, y, next_x and next_y."""
    reach = max(1.5, 1.1 * vectors[["x", "y", "next_x", "next_y"]].abs().max(axis=None))
    chart, axes = _plane(vectors, reach, 200)
    moving = chart.transform_filter("datum.x != datum.next_x || datum.y != datum.next_y")
    heading = alt.expr("atan2(datum.next_x - datum.x, datum.next_y - datum.y) * 180 / PI")
    shafts = moving.mark_rule(color=BAD, strokeWidth=2, **DECORATION)
    heads = moving.mark_point(
        shape="triangle", filled=True, color=BAD, size=60, opacity=1, angle=heading, **DECORATION
    )
    return Figure(
        "Factors and next step",
        f"Each arrow is the learning rate times the gradient. The {side} move next.",
        layered(
            *axes,
            *_named_points(chart),
            shafts.encode(x2=alt.X2("next_x:Q"), y2=alt.Y2("next_y:Q")),
            heads.encode(x=alt.X("next_x:Q"), y=alt.Y("next_y:Q")),
        ),
    )


def objective_by_update(progress: pd.DataFrame, most: int) -> Figure:
    """Columns updates and J. The last row is the next update."""
    across = alt.Axis(title="Updates", tickMinStep=1)
    chart = base(progress.assign(done=progress.index < progress.index[-1]), 225).encode(
        x=alt.X("updates:Q", axis=across, scale=between(0, most + 1)),
        y=alt.Y("J:Q", axis=alt.Axis(title="Objective", tickCount=5), scale=alt.Scale(zero=False)),
        tooltip=[alt.Tooltip("J:Q", format=".2f")],
    )
    return Figure(
        "Objective J by update",
        "The hollow dot is J after the next update. Higher is better.",
        layered(
            chart.mark_line(color=MUTED, strokeDash=[3, 3], **DECORATION),
            chart.mark_point(color=ACCENT, size=50, opacity=1),
            marked_line(chart.transform_filter(alt.datum.done)),
        ),
    )


def score_parts(parts: pd.DataFrame) -> Figure:
    """Columns part and value. The last row is the sum of the others."""
    end = max(2, ceil(1.3 * parts["value"].abs().max() / 2) * 2)
    parts = parts.assign(is_sum=parts.index == parts.index[-1], right=parts["value"].clip(lower=0))
    axis = alt.Axis(title="Part of the score", tickCount=5)
    chart = base(parts, 170).encode(
        x=alt.X("value:Q", axis=axis, scale=between(-end, end)),
        y=alt.Y("part:N", sort=IN_ORDER, title=None),
    )
    colour = colour_by("is_sum", {False: MUTED, True: ACCENT})
    values = labels(chart, "value:Q", ".2f", align="left", dx=5, **DECORATION)
    return Figure(
        "The terms of the score",
        "Each factor's bar is the user's value times the item's value. The grey bars sum to s.",
        layered(
            chart.mark_bar(height={"band": 0.7}).encode(color=colour),
            values.encode(x=alt.X("right:Q")),
        ),
    )


def sigmoid(curve: pd.DataFrame) -> Figure:
    """Columns s and p. The last row is the example."""
    end = max(6, ceil(abs(curve["s"].iloc[-1]) / 6) * 6)
    curve = curve.assign(here=curve.index == curve.index[-1])[curve["s"].abs() <= end]
    up = alt.Axis(title="p", values=[0, 0.5, 1])
    chart = base(curve, 170).encode(
        x=alt.X("s:Q", axis=alt.Axis(title="Score s", tickCount=6), scale=alt.Scale(nice=False)),
        y=alt.Y("p:Q", axis=up, scale=alt.Scale(domain=[0, 1])),
    )
    here = chart.transform_filter(alt.datum.here)
    return Figure(
        "The sigmoid curve",
        "The dot is this example. Far from 0, a change of the score hardly changes p.",
        layered(
            chart.mark_line(color=MUTED, **DECORATION),
            here.mark_rule(color=ACCENT, strokeDash=[4, 3], **DECORATION),
            here.mark_circle(color=ACCENT, size=130, opacity=1),
        ),
    )
