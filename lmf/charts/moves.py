"""One list before and after a change."""

from typing import Literal

import altair as alt
import pandas as pd

from lmf.charts.style import BAD, GOOD, INK, MUTED, Figure, base, layered
from lmf.explain.moves import ENTERS, LEAVES, STAYS

_LABELS: list[tuple[str, Literal["left", "right"], int]] = [
    ("before", "right", -10),
    ("after", "left", 10),
]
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
        tooltip=[alt.Tooltip("title:N", title="Item"), alt.Tooltip("change:N", title="Change")],
    )
    colours = alt.Scale(domain=[ENTERS, LEAVES, STAYS], range=[GOOD, BAD, MUTED])
    room = alt.expr("width * 0.41 - 14")
    labels = [
        chart.transform_filter(alt.datum.side == side)
        .mark_text(color=INK, align=align, dx=shift, fontSize=13, limit=room)
        .encode(text=alt.Text("words:N"))
        for side, align, shift in _LABELS
    ]
    return Figure(
        title,
        "A plus marks an item that enters the list, and a minus one that leaves it. A line joins "
        "the two positions of an item that stays.",
        layered(
            chart.mark_line(color=MUTED, strokeWidth=1.5).encode(detail=alt.Detail("line:N")),
            chart.mark_circle(size=80, opacity=1).encode(
                color=alt.Color("change:N", scale=colours, legend=None)
            ),
            *labels,
        ),
    )
