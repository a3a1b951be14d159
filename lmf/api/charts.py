"""Compare's charts by name, each with its title and its size, to stand alone in a notebook."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import altair as alt

from lmf.charts.compared import CompareCharts
from lmf.charts.lettering import lines_of
from lmf.charts.style import Figure
from lmf.errors import InputError
from lmf.metrics.registry import METRICS
from lmf.report.words import value_noun
from lmf.study.comparison import Comparison
from lmf.study.runs import Run

WIDTH = 560
AGAINST_REFERENCE = ("differences", "wins", "user_differences")
AS_K_GROWS = ("precision", "recall", "hr", "ndcg", "item_coverage")


def named_chart(
    name: str, comparison: Comparison, key: str, reference: Run, run: Run, user_id: str | None
) -> alt.TopLevelMixin:
    if name in AGAINST_REFERENCE and reference not in comparison.runs:
        comparison = replace(comparison, runs=[*comparison.runs, reference])
    charts = CompareCharts(comparison, key, reference)
    drawers: dict[str, Callable[[], Figure]] = {
        "estimates": charts.estimates,
        "differences": charts.differences,
        "wins": charts.wins,
        "windows": charts.windows,
        "user_differences": partial(charts.user_differences, run),
        "activity": charts.activity,
        "segments": charts.column_segments,
        "item_hits": charts.item_hits,
        "item_exposure": charts.item_exposure,
        **{metric: partial(charts.as_k_grows, metric) for metric in AS_K_GROWS},
        "rhr": partial(charts.by_rating, value_noun(comparison.study)),
        "dcg": charts.mean_gain,
        "user_dcg": partial(charts.user_gain, run, user_id),
        "coverage_trade_off": partial(charts.trade_off, "item_coverage"),
        "novelty_trade_off": partial(charts.trade_off, "novelty"),
        "gini": charts.exposure,
        "novelty": charts.novelty,
        "churn": charts.churn,
        "responsiveness": charts.responsiveness,
    }
    if name not in (*drawers, *METRICS):
        raise InputError(
            f"The chart must be one of {', '.join(drawers)}, or a metric's key, not {name}."
        )
    if name in ("churn", "responsiveness"):
        comparison.finish_reactions()
    figure = drawers.get(name, replace(charts, key=name).estimates)()
    note = list(lines_of(figure.note, WIDTH // 6))
    title = alt.Title(figure.title, subtitle=note, anchor="start", offset=12)
    return figure.chart.properties(title=title, width=WIDTH)
