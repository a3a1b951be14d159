"""One list before and after a change."""

import altair as alt
import pandas as pd

from lmf.charts.channels import colour_by, tip
from lmf.charts.marks import base, labels, layered
from lmf.charts.style import BAD, GOOD, MUTED, Figure
from lmf.explain.moves import ENTERS, LEAVES, STAYS

_SIGNS = {ENTERS: "+ ", LEAVES: "− ", STAYS: ""}


def list_moves(table: pd.DataFrame, title: str, row_height: int = 26) -> Figure:
    """From lmf.explain.moves.moves."""
    words = table["change"].map(_SIGNS).astype("str") + table["title"].astype("str")
    ends = table.assign(words=words, line=table.index).melt(
        ["title", "words", "change", "line"], ["before", "after"], "side", "position"
    )
    ends = ends.dropna().assign(x=lambda rows: rows["side"].map({"before": 0.41, "after": 0.59}))
    axis = alt.Axis(
        title=None,
        orient="top",
        values=[0.41, 0.59],
        grid=False,
        labelExpr="datum.value < 0.5 ? 'Before' : 'After'",
    )
    chart = base(ends, row_height * max(1, ends["position"].nunique())).encode(
        x=alt.X("x:Q", axis=axis, scale=alt.Scale(domain=[0, 1])),
        y=alt.Y("position:O", axis=alt.Axis(title="Position", ticks=False)),
        tooltip=[tip("title:N", "Item"), tip("change:N", "Change")],
    )
    colour = colour_by("change", {ENTERS: GOOD, LEAVES: BAD, STAYS: MUTED})
    before, after = (chart.transform_filter(alt.datum.side == side) for side in ("before", "after"))
    room = alt.expr("width * 0.41 - 14")
    return Figure(
        title,
        "A plus marks an item that enters the list, and a minus one that leaves it. A line joins "
        "the two positions of an item that stays.",
        layered(
            chart.mark_line(color=MUTED, strokeWidth=1.5).encode(detail=alt.Detail("line:N")),
            chart.mark_circle(size=80, opacity=1).encode(color=colour),
            labels(before, align="right", dx=-10, fontSize=13, limit=room),
            labels(after, align="left", dx=10, fontSize=13, limit=room),
        ),
    )
