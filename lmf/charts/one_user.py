"""One user's charts: where held-out items ranked, what makes up a score, and how a list moves."""

import altair as alt
import pandas as pd

from lmf.charts.channels import IN_ORDER, RUN_TIP, colour_by, decades_axis, tip
from lmf.charts.gains import REPEAT_MARK
from lmf.charts.marks import base, labels, layered, named_rule, run_points
from lmf.charts.style import BAD, GOOD, MUTED, Figure, Looks
from lmf.explain.moves import ENTERS, LEAVES, STAYS

MOST_HELD_OUT = 25
_SIGNS = {ENTERS: "+ ", LEAVES: "− ", STAYS: ""}
# Rows are keyed by number, since two items may share a title.
_AFTER_THE_NUMBER = "slice(datum.label, indexof(datum.label, '|') + 1)"
_ROWS = alt.Y(
    "row:N",
    sort=IN_ORDER,
    axis=alt.Axis(title=None, labelExpr=_AFTER_THE_NUMBER, labelLimit=230, ticks=False, grid=True),
)


def held_out_places(table: pd.DataFrame, k: int, items: int, looks: Looks) -> Figure:
    """Columns run, item, title and position, in the first run's order."""
    ranked = table.dropna(subset="position")
    shown = ranked[ranked["item"].isin(ranked["item"].unique()[:MOST_HELD_OUT])]
    counts = [rows["item"].nunique() for rows in (table, ranked, shown)]
    notes = ["An item to the left of the line is in the top K, so it is a hit."]
    if counts[2] < counts[1]:
        notes.append(f"The chart shows the first {counts[2]} of {counts[1]:,} items.")
    if counts[1] < counts[0]:
        notes.append(f"The model did not rank {counts[0] - counts[1]:,}, which count as misses.")
    titles = shown["title"].astype(str)
    if "repeat" in shown and shown["repeat"].any():
        titles = titles.mask(shown["repeat"], f"{REPEAT_MARK} " + titles)
        notes.append(f"{REPEAT_MARK} marks a repeat.")
    shown = shown.assign(row=shown["item"].astype(str) + "|" + titles)
    scale = alt.Scale(type="log", domain=[0.9, max(items, k + 1)], nice=False)
    chart = base(shown, 24 * counts[2]).encode(
        x=alt.X("position:Q", axis=decades_axis("Position among all candidates"), scale=scale),
        y=_ROWS,
        tooltip=[RUN_TIP, tip("title:N", "Item"), tip("position:Q", "Position", ",d")],
    )
    return Figure(
        "Rank of each held-out item",
        " ".join(notes),
        layered(run_points(chart, looks), named_rule(k + 0.5, f"K = {k}")),
    )


def waterfall(causes: pd.DataFrame, score: float) -> Figure:
    """From lmf.explain.one_user.causes."""
    total = pd.DataFrame([{"cause": "Score", "value": score, "start": 0, "end": score}])
    table = pd.concat([causes, total], ignore_index=True)
    table = table.assign(
        row=table.index.astype(str) + "|" + table["cause"],
        right=table[["start", "end"]].max(axis=1),
        words=table["value"].map("{:+z.3f}".format).str.replace("-", "−"),
        colour=[*(GOOD if value > 0 else BAD for value in causes["value"]), MUTED],
    )
    axis = alt.Axis(title="Cumulative score (log odds)", tickCount=6)
    chart = base(table, 28 * len(table)).encode(
        y=_ROWS,
        tooltip=[tip("cause:N", "Part"), tip("words:N", "Adds")],
    )
    bars = chart.mark_bar(size=16).encode(
        x=alt.X("start:Q", axis=axis, scale=alt.Scale(padding=50, nice=False)),
        x2=alt.X2("end:Q"),
        color=alt.Color("colour:N", scale=None),
    )
    return Figure(
        "Contributions to the item's score",
        "Each bar starts where the previous one ends. The first bars are the items of the user's "
        "history that change the score most.",
        layered(bars, labels(chart, align="left", dx=4).encode(x=alt.X("right:Q"))),
    )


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
