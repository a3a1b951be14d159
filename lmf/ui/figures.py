"""A chart with its title above it, and how to read it below."""

import re
from functools import partial
from typing import Any

import pyarrow as pa
import streamlit as st

from lmf.charts import images, renderer
from lmf.charts.compared import CompareCharts, NotDrawn
from lmf.charts.dragged import Template, follow_drags
from lmf.charts.lettering import font_warning
from lmf.charts.style import Figure
from lmf.ui.text import literal

MAIN_HEIGHT = 135
_FORMATS = (("png", "image/png", images.to_png), ("svg", "image/svg+xml", images.to_svg))
# A chart's height is that of its plot, as in the saved images: a long legend squeezes nothing.
_LAYOUT = {
    "autosize": {"type": "fit-x", "contains": "padding"},
    "padding": {"top": 6, "right": 8, "bottom": 2, "left": 2},
    "config": {
        "axis": {"labelPadding": 8, "titlePadding": 8, "titleFontSize": 13, "labelFontSize": 12},
        "axisBand": {"labelFlush": False},
        "legend": {"offset": 4, "labelFontSize": 13, "padding": 4},
    },
}


def show(
    figure: Figure,
    *,
    key: str = "",
    downloads: bool = True,
    on_select: Any = "ignore",
    height: int | None = None,
) -> Any:
    """`key` tells apart two charts of one title. Returns the selection, given `on_select`.

    With a `height` for the plot, the frames of the charts in one row are equally tall.
    """
    name = f"{figure.title} {key}"
    # The tests validate every chart; doing it again on each redraw would only cost time.
    spec = figure.chart.to_dict(validate=False) | _LAYOUT | ({"height": height} if height else {})
    warning = font_warning(f"{figure.title} {figure.note} {spec}") if downloads else None
    if isinstance(figure.chart, Template):
        follow_drags(spec)
    # Streamlit would take the rows through pandas, which is several times slower.
    spec["datasets"] = {
        name: pa.Table.from_pylist(rows) for name, rows in spec.get("datasets", {}).items()
    }
    with st.container(border=True, gap="xsmall", height="stretch" if height else "content"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.markdown(f"**{literal(figure.title)}**", width="stretch")
            if downloads:
                _downloads(figure, name, warning)
        selection = st.vega_lite_chart(
            spec=spec,
            width="stretch",
            alt=figure.title,  # Part of the spec, so a note that changes would rebuild it.
            on_select=on_select,
            key=None if on_select == "ignore" else f"chart {name}",
        )
        st.caption(literal(figure.note))
    return selection


def show_pairs(figures: list[Figure], height: int | None = None) -> None:
    """Two to a row. A last one that is left over gets the whole row."""
    for start in range(0, len(figures), 2):
        row = figures[start : start + 2]
        for column, figure in zip(st.columns(len(row)), row, strict=True):
            with column:
                show(figure, height=height)


def _downloads(figure: Figure, name: str, warning: str | None) -> None:
    stem = re.sub(r"\W+", "-", figure.title.lower()).strip("-")
    with st.popover("Save", type="tertiary", size="small", key=f"save {name}"):
        if warning:
            st.warning(literal(warning), width=320)
        if images.RENDERER.has_failed:  # A download that fails cannot give its own reason.
            st.error(literal(renderer.ENDED), width=320)
        for kind, mime, draw in _FORMATS:
            st.download_button(
                kind.upper(),
                partial(draw, figure),
                f"{stem}.{kind}",
                mime,
                key=f"{kind} {name}",
                icon=":material/download:",
                on_click="ignore",
                type="tertiary",
            )


def main_charts(charts: CompareCharts, value_noun: str) -> tuple[list[Figure], list[str]]:
    """The four that Train and Compare open on, and the reason for each that does not apply."""
    drawers = (
        partial(charts.by_rating, value_noun),
        partial(charts.as_k_grows, "item_coverage"),
        charts.novelty,
        charts.mean_gain,
    )
    drawn, reasons = [], []
    for draw in drawers:
        try:
            drawn.append(draw())
        except NotDrawn as reason:
            reasons.append(str(reason))
    return drawn, reasons


def show_main_charts(drawn: list[Figure], reasons: list[str]) -> None:
    show_pairs(drawn, MAIN_HEIGHT)
    if reasons:
        st.caption(literal(" ".join(reasons)))
