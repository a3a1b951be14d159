"""The charts of one item: its popularity against its exposure, and the item map."""

import altair as alt
import pandas as pd

from lmf.charts.channels import colour_by, mapped, tip
from lmf.charts.marks import base, layered
from lmf.charts.style import INK, MUTED, PALETTE, Figure, Look
from lmf.explain.one_item import OTHER_GENRE

BRUSH = "brushed"
_SHAPES = ("circle", "square", "diamond", "triangle-up", "triangle-down")
_ROUND_COUNTS = [0, *(m * 10**n for n in range(7) for m in (1, 3))]


def _tips(noun: str) -> list[alt.Tooltip]:
    return [tip("title:N", "Item"), tip("users:Q", f"{noun.title()}s", ",d")]


def _sample_words(shown: int, items: int, which: str) -> str:
    return f" The chart shows {shown:,} of {items:,} items, {which}." if shown < items else ""


def _ring(chart: alt.Chart) -> alt.Chart:
    chosen = chart.transform_filter(alt.datum.chosen)
    return chosen.mark_point(size=260, color=INK, strokeWidth=2.5, opacity=1)


def exposure(table: pd.DataFrame, k: int, items: int, look: Look, noun: str = "user") -> Figure:
    """From lmf.explain.one_item.popularity_and_exposure."""
    users, lists = table.loc[table["chosen"], ["users", "lists"]].iloc[0]
    scale = alt.Scale(type="symlog", nice=False, padding=10)
    across, up = (
        alt.Axis(title=title, values=_ROUND_COUNTS, format="~s")
        for title in (f"{noun.title()}s in training", f"Top-{k} lists with the item")
    )
    chart = base(table, 290).encode(
        x=alt.X("users:Q", axis=across, scale=scale),
        y=alt.Y("lists:Q", axis=up, scale=scale),
        tooltip=[*_tips(noun), tip("lists:Q", "Lists", ",d")],
    )
    return Figure(
        f"Exposure in the top {k} by item popularity",
        f"Each point is an item. The ring marks this one, which has {users:,} "
        f"{noun}{'s' * int(users != 1)} and is in {lists:,} list{'s' * int(lists != 1)}."
        + _sample_words(len(table), items, "from all levels of popularity"),
        layered(chart.mark_circle(color=look.colour, size=28, opacity=0.45), _ring(chart)),
    )


def item_map(points: pd.DataFrame, by_genre: bool, items: int, noun: str = "user") -> Figure:
    """From lmf.explain.one_item.map_points. A drag selects a range of x and of y."""
    scale = alt.Scale(zero=False, nice=False, padding=14)
    chart = base(points.round(3), 420).encode(
        x=alt.X("x:Q", axis=None, scale=scale),
        y=alt.Y("y:Q", axis=None, scale=scale),
        tooltip=_tips(noun),
    )
    marks = chart.mark_point(filled=True, size=42).encode(
        opacity=alt.OpacityValue(0.12, condition={"test": "datum.found", "value": 0.85})
    )
    if by_genre:
        genres = sorted(set(points["genre"]) - {OTHER_GENRE})
        colours = dict(zip(genres, PALETTE, strict=False)) | {OTHER_GENRE: MUTED}
        shapes = dict(zip(genres, _SHAPES, strict=False)) | {OTHER_GENRE: "cross"}
        legend = alt.Legend(title="First genre", symbolOpacity=1)
        marks = marks.encode(
            color=colour_by("genre", colours, legend),
            shape=alt.Shape("genre:N", scale=mapped(shapes), legend=legend),
        )
    else:
        legend = alt.Legend(title=f"{noun.title()}s", type="symbol", symbolOpacity=1, format=",d")
        shades = alt.Scale(type="sqrt", zero=False, range=[PALETTE[5], PALETTE[4]])
        sizes = alt.Scale(type="sqrt", zero=False, range=[15, 220])
        marks = marks.encode(
            color=alt.Color("users:Q", scale=shades, legend=legend),
            size=alt.Size("users:Q", scale=sizes, legend=legend),
        )
    return Figure(
        "Map of the item factors (t-SNE)",
        "The ring marks this item. Items with similar factors are close together, but long "
        "distances have little meaning. Drag a rectangle to list the items in it. Items that do "
        "not match your search are pale."
        + _sample_words(len(points), items, "the most popular ones"),
        marks.add_params(alt.selection_interval(BRUSH)) + _ring(chart),
    )
