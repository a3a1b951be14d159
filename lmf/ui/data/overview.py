"""The current data set: its size, its notices, its row counts and its distributions."""

import streamlit as st

from lmf.charts import dataset as charts
from lmf.data.notices import all_notices
from lmf.errors import without_flag
from lmf.explain import dataset
from lmf.ingest.samples import SAMPLES
from lmf.ingest.summary import notices_of
from lmf.report.words import new_users_words, repeats_words
from lmf.ui import figures
from lmf.ui.text import literal
from lmf.workspace.stored_study import StoredStudy

MOST_LINES = 8


def show_size(study: StoredStudy) -> None:
    data, noun = dataset.pairs_of(study.split), dataset.train_noun(study.options.placement)
    users, items, pairs, sparsity = st.container(key="headlines").columns(4, border=True)
    users.metric(f"{noun.capitalize()}s", f"{data.n_users:,}")
    items.metric("Items", f"{data.n_items:,}")
    pairs.metric(
        "Pairs",
        f"{len(data):,}",
        help=f"The number of different {noun}–item pairs. All rows with the same {noun} and item "
        "are merged into one pair.",
    )
    share = dataset.sparsity(data)
    meaning = f"The share of all possible {noun}–item pairs that have no interaction."
    sparsity.metric("Sparsity", f"{share:.{2 if share < 0.9999 else 4}%}", help=meaning)
    _show_understood(dataset.facts_of(study.dataset.summary, study.split))


def _show_understood(facts: dict[str, list[str]]) -> None:
    with st.container(border=bool(facts), horizontal=True, gap="medium", key="understood"):
        for label, lines in facts.items():
            with st.container(gap=None, width="content"):
                st.caption(label)
                more = [f"and {len(lines) - MOST_LINES} more"] * (len(lines) > MOST_LINES)
                st.text("\n".join(lines[:MOST_LINES] + more))


def show_notices(study: StoredStudy) -> None:
    notices = [*notices_of(study.dataset.summary), *all_notices(study.split)]
    lines = [literal(without_flag(notice)) for notice in notices]
    if lines:
        body = lines[0] if len(lines) == 1 else "\n".join(f"- {line}" for line in lines)
        st.warning(body, icon=":material/warning:")


def show_timeline(study: StoredStudy) -> None:
    if study.options.is_timed:
        split, folds = study.split, study.split.unchecked_folds("test")
        facts = [repeats_words(folds)] * study.options.by_rows + [new_users_words(folds)]
        tables = (dataset.rows_over_time(split), dataset.window_bands(split))
        figures.show(charts.timeline(*tables, " ".join(facts), folds[0].noun))


def show_charts(study: StoredStudy) -> None:
    split, summary, has_cases = study.split, study.dataset.summary, study.options.has_cases
    data, noun = dataset.pairs_of(split), dataset.train_noun(study.options.placement)
    figures.show(
        charts.funnel(dataset.basket_waterfall(summary, split))
        if has_cases
        else charts.funnel(dataset.waterfall(summary, split.sizes), study.options.by_rows)
    )
    for account, label in ((summary, "rows"), (summary["test"], "test rows")):
        if account and account["funnel"]["steps"]:
            where = " for the home page" * has_cases
            with st.expander(f"Examples of {label} that were dropped or merged{where}"):
                st.dataframe(dataset.dropped_examples(account), hide_index=True)
    figures.show_pairs(
        [
            charts.long_tail(dataset.long_tail(data), dataset.head_share(data), noun),
            charts.activity(dataset.activity(data), dataset.median_activity(data), noun),
        ]
    )
    if not has_cases:  # In a basket, every item counts once.
        figures.show(charts.values(dataset.value_counts(data), data.kind))
    if sample := SAMPLES.get(study.dataset.sample or ""):
        st.caption(f"{sample.description} {sample.credit}")
