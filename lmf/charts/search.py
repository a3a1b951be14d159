"""A search's trials, and the Pareto front of the runs so far."""

import altair as alt
import pandas as pd

from lmf.charts.channels import IN_ORDER, metric_axis, metric_tip, tip, whole_axis
from lmf.charts.marks import base, labels, layered, marked_line
from lmf.charts.style import ACCENT, INK, MUTED, PALETTE, Figure
from lmf.metrics.registry import Metric
from lmf.study.runs import SETTING_LABELS


def search_history(table: pd.DataFrame, metric: Metric, k: int) -> Figure:
    """Columns trial, settings, value (missing if the trial did not finish) and best."""
    scale = alt.Scale(zero=False, nice=False, padding=10)
    x = alt.X("trial:Q", axis=whole_axis("Trial"), scale=scale)
    tips = [tip("trial:Q", "Trial"), tip("settings:N", "Settings")]
    chart = base(table, 250).encode(x=x, tooltip=tips)
    y = alt.Y("value:Q", axis=metric_axis(metric, k), scale=alt.Scale(zero=False, padding=14))
    finished = chart.mark_point(color=ACCENT, filled=True, size=55)
    stopped = chart.transform_filter("!isValid(datum.value)").mark_text(
        text="×", color=MUTED, fontSize=16, dy=-6
    )
    return Figure(
        f"Validation {metric.title(k)} by trial",
        "Trial 1 uses the default settings. The line is the best result so far, and × marks a "
        "trial that was stopped early.",
        layered(
            finished.encode(y=y, tooltip=[*tips, metric_tip("value", metric)]),
            chart.mark_line(color=ACCENT, interpolate="step-after").encode(y=alt.Y("best:Q")),
            stopped.encode(y=alt.YValue("height")),
        ),
    )


def importance(shares: dict[str, float]) -> Figure:
    names = [SETTING_LABELS.get(name, name).capitalize() for name in shares]
    axis = alt.Axis(title="Share of importance", format="%", tickCount=4)
    chart = base(pd.DataFrame({"setting": names, "share": shares.values()}), 250).encode(
        x=alt.X("share:Q", axis=axis, scale=alt.Scale(domain=[0, 1])),
        y=alt.Y("setting:N", sort=IN_ORDER, title=None),
    )
    words = labels(chart, "share:Q", ".0%", align="left", dx=4)
    return Figure(
        "Hyperparameter importance",
        "A longer bar means that the hyperparameter had more effect on the result. With few "
        "trials, this is only a rough estimate.",
        layered(chart.mark_bar(color=ACCENT, size=18), words),
    )


def pareto(
    table: pd.DataFrame,
    goal: Metric,
    other: Metric,
    k: int,
    bound: float | None,
    chosen: int | None,
) -> Figure:
    """From TradeOff.table, with the row that is `chosen` under the bound."""
    x = alt.X("x:Q", axis=metric_axis(other, k), scale=alt.Scale(zero=False, padding=14))
    chart = base(table.assign(chosen=table.index == chosen), 340).encode(
        x=x,
        y=alt.Y("y:Q", axis=metric_axis(goal, k), scale=alt.Scale(zero=False, padding=14)),
        tooltip=[tip("name:N", "Run"), metric_tip("y", goal), metric_tip("x", other)],
    )
    limit = base(pd.DataFrame({"x": [] if bound is None else [bound]}), 340)
    return Figure(
        f"{goal.title(k)} against {other.title(k)}",
        "Each point is a run. The line is the Pareto front: no other run is better on both metrics."
        + " The dashed line is the constraint." * (bound is not None)
        + " The ring marks the chosen run." * (chosen is not None),
        layered(
            limit.mark_rule(color=INK, strokeDash=[5, 4], opacity=0.6).encode(x=x),
            chart.transform_filter("!datum.front").mark_point(color=MUTED, size=36),
            marked_line(chart.transform_filter("datum.front")),
            chart.transform_filter("datum.chosen").mark_point(
                color=PALETTE[1], size=320, strokeWidth=3, opacity=1
            ),
        ),
    )
