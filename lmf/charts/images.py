"""A chart as SVG or PNG: on white for slides, or bare to stand inside a page."""

import hashlib
import json
from typing import Any

from lmf.charts.lettering import TWO_UNITS, UNWRITABLE, lines_of, without, wrap_run_names
from lmf.charts.renderer import Renderer
from lmf.charts.style import INK, Figure
from lmf.errors import InputError
from lmf.runtime.cache import Cache

WIDTH = 640
NARROW_BELOW = 500
RENDERER = Renderer()
_DRAWN: Cache[bytes, str] = Cache(12, len)


def to_svg(figure: Figure) -> str:
    return _svg(_titled(figure))


def to_png(figure: Figure) -> bytes:
    return _rendered("svg_to_png", to_svg(figure), scale=3)


def to_bare_svg(figure: Figure, width: int) -> str:
    """No title and no background. Its text takes the colour of the page."""
    return _svg(_spec(figure, width, INK) | {"background": None, "padding": _padding(4)})


def _rendered(function: str, *arguments: Any, **keywords: Any) -> Any:
    try:
        return RENDERER.call(function, *arguments, **keywords)
    except EOFError as error:
        raise InputError(str(error)) from error


def _svg(spec: dict[str, Any]) -> str:
    text = json.dumps(without(UNWRITABLE, spec))

    def draw() -> str:
        try:
            return _rendered("vegalite_to_svg", text, allowed_base_urls=[])
        except InputError:
            raise
        except ValueError:
            plainer = without(TWO_UNITS, json.loads(text))
            return _rendered("vegalite_to_svg", plainer, allowed_base_urls=[])

    return _DRAWN.get_or_make(hashlib.sha256(text.encode()).digest(), draw)


def _titled(figure: Figure) -> dict[str, Any]:
    title = {
        "text": lines_of(figure.title, WIDTH // 10),
        "subtitle": lines_of(figure.note, WIDTH // 7),
    }
    return _spec(figure, WIDTH, "#374151") | {
        "background": "white",
        "padding": _padding(14),
        "title": title,
    }


def _padding(pixels: int) -> dict[str, int]:
    """More on the left, where labels grow if the reader's font is wider than the one measured."""
    return {"left": pixels + 10, "right": pixels, "top": pixels, "bottom": pixels}


def _spec(figure: Figure, width: int, ink: str) -> dict[str, Any]:
    # A copy that shares no part with the chart, nor one layer with another.
    spec = json.loads(json.dumps(figure.chart.to_dict(validate=False)))
    wrap_run_names(spec, width)
    config = {
        "font": "Liberation Sans, Arial, Helvetica, sans-serif",
        "aria": False,
        "lineBreak": "\n",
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
            "maxExtent": width,
        },
        "axisXDiscrete": {"labelFontSize": 12 if width >= NARROW_BELOW else 9.5},
        "legend": {"labelFontSize": 12, "labelColor": ink, "offset": 10},
        "title": {"anchor": "start", "fontSize": 17, "subtitleColor": ink, "offset": 14},
    }
    fitted = {"type": "fit-x", "contains": "padding"}
    return spec | {"width": width, "config": config, "autosize": fitted}
