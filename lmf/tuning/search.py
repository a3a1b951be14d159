"""A search for good settings, on validation alone. Every trial is stored, so it can resume."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
import optuna
import pandas as pd

from lmf.errors import InputError, require_choice, require_positive, require_seed, require_whole
from lmf.metrics.registry import COUNTED_REPEATS, GOALS, METRICS, PRICES
from lmf.metrics.scoring import Scoring
from lmf.metrics.tally import as_clause
from lmf.models.base import Params
from lmf.models.cost import Size
from lmf.models.ownership import blamed
from lmf.models.registry import current_version, label_of, make_model
from lmf.models.settings import Range
from lmf.ranking.rankings import DEPTH
from lmf.runtime.control import active_seconds, progress
from lmf.study.naming import digest, identity
from lmf.study.runs import Spec
from lmf.study.study import Study
from lmf.study.training import Pruned
from lmf.tuning.runner import Ending, Runner, Task
from lmf.tuning.spaces import Draw, GivenSpace, Space, checked_space

MOST_TRIALS, MOST_FACTORS = 1000, 512
USUAL_TRIALS, RANDOM_TRIALS = 25, 6
# A fit is stopped early if its NDCG is below these shares of the finished fits' at the same epoch.
BELOW_THE_MEDIAN, BELOW_THE_BEST = 0.95, 0.85
# On validation, goals within this share of each other differ mostly by chance.
TIED_WITHIN = 0.02
# The ids of stored searches were made with this setting.
_IN_EVERY_ID = {"growing_lambda": False}


@dataclass(frozen=True)
class SearchPlan:
    """What is searched for. It excludes the budget, so a larger budget continues the search."""

    model: str = "lmf"
    goal: str = "ndcg"
    scoring: Scoring = field(default_factory=Scoring)
    seed: int = 0
    factors: tuple[int, int] = (16, 128)
    paper_only: bool = False
    """Whether the search keeps to the settings of the model's paper."""
    # These always count in a stored search's id. See lmf.study.naming.
    FIRST_FIELDS: ClassVar = ("model", "goal", "scoring", "seed", "factors")

    def __post_init__(self) -> None:
        make_model(self.model)
        require_choice("The goal", self.goal, GOALS)
        require_seed(self.seed)
        require_whole("K in a search", self.scoring.k, 1, DEPTH)
        low, high = (require_whole("Factors", end, 1, MOST_FACTORS) for end in self.factors)
        if low > high:
            raise InputError(
                f"The range of factors is empty: its minimum, {low}, is above its maximum, {high}."
            )

    @property
    def uses_genres(self) -> bool:
        return self.scoring.similarity == "genres" and "similarity" in METRICS[self.goal].options

    @property
    def follows_ndcg(self) -> bool:
        goal = METRICS[self.goal]
        return goal.is_accuracy and goal.cut_at_k and goal.needs not in (PRICES, COUNTED_REPEATS)


@dataclass(frozen=True)
class Trial:
    draw: Draw
    params: Params
    state: Literal["finished", "pruned", "failed"]
    value: float | None
    seconds: float
    curve: list[float]
    problem: str = ""
    deep_ndcg: float | None = None
    """NDCG of the top 100, if it can break ties. It counts more hits, so it has less noise."""


class Search:
    def __init__(
        self,
        study: Study,
        plan: SearchPlan,
        held: Params | None = None,
        ranges: Mapping[str, Any] | None = None,
    ) -> None:
        """`held` settings are not searched. `ranges` take the place of the model's own."""
        self.study, self.plan = study, plan
        self._held, self._ranges = held or {}, checked_space(ranges or {})
        self._version = current_version(plan.model)
        later: list[Any] = [self._version] if self._version > 1 else []
        later += [self._held, repr(self._ranges)] if held or ranges else []
        later += [study.rules_id] if study.rules else []
        self.id = digest(study.id, identity(plan) | _IN_EVERY_ID, *later)
        self.genres_id = genres_id(study) if plan.uses_genres else None
        # The searches in a workspace of format 1 have ids without their genres.
        if self.genres_id and not self.trials():
            self.id = digest(self.id, self.genres_id)
        self._direction = METRICS[plan.goal].direction

    def trials(self) -> list[Trial]:
        return [Trial(**record) for record in self.study.store.trials(self.id)]

    def leader(self, trials: list[Trial]) -> Trial | None:
        """The earliest trial with the best value of the goal."""
        scored = [(t.value * self._direction, t) for t in trials if t.value is not None]
        return max(scored, key=lambda pair: pair[0])[1] if scored else None

    def best(self, trials: list[Trial]) -> Trial | None:
        """Of the trials that are tied with the leader, the one with the best deep NDCG.

        It is never worse than the first trial, which has the defaults.
        """
        leader = self.leader(trials)
        if not (leader and leader.value and leader.deep_ndcg):
            return leader
        least = max((1 - TIED_WITHIN) * leader.value, trials[0].value or 0)
        tied = [trial for trial in trials if (trial.value or 0) >= least]
        return max(tied, key=lambda trial: trial.deep_ndcg or 0)

    def spec(self, trial: Trial) -> Spec:
        return Spec(self.study.id, self.plan.model, trial.params, self._version)

    def run(
        self, runner: Runner, trials: int | None = None, seconds: float | None = None
    ) -> list[Trial]:
        """Go on until the search has `trials` trials, or `seconds` more have passed.

        Returns the trials within the budget, of which at least one has finished.
        """
        limit = require_budget(trials, seconds)
        done, started = self.trials(), active_seconds()
        # A failure may be temporary, such as a lack of memory, so failed trials are run again.
        while done and done[-1].state == "failed":
            done.pop()  # Nothing was learnt from these, so their settings are chosen anew.
        failed = [number for number, trial in enumerate(done[:limit]) if trial.state == "failed"]
        first_new = len(done)
        asked: dict[Task, tuple[int | None, Draw, float]] = {}

        def tasks() -> Iterator[Task]:
            for number in (*failed, *range(first_new, limit)):
                spent = (active_seconds() - started) / (seconds or np.inf)
                if spent >= 1 and number:
                    return
                label = f"{label_of(self.plan.model)}: trial {number + 1}"
                progress(label + (f" of {trials}" if trials else ""), max(spent, number / limit))
                if number < first_new:
                    place, draw, params = number, done[number].draw, done[number].params
                else:
                    place, (draw, params) = None, self._suggest(number, done)
                task = Task(
                    self.study.spec(self.plan.model, params), self._pruning_thresholds(done)
                )
                asked[task] = (place, draw, active_seconds())
                yield task

        failure = None
        for task, outcome in runner.run(tasks()):
            failure = failure or (outcome if isinstance(outcome, InputError) else None)
            place, draw, began = asked.pop(task)
            place = len(done) if place is None else place
            trial = self._trial(task.spec, draw, outcome, active_seconds() - began)
            done[place : place + 1] = [trial]
            self.study.store.add_trial(self.id, place + 1, asdict(trial))
        if self.best(done[:limit]) is None:
            raise failure or InputError(done[0].problem)
        return done[:limit]

    def importance(self, trials: list[Trial]) -> dict[str, float]:
        """The importance of each setting, as a share. Empty until there are enough trials."""
        if len({trial.value for trial in trials}) <= RANDOM_TRIALS:
            return {}
        with warnings.catch_warnings(action="ignore"):
            return optuna.importance.get_param_importances(self._history(trials, 0))

    def history(self, trials: list[Trial]) -> pd.DataFrame:
        """Columns trial, settings, value and the best so far."""
        values = pd.Series([trial.value for trial in trials], dtype=float)
        return pd.DataFrame(
            {
                "trial": values.index + 1,
                "settings": [self.spec(trial).settings for trial in trials],
                "value": values,
                "best": (values * self._direction).cummax().ffill() * self._direction,
            }
        )

    def wider_factors(self, trials: list[Trial]) -> tuple[int, int] | None:
        """A range that reaches further, if the best trial lies at an end of this one."""
        best, (low, high) = self.best(trials), self.plan.factors
        found = best.draw.get("factors") if best and len(trials) > RANDOM_TRIALS else None
        wider = (
            max(1, low // 2) if found == low else low,
            min(2 * high, MOST_FACTORS) if found == high else high,
        )
        return None if wider == (low, high) else wider

    @cached_property
    def _space(self) -> Space:
        plan, fold = self.plan, self.study.fold("validation")
        model = make_model(plan.model)
        if "seed" in model.params:
            model = model.with_params(seed=plan.seed)
        model = model.with_params(**self._held)
        model.check_size(Size.of(fold.train))
        if self._ranges:
            return GivenSpace(model, fold, self._ranges)
        with blamed(model):
            ranges = checked_space(model.search_space(fold.train))
        if not ranges:
            raise InputError(f"{model.label} has no settings to tune.")
        if "factors" in ranges and plan.factors != SearchPlan.factors:
            ranges["factors"] = Range(*plan.factors, whole=True)
        if self.study.options.is_timed and not plan.paper_only:
            ranges |= model.time_search_space(fold)
        if not plan.paper_only:
            ranges |= model.departures_space(fold, self.study.options.is_timed)
        return Space(model, fold, ranges, self._held)

    def _suggest(self, number: int, done: list[Trial]) -> tuple[Draw, Params]:
        if number == 0:
            return self._space.first
        draw = self._space.second if number == 1 else None
        draw = draw or self._history(done, number).ask(self._space.distributions).params
        return draw, self._space.params(draw)

    def _history(self, trials: list[Trial], number: int) -> optuna.Study:
        """Built anew and seeded for each trial, so stopping and resuming changes no choice."""
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        seed = int(np.random.SeedSequence([self.plan.seed, number]).generate_state(1)[0])
        sampler = optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=seed)
        history = optuna.create_study(direction="maximize", sampler=sampler)
        values = [trial.value * self._direction for trial in trials if trial.value is not None]
        # A trial from before a setting was searched had it at its default.
        spread, usual = self._space.distributions, self._space.first[0]
        for trial in trials if values else []:
            value = min(values) if trial.value is None else trial.value * self._direction
            history.add_trial(
                optuna.create_trial(params=usual | trial.draw, distributions=spread, value=value)
            )
        return history

    def _pruning_thresholds(self, done: list[Trial]) -> list[float]:
        """Plain numbers and not Optuna's pruner, so that a worker elsewhere can apply it too."""
        curves = [trial.curve for trial in done if trial.state == "finished" and trial.curve]
        if not (curves and self.plan.follows_ndcg):
            return []
        by_epoch = pd.DataFrame(curves)  # Trials may differ in their number of epochs.
        median = by_epoch.median().where(by_epoch.count() >= RANDOM_TRIALS, 0)
        return np.maximum(BELOW_THE_BEST * by_epoch.max(), BELOW_THE_MEDIAN * median).tolist()

    def _trial(self, spec: Spec, draw: Draw, outcome: Ending, seconds: float) -> Trial:
        if isinstance(outcome, InputError):
            return Trial(draw, spec.params, "failed", None, seconds, [], str(outcome))
        curve = [epoch["ndcg"] for epoch in outcome.curve if epoch["ndcg"] is not None]
        if isinstance(outcome, Pruned):
            return Trial(draw, spec.params, "pruned", None, seconds, curve)
        found = self.study.measure(spec, self.study.live_stage, self.plan.scoring, self.plan.goal)
        if found.value is None:
            label = METRICS[self.plan.goal].label
            raise InputError(f"{label} cannot be the goal on this data: {as_clause(found.reason)}.")
        whole_curve = curve if outcome.is_traced and not outcome.is_reweighted else []
        deep = self._deep_ndcg(spec)
        return Trial(draw, spec.params, "finished", found.value, seconds, whole_curve, "", deep)

    def _deep_ndcg(self, spec: Spec) -> float | None:
        # Where repeats count they fill the top of a list, and the rest says little about the top.
        if not self.plan.follows_ndcg or self.study.options.counts_repeats:
            return None
        scoring = replace(self.plan.scoring, k=DEPTH)
        return self.study.measure(spec, self.study.live_stage, scoring, "ndcg").value


def genres_id(study: Study) -> str:
    """Genres can be replaced within a data set, and a trial's value holds only for its own."""
    return digest([] if study.data.genres is None else study.data.genres.tolist())


def require_budget(trials: int | None, seconds: float | None) -> int:
    """The most trials that the budget allows."""
    if seconds is not None:
        require_positive("The budget of seconds", seconds)
    elif trials is None:
        raise InputError("A search needs a budget of trials or of seconds.")
    return (
        MOST_TRIALS
        if trials is None
        else require_whole("The budget of trials", trials, 1, MOST_TRIALS)
    )
