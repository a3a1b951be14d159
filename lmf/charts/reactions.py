"""Churn and responsiveness."""

import altair as alt
import pandas as pd

from lmf.charts.style import (
    HEIGHT,
    INK,
    RUN_TIP,
    Figure,
    Looks,
    base,
    by_run,
    layered,
    marked_line,
    metric_tip,
    rows_height,
    run_axis,
    run_lines,
)
from lmf.metrics.reactions import RESPONSE_WINDOW
from lmf.metrics.registry import METRICS

CAUSES = {"churn": "one new event", "churn_reseeded": "another seed"}


def churn(table: pd.DataFrame, looks: Looks) -> Figure:
    """Columns run, churn and churn_reseeded."""
    metric = METRICS["churn"]
    bars = table.melt("run", list(CAUSES), "cause").dropna()
    bars["cause"] = bars["cause"].map(CAUSES)
    bars["words"] = bars["value"].map(metric.format).astype(str) + " " + bars["cause"]
    axis = alt.Axis(title="Share of the list replaced", format="~%", tickCount=5)
    room = alt.Scale(domain=[0, max([0.05, *bars["value"]]) * 1.6], nice=False)
    chart = base(bars, max(HEIGHT, rows_height(len(bars)) * 2 // 3)).encode(
        x=alt.X("value:Q", axis=axis, scale=room),
        y=run_axis(),
        yOffset=alt.YOffset("cause:N", sort=list(CAUSES.values())),
        tooltip=[RUN_TIP, alt.Tooltip("cause:N", title="After"), metric_tip("value", metric)],
    )
    strength = alt.Opacity(
        "cause:N", scale=alt.Scale(domain=list(CAUSES.values()), range=[1, 0.35]), legend=None
    )
    return Figure(
        "List churn after one new event",
        "The strong bar is the share of a list that one new event replaces. For comparison, the "
        "pale bar is the share that changes when the model is trained again with another seed.",
        layered(
            chart.mark_bar().encode(color=by_run(looks, legend=False)["color"], opacity=strength),
            chart.mark_text(color=INK, align="left", dx=4, fontSize=11).encode(
                text=alt.Text("words:N")
            ),
        ),
    )


def response(table: pd.DataFrame, looks: Looks) -> Figure:
    """Columns run, events and share."""
    x = alt.X("events:Q", axis=alt.Axis(title="Events added", format="d", tickMinStep=1))
    axis = alt.Axis(title="Users whose list has responded", format="%", tickCount=5)
    chart = base(table).encode(
        x=x,
        y=alt.Y("share:Q", axis=axis, scale=alt.Scale(domain=[0, 1])),
        tooltip=[
            RUN_TIP,
            alt.Tooltip("events:Q", title="Events added"),
            metric_tip("share", METRICS["responsiveness"], "Responded"),
        ],
    )
    window = base(pd.DataFrame({"events": [RESPONSE_WINDOW]}))
    return Figure(
        "Responsiveness by number of new events",
        "A line that rises sooner means that a new interest reaches the list sooner. The "
        f"responsiveness metric is the line's height at {RESPONSE_WINDOW} events.",
        layered(window.mark_rule(color="gray", opacity=0.4).encode(x=x), run_lines(chart, looks)),
    )


def interest_in_list(counts: pd.DataFrame, k: int) -> Figure:
    """Columns events and items, for one user."""
    x = alt.X("events:Q", axis=alt.Axis(title="Items added", format="d", tickMinStep=1))
    axis = alt.Axis(title="Items that entered", format="d", tickMinStep=1, tickCount=5)
    y = alt.Y("items:Q", axis=axis, scale=alt.Scale(domain=[0, max([3, *counts["items"]])]))
    window = base(pd.DataFrame({"events": [RESPONSE_WINDOW]}))
    return Figure(
        f"Items of the new interest in the top {k}",
        f"The user counts as responsive if the line rises above 0 within {RESPONSE_WINDOW} events. "
        "The "
        "added items themselves are never listed.",
        layered(
            window.mark_rule(color="gray", opacity=0.4).encode(x=x),
            marked_line(base(counts, 150), x=x, y=y),
        ),
    )
