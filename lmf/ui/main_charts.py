"""The four charts that Train and Compare open on: rHR, coverage, novelty and DCG."""

from functools import partial

import streamlit as st

from lmf.charts.compared import CompareCharts, NotDrawn
from lmf.ui import figures
from lmf.ui.text import show_hint

HEIGHT = 135


def show_main_charts(charts: CompareCharts, value_noun: str) -> None:
    """A chart that does not apply gives its reason, after those that do."""
    drawers = (
        partial(charts.by_rating, value_noun),
        partial(charts.as_k_grows, "item_coverage"),
        charts.novelty,
        charts.mean_gain,
    )
    cells, reasons = [*st.columns(2), *st.columns(2)], []
    for draw in drawers:
        try:
            figure = draw()
        except NotDrawn as reason:
            reasons.append(str(reason))
        else:
            with cells.pop(0):
                figures.show(figure, height=HEIGHT)
    for cell, text in zip(cells, reasons, strict=True):
        with cell:
            show_hint(text)
