"""A chart as SVG or PNG: on white for slides, or bare to stand inside a page."""

import json
import re
import textwrap
from collections.abc import Iterator
from typing import Any

import vl_convert

from lmf.charts.style import INK, Figure
from lmf.study import memory

WIDTH = 640
NARROW_BELOW = 500
_LETTER_PIXELS, _SYMBOL_PIXELS = 6.5, 34
# XML cannot hold these, even escaped.
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_svg(figure: Figure, width: int = WIDTH) -> str:
    return _svg(_titled(figure, width))


def to_png(figure: Figure, width: int = WIDTH) -> bytes:
    return vl_convert.svg_to_png(to_svg(figure, width), scale=3)


def to_bare_svg(figure: Figure, width: int) -> str:
    """No title and no background. Its text takes the colour of the page."""
    return _svg(_spec(figure, width, INK) | {"background": None, "padding": 4})


def _svg(spec: dict[str, Any]) -> str:
    text = json.dumps(spec)
    return memory.FIGURES.get_or_make(
        text,
        lambda: _UNWRITABLE.sub("\ufffd", vl_convert.vegalite_to_svg(text, allowed_base_urls=[])),
        lambda svg: len(text) + len(svg),
    )


def _titled(figure: Figure, width: int) -> dict[str, Any]:
    title = {
        "text": textwrap.wrap(figure.title, width // 10),
        "subtitle": textwrap.wrap(figure.note, width // 7),
    }
    return _spec(figure, width, "#374151") | {"background": "white", "padding": 12, "title": title}


def _spec(figure: Figure, width: int, ink: str) -> dict[str, Any]:
    spec = figure.chart.to_dict(validate=False)
    for channel in _channels(spec):
        _make_room_for_names(channel, width)
    config = {
        "font": "Liberation Sans, Arial, Helvetica, sans-serif",
        "aria": False,
        "view": {"stroke": None},
        "axis": {
            "labelFontSize": 12 if width >= NARROW_BELOW else 11,
            "titleFontSize": 13 if width >= NARROW_BELOW else 12,
            "titleFontWeight": "normal",
            "titlePadding": 8,
            "labelColor": ink,
            "titleColor": ink,
            "gridColor": "rgba(136, 146, 156, 0.22)",
            "domain": False,
            "ticks": False,
            "labelPadding": 6,
        },
        "axisXDiscrete": {"labelFontSize": 12 if width >= NARROW_BELOW else 9.5},
        "legend": {"labelFontSize": 12, "labelColor": ink, "offset": 10},
        "title": {"anchor": "start", "fontSize": 17, "subtitleColor": ink, "offset": 14},
    }
    fitted = {"type": "fit-x", "contains": "padding"}
    return spec | {"width": width, "config": config, "autosize": fitted}


def _channels(spec: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield from (found for found in spec.get("encoding", {}).values() if isinstance(found, dict))
    for layer in spec.get("layer", []):
        yield from _channels(layer)


def _make_room_for_names(channel: dict[str, Any], width: int) -> None:
    """A picture has no tooltip to finish a name that was cut short."""
    if channel.get("field") != "run":
        return
    if axis := channel.get("axis"):
        axis["labelLimit"] = width * (0.55 if width >= NARROW_BELOW else 0.4)
    if (legend := channel.get("legend")) and (names := channel.get("scale", {}).get("domain")):
        entry = _SYMBOL_PIXELS + _LETTER_PIXELS * max(map(len, names))
        legend |= {"labelLimit": width - 90, "columns": max(1, int((width - 50) // entry))}
