"""A chart as SVG or PNG, on white, for slides and for the report."""

import textwrap
from typing import Any

import vl_convert

from lmf.charts.style import Figure

WIDTH = 640
_CONFIG = {
    "font": "Liberation Sans, Arial, Helvetica, sans-serif",
    "view": {"stroke": None},
    "axis": {
        "labelFontSize": 12,
        "titleFontSize": 13,
        "titleFontWeight": "normal",
        "labelColor": "#4B5563",
        "titleColor": "#4B5563",
        "gridColor": "#E8EBEF",
        "domain": False,
        "ticks": False,
        "labelPadding": 6,
    },
    "legend": {"labelFontSize": 12, "labelColor": "#374151"},
    "title": {"anchor": "start", "fontSize": 17, "subtitleColor": "#4B5563", "offset": 14},
}


def _spec(figure: Figure, width: int, titled: bool) -> dict[str, Any]:
    spec = figure.chart.to_dict(validate=False)
    spec |= {"width": width, "background": "white", "config": _CONFIG, "padding": 12}
    spec["autosize"] = {"type": "fit-x", "contains": "padding"}
    if titled:
        spec["title"] = {
            "text": textwrap.wrap(figure.title, width // 10),
            "subtitle": textwrap.wrap(figure.note, width // 7),
        }
    return spec


def to_svg(figure: Figure, width: int = WIDTH, titled: bool = True) -> str:
    return vl_convert.vegalite_to_svg(_spec(figure, width, titled), allowed_base_urls=[])


def to_png(figure: Figure, width: int = WIDTH) -> bytes:
    return vl_convert.vegalite_to_png(_spec(figure, width, True), scale=3, allowed_base_urls=[])
