"""The axes, scales, colours and tooltips that several charts use.

For a quick redraw, write channels as objects: x=alt.X("a:Q"). For a bare "a:Q", Altair hashes its
whole schema.
"""

from typing import Any

import altair as alt
import pandas as pd

from lmf.charts.style import Looks
from lmf.metrics.registry import Metric

# The table's own order. With sort=None, a chart redrawn in place would keep its old labels first.
IN_ORDER = alt.EncodingSortField("row_number", op="min")
RUN_TIP = alt.Tooltip("run:N", title="Run")


def tip(field: str, title: str, digits: str = "") -> alt.Tooltip:
    return alt.Tooltip(field, title=title, format=digits or alt.Undefined)


def metric_axis(metric: Metric, k: int | None = None) -> alt.Axis:
    """Percentages stay percentages; other ticks get as many decimals as their step needs."""
    title = metric.label if k is None else metric.title(k)
    percent = metric.number_format.endswith("%")
    return alt.Axis(title=title, format="~%" if percent else ",f", tickCount=5)


def metric_tip(field: str, metric: Metric, title: str | None = None) -> alt.Tooltip:
    return tip(f"{field}:Q", title or metric.label, metric.number_format)


def share_axis(title: str) -> alt.Axis:
    return alt.Axis(title=title, format="%", tickCount=5)


def whole_axis(title: str, **properties: Any) -> alt.Axis:
    """Ticks at whole numbers only."""
    return alt.Axis(title=title, format="d", tickMinStep=1, **properties)


def decades_axis(title: str) -> alt.Axis:
    return alt.Axis(title=title, values=[10**n for n in range(8)], format=",d")


def between(low: float, high: float) -> alt.Scale:
    """Exactly this range, not widened to round numbers."""
    return alt.Scale(domain=[low, high], nice=False)


def mapped(values: dict[Any, Any]) -> alt.Scale:
    """The colour, shape or opacity of each value."""
    return alt.Scale(domain=list(values), range=list(values.values()))


def colour_by(field: str, colours: dict[Any, str], legend: alt.Legend | None = None) -> alt.Color:
    return alt.Color(f"{field}:N", scale=mapped(colours), legend=legend)


def by_run(looks: Looks, legend: bool = True) -> dict[str, Any]:
    """The colour and shape channels for a column `run`."""
    entry_pixels = 34 + min(150, 6 * max(map(len, looks), default=0))
    shown = (
        alt.Legend(
            title=None,
            orient="bottom",
            columns={"expr": f"max(1, floor((width + 30) / {entry_pixels}))"},
            labelLimit=150,
            symbolStrokeWidth=1.5,
            symbolDash=[1, 0],
        )
        if legend
        else None
    )
    shapes = mapped({name: look.shape for name, look in looks.items()})
    return {
        "color": colour_by("run", {name: look.colour for name, look in looks.items()}, shown),
        "shape": alt.Shape("run:N", scale=shapes, legend=shown),
    }


def run_axis() -> alt.Y:
    """Runs down the side, in the order of the table.

    A list to sort by would put the names in an expression, where "constructor" breaks Vega.
    """
    return alt.Y("run:N", sort=IN_ORDER, title=None, axis=alt.Axis(labelLimit=190, ticks=False))


def with_lanes(table: pd.DataFrame, looks: Looks) -> pd.DataFrame:
    """A column `lane` that sets runs side by side, for the same reason by number and not name."""
    return table.assign(lane=table["run"].map(list(looks).index))
