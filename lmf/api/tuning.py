"""`lmf.tune`: the search, and its result."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Unpack

import pandas as pd

from lmf.api.feedback import progress_bar, warn
from lmf.api.keywords import ScoringKeywords, keywords_of, scoring_of
from lmf.api.studies import Place, study_of
from lmf.cluster.runner import runner_for
from lmf.data.split import Split, Stage
from lmf.errors import require_choice
from lmf.metrics.registry import FOLD_IN, METRICS
from lmf.metrics.scoring import Scoring
from lmf.models.adapter import as_model
from lmf.models.base import Params
from lmf.models.ownership import chosen_params, is_own, original
from lmf.models.registry import model_of, register
from lmf.models.settings import Range
from lmf.ranking.rank import warm_up
from lmf.study.evaluation import summary
from lmf.tuning.baselines import keep_winner
from lmf.tuning.search import USUAL_TRIALS, Search, SearchPlan, Trial, require_budget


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
    split: str
    """The split and its rule for repeats, in words."""

    def __repr__(self) -> str:
        found = f"validation {self.goal} {self.value:.4g}, best of {len(self.trials)} trials"
        return f"Tuned({as_model(self.model)!r}, {found}; {self.split})"


@keywords_of(Scoring)
def tune(
    model: Any,
    split: Split,
    *,
    trials: int | None = None,
    seconds: float | None = None,
    stage: Literal["validation", "test"] = "validation",
    goal: str = "ndcg",
    space: Mapping[str, Range | Sequence[Any]] | None = None,
    seed: int = 0,
    paper_only: bool = False,
    workspace: Place = None,
    **scoring: Unpack[ScoringKeywords],
) -> Tuned:
    """Search for the hyperparameters that give the best `goal` metric on validation.

    The result's `metrics` are those of `stage`, so the test set is used only if you ask for it.

    The model is a name such as "lmf", or a model. Hyperparameters that you gave to a built-in model
    stay fixed. `space` replaces the model's own search space, and holds a `Range` or a list of
    values for each hyperparameter. The search runs 25 trials, unless you give `trials` or
    `seconds`. With `paper_only`, LMF's search tries only the hyperparameters in its paper.

    With a `workspace`, the best run is kept for the dashboard, and the search can resume.
    """
    model = model_of(model)
    require_choice("The stage", stage, ("validation", "test"))
    require_budget(trials := _trials(trials, seconds), seconds)
    # A notebook may change a user's code at any time, so its trials are never resumed.
    name = register(model, secrets.token_hex()).name if is_own(model) else model.name
    plan = SearchPlan(name, goal, scoring_of(scoring), seed, paper_only=paper_only)
    with progress_bar():
        search = Search(study_of(split, workspace), plan, chosen_params(model), space)
        return _result(search, _run(search, trials, seconds), stage)


def tune_and_test(
    search: Search,
    trials: int | None,
    seconds: float | None,
    keys: list[str],
    scheduler: str | None,
) -> dict[str, Any]:
    """What `lmf tune --json` prints."""
    done, plan = _run(search, _trials(trials, seconds), seconds, scheduler), search.plan
    return summary(search.study, keep_winner(search, done).spec, "test", plan.scoring, keys) | {
        "goal": plan.goal,
        "trials": [{"params": t.params, "state": t.state, "value": t.value} for t in done],
        "importance": search.importance(done),
    }


def _trials(trials: int | None, seconds: float | None) -> int | None:
    return USUAL_TRIALS if trials is None and seconds is None else trials


def _run(
    search: Search, trials: int | None, seconds: float | None, scheduler: str | None = None
) -> list[Trial]:
    with runner_for(search.study, scheduler) as runner:
        warm_up()
        done = search.run(runner, trials, seconds)
    warn(dict.fromkeys(f"Trials failed: {t.problem}" for t in done if t.state == "failed"))
    return done


def _result(search: Search, trials: list[Trial], stage: Stage) -> Tuned:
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
        search.study.split.words,
    )
