"""The charts of the lessons on what a model sees and what is held out."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from lmf.charts.channels import IN_ORDER, between
from lmf.charts.marks import DECORATION, base, labels, layered, named_rule
from lmf.charts.style import MUTED, PALETTE, Figure
from lmf.teaching.charts.lists import numbered, tiles
from lmf.teaching.charts.model import cell_grid
from lmf.teaching.lessons import backtest, start


def _colour(field: str, names: Sequence[str], legend: bool = True) -> alt.Color:
    """The last name is grey."""
    scale = alt.Scale(domain=list(names), range=[*PALETTE[: len(names) - 1], "#8A929C66"])
    shown = alt.Legend(title=None, orient="bottom", columns={"expr": "width < 330 ? 2 : 4"})
    return alt.Color(f"{field}:N", scale=scale, legend=shown if legend else None)


def split_cells(cells: pd.DataFrame) -> Figure:
    """Columns user, item, r and part."""
    letter = cells["part"].map({start.VALIDATION: " V", start.TEST: " T"}).fillna("")
    words = (cells["r"].astype(str) + letter).where(cells["r"] > 0, "?")
    chart = cell_grid(cells.assign(words=words), 145)
    return Figure(
        "Plays, split into three parts",
        "V is held out for validation, and T for test. A question mark is unknown.",
        layered(tiles(chart, _colour("part", start.PARTS), 0.5), labels(chart, fontSize=13)),
    )


def popularity_list(ranked: pd.DataFrame, k: int) -> Figure:
    """Columns item, position, score, part and held_out."""
    outcome = (ranked["position"] <= k).map({True: "✓ hit", False: "✗ miss"})
    ranked = ranked.assign(
        tick=numbered(ranked),
        words=outcome.where(ranked["held_out"], ""),
        shown_as=ranked["part"].where(ranked["held_out"], start.UNKNOWN),
    )
    axis = alt.Axis(title="Score: users who played it", tickMinStep=1)
    chart = base(ranked, 145).encode(y=alt.Y("tick:N", sort=IN_ORDER, title=None))
    bars = chart.encode(x=alt.X("score:Q", axis=axis, scale=alt.Scale(domain=[0, 5])))
    top = chart.transform_filter(alt.datum.position <= k)
    return Figure(
        "User 1's ranking",
        "The shaded rows are the top K. Scores count only the cells that the model trains on.",
        layered(
            top.mark_rect(color=PALETTE[0], opacity=0.12, **DECORATION),
            bars.mark_bar(height={"band": 0.6}).encode(
                color=_colour("shown_as", start.PARTS, False)
            ),
            labels(bars, align="left", dx=5, fontSize=13),
        ),
    )


def timeline(purchases: pd.DataFrame, cut: int) -> Figure:
    """Columns user, day, item and role."""
    days = list(range(1, purchases["day"].max() + 1))
    scale = between(0.5, days[-1] + 0.5)
    axis = alt.Axis(title="Day", values=days, format="d", grid=False)
    words = purchases["item"] + purchases["role"].map({backtest.REPEAT: "↻"}).fillna("")
    chart = base(purchases.assign(words=words), 130).encode(
        x=alt.X("day:Q", axis=axis, scale=scale),
        y=alt.Y("user:N", axis=alt.Axis(title=None, grid=True, ticks=False)),
    )
    window = base(pd.DataFrame({"from": [cut - 0.5], "to": [cut + backtest.HORIZON - 0.5]}))
    return Figure(
        "Purchases by day",
        "Each letter is a purchase of that item, and ↻ marks a repeat. The shaded days are the "
        "test window.",
        layered(
            window.mark_rect(color=MUTED, opacity=0.15, **DECORATION).encode(
                x=alt.X("from:Q"), x2=alt.X2("to:Q")
            ),
            named_rule(cut - 0.5, "Cut"),
            chart.mark_circle(size=alt.expr("width < 400 ? 330 : 620"), opacity=0.55).encode(
                color=_colour("role", backtest.ROLES)
            ),
            labels(chart, fontSize=alt.expr("width < 300 ? 10 : 12")),
        ),
    )
