"""What every chart shares: a run's look, the way data goes in, and the words around it.

For a quick redraw:
- Write channels as objects, x=alt.X("a:Q"). For a bare "a:Q", Altair hashes its whole schema.
- Put what an edit changes in the data. After any other change, the browser rebuilds the chart.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import altair as alt
import pandas as pd

from lmf.metrics.registry import Metric
from lmf.study.runs import Run

# Okabe and Ito's colour-blind-safe hues, at shades that read on white and on near-black.
PALETTE = ("#1F83C9", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#8E6FD8", "#A6A016")
ACCENT, GOOD, BAD, MUTED = PALETTE[0], "#009E73", "#D55E00", "#8A929C"
# Text and rules take the colour of the page around them, so one chart serves light and dark.
INK = "currentColor"
HEIGHT = 220
RUN_COPY = "run_again"
# The table's own order. With sort=None, a chart redrawn in place would keep its old labels first.
IN_ORDER = alt.EncodingSortField("row_number", op="min")
# For marks that another layer already describes, to a screen reader and in a tooltip.
DECORATION: dict[str, Any] = {"aria": False, "tooltip": False}

_SHAPES = ("circle", "square", "diamond", "triangle-up", "triangle-right", "triangle-left")
_MUTED_BASELINES = {
    "popularity": ("#7C848E", "cross", (6, 3)),
    "random": ("#AEB4BC", "M-1,-1L1,1M-1,1L1,-1", (2, 3)),
    "recent": ("#8C9A5B", "triangle-left", (1, 3, 6, 3)),
    "repeat": ("#5F7FA0", "M0,-1L.3,-.3L1,0L.3,.3L0,1L-.3,.3L-1,0L-.3,-.3Z", (12, 2, 2, 2)),
    "itemknn": ("#A98F6B", "triangle-down", (8, 2, 2, 2)),
    "ease": ("#6F9E94", "M0,-1L.95,-.3L.6,.8L-.6,.8L-.95,-.3Z", (10, 3)),
    "als": ("#9889B8", "M-1,-.5H1V.5H-1Z", (4, 2)),
    "bpr": ("#B9848C", "M-.5,-1H.5V1H-.5Z", (2, 2, 6, 2)),
}


@dataclass(frozen=True)
class Look:
    """No chart relies on colour alone: each run has a shape too, and each baseline a dash."""

    colour: str
    shape: str = "circle"
    dash: tuple[int, ...] = (1, 0)


Looks = dict[str, Look]
FAINT = Look(f"{MUTED}88")


@dataclass(frozen=True)
class Figure:
    title: str
    """What is plotted, with the name of its metric."""
    note: str
    """How to read it."""
    chart: Any


def look_of(run: Run) -> Look:
    if run.spec.model in _MUTED_BASELINES:
        return Look(*_MUTED_BASELINES[run.spec.model])
    slot = run.slot or 0
    return Look(PALETTE[slot % len(PALETTE)], _SHAPES[slot % len(_SHAPES)])


def looks_of(runs: Sequence[Run]) -> Looks:
    return {run.name: look_of(run) for run in runs}


def inline(table: pd.DataFrame) -> alt.InlineData:
    """Free of Altair's row limit and its process-wide transformer.

    Users' text goes in cells, never in column names or expressions.
    """
    rows = json.loads(table.to_json(orient="records", double_precision=15))
    # A tuple, since Altair would copy a list for each layer.
    return alt.InlineData(values=tuple(row | {"row_number": n} for n, row in enumerate(rows)))


def base(table: pd.DataFrame, height: int = HEIGHT) -> alt.Chart:
    return alt.Chart(inline(table), height=height)


class _Layers(alt.LayerChart):
    """LayerChart copies each layer deeply, five times, whenever it is made or turned into JSON."""

    def __init__(self, **properties: Any) -> None:
        alt.TopLevelLayerSpec.__init__(self, **properties)


def layered(*charts: alt.Chart | alt.LayerChart) -> alt.LayerChart:
    """alt.layer at a fraction of its cost. A chart with a selection needs the real one."""
    layers = [chart.copy(deep=False) for chart in charts]
    shares_data = all(chart.data is charts[0].data for chart in charts)
    shared = {}
    for layer in layers:
        for name in ("height", "data") if shares_data else ("height",):
            if layer[name] is not alt.Undefined:
                shared[name], layer[name] = layer[name], alt.Undefined
    return _Layers(layer=layers, **shared)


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
    colours = alt.Scale(domain=list(looks), range=[look.colour for look in looks.values()])
    shapes = alt.Scale(domain=list(looks), range=[look.shape for look in looks.values()])
    return {
        "color": alt.Color("run:N", scale=colours, legend=shown),
        "shape": alt.Shape("run:N", scale=shapes, legend=shown),
    }


def run_points(chart: alt.Chart, looks: Looks, size: int = 70, legend: bool = True) -> alt.Chart:
    channels = by_run(looks, legend)
    # A stroke as well as a fill, since random's cross has no inside.
    outline = alt.Stroke(
        "run:N", scale=channels["color"]["scale"], legend=channels["color"]["legend"]
    )
    marks = chart.mark_point(filled=True, size=size, opacity=1, strokeWidth=1.3)
    return marks.encode(stroke=outline, **channels)


def run_lines(chart: alt.Chart, looks: Looks, marked: str | None = None) -> alt.LayerChart:
    """A line for each run, with its shape at every row, or at those that pass `marked`."""
    # Vega-Lite merges even a hidden legend into one of the same field or domain, and would dash the
    # outlines of its shapes. So the dashes have a copy of the field, and one entry more.
    dashes = alt.Scale(domain=[*looks, ""], range=[list(look.dash) for look in looks.values()])
    lines = chart.transform_calculate(**{RUN_COPY: "datum.run"}).mark_line(strokeWidth=2)
    lines = lines.encode(
        color=by_run(looks)["color"],
        strokeDash=alt.StrokeDash(f"{RUN_COPY}:N", scale=dashes, legend=None),
    )
    points = run_points(chart, looks, size=28)
    return layered(lines, points.transform_filter(marked) if marked else points)


def marked_line(chart: alt.Chart, **channels: Any) -> alt.Chart:
    return chart.mark_line(color=ACCENT, point=alt.OverlayMarkDef(color=ACCENT)).encode(**channels)


def run_axis() -> alt.Y:
    """Runs down the side, in the order of the table.

    A list to sort by would put the names in an expression, where "constructor" breaks Vega.
    """
    return alt.Y("run:N", sort=IN_ORDER, title=None, axis=alt.Axis(labelLimit=190, ticks=False))


def with_lanes(table: pd.DataFrame, looks: Looks) -> pd.DataFrame:
    """A column `lane` that sets runs side by side, for the same reason by number and not name."""
    return table.assign(lane=table["run"].map(list(looks).index))


def rows_height(rows: int) -> int:
    return 34 * rows


def metric_axis(metric: Metric, k: int | None = None) -> alt.Axis:
    """Percentages stay percentages; other ticks get as many decimals as their step needs."""
    title = metric.label if k is None else metric.title(k)
    percent = metric.number_format.endswith("%")
    return alt.Axis(title=title, format="~%" if percent else ",f", tickCount=5)


def metric_tip(field: str, metric: Metric, title: str | None = None) -> alt.Tooltip:
    return alt.Tooltip(f"{field}:Q", title=title or metric.label, format=metric.number_format)


RUN_TIP = alt.Tooltip("run:N", title="Run")


def named_rule(at: float, words: str) -> alt.LayerChart:
    """An upright dashed line, with its name on top."""
    chart = alt.Chart(inline(pd.DataFrame({"at": [at], "words": [words]}))).encode(x=alt.X("at:Q"))
    label = chart.mark_text(color=INK, fontSize=12, dy=-8).encode(
        text=alt.Text("words:N"), y=alt.YValue(0)
    )
    return layered(chart.mark_rule(color=INK, strokeDash=[4, 3], opacity=0.6), label)
