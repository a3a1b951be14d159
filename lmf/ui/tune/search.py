"""A search within a budget, and its winner."""

from functools import partial
from typing import Any

import streamlit as st

from lmf.charts import search as charts
from lmf.cluster.runner import runner_for
from lmf.errors import InputError
from lmf.metrics.registry import GOALS, METRICS
from lmf.metrics.scoring import Scoring
from lmf.ranking.rankings import DEPTH
from lmf.report.words import counted
from lmf.runtime.jobs import Job
from lmf.tuning.baselines import winner_name
from lmf.tuning.search import USUAL_TRIALS, Search, SearchPlan, Trial, genres_id, require_budget
from lmf.ui import figures, jobs, session
from lmf.ui.findings import show_finding
from lmf.ui.text import literal, show_error, show_hint
from lmf.ui.tune import past
from lmf.ui.tune.choice import show_choice
from lmf.ui.widgets import make_request, metric_box, remembered, request, take_request
from lmf.workspace.stored_study import StoredStudy

BUDGETS = {"trials": USUAL_TRIALS, "seconds": 60}


def _start(search: Search, trials: int | None, seconds: float | None) -> None:
    scheduler = session.scheduler()

    def work(_: Job) -> None:
        with runner_for(search.study, scheduler) as runner:
            search.run(runner, trials, seconds)
        # A range of factors can leave the defaults out, but the result is still compared with them.
        search.study.compute(search.study.spec(), search.study.live_stage)

    session.workspace().jobs.start(f"search {search.id}", "Searching", work)


def _note(study: StoredStudy, search: Search) -> None:
    plan, chosen, common = search.plan, study.choices, study.workspace.choices
    low, high = plan.factors
    words = f"{METRICS[plan.goal].title(plan.scoring.k)}, {low} to {high} factors"
    words += ", the paper's settings" * plan.paper_only
    for name, value in vars(plan.scoring).items():
        if name != "k" and value != getattr(Scoring, name):
            words += f", {name.replace('_', ' ')} {value}"
    entries = (
        chosen.goal.entry(plan.goal)
        | chosen.fewest_factors.entry(low)
        | chosen.most_factors.entry(high)
        | chosen.paper_only.entry(plan.paper_only)
        | common.scoring.entry(plan.scoring)
        | common.searched_genres.entry(search.genres_id)
    )
    past.note(study, "searches", search.id, words, entries)


def _outcome(study: StoredStudy, search_id: str, choices: dict[str, Any]) -> str:
    metric, trials = METRICS[choices[study.choices.goal.key]], study.store.trials(search_id)
    values = [trial["value"] for trial in trials if trial["value"] is not None]
    best = max(values, key=lambda value: value * metric.direction, default=None)
    words = f". The best of {counted(len(trials), 'trial')} reached {metric.format(best)}."
    searched = choices.get(study.workspace.choices.searched_genres.key)
    if searched and searched != genres_id(study):
        words += " It used other genres than the data has now, so it must be run again."
    return words


def _controls(study: StoredStudy) -> Search | None:
    chosen, (fewest, most) = study.choices, SearchPlan.factors
    goal = metric_box(study, "Goal", chosen.goal, GOALS)
    units = remembered(chosen.budget_unit, {unit: unit.capitalize() for unit in BUDGETS})
    unit = str(st.segmented_control("Budget", required=True, width="stretch", **units))
    budget = remembered(chosen.budget(unit), default=BUDGETS[unit])
    amount = st.number_input(unit.capitalize(), step=5, **budget)
    with st.expander("Advanced"):
        low, high = (
            st.number_input(label, step=1, **remembered(stored, default=usual))
            for label, stored, usual in (
                ("Minimum factors", chosen.fewest_factors, fewest),
                ("Maximum factors", chosen.most_factors, most),
            )
        )
        paper_only = st.toggle(
            "Use only the paper's settings",
            help="Searches only the hyperparameters of the LMF paper. It leaves out lambda growth, "
            "the activity exponent, the half-life, and the weights of popularity, trend and "
            "repeats.",
            **remembered(chosen.paper_only),
        )
    trials, seconds = (int(amount), None) if unit == "trials" else (None, float(amount))
    scoring, is_wanted = session.scoring(), take_request("search", study)
    try:
        limit = require_budget(trials, seconds)
        factors = (int(low), int(high))
        plan = SearchPlan("lmf", goal, scoring, factors=factors, paper_only=paper_only)
        search = Search(study, plan)
    except InputError as error:
        show_error(error)
        return None
    done = sum(trial.state != "failed" for trial in search.trials())  # Those are run again.
    if done or is_wanted:
        _note(study, search)
    if is_wanted:
        _start(search, trials, seconds)
    running = jobs.is_running(f"search {search.id}")
    st.button(
        "Resume" if 0 < done < limit and not running else "Search",
        icon=":material/play_arrow:",
        width="stretch",
        **request("search", study, is_due=not running and done < limit),
    )
    if done >= limit:
        st.caption("The search has used its budget. Raise the budget to continue.")
    return search


def show_search(study: StoredStudy, controls: Any) -> None:
    with controls.container(border=True):
        search = _controls(study)
    with controls, st.container():
        on_show = search.id if search else None
        past.show_past(study, "searches", "Other searches", on_show, partial(_outcome, study))
    if search is None:
        return
    is_running = jobs.watch(f"search {search.id}", lambda: _show_trials(search))
    trials = search.trials()
    best = search.best(trials)
    if best and not is_running:
        if wider := search.wider_factors(trials):

            def widen() -> None:
                study.choices.fewest_factors.set(wider[0])
                study.choices.most_factors.set(wider[1])
                make_request("search", study)

            evidence = (
                f"The best trial has {best.params['factors']} factors. A number outside the range "
                "may be better."
            )
            with controls:
                show_finding(
                    "The best result is at the end of the range",
                    evidence,
                    f"Search {wider[0]} to {wider[1]} factors",
                    "edge",
                    widen,
                )
        show_choice(study, search.spec(best), controls, winner_name("lmf"), len(trials))


def _starting_point(search: Search, first: Trial) -> str:
    study, plan = search.study, search.plan
    metric, defaults = METRICS[plan.goal], study.spec()
    if first.params == defaults.params:
        return f"{metric.format(first.value)} at the defaults"
    if not study.has(defaults, study.live_stage):
        return f"{metric.format(first.value)} in the first trial"
    value = study.measure(defaults, study.live_stage, plan.scoring, plan.goal).value
    factors = defaults.params["factors"]
    return f"{metric.format(value)} at the defaults, whose {factors} factors are outside this range"


def _show_trials(search: Search) -> None:
    trials, k = search.trials(), search.plan.scoring.k
    metric = METRICS[search.plan.goal].on(search.study.data)
    best = search.best(trials)
    if best is None:
        show_hint(
            "Press Search to tune LMF on validation. The search starts from the default settings, "
            "and then tries other values of alpha, lambda, factors and the other hyperparameters. "
            "It stops a weak trial early."
        )
        return
    winner = trials.index(best) + 1
    st.success(
        f"Best so far: **{metric.title(k)} {metric.format(best.value)}** in trial {winner}, "
        f"against {_starting_point(search, trials[0])}.",
        icon=":material/trophy:",
    )
    if (leader := search.leader(trials)) and leader is not best:
        st.caption(
            f"Trial {trials.index(leader) + 1} has {metric.format(leader.value)}, but so small a "
            f"lead is mostly chance. Trial {winner} is better on NDCG@{DEPTH}, "
            "which has less noise."
        )
    if departures := search.spec(best).make_model().departures():
        st.caption(literal(f"Trial {winner} differs from the LMF paper: {'; '.join(departures)}."))
    history, shares = st.columns([3, 2])
    with history:
        figures.show(charts.search_history(search.history(trials), metric, k))
    with shares:
        if importance := search.importance(trials):
            figures.show(charts.importance(importance))
        else:
            st.caption("The importance of each hyperparameter appears after a few more trials.")
