"""`lmf.tune`: the search, and its result."""

import secrets
from dataclasses import dataclass
from typing import Any

import pandas as pd

from lmf.data.split import Stage
from lmf.metrics.registry import FOLD_IN, METRICS
from lmf.metrics.scoring import Scoring
from lmf.models.adapter import as_model
from lmf.models.base import Model, Params
from lmf.models.ownership import is_own, original
from lmf.models.registry import register
from lmf.tuning.baselines import keep_winner
from lmf.tuning.search import Search, SearchPlan, Trial


@dataclass(frozen=True, repr=False)
class Tuned:
    """What `lmf.tune` returns: the best trial's model and metrics, and a table of all trials."""

    model: Any
    """A new, unfitted model with the best settings."""
    params: Params
    value: float
    """The value of the goal metric on validation with those settings."""
    goal: str
    """The goal's title, such as NDCG@10."""
    metrics: dict[str, float | None]
    """The best trial's metrics on the requested stage, without those that need fold-in."""
    trials: pd.DataFrame
    """One row per trial: its state, value, seconds and problem, and a column for each setting."""
    importance: dict[str, float]
    """How much each setting separates good trials from bad, as shares. Empty with few trials."""

    def __repr__(self) -> str:
        found = f"validation {self.goal} {self.value:.4g}, best of {len(self.trials)} trials"
        return f"Tuned({as_model(self.model)!r}, {found})"


def plan_for(model: Model, goal: str, scoring: Scoring, seed: int) -> SearchPlan:
    """A notebook may change a user's code at any time, so its trials are never resumed."""
    name = register(model, secrets.token_hex()).name if is_own(model) else model.name
    return SearchPlan(name, goal, scoring, seed)


def result_of(search: Search, trials: list[Trial], stage: Stage) -> Tuned:
    spec, best, plan = keep_winner(search, trials).spec, search.best(trials), search.plan
    assert best and best.value is not None
    model = spec.make_model()
    usual = getattr(model, "later_settings", {})  # A trial leaves these out at their defaults.
    keys = [key for key, metric in METRICS.items() if metric.needs != FOLD_IN]
    rows = [
        {"state": t.state, "value": t.value, "seconds": t.seconds, "problem": t.problem}
        | {
            name: value
            for name, value in (t.params | usual | t.params).items()
            if name not in vars(t)
        }
        for t in trials
    ]
    return Tuned(
        original(model),
        dict(spec.params),
        best.value,
        METRICS[plan.goal].title(plan.scoring.k),
        {key: search.study.measure(spec, stage, plan.scoring, key).value for key in keys},
        pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="trial")),
        search.importance(trials),
    )
