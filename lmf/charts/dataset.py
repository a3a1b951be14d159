"""Charts that describe a data set: its timeline, row counts and distributions."""

from typing import Any

import altair as alt
import pandas as pd

from lmf.charts.channels import IN_ORDER, between, colour_by, tip
from lmf.charts.marks import base, labels, layered
from lmf.charts.style import ACCENT, BAD, MUTED, PALETTE, Figure
from lmf.data.calendar import day_of

HEIGHT = 240
_PART_COLOURS = {"train": MUTED, "validation": PALETTE[1], "test": ACCENT, "unused": f"{MUTED}55"}


def timeline(bars: pd.DataFrame, windows: pd.DataFrame, facts: str, noun: str = "user") -> Figure:
    """From lmf.explain.dataset.rows_over_time and window_bands. `facts` describe test."""
    step, span = bars["step"].iloc[0], bars["end"].max() - bars["start"].min()
    top = bars.groupby("start")["rows"].cumsum()
    bars = _in_milliseconds(bars.assign(top=top, bottom=top - bars["rows"]))
    parts = set(bars["part"])
    colours = {part.capitalize(): one for part, one in _PART_COLOURS.items() if part in parts}
    legend = alt.Legend(title=None, orient="bottom")
    dates = "%H:%M, %-d %b" if step == "hour" else "%-d %b %Y"
    axis = alt.Axis(title=None, grid=False, tickCount=8, format=dates)
    x = alt.X("start:T", scale=alt.Scale(type="utc"), axis=axis)
    # Room above the bars for the windows' names.
    room = between(0, 1.18 * top.max())
    up = alt.Axis(title=f"Rows per {step}", format=",d", tickCount=4)
    chart = base(bars.assign(part=bars["part"].str.capitalize()), 170)
    rows = chart.mark_rect().encode(
        x=x,
        x2=alt.X2("end:T"),
        y=alt.Y("top:Q", scale=room, axis=up),
        y2=alt.Y2("bottom:Q"),
        color=colour_by("part", colours, legend),
        tooltip=[tip("day:N", "From"), tip("part:N", "Part"), tip("rows:Q", "Rows", ",d")],
    )
    note = f"{facts} These figures describe the test part."
    if windows.empty:
        return Figure("Rows over time, by part of the split", note, rows)
    share = (windows["end"] - windows["start"]).max() / span
    names = windows["number"].map(lambda number: f"Test {number}" if number else "Validation")
    # Narrow windows have room for a number at most.
    short = windows["number"].astype(str).replace("0", "V") if share > 0.015 else ""
    windows = windows.assign(name=names, label=names if share > 0.07 else short)
    bands = base(_in_milliseconds(windows), 170).encode(
        tooltip=[
            tip("name:N", "Window"),
            tip("period:N", "Days"),
            tip("users:Q", f"{noun.capitalize()}s evaluated", ",d"),
        ]
    )
    shade = bands.mark_rect(fill=MUTED, fillOpacity=0.1, stroke=MUTED, strokeWidth=0.7)
    on_top = labels(bands, "label:N", baseline="top", dy=4, fontSize=10).encode(
        x=alt.X("middle:T"), y=alt.YValue(0)
    )
    layers = layered(shade.encode(x=x, x2=alt.X2("end:T")), rows, on_top)
    return Figure("Rows over time, with the validation and test windows", note, layers)


def _in_milliseconds(table: pd.DataFrame) -> pd.DataFrame:
    start, end = 1000 * table["start"], 1000 * table["end"]
    return table.assign(
        day=table["start"].map(day_of), start=start, end=end, middle=(start + end) / 2
    )


def funnel(table: pd.DataFrame, by_rows: bool = False) -> Figure:
    """The columns of lmf.explain.dataset.waterfall. `by_rows` is the split's."""
    table = table.assign(label=table["rows"].map("{:,}".format).str.replace("-", "−"))
    # Room on the right for the longest bar's label.
    scale = between(0, 1.16 * table["end"].max())
    axis = alt.Axis(title="Rows", format=",d", tickCount=4, tickMinStep=1)
    chart = base(table, max(HEIGHT, 60 + 26 * len(table))).encode(
        y=alt.Y("step:N", sort=IN_ORDER, title=None, axis=alt.Axis(labelLimit=230, ticks=False)),
        tooltip=[tip("step:N", "Step"), tip("label:N", "Rows")],
    )
    bars = chart.mark_bar(height=16, cornerRadius=2).encode(
        x=alt.X("start:Q", scale=scale, axis=axis),
        x2=alt.X2("end:Q"),
        color=colour_by("kind", {"read": MUTED, "removed": BAD, "split": ACCENT}),
    )
    counts = labels(chart, "label:N", align="left", dx=5).encode(x=alt.X("end:Q"))
    return Figure(
        "Row counts from the file to train, validation and test",
        "Read from top to bottom. A step with a minus sign drops or merges rows."
        + by_rows
        * " Rows are merged into pairs separately in each part, so the three parts may not add up "
        "to the total.",
        layered(bars, counts),
    )


def long_tail(table: pd.DataFrame, head_share: float, noun: str = "user") -> Figure:
    """The columns of lmf.explain.dataset.long_tail."""
    users = f"{noun.capitalize()}s"
    chart = base(table, HEIGHT).encode(
        x=alt.X("rank:Q", **_logarithmic(table["rank"], "Item's rank by popularity (log)")),
        y=alt.Y("users:Q", **_logarithmic(table["users"], f"{users} (log)")),
        tooltip=[
            tip("item:N", "Item"),
            tip("rank:Q", "Rank", ",d"),
            tip("users:Q", users, ",d"),
            tip("share:Q", "Cumulative share of pairs", ".1%"),
        ],
    )
    return Figure(
        f"Item popularity: {noun}s per item",
        f"The most popular 20% of the items account for {head_share:.0%} of all pairs.",
        layered(
            chart.mark_line(color=ACCENT, strokeWidth=2), chart.mark_point(size=120, opacity=0)
        ),
    )


def _logarithmic(column: pd.Series, title: str) -> dict[str, Any]:
    ticks = [10**power for power in range(len(str(column.max())))]
    scale = alt.Scale(type="log", domain=[1, max(int(column.max()), 2)], nice=False)
    return {"scale": scale, "axis": alt.Axis(title=title, values=ticks)}


def activity(table: pd.DataFrame, median: float, noun: str = "user") -> Figure:
    """Columns band and count."""
    note = f"The median is {median:,g}. Each bar covers twice the range of the one before."
    title = f"{noun.capitalize()} {'activity' if noun == 'user' else 'size'}: items per {noun}"
    return Figure(title, note, _bars(table, f"Items per {noun}", f"{noun.capitalize()}s"))


def values(table: pd.DataFrame, kind: str) -> Figure:
    """Columns band and count."""
    if kind == "rating":
        note = "Each bar counts the pairs with this rating, on the file's original scale."
        return Figure("Distribution of ratings", note, _bars(table, "Rating", "Pairs"))
    note = (
        "r is the total over all rows of a user–item pair. A higher r gives the pair more "
        "confidence in training."
    )
    return Figure("Distribution of interaction strength (r)", note, _bars(table, "r", "Pairs"))


def _bars(table: pd.DataFrame, measure: str, unit: str) -> alt.Chart:
    crowded = len(table) * table["band"].str.len().max() > 36
    axis = alt.Axis(title=measure, labelAngle=-40 if crowded else 0, labelOverlap=len(table) > 21)
    gaps = alt.Scale(paddingOuter=min(1, 2 / len(table)))
    chart = base(table, HEIGHT).encode(
        x=alt.X("band:N", sort=IN_ORDER, axis=axis, scale=gaps),
        y=alt.Y("count:Q", axis=alt.Axis(title=unit, format=",d", tickCount=4, tickMinStep=1)),
        tooltip=[tip("band:N", measure), tip("count:Q", unit, ",d")],
    )
    return chart.mark_bar(color=ACCENT, cornerRadiusEnd=2)
