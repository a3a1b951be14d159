"""The way data goes into a chart, and the layers that several charts draw.

For a quick redraw, put what an edit changes in the data. After any other change, the browser
rebuilds the chart.
"""

import json
from typing import Any

import altair as alt
import pandas as pd

from lmf.charts.channels import by_run
from lmf.charts.style import ACCENT, INK, Looks

HEIGHT = 220
RUN_COPY = "run_again"
# For marks that another layer already describes, to a screen reader and in a tooltip.
DECORATION: dict[str, Any] = {"aria": False, "tooltip": False}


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


def rows_height(rows: int) -> int:
    return 34 * rows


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


def clickable(chart: alt.Chart, name: str, fields: list[str]) -> alt.Chart:
    """A click on a mark selects its values of these fields."""
    return chart.add_params(alt.selection_point(name, fields=fields, toggle=False, clear=False))


def labels(chart: alt.Chart, field: str = "words:N", digits: str = "", **mark: Any) -> alt.Chart:
    """A field as text. `digits` is the format of a number."""
    text = alt.Text(field, format=digits or alt.Undefined)
    return chart.mark_text(color=INK, **mark).encode(text=text)


def faint_rule(x: alt.X, field: str, at: float) -> alt.Chart:
    """An upright line that marks a setting."""
    return base(pd.DataFrame({field: [at]})).mark_rule(color="gray", opacity=0.4).encode(x=x)


def named_rule(at: float, words: str) -> alt.LayerChart:
    """An upright dashed line, with its name on top."""
    chart = alt.Chart(inline(pd.DataFrame({"at": [at], "words": [words]}))).encode(x=alt.X("at:Q"))
    label = labels(chart, fontSize=12, dy=-8).encode(y=alt.YValue(0))
    return layered(chart.mark_rule(color=INK, strokeDash=[4, 3], opacity=0.6), label)
