"""Computing a comparison's results. Test results need a click, and each such look is counted."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from lmf.data.fold_facts import judged_users
from lmf.models.budget import machine_pace
from lmf.report import deciding
from lmf.report.words import TEST_BIAS, joined, looks_words, new_users_words, repeats_words
from lmf.runtime.time_left import duration_words
from lmf.study.comparison import Comparison
from lmf.study.runs import Run
from lmf.study.study import Study
from lmf.ui import jobs, session
from lmf.ui.metric_table import show_metric_table
from lmf.ui.own_models import failure_of, sparing_the_others
from lmf.ui.text import literal
from lmf.ui.widgets import action, applicable, stage_words
from lmf.workspace.stored_study import StoredStudy

KEYS = (
    *("ndcg", "precision", "recall", "recall_repeat", "recall_new", "hr", "revenue", "mpr"),
    *("item_coverage", "diversity", "novelty"),
)
LONG_SECONDS = 10


def may_see_test(comparison: Comparison, metric_on_show: str = "") -> bool:
    """Whether every run's test figures were asked for. If not, offers the click."""
    study = comparison.study
    seen = study.store.test_looks()
    unseen = [run for run in comparison.runs if run.spec.id not in seen]
    if not unseen:
        return True
    untuned = [run.spec for run in (*study.simple_rules(), *study.floors())]
    if seen and all(run.spec in untuned for run in unseen):  # Nobody has chosen their settings.
        study.store.look_at_test((run.spec.id for run in unseen), is_new_look=False)
        return True
    st.caption(f"Use the test set only for your final choice. {TEST_BIAS} {looks_words(study)}")
    if seen:
        names = joined([run.name for run in unseen])
        st.caption(literal(f"You have not yet seen the test results of {names}."))
    if (seconds := comparison.seconds_left()) > LONG_SECONDS:
        st.caption(f"Fitting for test takes about {duration_words(machine_pace() * seconds)}.")
    key = session.deciding_metric(study, metric_on_show)
    subject = " ".join([key, *(run.spec.id for run in unseen)])
    look = action("look at test", subject, lambda: deciding.look_at_test(comparison, key))
    st.button("Show test figures", icon=":material/visibility:", **look)
    return False


def finished(comparison: Comparison, reacting: Sequence[Run] = ()) -> bool:
    """Fit whatever the comparison lacks, with progress and Stop."""
    place = st.container()  # Always drawn, or the widgets below would move and lose their text.
    if not comparison.unfinished(reacting):
        return True
    key = f"finish {comparison.stage} {[run.spec.id for run in (*comparison.runs, *reacting)]}"
    finish = partial(Comparison.finish, reacting=reacting)
    with place:
        job = jobs.wait_for(key, "Fitting", lambda _: sparing_the_others(comparison, finish))
    if any(failure_of(comparison.study, run.spec) for run in comparison.runs):
        st.rerun()  # Pages do not offer a run that has failed.
    return job is not None


def simple_rules_finished(study: StoredStudy) -> bool:
    """The default run to beat depends on their validation figures."""
    rules = [run for run in session.runs(study) if study.is_simple_rule(run.spec)]
    return finished(
        Comparison(study, rules * (len(rules) > 1), study.live_stage, session.scoring())
    )


def show_test_figures(study: Study, run: Run) -> None:
    runs = [run, *study.simple_rules(), study.floors()[-1]]
    comparison = Comparison(study, runs, "test", session.scoring())
    if may_see_test(comparison) and finished(comparison):
        refit = "The model was fitted again on train and validation together."
        if len(comparison.folds) > 1:
            refit = f"The model was fitted again for each {study.options.part_noun}."
        st.caption(f"{stage_words(study, 'test')}. {refit} {looks_words(study)}")
        show_metric_table(comparison, applicable(study, KEYS))


def measure_in_background(comparison: Comparison) -> None:
    """Measure churn and responsiveness. The page is drawn again when they are ready."""
    if comparison.without_reactions():
        # One job at a time: runs that join meanwhile are measured when it has ended.
        key = f"reactions {comparison.study.id} {comparison.stage}"
        jobs.keep_going(
            key,
            "List churn and responsiveness",
            lambda _: sparing_the_others(comparison, Comparison.finish_reactions),
        )


def audience_words(comparison: Comparison) -> str:
    judged = judged_users(comparison.folds)
    # Where rows are split, each window has other users, so there is no one total.
    skipped = 0 if comparison.study.options.by_rows else len(comparison.fold.audience) - judged
    rest = f", and {skipped:,} are skipped because they have no held-out items" if skipped else ""
    return f"{judged:,} {comparison.fold.noun}s are evaluated{rest}."


def period_and_rules(comparison: Comparison) -> str:
    """What the figures cover, and what a split in time does with repeats and new users."""
    study, folds = comparison.study, comparison.folds
    words = f"{stage_words(study, comparison.stage, comparison.window)}."
    if not (study.options.by_rows or study.options.has_cases):
        return words
    return f"{words} {repeats_words(folds)} {new_users_words(folds)}"
