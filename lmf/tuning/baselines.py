"""Opponents worth beating, each tuned with the same effort as LMF."""

from collections.abc import Sequence

from lmf.errors import InputError
from lmf.metrics.scoring import Scoring
from lmf.models.registry import MODELS, SLIDER_MODEL, label_of
from lmf.runtime.control import step
from lmf.store.datasets import LONGEST_NAME
from lmf.store.files import StorageError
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
    ]


TRIALS = 12


def winner_name(model: str) -> str:
    if model not in MODELS:
        return f"Tuned {label_of(model)}"[:LONGEST_NAME]
    kind = MODELS[model]
    # Shops know these by their plain names.
    return kind.label if kind.needs_times else f"Tuned {kind.short_label or kind.label}"


def keep_winner(search: Search, trials: list[Trial]) -> Run:
    """One that is kept already keeps its name."""
    best, runs = search.best(trials), search.study.runs
    if best is None:
        raise InputError("The search has no finished trial yet.")
    name = runs.run_for(search.spec(best), winner_name(search.plan.model)).name
    return runs.keep(search.spec(best), name, trials=len(trials))


def tune_all(
    runner: Runner,
    scoring: Scoring,
    goal: str = "ndcg",
    models: Sequence[str] | None = None,
    trials: int = TRIALS,
    seed: int = 0,
) -> tuple[list[Run], list[str]]:
    """The kept winners, and a sentence for each model that could not run on this data."""
    require_budget(trials, None)
    models = [SLIDER_MODEL, *opponents(runner.study)] if models is None else models
    winners, refusals = [], []
    for done, model in enumerate(models):
        search = Search(runner.study, SearchPlan(model, goal, scoring, seed))
        try:
            with step("Model", done, len(models)):
                winners.append(keep_winner(search, search.run(runner, trials)))
        except StorageError:
            raise
        except InputError as refusal:
            refusals.append(f"{label_of(model)} was left out. {refusal}")
    return winners, refusals
