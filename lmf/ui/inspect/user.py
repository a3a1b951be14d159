"""One user: a metric worked out, their lists, their held-out items and their history."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from lmf.charts.gains import user_gain
from lmf.charts.one_user import held_out_places
from lmf.charts.style import look_of, looks_of
from lmf.explain import one_user
from lmf.explain.formulas import worked_formula
from lmf.metrics.registry import ACCURATE, FOLD_IN, METRICS
from lmf.metrics.tally import as_clause
from lmf.study.comparison import Comparison
from lmf.study.runs import Run
from lmf.ui import figures
from lmf.ui.inspect.controls import Choices
from lmf.ui.text import literal, show_formulas, show_hint
from lmf.ui.widgets import applicable

KEYS: tuple[str, ...] = ("ndcg", "precision", "recall", "recall_repeat", "recall_new", "revenue")
KEYS += ("map", "mrr", "arhr", "mpr", "novelty")
MOST_HISTORY = 1000
_COLUMNS: dict[str, Any] = {
    "item": None,
    "title": "Item",
    "genres": "Genres",
    "rating": "Rating",
    "value": "Value",
    "date": "Latest date",
    "position": st.column_config.NumberColumn("Position", format="localized"),
    "spend": st.column_config.NumberColumn("Spend", format="%.2f"),
    "repeat": st.column_config.CheckboxColumn("Repeat", help="This item was chosen before."),
    "again": st.column_config.CheckboxColumn(
        "Chosen again", help="The user chose this item again in the held-out data."
    ),
}


def show_user(choices: Choices, row: int) -> None:
    comparison, metric = choices.comparison, METRICS[choices.key]
    top_k = comparison.top_k(choices.run)
    fold, noun = top_k.fold, top_k.fold.noun
    is_edited = metric.needs == FOLD_IN and not fold.has_cases
    if not top_k.evaluated[row]:
        show_hint("This user has nothing held out, so their list cannot be evaluated.")
    elif is_edited:
        show_hint(f"{metric.label} needs a change to the history. Make one in the What if tab.")
    if not fold.is_warm[row]:
        show_hint(one_user.no_history_words(fold))
    if top_k.evaluated[row] and not is_edited:
        _side_by_side(comparison, lambda run: _show_formulas(comparison, run, row, choices.key))
    _side_by_side(
        comparison, lambda run: _show_list(comparison, run, row, metric.group == ACCURATE)
    )
    if top_k.evaluated[row]:
        _show_held_out(comparison, row)
        st.markdown(f"**Metrics of this {noun} and of all {noun}s**")
        usual = applicable(comparison.study, KEYS)
        keys = list(dict.fromkeys([choices.key, *usual] if metric.needs != FOLD_IN else usual))
        st.dataframe(
            one_user.figure_table(comparison, row, keys), hide_index=True, height="content"
        )
    if not fold.has_cases:
        _show_history(one_user.history(fold, row))


def _side_by_side(comparison: Comparison, show: Callable[[Run], None]) -> None:
    for column, run in zip(st.columns(len(comparison.runs)), comparison.runs, strict=True):
        with column:
            show(run)


def _show_formulas(comparison: Comparison, run: Run, row: int, key: str) -> None:
    top_k, found, label = comparison.top_k(run), comparison.measured(run, key), METRICS[key].label
    noun = top_k.fold.noun
    if len(comparison.runs) > 1:
        st.caption(literal(run.name))
    if found.value is None:
        show_hint(f"{label} does not apply to {run.name}: {as_clause(found.reason)}.")
        return
    keys = ("dcg", "idcg", "ndcg") if key == "ndcg" else (key,)
    lines = [worked_formula(top_k, row, one, comparison.measured(run, one)) for one in keys]
    show_formulas([line for line in lines if line], "stretch")
    if not all(lines):
        show_hint(f"This {noun} has no item that counts for {label}, so it is skipped.")
    elif found.tally is None:
        st.caption(f"{label} describes all {noun}s' lists together. This list is one of them.")


def _show_list(comparison: Comparison, run: Run, row: int, in_hits: bool) -> None:
    top_k = comparison.top_k(run)
    if in_hits or comparison.measured(run, "ndcg").value is None:
        top_k = replace(top_k, scoring=replace(top_k.scoring, gain="binary"))
    figure = user_gain(one_user.marked_list(top_k, row), look_of(run), in_hits)
    plotted = "hits" if in_hits else "DCG and ideal DCG"
    title = f"{run.name}: {plotted} by rank"
    figures.show(replace(figure, title=title), key=run.spec.id)


def _show_held_out(comparison: Comparison, row: int) -> None:
    table = comparison.breakdown(lambda top_k: one_user.held_out(top_k, row))
    if table["position"].notna().any():
        items, looks = len(comparison.fold.catalogue), looks_of(comparison.runs)
        figures.show(held_out_places(table, comparison.scoring.k, items, looks))
    run = comparison.runs[0]
    own = one_user.held_out(comparison.top_k(run), row)
    st.markdown(f"**Held-out items ({len(own):,}).** The model did not see these choices.")
    columns = _COLUMNS | {"position": _COLUMNS["position"] | {"label": f"Position in {run.name}"}}
    st.dataframe(own, hide_index=True, column_config=columns, placeholder="–")


def _show_history(past: pd.DataFrame) -> None:
    if len(past):
        cut = f" The table shows the {MOST_HISTORY:,} with the highest r."
        st.markdown(
            f"**Training history ({len(past):,}).** The model learned from these items. r is the "
            f"strength of each interaction.{cut * (len(past) > MOST_HISTORY)}"
        )
        st.dataframe(past.head(MOST_HISTORY), hide_index=True, column_config=_COLUMNS)
