"""A fit, epoch by epoch."""

from typing import Any

import altair as alt
import pandas as pd

from lmf.charts.channels import between, metric_axis, metric_tip, tip, whole_axis
from lmf.charts.marks import base, labels, layered
from lmf.charts.style import MUTED, Figure, Look
from lmf.metrics.registry import METRICS
from lmf.study.training import CURVE_K

Curve = list[dict[str, float | None]]
HEIGHT = 175


def _epochs(curve: Curve, key: str) -> pd.DataFrame:
    values = pd.Series([at[key] for at in curve], dtype=float)
    return pd.DataFrame({"epoch": range(1, len(curve) + 1), "value": values})


def _epoch_axis(epochs: int) -> alt.X:
    axis = whole_axis("Epoch", tickCount=min(max(epochs - 1, 1), 9))
    return alt.X("epoch:Q", scale=between(1, max(epochs, 2)), axis=axis)


def _line(table: pd.DataFrame, look: Look) -> alt.Chart:
    point = alt.OverlayMarkDef(color=look.colour, shape=look.shape, size=40)
    return base(table, HEIGHT).mark_line(color=look.colour, strokeWidth=2.5, point=point)


def objective_curve(curve: Curve, epochs: int, look: Look, estimated: bool = False) -> Figure:
    title = "Log posterior (estimate)" if estimated else "Log posterior"
    chart = _line(_epochs(curve, "objective"), look).encode(
        x=_epoch_axis(epochs),
        y=alt.Y("value:Q", scale=alt.Scale(zero=False), axis=alt.Axis(title=title, format="~s")),
        tooltip=[tip("epoch:Q", "Epoch"), tip("value:Q", title, ",.0f")],
    )
    note = "Training raises the objective. The fit has converged when the line is flat."
    return Figure("Training objective by epoch", note, chart)


def validation_curve(
    curve: Curve, epochs: int, look: Look, last: Curve, rule: str, rule_ndcg: float | None
) -> Figure:
    """`last` is the run before, and `rule` the name of the best simple rule."""
    ndcg = METRICS["ndcg"]
    channels: dict[str, Any] = {
        "x": _epoch_axis(max(epochs, len(last))),
        "y": alt.Y("value:Q", axis=metric_axis(ndcg, CURVE_K)),
        "tooltip": [tip("epoch:Q", "Epoch"), metric_tip("value", ndcg)],
    }
    before = base(_epochs(last, "ndcg"), HEIGHT).mark_line(
        color=MUTED, strokeWidth=1.5, opacity=0.7
    )
    floor = base(pd.DataFrame({"value": [rule_ndcg]}), HEIGHT).encode(y=channels["y"])
    chart = layered(
        floor.mark_rule(color=MUTED, strokeDash=[6, 3]),
        floor.mark_text(text=rule, color=MUTED, align="right", x="width", dy=9),
        before.encode(**channels),
        _line(_epochs(curve, "ndcg"), look).encode(**channels),
    )
    note = "A falling line means overfitting." + " The grey line is the previous run." * bool(last)
    return Figure(f"Validation {ndcg.title(CURVE_K)} by epoch", note, chart)


def weight_trade_off(
    table: pd.DataFrame, slider: str, x: str, y: str, k: int, look: Look
) -> Figure:
    """The columns of WeightCurve.points, for the metrics of those keys."""
    across, up = METRICS[x], METRICS[y]
    chart = base(table.assign(label=table["weight"].map("{:g}".format))).encode(
        x=alt.X("x:Q", axis=metric_axis(across, k), scale=alt.Scale(zero=False, padding=24)),
        y=alt.Y("y:Q", axis=metric_axis(up, k), scale=alt.Scale(zero=False, padding=24)),
        tooltip=[tip("label:N", slider), metric_tip("y", up), metric_tip("x", across)],
    )
    current = chart.transform_filter("datum.current")
    # The current value goes below the line, where it cannot cover a close neighbour.
    values = labels(chart, "label:N", dy=alt.ExprRef("datum.current ? 22 : -15"), fontSize=12)
    return Figure(
        f"{up.title(k)} against {across.label.lower()}, as the {slider.lower()} slider moves",
        "Each number is a value of the slider, and the ring marks the current value. The best "
        "points are at the top right.",
        layered(
            chart.mark_line(color=look.colour, strokeWidth=2).encode(order=alt.Order("weight:Q")),
            chart.mark_circle(color=look.colour, size=45, opacity=1),
            current.mark_point(color=look.colour, size=320, strokeWidth=2.5, opacity=1),
            values,
        ),
    )
