"""Churn and responsiveness."""

import altair as alt
import pandas as pd

from lmf.charts.channels import (
    RUN_TIP,
    between,
    by_run,
    metric_tip,
    run_axis,
    share_axis,
    tip,
    whole_axis,
)
from lmf.charts.marks import (
    HEIGHT,
    base,
    faint_rule,
    labels,
    layered,
    marked_line,
    rows_height,
    run_lines,
)
from lmf.charts.style import Figure, Looks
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
    room = between(0, max([0.05, *bars["value"]]) * 1.6)
    chart = base(bars, max(HEIGHT, rows_height(len(bars)) * 2 // 3)).encode(
        x=alt.X("value:Q", axis=axis, scale=room),
        y=run_axis(),
        yOffset=alt.YOffset("cause:N", sort=list(CAUSES.values())),
        tooltip=[RUN_TIP, tip("cause:N", "After"), metric_tip("value", metric)],
    )
    shades = alt.Scale(domain=list(CAUSES.values()), range=[1, 0.35])
    strength = alt.Opacity("cause:N", scale=shades, legend=None)
    return Figure(
        "List churn after one new event",
        "The strong bar is the share of a list that one new event replaces. For comparison, the "
        "pale bar is the share that changes when the model is trained again with another seed.",
        layered(
            chart.mark_bar().encode(color=by_run(looks, legend=False)["color"], opacity=strength),
            labels(chart, align="left", dx=4, fontSize=11),
        ),
    )


def response(table: pd.DataFrame, looks: Looks) -> Figure:
    """Columns run, events and share."""
    x = alt.X("events:Q", axis=whole_axis("Events added"))
    axis = share_axis("Users whose list has responded")
    chart = base(table).encode(
        x=x,
        y=alt.Y("share:Q", axis=axis, scale=alt.Scale(domain=[0, 1])),
        tooltip=[
            RUN_TIP,
            tip("events:Q", "Events added"),
            metric_tip("share", METRICS["responsiveness"], "Responded"),
        ],
    )
    return Figure(
        "Responsiveness by number of new events",
        "A line that rises sooner means that a new interest reaches the list sooner. The "
        f"responsiveness metric is the line's height at {RESPONSE_WINDOW} events.",
        layered(faint_rule(x, "events", RESPONSE_WINDOW), run_lines(chart, looks)),
    )


def interest_in_list(counts: pd.DataFrame, k: int) -> Figure:
    """Columns events and items, for one user."""
    x = alt.X("events:Q", axis=whole_axis("Items added"))
    axis = whole_axis("Items that entered", tickCount=5)
    y = alt.Y("items:Q", axis=axis, scale=alt.Scale(domain=[0, max([3, *counts["items"]])]))
    return Figure(
        f"Items of the new interest in the top {k}",
        f"The user counts as responsive if the line rises above 0 within {RESPONSE_WINDOW} events. "
        "The added items themselves are never listed.",
        layered(
            faint_rule(x, "events", RESPONSE_WINDOW),
            marked_line(base(counts, 150), x=x, y=y),
        ),
    )
