"""DCG against IDCG, position by position."""

import altair as alt
import pandas as pd

from lmf.charts.style import (
    INK,
    MUTED,
    RUN_TIP,
    Figure,
    Look,
    Looks,
    base,
    layered,
    metric_tip,
    run_lines,
)
from lmf.metrics.registry import METRICS

IDEAL = "Ideal (IDCG)"


def mean_gain(table: pd.DataFrame, looks: Looks) -> Figure:
    """Columns run, position, dcg and idcg."""
    ideal = table.drop_duplicates("position").assign(run=IDEAL, dcg=lambda rows: rows["idcg"])
    axis = alt.Axis(title="Position in the list", format="d", tickMinStep=1)
    chart = base(pd.concat([ideal, table])[["run", "position", "dcg"]], 260).encode(
        x=alt.X("position:Q", axis=axis, scale=alt.Scale(zero=False, nice=False)),
        y=alt.Y("dcg:Q", axis=alt.Axis(title="DCG so far, mean of users", tickCount=5)),
        tooltip=[
            RUN_TIP,
            alt.Tooltip("position:Q", title="Position"),
            metric_tip("dcg", METRICS["dcg"]),
        ],
    )
    return Figure(
        "How much of the ideal gain is collected?",
        "The gap to the ideal line is the gain that a perfect list would add.",
        run_lines(chart, {IDEAL: Look(INK, "stroke")} | looks),
    )


def user_gain(table: pd.DataFrame, look: Look) -> Figure:
    """One user's list, from lmf.metrics.profiles.user_list."""
    marks = table["hit"].map({True: "✓ ", False: ""})
    table = table.assign(label=table["position"].astype(str) + ". " + marks + table["title"])
    side = alt.Axis(title=None, labelLimit=220, labelAlign="left", labelPadding=230, ticks=False)
    chart = base(table, 26 * len(table)).encode(
        y=alt.Y("label:N", sort=None, axis=side),
        tooltip=[
            alt.Tooltip("title:N", title="Item"),
            metric_tip("dcg", METRICS["dcg"], "DCG so far"),
            metric_tip("idcg", METRICS["idcg"], "IDCG so far"),
        ],
    )
    axis = alt.Axis(title="DCG so far", tickCount=5)
    ideal = chart.mark_bar(color=MUTED, opacity=0.25, size=18).encode(x=alt.X("idcg:Q", axis=axis))
    actual = chart.mark_bar(color=look.colour, size=9).encode(x=alt.X("dcg:Q"))
    return Figure(
        "Where does one user's list gain?",
        "✓ marks a hit. The thin bar is DCG so far; the wide one is IDCG.",
        layered(ideal, actual),
    )
