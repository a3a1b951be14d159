"""Equal searches on validation data, with the chosen settings kept in a file."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import optuna

import lmf
from benchmarks.speed_contenders import Peer, Space, quality
from lmf.api.studies import stored_study
from lmf.metrics.scoring import Scoring
from lmf.models.base import Params
from lmf.models.settings import Range, rounded
from lmf.tuning.runner import Runner
from lmf.tuning.search import Search, SearchPlan
from lmf.workspace.stored_study import StoredStudy

SAMPLED_USERS = 5000
DATA_SETS = ("Movies", "Last.fm", "Gowalla")


@dataclass(frozen=True)
class Task:
    name: str
    study: StoredStudy
    k: int = 10
    trials: int = 30
    fixed: Params = field(default_factory=dict)
    """Settings that every contender shares."""


def load(name: str, folder: Path, workspace: str) -> Task:
    file, test = {
        "Movies": ("sample:movies", None),
        "Last.fm": (f"{folder}/lastfm/user_artists.dat", None),
        "Gowalla": (f"{folder}/gowalla/train.txt", f"{folder}/gowalla/test.txt"),
    }[name]
    study = stored_study(lmf.split(lmf.read(file, test=test), "holdout"), workspace)
    return Task(name, study, 20, 14, {"factors": 64}) if test else Task(name, study)


@dataclass(frozen=True)
class Searches:
    cache: Path | None

    def of_peer(self, peer: Peer, task: Task) -> Params:
        return self._once(f"{task.name}: {peer.label}", lambda: _search_peer(peer, task))

    def of_ours(self, task: Task, growing: bool) -> Params:
        """By the search that `lmf tune` runs."""
        factors = (task.fixed["factors"],) * 2 if task.fixed else SearchPlan.factors
        plan = SearchPlan(scoring=Scoring(k=task.k), factors=factors, paper_only=not growing)
        search = Search(task.study, plan)

        def find() -> Params:
            best = search.best(search.run(Runner(task.study), task.trials))
            assert best
            return best.params

        return self._once(f"{task.name}: lmf, factors {factors}, growing {growing}", find)

    def _once(self, key: str, find: Callable[[], Params]) -> Params:
        kept = json.loads(self.cache.read_text()) if self.cache and self.cache.exists() else {}
        if key not in kept:
            kept[key] = find()
            if self.cache:
                self.cache.write_text(json.dumps(kept, indent=1))
        return kept[key]


def _search_peer(peer: Peer, task: Task) -> Params:
    fold = task.study.fold("validation").sample(SAMPLED_USERS)
    space = {k: v for k, v in peer.space(fold.train).items() if k not in task.fixed}

    def settings(chosen: Params) -> Params:
        short = {k: rounded(v) if isinstance(v, float) else v for k, v in chosen.items()}
        return short | task.fixed

    def objective(trial: optuna.Trial) -> float:
        params = settings({name: _suggest(trial, name, space) for name in space})
        ndcg = quality(peer.fit(fold.train, params, 0, lambda _: None), fold, task.k)["ndcg"]
        print(f"{task.name}, {peer.label}: {ndcg:.4f} at {params}", file=sys.stderr)
        return ndcg

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=0, n_startup_trials=task.trials // 3)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    guess = {"factors": 32} | peer.first_guess(fold.train)
    study.enqueue_trial({name: guess[name] for name in space})
    study.optimize(objective, task.trials)
    return settings(study.best_params)


def _suggest(trial: optuna.Trial, name: str, space: Space) -> object:
    span = space[name]
    if not isinstance(span, Range):
        return trial.suggest_categorical(name, span)
    if span.whole:
        return trial.suggest_int(name, int(span.low), int(span.high), log=True)
    return trial.suggest_float(name, span.low, span.high, log=True)
