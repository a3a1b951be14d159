"""The Pareto front, and the best run under a constraint."""

from typing import Any

import streamlit as st

from lmf.charts import search as charts
from lmf.errors import InputError
from lmf.metrics.registry import GOALS, METRICS
from lmf.report.words import counted
from lmf.study.comparison import Comparison
from lmf.tuning.tradeoffs import trade_off
from lmf.ui import figures, session
from lmf.ui.stages import finished
from lmf.ui.text import show_error, show_hint
from lmf.ui.tune.choice import show_choice
from lmf.ui.tune.grids import offer_landscape
from lmf.ui.widgets import metric_box, remembered
from lmf.workspace.stored_study import StoredStudy


def show_trade_offs(study: StoredStudy, controls: Any) -> None:
    scoring = session.scoring()
    # After a change to the item rules, no run has figures until it is ranked again.
    kept = [run for run in study.runs.kept() if run.spec.fits_sliders and not run.spec.is_outdated]
    if not finished(Comparison(study, kept, study.live_stage, scoring)):
        return
    with controls.container(border=True):
        goal = METRICS[metric_box(study, "Metric to optimise", study.choices.best_by, GOALS)]
        other = METRICS[metric_box(study, "Metric to constrain", study.choices.constrained, GOALS)]
        runs = trade_off(study, goal.key, other.key, scoring)
        percent = other.number_format.endswith("%")
        typed = st.number_input(
            runs.relation.capitalize() + (" (%)" if percent else ""),
            value=None,
            step=1.0 if percent else 0.1,
            format="%g",
            placeholder="No constraint",
            **remembered(study.choices.bound_on(other.key)),
        )
    bound = None if typed is None else typed / 100 if percent else typed

    def draw_so_far() -> None:
        table = trade_off(study, goal.key, other.key, scoring).table
        figures.show(charts.pareto(table, goal, other, scoring.k, bound, None), downloads=False)

    if runs.problem and runs.table.empty:
        show_hint(f"{runs.problem} Choose another metric.")
        return
    if study.rules:
        controls.caption("Runs that were made with other item rules count only if you kept them.")
    if offer_landscape(study, controls, draw_so_far):
        return
    if len(runs.table) < 2:
        show_hint("This chart needs at least two runs. Make some in Landscape or Search.")
        return
    chosen: int | None = None
    try:
        chosen = number = runs.best_within(bound)
    except InputError as error:
        show_error(error)
    else:
        row, spec = runs.table.loc[number], runs.specs[number]
        among = counted(len(runs.table), "run")
        if bound is not None:
            among = f"the {len(runs.within(bound))} that meet the constraint, among {among}"
        st.success(
            f"{spec.short_name} has **{goal.title(scoring.k)} {goal.format(row['y'])}** with "
            f"{other.label} {other.format(row['x'])}. It is the best of {among}.",
            icon=":material/trophy:",
        )
    figures.show(charts.pareto(runs.table, goal, other, scoring.k, bound, chosen))
    if chosen is not None:
        name = f"Best {goal.label}" if bound is None else "Balanced LMF"
        show_choice(study, spec, controls, name, len(runs.table))
