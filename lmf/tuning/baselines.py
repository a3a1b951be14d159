"""Tuning the baselines, each with the same effort as LMF."""

from collections.abc import Sequence
from contextlib import suppress

from lmf.errors import InputError
from lmf.metrics.scoring import Scoring
from lmf.models.cost import Size
from lmf.models.registry import MODELS, SIMPLE_RULES, SLIDER_MODEL, label_of, make_model
from lmf.runtime.control import active_seconds, step
from lmf.runtime.files import StorageError
from lmf.runtime.parallel import thread_count
from lmf.study.naming import LONGEST_NAME
from lmf.study.runs import Run
from lmf.study.study import Study
from lmf.tuning.runner import Runner
from lmf.tuning.search import Search, SearchPlan, Trial, require_budget


def opponents(study: Study) -> list[str]:
    """The baselines that have settings to tune, and that this data allows."""
    return [
        name
        for name, model in MODELS.items()
        if model.is_baseline and model().offers("search_space")
        if study.data.has_times or not model.needs_times
        if model().suits(study.fold("validation"))
    ]


TRIALS = 12
TRIAL_OVERHEAD_SECONDS = 0.1


def winner_name(model: str) -> str:
    if model not in MODELS:
        return f"Tuned {label_of(model)}"[:LONGEST_NAME]
    kind = MODELS[model]
    # Shops know these by their plain names.
    return kind.label if model in SIMPLE_RULES else f"Tuned {kind.short_label or kind.label}"


def keep_winner(search: Search, trials: list[Trial]) -> Run:
    """Keep the best trial as a run. If it is already kept, its name stays the same."""
    best, runs = search.best(trials), search.study.runs
    if best is None:
        raise InputError("No trial of this search has finished yet.")
    name = runs.run_for(search.spec(best), winner_name(search.plan.model)).name
    return runs.keep(search.spec(best), name, trials=len(trials))


def tune_all(
    runner: Runner,
    scoring: Scoring,
    goal: str = "ndcg",
    models: Sequence[str] | None = None,
    trials: int = TRIALS,
    seed: int = 0,
    *,
    seconds: float | None = None,
    paper_only: bool = False,
) -> tuple[list[Run], list[str]]:
    """The kept winners, and a sentence for each model that could not run on this data.

    A budget of `seconds` is divided by the expected cost of each model's fit, so that all models
    get about the same number of trials. Each gets at least one.
    """
    require_budget(trials, seconds)
    study, started = runner.study, active_seconds()
    models = [SLIDER_MODEL, *opponents(study)] if models is None else models
    costs = [_expected_seconds(study, model) for model in models]
    winners, refusals = [], []
    for done, model in enumerate(models):
        plan = SearchPlan(
            model, goal, scoring, seed, paper_only=paper_only and model == SLIDER_MODEL
        )
        search, own_seconds = Search(study, plan), None
        if seconds:
            left = max(seconds - (active_seconds() - started), 1e-6)
            own_seconds = left * costs[done] / sum(costs[done:])
        try:
            with step("Model", done, len(models), costs):
                winners.append(keep_winner(search, search.run(runner, trials, own_seconds)))
        except StorageError:
            raise
        except InputError as refusal:
            refusals.append(f"{label_of(model)} was left out. {refusal}")
    return winners, refusals


def _expected_seconds(study: Study, model: str) -> float:
    """The time of one trial. A model that cannot run on this data takes no time."""
    size = Size.of(study.fold("validation").train)
    with suppress(InputError):
        made = make_model(model)
        made.check_size(size)
        return TRIAL_OVERHEAD_SECONDS + made.fit_cost(size).seconds / thread_count()
    return 1e-6
