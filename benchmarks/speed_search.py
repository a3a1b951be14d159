"""Equal searches on validation data, with the chosen settings kept in a file."""

import json
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

import optuna

from benchmarks.speed_contenders import GROWING, Contender, Space, quality
from lmf.data.reading import read
from lmf.data.split import Split, split
from lmf.models.base import Params, Range
from lmf.models.defaults import rounded

SAMPLED_USERS = 5000
DATA_SETS = ("Movies", "Last.fm", "Gowalla")


@dataclass(frozen=True)
class Task:
    name: str
    split: Split
    k: int = 10
    trials: int = 30
    fixed: Params = field(default_factory=dict)
    """Settings that every contender shares."""


def load(name: str, folder: Path) -> Task:
    if name == "Movies":
        return Task(name, split(read("sample:movies")))
    if name == "Last.fm":
        return Task(name, split(read(folder / "lastfm" / "user_artists.dat")))
    data = read(folder / "gowalla" / "train.txt", test=folder / "gowalla" / "test.txt")
    return Task(name, split(data), k=20, trials=14, fixed={"factors": 64})


@dataclass(frozen=True)
class Searches:
    cache: Path | None

    def best(self, contender: Contender, task: Task) -> Params:
        key = f"{task.name}: {contender.label}"
        if key in self._kept():
            return self._kept()[key]["params"]
        found = _search(contender, task)
        if self.cache:
            self.cache.write_text(json.dumps(self._kept() | {key: found}, indent=1))
        return found["params"]

    def best_large(self, task: Task) -> Params:
        """Many factors, and λ growing with a row's pairs. The search runs at a smaller size."""
        smaller = replace(task, name="Large", trials=10, fixed={"factors": 256, "epochs": 8})
        found = self.best(GROWING, smaller)
        return found | {"factors": 512, "epochs": 12}

    def _kept(self) -> Params:
        return json.loads(self.cache.read_text()) if self.cache and self.cache.exists() else {}


def _search(contender: Contender, task: Task) -> Params:
    fold = task.split.fold("validation").sample(SAMPLED_USERS)
    space = {k: v for k, v in contender.space(fold.train).items() if k not in task.fixed}

    def settings(chosen: Params) -> Params:
        return {
            k: rounded(v) if isinstance(v, float) else v for k, v in chosen.items()
        } | task.fixed

    def objective(trial: optuna.Trial) -> float:
        params = settings({name: _suggest(trial, name, space) for name in space})
        ndcg = quality(contender.fit(fold.train, params, 0, lambda _: None), fold, task.k)["ndcg"]
        print(f"{task.name}, {contender.label}: {ndcg:.4f} at {params}", file=sys.stderr)
        return ndcg

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=0, n_startup_trials=task.trials // 3)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    guess = {"factors": 32} | contender.first_guess(fold.train)
    study.enqueue_trial({name: guess[name] for name in space})
    study.optimize(objective, task.trials)
    return {"params": settings(study.best_params), "ndcg": study.best_value, "trials": task.trials}


def _suggest(trial: optuna.Trial, name: str, space: Space) -> float | str:
    span = space[name]
    if not isinstance(span, Range):
        return trial.suggest_categorical(name, span)
    if span.whole:
        return trial.suggest_int(name, int(span.low), int(span.high), log=True)
    return trial.suggest_float(name, span.low, span.high, log=True)
