"""What the lists hold: as K grows, along the long tail, and against accuracy."""

import altair as alt
import pandas as pd

from lmf.charts.style import (
    RUN_TIP,
    Figure,
    Looks,
    base,
    layered,
    metric_axis,
    metric_tip,
    run_lines,
    run_points,
)
from lmf.metrics.registry import METRICS

_AS_K_GROWS = {
    "precision": ("How precise are longer lists?", "Later places are weaker guesses, so it falls."),
    "recall": ("How much do longer lists find?", "A longer list can only find more."),
    "hr": ("How many users get a hit?", "The share of users with at least one hit in the top K."),
    "ndcg": ("How near is the ideal list?", "1 is a perfect list of that length."),
    "item_coverage": (
        "How much of the catalogue is shown?",
        "The share of all items that reach anyone's top K.",
    ),
}


def as_k_grows(table: pd.DataFrame, key: str, k: int, looks: Looks) -> Figure:
    """Columns run, k and value. A faint rule marks the current K."""
    metric = METRICS[key]
    axis = alt.Axis(title="K (items in a list)", values=[1, 2, 5, 10, 20, 50, 100])
    x = alt.X("k:Q", scale=alt.Scale(type="log", nice=False), axis=axis)
    chart = base(table).encode(
        x=x,
        y=alt.Y("value:Q", axis=metric_axis(metric)),
        tooltip=[RUN_TIP, alt.Tooltip("k:Q", title="K"), metric_tip("value", metric)],
    )
    now = base(pd.DataFrame({"k": [k]})).mark_rule(color="gray", opacity=0.4).encode(x=x)
    return Figure(*_AS_K_GROWS[key], layered(now, run_lines(chart, looks)))


def exposure(table: pd.DataFrame, looks: Looks) -> Figure:
    """Columns run, items and share."""
    axis = alt.Axis(
        title="Items, most popular first", values=[10**n for n in range(8)], format=",d"
    )
    chart = base(table.assign(step=table.groupby("run").cumcount())).encode(
        x=alt.X("items:Q", scale=alt.Scale(type="log", nice=False), axis=axis),
        y=alt.Y("share:Q", axis=alt.Axis(title="Share of all places", format="%", tickCount=5)),
        tooltip=[
            RUN_TIP,
            alt.Tooltip("items:Q", title="Most popular items", format=",d"),
            alt.Tooltip("share:Q", title="Their share of places", format=".1%"),
        ],
    )
    return Figure(
        "How far into the long tail do lists reach?",
        "The later a curve reaches 100%, the more room the tail gets.",
        run_lines(chart, looks, marked="datum.step % 6 == 0"),
    )


def novelty_distribution(table: pd.DataFrame, scale: str, looks: Looks) -> Figure:
    """Columns run, novelty and share."""
    title = "Novelty (bits)" if scale == "bits" else "Novelty (rank by popularity)"
    chart = base(table).encode(
        x=alt.X("novelty:Q", axis=alt.Axis(title=title, tickCount=6), scale=alt.Scale(zero=False)),
        y=alt.Y("share:Q", axis=alt.Axis(title="Share of listed items", format="%", tickCount=5)),
        tooltip=[
            RUN_TIP,
            metric_tip("novelty", METRICS["novelty"]),
            alt.Tooltip("share:Q", title="Share", format=".1%"),
        ],
    )
    return Figure(
        "How well known are the listed items?",
        "Bestsellers lie to the left, and rare items to the right.",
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
        f"What does {across.label.lower()} cost in accuracy?",
        "Each mark is a run. Top right is best.",
        run_points(chart, looks, size=130),
    )
