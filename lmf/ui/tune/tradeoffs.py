"""The Pareto front, and the best run under a constraint."""

from typing import Any

import streamlit as st

from lmf.charts import search as charts
from lmf.errors import InputError
from lmf.metrics.registry import GOALS, METRICS
from lmf.study.study import Study
from lmf.study.tradeoffs import trade_off
from lmf.ui import figures, session
from lmf.ui.text import show_error, show_hint
from lmf.ui.tune.choice import show_choice
from lmf.ui.widgets import metric_box, remembered


def show_trade_offs(study: Study, controls: Any) -> None:
    scoring = session.scoring()
    with controls.container(border=True):
        goal = METRICS[metric_box(study, "The best", "goal", "ndcg", GOALS)]
        other = METRICS[metric_box(study, "With", "constrained", "item_coverage", GOALS)]
        runs = trade_off(study, goal.key, other.key, scoring)
        percent = other.number_format.endswith("%")
        typed = st.number_input(
            runs.relation.capitalize() + (" (%)" if percent else ""),
            value=None,
            step=1.0 if percent else 0.1,
            format="%g",
            placeholder="No bound",
            **remembered(study, f"bound on {other.key}", None),
        )
    bound = None if typed is None else typed / 100 if percent else typed
    if len(runs.table) < 2:
        show_hint(
            "Trade-offs are drawn from the runs so far. Map the landscape or run a search first."
        )
        return
    chosen: int | None = None
    try:
        chosen = number = runs.best_within(bound)
    except InputError as error:
        show_error(error)
    else:
        row, spec = runs.table.loc[number], runs.specs[number]
        st.success(
            f"{spec.short_name} has **{goal.title(scoring.k)} {goal.format(row['y'])}** with "
            f"{other.label} {other.format(row['x'])}: the best of {len(runs.table)} runs"
            + ("." if bound is None else " within the bound."),
            icon=":material/trophy:",
        )
    figures.show(charts.pareto(runs.table, goal, other, scoring.k, bound, chosen))
    if chosen is not None:
        name = (
            f"Best {goal.label}"
            if bound is None
            else f"LMF, {other.label} {runs.relation} {other.format(bound)}"
        )
        show_choice(
            study, spec, controls, lambda: study.shelf.keep(spec, name, trials=len(runs.table))
        )
