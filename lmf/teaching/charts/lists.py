"""The charts of the lessons on one list."""

from typing import Any

import altair as alt
import pandas as pd

from lmf.charts.channels import IN_ORDER, between, colour_by, mapped, metric_tip, share_axis, tip
from lmf.charts.marks import HEIGHT, base, labels, layered, named_rule, run_lines
from lmf.charts.style import ACCENT, MUTED, PALETTE, Figure, Look
from lmf.metrics.registry import METRICS

PAIR = (Look(PALETTE[0]), Look(PALETTE[1], "square", (6, 3)))
TILE: dict[str, Any] = {"cornerRadius": 3, "width": {"band": 0.92}, "height": {"band": 0.9}}
_HIT_COLOUR = colour_by("hit", {True: ACCENT, False: MUTED})


def tiles(chart: alt.Chart, colour: alt.Color, opacity: float) -> alt.Chart:
    return chart.mark_rect(opacity=opacity, **TILE).encode(color=colour)


def numbered(places: pd.DataFrame) -> pd.Series:
    """Each item after its position: 1. A"""
    return places["position"].astype(str) + ". " + places["item"]


def _ticked(items: pd.DataFrame) -> pd.Series:
    return items["item"].astype("str") + items["hit"].map({True: " ✓", False: " ✗"}).astype("str")


def precision_and_recall(by_k: pd.DataFrame, k: int) -> Figure:
    """Columns k, precision and recall."""
    names = {key: METRICS[key].label for key in ("precision", "recall")}
    share = alt.Axis(title="Share", tickCount=5)
    chart = base(by_k.rename(columns=names).melt("k", var_name="run")).encode(
        x=alt.X("k:Q", axis=alt.Axis(title="K", tickMinStep=1), scale=alt.Scale(zero=False)),
        y=alt.Y("value:Q", axis=share, scale=alt.Scale(domain=[0, 1])),
        tooltip=[tip("k:Q", "K"), metric_tip("value", METRICS["recall"], "Value")],
    )
    return Figure(
        "Precision and recall by K",
        "As the list grows, a hit raises recall. A miss lowers precision, but not recall.",
        layered(
            named_rule(k, f"K = {k}"),
            run_lines(chart, dict(zip(names.values(), PAIR, strict=True))),
        ),
    )


def gain_by_place(places: pd.DataFrame, key: str) -> Figure:
    """Columns metric, position, item, gain, discount and worth. `key` is dcg or idcg."""
    own = places[places["metric"] == key]
    own = own.assign(
        tick=numbered(own) + own["discount"].map("|× {:.3f}".format),
        words=own["worth"].map(METRICS[key].format),
    )
    axis = alt.Axis(title="Item and discount", labelExpr="split(datum.label, '|')", labelAngle=0)
    scale = between(0, max(1, places["gain"].max()) * 1.15)
    gaps = alt.Scale(paddingInner=0.35, paddingOuter=0.2)
    chart = base(own, 170).encode(
        x=alt.X("tick:N", sort=IN_ORDER, axis=axis, scale=gaps),
        y=alt.Y("worth:Q", axis=alt.Axis(title="Gain", tickCount=4), scale=scale),
        tooltip=[tip("item:N", "Item"), tip("gain:Q", "Gain"), tip("words:N", "Discounted gain")],
    )
    whole = chart.mark_bar(filled=False, stroke=MUTED, strokeDash=[3, 2]).encode(y=alt.Y("gain:Q"))
    bars = chart.mark_bar(color=ACCENT if key == "dcg" else MUTED)
    return Figure(
        "DCG of this list" if key == "dcg" else "IDCG of the ideal list",
        f"An outline is a gain, and its bar is the discounted gain. The bars sum to {key.upper()}.",
        layered(whole, bars, labels(chart, dy=-8)),
    )


def left_out(users: pd.DataFrame, k: int, places: range) -> Figure:
    """Columns user, item, position and hit."""
    scale = between(0.5, len(places) + 0.9)
    axis = alt.Axis(title="Position in the list", values=list(places), format="d")
    chart = base(users.assign(words=_ticked(users)), 150).encode(
        x=alt.X("position:Q", axis=axis, scale=scale), y=alt.Y("user:N", title=None)
    )
    return Figure(
        "Position of each user's held-out item",
        "An item to the left of the line is in the top K, so it is a hit (✓).",
        layered(
            chart.mark_point(filled=True, size=160, opacity=1).encode(color=_HIT_COLOUR),
            labels(chart, align="left", dx=11, fontSize=13),
            named_rule(k + 0.5, f"K = {k}"),
        ),
    )


def _rating_axis(stars: tuple[int, ...]) -> alt.X:
    scale = between(stars[0] - 0.5, stars[-1] + 0.5)
    axis = alt.Axis(title="Rating", values=list(stars), format="d", grid=False)
    return alt.X("rating:Q", axis=axis, scale=scale)


def counted_hits(items: pd.DataFrame, threshold: int, stars: tuple[int, ...]) -> Figure:
    """Columns item, rating, hit and counts."""
    items = items.assign(words=_ticked(items), level=items.groupby("rating").cumcount() + 0.5)
    scale = alt.Scale(domain=[0, max([4, *items["level"] + 0.5])])
    chart = base(items, max(HEIGHT, 32 * int(scale.domain[1]))).encode(
        x=_rating_axis(stars),
        y=alt.Y("level:Q", axis=None, scale=scale),
        opacity=alt.Opacity("counts:N", scale=mapped({True: 1, False: 0.5}), legend=None),
    )
    return Figure(
        "Held-out items by rating",
        "An item with ✓ is in the top K. Hits to the left of the line do not count for cHR.",
        layered(
            chart.mark_square(size=900, cornerRadius=4, fillOpacity=0.35).encode(color=_HIT_COLOUR),
            labels(chart, fontSize=13),
            named_rule(threshold - 0.5, f"Threshold {threshold}"),
        ),
    )


def rates_by_rating(rates: pd.DataFrame, stars: tuple[int, ...]) -> Figure:
    """From lmf.metrics.ratings.hit_rate_by_rating."""
    rates = rates.assign(words=rates["hits"].astype(str) + "/" + rates["count"].astype(str))
    axis = share_axis(METRICS["rhr"].label)
    chart = base(rates[["rating", "rate", "words"]]).encode(
        x=_rating_axis(stars), y=alt.Y("rate:Q", axis=axis, scale=alt.Scale(domain=[0, 1]))
    )
    return Figure(
        "Hit rate by rating (rHR)",
        "A bar counts the hits among the held-out items of one rating. It ignores the threshold.",
        layered(chart.mark_bar(color=ACCENT, size=24), labels(chart, dy=-8)),
    )


def precision_at_hits(places: pd.DataFrame) -> Figure:
    """Columns item, position, liked and hits, for the top K."""
    places = places.assign(
        tick=numbered(places),
        precision=places["hits"] / places["position"],
        words=places["hits"].astype(str) + "/" + places["position"].astype(str),
        hit=places["liked"],
    )
    axis = alt.Axis(title="Precision", values=[0, 0.5, 1])
    chart = base(places, 170).encode(
        x=alt.X("tick:N", sort=IN_ORDER, axis=alt.Axis(title="Position and item", labelAngle=0)),
        y=alt.Y("precision:Q", axis=axis, scale=between(0, 1.15)),
    )
    return Figure(
        "Precision at each position",
        "Blue bars are hits. MAP uses all the blue bars, and MRR is the first of them.",
        layered(
            chart.mark_bar(width={"band": 0.7}).encode(color=_HIT_COLOUR),
            labels(chart, dy=-8),
        ),
    )


def ordered_pairs(pairs: pd.DataFrame) -> Figure:
    """Columns item, item_other and right."""
    pairs = pairs.assign(hit=pairs["right"], words=pairs["right"].map({True: "✓", False: "✗"}))
    chart = base(pairs, 170).encode(
        x=alt.X("item_other:N", sort=IN_ORDER, axis=alt.Axis(title="Other item", labelAngle=0)),
        y=alt.Y("item:N", sort=IN_ORDER, title="Held-out item"),
    )
    return Figure(
        "The pairs that AUC counts",
        "A ✓ means that the held-out item ranks above the other item. AUC is the share of ✓.",
        layered(tiles(chart, _HIT_COLOUR, 0.4), labels(chart, fontSize=14)),
    )


def percentiles(places: pd.DataFrame, k: int, mpr: float | None) -> Figure:
    """Columns item, percentile and r."""
    places = places.assign(
        label=places["item"] + places["r"].map(lambda r: f", r = {r}" if r else ""),
        weight=places["r"] / max(places["r"].sum(), 1),
    )
    ticks = places["percentile"].tolist()
    axis = alt.Axis(title="Percentile (0 is the top)", values=ticks, format=".1~f", grid=False)
    share = alt.Axis(title="Share of all r", format="%", values=[0, 0.5, 1])
    chart = base(places).encode(
        x=alt.X("percentile:Q", axis=axis, scale=between(-6, 106)),
        y=alt.Y("weight:Q", axis=share, scale=between(0, 1.2)),
    )
    top = pd.DataFrame({"from": [-6], "to": [min(106, places["percentile"].iloc[k - 1] + 6)]})
    layers = [
        base(top).mark_rect(color=MUTED, opacity=0.15).encode(x=alt.X("from:Q"), x2=alt.X2("to:Q")),
        named_rule(50, "Chance"),
        chart.mark_bar(color=ACCENT, size=26),
        labels(chart, "label:N", dy=-8),
    ]
    if mpr is not None:
        mean = pd.DataFrame({"percentile": [mpr], "words": [f"▼ MPR {METRICS['mpr'].format(mpr)}"]})
        marker = labels(base(mean), fontWeight="bold", align="left", dx=-5, y=10)
        layers.append(marker.encode(x=alt.X("percentile:Q")))
    return Figure(
        "Percentiles of the held-out items",
        "MPR is the mean percentile, weighted by the bars. The shaded positions are the top K.",
        layered(*layers),
    )
