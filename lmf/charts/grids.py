"""Landscapes and sweeps."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from lmf.charts.channels import colour_by, mapped, metric_axis, metric_tip, tip
from lmf.charts.marks import base, clickable, layered, marked_line
from lmf.charts.style import ACCENT, INK, MUTED, PALETTE, Figure
from lmf.metrics.registry import Metric
from lmf.tuning.grids import RIDGE, Axis

PICKED_CELL = "picked_cell"
SMALL = 140
LETTER_WIDTH, SMALLEST_TEXT = 0.62, 9
_SIGNS = {"best": "★ ", "tied": "≈ ", "": ""}


def _steps(axis: Axis) -> list[str]:
    return [f"{value:g}" for value in axis.values]


def landscape(
    table: pd.DataFrame,
    axes: Sequence[Axis],
    metric: Metric,
    k: int,
    sliders: Sequence[float | None],
) -> Figure:
    """From Grid.figures. `sliders` is the cell nearest to them, if they lie inside."""
    across, up = axes
    cells = pd.MultiIndex.from_product(
        [across.values, up.values], names=[across.setting, up.setting]
    )
    table = cells.to_frame(index=False).merge(
        table.astype(dict.fromkeys(cells.names, float)), how="left"
    )
    merit = table["value"] * (metric.direction or 1)
    table = table.assign(
        x=table[across.setting].map("{:g}".format),
        y=table[up.setting].map("{:g}".format),
        sign=table["mark"].map(_SIGNS).fillna("").str.strip(),
        words=table["mark"].map(_SIGNS).fillna("")
        + table["value"].map(metric.format).mask(merit.isna(), ""),
        # Cubed, so that most of the shades are used for the good cells.
        shade=((merit - merit.min()) / (merit.max() - merit.min() or 1)) ** 3,
        here=(table[across.setting] == sliders[0]) & (table[up.setting] == sliders[1]),
    )
    ticks = alt.Axis(title="Alpha (α)", labelAngle=0, labelOverlap="greedy", labelSeparation=6)
    side = alt.Axis(title="λ ÷ the default λ at this α" if up.setting == RIDGE else "Lambda (λ)")
    shown = ["x", "y", "regularization", "value", "words", "sign", "shade", "here"]
    chart = base(table[shown], 440).encode(
        x=alt.X("x:O", scale=alt.Scale(domain=_steps(across)), axis=ticks),
        y=alt.Y("y:O", scale=alt.Scale(domain=_steps(up)[::-1]), axis=side),
        tooltip=[
            tip("x:O", "Alpha"),
            tip("regularization:Q", "Lambda"),
            metric_tip("value", metric),
        ],
    )
    # One blue at several strengths, so that poor cells fade into a light page or a dark one.
    shades = alt.Opacity("shade:Q", scale=alt.Scale(domain=[0, 1], range=[0.07, 1]), legend=None)
    filled = chart.transform_filter("isValid(datum.value)")
    text_colour = alt.ColorValue(INK, condition={"test": "datum.shade > 0.7", "value": "white"})
    tile: dict[str, Any] = {"cornerRadius": 3, "width": {"band": 0.98}, "height": {"band": 0.95}}
    # Figures shrink with their cells. Where they could not be read, only the signs are left.
    longest = max(table["words"].str.len().max(), 1)
    size = f"width / {len(across.values) * longest * LETTER_WIDTH:.2f}"
    fits = f"{size} >= {SMALLEST_TEXT}"
    label = f"{fits} ? datum.words : datum.sign"
    # The last layer takes the clicks, so it covers the others.
    cover = filled.mark_rect(opacity=0.001, cursor="pointer")
    return Figure(
        f"{metric.title(k)} by alpha and lambda",
        f"A stronger blue is {'better' if metric.direction else 'higher'}. ★ marks the best cell, "
        "and ≈ marks cells that are not clearly different from it. The framed cell is nearest to "
        "the sliders. Click a cell to load its settings into Train.",
        alt.layer(
            chart.mark_rect(color=MUTED, opacity=0.08, **tile),
            filled.mark_rect(color="#0F62A5", **tile).encode(opacity=shades),
            chart.transform_filter("datum.here").mark_rect(
                fillOpacity=0, stroke=PALETTE[1], strokeWidth=3.5, cornerRadius=3
            ),
            filled.transform_calculate(label=label)
            .mark_text(fontSize=alt.ExprRef(f"{fits} ? min(13, {size}) : 13"))
            .encode(text=alt.Text("label:N"), color=text_colour),
            clickable(cover, PICKED_CELL, ["x", "y"]),
        ),
    )


def _along(table: pd.DataFrame, axis: Axis, now: float) -> tuple[alt.Chart, alt.Chart]:
    """A chart along the swept setting, and the rule that marks the sliders."""
    values = axis.values
    scale = alt.Scale(type="log", domain=[values[0], values[-1]], nice=False, padding=8)
    ticks = alt.Axis(
        title=axis.label.capitalize(), values=values[:: 1 + len(values) // 6], format=",~r"
    )
    x = alt.X("at:Q", scale=scale, axis=ticks)
    inside = pd.DataFrame({"at": [now] if values[0] <= now <= values[-1] else []})
    rule = base(inside, SMALL).mark_rule(color=PALETTE[1], strokeWidth=2).encode(x=x)
    return base(table.rename(columns={axis.setting: "at"}), SMALL).encode(x=x), rule


def _sweep_tips(axis: Axis, figure: alt.Tooltip) -> list[alt.Tooltip]:
    return [tip("at:Q", axis.label.capitalize()), figure]


def sweep(table: pd.DataFrame, axis: Axis, now: float, metric: Metric, k: int) -> Figure:
    """From Grid.estimates."""
    chart, rule = _along(table, axis, now)
    y = alt.Y("value:Q", axis=metric_axis(metric, k), scale=alt.Scale(zero=False))
    band = chart.mark_area(color=ACCENT, opacity=0.18).encode(y=alt.Y("low:Q"), y2=alt.Y2("high:Q"))
    line = marked_line(chart, y=y, tooltip=_sweep_tips(axis, metric_tip("value", metric)))
    interval = " The band is the 95% confidence interval." if table["low"].notna().any() else ""
    return Figure(
        f"{metric.title(k)} by {axis.label}", metric.advice + interval, layered(rule, line, band)
    )


def fit_time(table: pd.DataFrame, axis: Axis, now: float) -> Figure:
    """From Grid.fits."""
    chart, rule = _along(table, axis, now)
    y = alt.Y("seconds:Q", axis=alt.Axis(title="Seconds", tickCount=4))
    line = marked_line(chart, y=y, tooltip=_sweep_tips(axis, tip("seconds:Q", "Seconds", ".2f")))
    return Figure(
        f"Training time by {axis.label}",
        "Each time was measured when the run was fitted.",
        layered(rule, line),
    )


def overfitting(table: pd.DataFrame, axis: Axis, now: float, ndcg: Metric, k: int) -> Figure:
    """From Grid.fits."""
    chart, rule = _along(table.melt(axis.setting, ["training", "validation"], "part"), axis, now)
    dashes = mapped({"training": [5, 3], "validation": [1, 0]})
    lines = chart.mark_line(point=True).encode(
        y=alt.Y("value:Q", axis=metric_axis(ndcg, k)),
        color=colour_by("part", {"training": MUTED, "validation": ACCENT}),
        strokeDash=alt.StrokeDash("part:N", scale=dashes, legend=None),
        tooltip=[tip("part:N", "On"), *_sweep_tips(axis, metric_tip("value", ndcg))],
    )
    note = (
        "The dashed line is training, and the solid line is validation. A wide gap is overfitting."
    )
    return Figure(f"Training and validation {ndcg.title(k)}", note, layered(rule, lines))
