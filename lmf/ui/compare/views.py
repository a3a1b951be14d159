"""The views of what the lists hold, and how they react."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from lmf.charts import gains, lists, ratings, reactions
from lmf.charts.style import Figure, looks_of
from lmf.metrics import breakdowns
from lmf.metrics.conventions import by_convention
from lmf.metrics.ratings import hit_rate_by_rating
from lmf.metrics.registry import METRICS, NO_INTERVAL
from lmf.report.words import value_noun
from lmf.study.comparison import Comparison
from lmf.study.reactions import DESCRIPTION
from lmf.ui import figures
from lmf.ui.compare.certainty import pick_run
from lmf.ui.compare.controls import Choices
from lmf.ui.metric_table import show_metric_table
from lmf.ui.report.downloads import show_downloads
from lmf.ui.text import show_hint
from lmf.ui.user_gain import show_user_gain


def _pair_first(choices: Choices) -> Comparison:
    """A wide table scrolls, and the two runs that matter most must stay in view."""
    runs = dict.fromkeys((choices.candidate, choices.reference, *choices.comparison.runs))
    return replace(choices.comparison, runs=list(runs))


def show_table(choices: Choices) -> None:
    show_metric_table(_pair_first(choices))
    folds = choices.comparison.folds
    cold, held_out = sum(f.cold_pairs for f in folds), sum(len(f.held_out) for f in folds)
    lacking = "an item" if folds[0].has_fallback else "a user or an item"
    st.caption(
        "Small figures are 95% intervals, from resampling users. The best in a row is shaded. "
        f"{NO_INTERVAL} {cold:,} of {held_out:,} held-out pairs have {lacking} that "
        "training lacks: they are misses, and MPR and AUC leave them out."
    )
    show_downloads(choices.comparison)


def _as_k_grows(comparison: Comparison, key: str) -> Figure:
    table = comparison.breakdown(partial(breakdowns.as_k_grows, key=key))
    return lists.as_k_grows(table, key, comparison.scoring.k, looks_of(comparison.runs))


def show_ranking(choices: Choices) -> None:
    if _has_gains(choices):
        keys = ("precision", "recall", "hr", "ndcg")
        figures.show_pairs([_as_k_grows(choices.comparison, key) for key in keys])


def _has_gains(choices: Choices) -> bool:
    found = choices.comparison.measured(choices.reference, "ndcg")
    if found.value is None:
        show_hint(f"NDCG does not apply with this gain: {found.reason}. Change it under Advanced.")
    return found.value is not None


def show_gains(choices: Choices) -> None:
    comparison = choices.comparison
    if _has_gains(choices):
        figures.show(
            gains.mean_gain(
                comparison.breakdown(breakdowns.mean_gain_by_position), looks_of(comparison.runs)
            )
        )
        show_user_gain(comparison, pick_run(comparison, "gains run"), typical_of=choices.reference)


def show_ratings(choices: Choices) -> None:
    comparison = choices.comparison
    if comparison.measured(choices.reference, "rhr").value is None:
        show_hint("cHR and rHR need ratings. Choose a value column on the Data page.")
        return
    # Random's bars would be too short to see.
    shown = comparison.without_random
    table, noun = shown.breakdown(hit_rate_by_rating), value_noun(comparison.study)
    figures.show(ratings.hit_rate_by_rating(table, noun, looks_of(shown.runs)))
    show_metric_table(_pair_first(choices), ("chr", "rhr", "arhr", "arhr_preference"))


def show_catalogue(choices: Choices) -> None:
    # Random's coverage and novelty would squeeze the other runs into a corner.
    comparison, scoring = choices.comparison.without_random, choices.comparison.scoring
    looks = looks_of(comparison.runs)
    figures.show_pairs(
        [
            *(
                lists.trade_off(comparison.points(key, "ndcg"), key, "ndcg", scoring.k, looks)
                for key in ("item_coverage", "novelty")
            ),
            _as_k_grows(comparison, "item_coverage"),
            lists.exposure(comparison.breakdown(breakdowns.exposure_curve), looks),
        ]
    )
    figures.show(
        lists.novelty_distribution(
            comparison.breakdown(breakdowns.novelty_distribution), scoring.novelty, looks
        )
    )


def show_reactions(choices: Choices) -> None:
    comparison = choices.comparison
    table, curves = comparison.reactions()
    if table.empty:
        show_hint("List churn and responsiveness appear here once they are measured.")
    else:
        looks = looks_of([run for run in comparison.runs if run.name in set(table["run"])])
        figures.show_pairs([reactions.churn(table, looks), reactions.response(curves, looks)])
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
        .fillna("most never do"),
        "Median ms to refit": table["response_ms"].map("{:.1f}".format, na_action="ignore"),
    }
    st.dataframe(pd.DataFrame(columns), hide_index=True, placeholder="–")


def show_conventions(choices: Choices) -> None:
    st.markdown("**Why does my library say something else?** One name can hide several formulas.")
    comparison = choices.comparison
    table = by_convention(*comparison.top_ks(pick_run(comparison, "conventions run")))
    shown = pd.DataFrame(index=table.index)
    for key in table.columns.drop("difference"):
        texts = table[key].map(METRICS[key].format)
        differs = (texts != texts.iloc[0]) & table[key].notna()
        shown[METRICS[key].title(comparison.scoring.k)] = texts.mask(differs, "**" + texts + "**")
    st.table(shown.assign(Difference=table["difference"]), border="horizontal")
    st.caption("The same lists in every row, with binary gains. Bold figures differ from ours.")
