"""Figures with their intervals, and differences with their verdicts."""

import altair as alt
import pandas as pd

from lmf.charts.channels import (
    IN_ORDER,
    RUN_TIP,
    by_run,
    colour_by,
    metric_axis,
    metric_tip,
    run_axis,
    tip,
    with_lanes,
)
from lmf.charts.marks import base, clickable, labels, layered, rows_height, run_lines, run_points
from lmf.charts.style import BAD, GOOD, INK, MUTED, Figure, Look, Looks
from lmf.metrics.registry import Metric
from lmf.study.verdict import outcome_words

INTERVALS = "Bars are 95% confidence intervals."
MOST_USERS_SHOWN = 2000
PICKED_USER = "picked_user"
# A segment's size stands on a second line, where a long name cannot push it out of sight.
_BRACKET = "lastindexof(datum.label, ' (')"
_DETAIL_BELOW = (
    f"{_BRACKET} < 0 ? datum.label : "
    f"[slice(datum.label, 0, {_BRACKET}), slice(datum.label, {_BRACKET} + 1)]"
)
MOST_LEVEL_LABELS = 4


def _tips(metric: Metric) -> list[alt.Tooltip]:
    ends = (("value", None), ("low", "From"), ("high", "To"))
    return [RUN_TIP, *(metric_tip(field, metric, title) for field, title in ends)]


def _about_bars(table: pd.DataFrame) -> str:
    return f" {INTERVALS}" if table["low"].notna().any() else ""


def _dots(chart: alt.Chart, axis: alt.Axis, looks: Looks, legend: bool = False) -> alt.LayerChart:
    """A mark at `value` on a bar from `low` to `high`."""
    x = alt.X("value:Q", axis=axis, scale=alt.Scale(padding=12))
    colour = by_run(looks, legend)["color"]
    bars = chart.mark_rule(strokeWidth=3, opacity=0.6).encode(
        x=alt.X("low:Q"), x2=alt.X2("high:Q"), color=colour
    )
    return layered(run_points(chart.encode(x=x), looks, legend=legend), bars)


def estimates(table: pd.DataFrame, metric: Metric, k: int, looks: Looks) -> Figure:
    """Columns run, value, low and high."""
    table = table.dropna(subset="value")
    chart = base(table, rows_height(len(table))).encode(y=run_axis(), tooltip=_tips(metric))
    dots = _dots(chart, metric_axis(metric, k), looks)
    return Figure(f"{metric.title(k)} of each run", metric.advice + _about_bars(table), dots)


def by_window(table: pd.DataFrame, metric: Metric, k: int, noun: str, looks: Looks) -> Figure:
    """The columns of Comparison.by_window. `noun` is window or fold."""
    crowded = table["window"].nunique() > MOST_LEVEL_LABELS
    axis = alt.Axis(title=noun.capitalize(), labelAngle=-40 if crowded else 0, labelLimit=190)
    gaps = alt.Scale(paddingInner=0.75, paddingOuter=0.3)
    chart = base(with_lanes(table, looks), 280).encode(
        x=alt.X("period:N", sort=IN_ORDER, axis=axis, scale=gaps),
        xOffset=alt.XOffset("lane:O", sort="ascending"),
        tooltip=[tip("period:N", noun.capitalize()), *_tips(metric)],
    )
    bars = chart.mark_rule(strokeWidth=2, opacity=0.45).encode(
        y=alt.Y("low:Q"), y2=alt.Y2("high:Q"), color=by_run(looks)["color"]
    )
    lines = run_lines(chart.encode(y=alt.Y("value:Q", axis=metric_axis(metric, k))), looks)
    return Figure(
        f"{metric.title(k)} in each test {noun}",
        f"Models are fitted again for each {noun}. If two lines cross, the better run depends on "
        f"the {noun}.{_about_bars(table)}",
        layered(lines, bars),
    )


def _change_axis(metric: Metric, k: int) -> alt.Axis:
    axis, title = metric_axis(metric), f"Difference in {metric.title(k)}"
    label = "datum.value == 0 ? '0' : replace(datum.label, '%', ' pts')"
    return alt.Axis(title=title, format=f"+{axis['format']}", labelExpr=label, tickCount=5)


def differences(
    table: pd.DataFrame, metric: Metric, k: int, reference: str, looks: Looks
) -> Figure:
    """Columns run, and those of a Difference."""
    height = rows_height(len(table)) + 10 * len(table)
    table = table.assign(verdict=table["verdict"].map(outcome_words))
    chart = base(table, height).encode(y=run_axis(), tooltip=_tips(metric))
    x, axis = alt.X("value:Q"), _change_axis(metric, k)
    zero = base(pd.DataFrame({"value": [0]}), height).mark_rule(color=INK).encode(x=x)
    words = labels(chart, "verdict:N", dy=-13, fontSize=11).encode(x=x)
    return Figure(
        f"Difference in {metric.title(k)} from {reference}",
        "Bars are 95% confidence intervals of the paired difference. If a bar crosses 0, the "
        "difference could be chance. The labels are corrected for the number of runs compared.",
        layered(_dots(chart, axis, looks), zero, words),
    )


def wins_and_losses(table: pd.DataFrame, metric: Metric) -> Figure:
    """Columns run, wins, ties and losses."""
    outcomes = ["Better", "Same", "Worse"] if metric.direction else ["Higher", "Same", "Lower"]
    counts = table.set_index("run")[["wins", "ties", "losses"]].set_axis(outcomes, axis=1)
    parts = pd.DataFrame({"users": counts.stack(), "end": counts.cumsum(axis=1).stack()})
    parts = parts.rename_axis(["run", "outcome"]).reset_index()
    parts = parts.assign(
        start=parts["end"] - parts["users"], middle=parts["end"] - parts["users"] / 2
    )
    chart = base(parts, rows_height(len(table))).encode(
        y=run_axis(),
        tooltip=[RUN_TIP, tip("outcome:N", "Outcome"), tip("users:Q", "Users")],
    )
    colours = dict(zip(outcomes, (GOOD, MUTED, BAD), strict=True))
    colour = colour_by("outcome", colours, alt.Legend(title=None, orient="bottom"))
    x = alt.X("start:Q", axis=alt.Axis(title="Users", tickCount=5), scale=alt.Scale(nice=False))
    roomy = alt.datum.users > int(parts["end"].max()) / 14
    numbers = chart.transform_filter(roomy).mark_text(color="white", fontWeight="bold")
    return Figure(
        f"Users with a {outcomes[0].lower()} or {outcomes[2].lower()} {metric.label}",
        "Each user's value is compared with the same user's value in the run to beat. From the "
        f"left, the parts are: {', '.join(outcomes).lower()}.",
        layered(
            chart.mark_bar(size=22).encode(x=x, x2=alt.X2("end:Q"), color=colour),
            numbers.encode(x=alt.X("middle:Q"), text=alt.Text("users:Q", format=",d")),
        ),
    )


def by_segment(table: pd.DataFrame, metric: Metric, title: str, note: str, looks: Looks) -> Figure:
    """Columns segment, run, value, low and high."""
    dividers = alt.Axis(labelLimit=190, labelExpr=_DETAIL_BELOW, grid=True, tickBand="extent")
    height = 18 * len(table) + 24 * table["segment"].nunique()
    gaps = alt.Scale(paddingInner=0.3, paddingOuter=0.15)
    chart = base(with_lanes(table, looks), height).encode(
        y=alt.Y("segment:N", sort=IN_ORDER, title=None, axis=dividers, scale=gaps),
        yOffset=alt.YOffset("lane:O", sort="ascending"),
        tooltip=[tip("segment:N", "Segment"), *_tips(metric)],
    )
    return Figure(title, note, _dots(chart, metric_axis(metric), looks, legend=True))


def user_differences(
    table: pd.DataFrame, metric: Metric, k: int, look: Look, noun: str = "user"
) -> Figure:
    """Columns user, training_items and value, the user's difference. A click picks a user."""
    shown = table.sample(min(len(table), MOST_USERS_SHOWN), random_state=0)
    sampled = f" A sample of {len(shown):,} {noun}s is shown." if len(shown) < len(table) else ""
    known = "Items in training" if noun == "user" else "Given items"
    axis = alt.Axis(title=known, values=[0, 3, *(m * 10**n for n in range(1, 6) for m in (1, 3))])
    # The margins give the axis a length even when all users have the same number of items.
    counts = table["training_items"].tolist()
    ends = [0.9 * min(counts), 1.1 * max(counts) + 1]
    chart = base(shown, 260).mark_point(filled=True, size=45, opacity=0.55, cursor="pointer")
    chart = chart.encode(
        x=alt.X("training_items:Q", scale=alt.Scale(type="symlog", domain=ends), axis=axis),
        y=alt.Y("value:Q", axis=_change_axis(metric, k)),
        color=alt.ColorValue(look.colour),
        shape=alt.ShapeValue(look.shape),
        tooltip=[
            tip("user:N", noun.title()),
            tip("training_items:Q", known),
            metric_tip("value", metric, "Difference"),
        ],
    )
    return Figure(
        f"Difference in {metric.title(k)} for each {noun}",
        f"Each point is one {noun}. Above 0, the {noun}'s value is higher than in the run to beat. "
        f"Click a point to inspect that {noun}.{sampled}",
        clickable(chart, PICKED_USER, ["user"]),
    )
