"""rHR: the hit rate at each actual rating."""

import altair as alt
import pandas as pd

from lmf.charts.channels import IN_ORDER, RUN_TIP, by_run, metric_tip, tip, with_lanes
from lmf.charts.marks import base, layered, run_points
from lmf.charts.style import INK, Figure, Looks
from lmf.metrics.registry import METRICS

HEIGHT = 290


def hit_rate_by_rating(table: pd.DataFrame, noun: str, k: int, looks: Looks) -> Figure:
    """Columns run, and those of lmf.metrics.ratings.hit_rate_by_rating. `noun` names the value."""
    rhr = METRICS["rhr"]
    table = table.assign(tick=table["label"] + "|" + table["count"].map("{:,}".format))
    table = with_lanes(table, looks)
    totals = table.groupby("run", sort=False)[["hits", "count"]].sum()
    overall = (totals["hits"] / totals["count"]).rename("rate").reset_index()
    axis = alt.Axis(
        title=f"Actual {noun}, and number of held-out items",
        labelExpr="split(datum.label, '|')",
        labelAngle=0,
    )
    y = alt.Y("rate:Q", axis=alt.Axis(title=rhr.title(k), format="~%", tickCount=5))
    colour = by_run(looks)["color"]
    chart = base(table, HEIGHT).encode(
        x=alt.X("tick:N", sort=IN_ORDER, axis=axis),
        xOffset=alt.XOffset("lane:O", sort="ascending", scale=alt.Scale(paddingInner=0.15)),
        tooltip=[
            RUN_TIP,
            tip("label:N", noun.capitalize()),
            tip("hits:Q", "Hits", ",d"),
            tip("count:Q", "Held out", ",d"),
            metric_tip("rate", rhr),
        ],
    )
    # The theme's narrower bars would be drawn beside their intervals.
    bars = chart.mark_bar(opacity=0.8, width=alt.RelativeBandSize(1))
    lines = base(overall, HEIGHT).mark_rule(strokeDash=[4, 3])
    return Figure(
        f"Hit rate by actual {noun} ({rhr.title(k)})",
        "Bars are the share of held-out items that were recommended, with 95% confidence "
        "intervals. A dashed line is a run's overall rate.",
        layered(
            bars.encode(y=y, color=colour),
            chart.mark_rule(color=INK, opacity=0.5).encode(y=alt.Y("low:Q"), y2=alt.Y2("high:Q")),
            run_points(chart.encode(y=y), looks, size=36),
            lines.encode(y=y, color=colour, tooltip=[RUN_TIP, metric_tip("rate", rhr)]),
        ),
    )
