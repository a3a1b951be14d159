"""Compare's views of the metrics: tables and charts."""

from contextlib import suppress
from dataclasses import replace

import pandas as pd
import streamlit as st

from lmf.charts.compared import NotDrawn
from lmf.metrics.conventions import by_convention
from lmf.metrics.registry import METRICS, NO_INTERVAL
from lmf.report.words import value_noun
from lmf.study.comparison import Comparison
from lmf.study.reactions import DESCRIPTION
from lmf.study.runs import Run
from lmf.ui import figures
from lmf.ui.compare.certainty import pick_run
from lmf.ui.compare.controls import Choices
from lmf.ui.downloads import show_downloads
from lmf.ui.figures import main_charts, show_main_charts
from lmf.ui.metric_table import show_metric_table
from lmf.ui.text import show_hint
from lmf.ui.user_gain import show_user_gain

# The overview's charts are small, so more lines or bars could not be told apart.
MOST_RUNS_IN_OVERVIEW = 4


def _pair_first(choices: Choices, *then: Run) -> Comparison:
    """A wide table scrolls, and the two runs that matter most must stay in view."""
    runs = dict.fromkeys((choices.candidate, choices.reference, *then, *choices.comparison.runs))
    return replace(choices.comparison, runs=list(runs))


def show_overview(choices: Choices) -> None:
    rival = choices.verdict.rival
    ordered = _pair_first(choices, *([rival.reference] if rival else [])).without_random
    shown = replace(ordered, runs=ordered.runs[:MOST_RUNS_IN_OVERVIEW])
    charts = replace(choices.charts, comparison=shown)
    show_main_charts(*main_charts(charts, value_noun(shown.study)))
    if len(shown.runs) < len(ordered.runs):
        st.caption(
            f"The charts above have room for {len(shown.runs)} runs. The chart below and the other "
            "tabs show the remaining runs too."
        )
    with suppress(NotDrawn):  # The verdict has said why.
        figures.show(choices.charts.estimates())


def show_table(choices: Choices) -> None:
    show_downloads(choices.comparison)  # Above the table, which grows when churn is measured.
    show_metric_table(_pair_first(choices))
    folds = choices.comparison.folds
    cold, held_out = sum(f.cold_pairs for f in folds), sum(len(f.held_out) for f in folds)
    lacking = "an item" if folds[0].has_fallback else f"a {folds[0].noun} or an item"
    st.caption(
        "The small figures are 95% confidence intervals over the users. The best "
        f"figure in each row is shaded. {NO_INTERVAL} {cold:,} of {held_out:,} held-out pairs have "
        f"{lacking} that is not in the training data (cold start). They count as misses, and MPR "
        "and AUC leave them out."
    )


def show_ranking(choices: Choices) -> None:
    if _has_gains(choices):
        keys = ("precision", "recall", "hr", "ndcg")
        figures.show_pairs([choices.charts.as_k_grows(key) for key in keys])


def _has_gains(choices: Choices) -> bool:
    found = choices.comparison.measured(choices.reference, "ndcg")
    if found.value is None:
        show_hint(f"NDCG does not apply with this gain: {found.reason}. Change it under Advanced.")
    return found.value is not None


def show_gains(choices: Choices) -> None:
    comparison = choices.comparison
    if _has_gains(choices):
        figures.show(choices.charts.mean_gain())
        show_user_gain(comparison, pick_run(comparison, "gains run"), typical_of=choices.reference)


def show_ratings(choices: Choices) -> None:
    comparison = choices.comparison
    if comparison.measured(choices.reference, "rhr").value is None:
        remedy = (
            "Baskets have none."
            if comparison.fold.has_cases
            else "Choose a value column on the Data page."
        )
        show_hint(f"cHR and rHR need ratings. {remedy}")
        return
    figures.show(choices.charts.by_rating(value_noun(comparison.study)))
    show_metric_table(_pair_first(choices), ("chr", "rhr", "arhr", "arhr_preference"))


def show_catalogue(choices: Choices) -> None:
    charts = choices.charts
    trade_offs = [charts.trade_off("item_coverage"), charts.trade_off("novelty")]
    figures.show_pairs([*trade_offs, charts.as_k_grows("item_coverage"), charts.exposure()])
    figures.show(charts.novelty())


def show_reactions(choices: Choices) -> None:
    if choices.comparison.fold.has_cases:
        show_hint("List churn and responsiveness edit a history, so they are for the home page.")
        return
    table, _ = choices.comparison.reactions()
    if table.empty:
        show_hint("List churn and responsiveness appear here once they are measured.")
    else:
        figures.show_pairs([choices.charts.churn(), choices.charts.responsiveness()])
        _show_reaction_table(table)
    st.caption(DESCRIPTION)


def _show_reaction_table(table: pd.DataFrame) -> None:
    share = METRICS["churn"].format
    columns = {
        "Run": table["run"],
        "List churn": table["churn"].map(share),
        "Events that change a list": table["churn_changed"].map(share),
        "Responsiveness": table["responsiveness"].map(share),
        "Median events to react": table["response_events"]
        .map("{:.0f}".format, na_action="ignore")
        .fillna("most lists never react"),
        "Median ms to refit": table["response_ms"].map("{:.1f}".format, na_action="ignore"),
    }
    st.dataframe(pd.DataFrame(columns), hide_index=True, placeholder="–")


def show_conventions(choices: Choices) -> None:
    st.subheader("The same metrics in other libraries", anchor=False)
    st.caption("Libraries use different formulas under one name, so their figures can differ.")
    comparison = choices.comparison
    table = by_convention(*comparison.top_ks(pick_run(comparison, "conventions run")))
    shown = pd.DataFrame(index=table.index)
    for key in table.columns.drop("difference"):
        texts = table[key].map(METRICS[key].format)
        differs = (texts != texts.iloc[0]) & table[key].notna()
        shown[METRICS[key].title(comparison.scoring.k)] = texts.mask(differs, "**" + texts + "**")
    st.table(shown.assign(Difference=table["difference"]), border="horizontal")
    st.caption(
        "Every row scores the same lists, with binary gains. Bold figures differ from LMF Lab's."
    )
