"""Which baselines are tuned, and what their winners are called."""

from lmf.errors import InputError
from lmf.models.registry import MODELS, SIMPLE_RULES, label_of
from lmf.study.naming import LONGEST_NAME
from lmf.study.runs import Run
from lmf.study.study import Study
from lmf.tuning.search import Search, Trial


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
    return runs.keep(search.spec(best), name, trials=len(trials), tuned_elsewhere=False)
