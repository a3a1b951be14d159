"""What the lists hold: as K grows, by rating, along the long tail, and against accuracy."""

import altair as alt
import pandas as pd

from lmf.charts.channels import (
    IN_ORDER,
    RUN_TIP,
    by_run,
    decades_axis,
    metric_axis,
    metric_tip,
    share_axis,
    tip,
    with_lanes,
)
from lmf.charts.marks import base, faint_rule, layered, run_lines, run_points
from lmf.charts.style import INK, Figure, Looks
from lmf.metrics.registry import METRICS

_AS_K_GROWS = {
    "precision": "The share of the top K that are hits. It usually falls as the list gets longer.",
    "recall": "The share of the held-out items that are in the top K. It can only rise.",
    "hr": "The share of lists with at least one hit in the top K.",
    "ndcg": "A perfect list of that length has an NDCG of 1.",
    "item_coverage": "The share of all items that are in the top K of at least one list.",
}


def as_k_grows(table: pd.DataFrame, key: str, k: int, looks: Looks) -> Figure:
    """Columns run, k and value. A faint rule marks the current K."""
    metric = METRICS[key]
    axis = alt.Axis(title="K (items in a list)", values=[1, 2, 5, 10, 20, 50, 100])
    x = alt.X("k:Q", scale=alt.Scale(type="log", nice=False), axis=axis)
    chart = base(table).encode(
        x=x,
        y=alt.Y("value:Q", axis=metric_axis(metric)),
        tooltip=[RUN_TIP, tip("k:Q", "K"), metric_tip("value", metric)],
    )
    return Figure(
        f"{metric.label} by list length (K)",
        f"{_AS_K_GROWS[key]} The vertical line marks the current K.",
        layered(faint_rule(x, "k", k), run_lines(chart, looks)),
    )


def hit_rate_by_rating(table: pd.DataFrame, noun: str, k: int, looks: Looks) -> Figure:
    """Columns run, and those of lmf.metrics.ratings.hit_rate_by_rating. `noun` names the value."""
    rhr, height = METRICS["rhr"], 290
    table = table.assign(tick=table["label"] + "|" + table["count"].map("{:,}".format))
    table = with_lanes(table, looks)
    axis = alt.Axis(
        title=f"Actual {noun}, and number of held-out items",
        labelExpr="split(datum.label, '|')",
        labelAngle=0,
    )
    y = alt.Y("rate:Q", axis=alt.Axis(title=rhr.title(k), format="~%", tickCount=5))
    colour = by_run(looks)["color"]
    rows = base(table, height)
    chart = rows.encode(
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
    totals = rows.transform_aggregate(hits="sum(hits)", count="sum(count)", groupby=["run"])
    lines = totals.transform_calculate(rate="datum.hits / datum.count").mark_rule(strokeDash=[4, 3])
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


def exposure(table: pd.DataFrame, looks: Looks) -> Figure:
    """Columns run, items and share."""
    axis = decades_axis("Items, most popular first")
    chart = base(table.assign(step=table.groupby("run").cumcount())).encode(
        x=alt.X("items:Q", scale=alt.Scale(type="log", nice=False), axis=axis),
        y=alt.Y("share:Q", axis=share_axis("Share of all list positions")),
        tooltip=[
            RUN_TIP,
            tip("items:Q", "Most popular items", ",d"),
            tip("share:Q", "Their share of positions", ".1%"),
        ],
    )
    return Figure(
        "Cumulative exposure by item popularity (long tail)",
        "A curve that reaches 100% later recommends more of the less popular items.",
        run_lines(chart, looks, marked="datum.step % 6 == 0"),
    )


def novelty_distribution(table: pd.DataFrame, scale: str, k: int, looks: Looks) -> Figure:
    """Columns run, novelty and share."""
    title = "Novelty (bits)" if scale == "bits" else "Novelty (rank by popularity)"
    chart = base(table).encode(
        x=alt.X("novelty:Q", axis=alt.Axis(title=title, tickCount=6), scale=alt.Scale(zero=False)),
        y=alt.Y("share:Q", axis=share_axis("Share of items")),
        tooltip=[
            RUN_TIP,
            metric_tip("novelty", METRICS["novelty"]),
            tip("share:Q", "Share", ".1%"),
        ],
    )
    return Figure(
        f"Novelty of the items in the top {k}",
        "The recommended items are grouped by their novelty. Bestsellers are on the left, and "
        "rare items are on the right.",
        run_lines(chart, looks),
    )


def trade_off(table: pd.DataFrame, x: str, y: str, k: int, looks: Looks) -> Figure:
    """Columns run, x and y, for the metrics of those keys."""
    across, up = METRICS[x], METRICS[y]
    chart = base(table).encode(
        x=alt.X("x:Q", axis=metric_axis(across, k), scale=alt.Scale(zero=False, padding=16)),
        y=alt.Y("y:Q", axis=metric_axis(up, k), scale=alt.Scale(padding=12)),
        tooltip=[RUN_TIP, metric_tip("y", up), metric_tip("x", across)],
    )
    return Figure(
        f"{up.title(k)} against {across.label.lower()}",
        "Each mark is a run. The best runs are at the top right.",
        run_points(chart, looks, size=130),
    )
