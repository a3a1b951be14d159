"""What `lmf.compare` is given, as runs of a study. One that fails does not stop the others."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from lmf.data.calendar import DAY, checked_day, day_of, midnight
from lmf.data.cases import CaseFold
from lmf.data.fold import Fold
from lmf.data.split import Split, Stage
from lmf.data.split_options import BACKTEST, HOME, PLACEMENTS
from lmf.data.windows import USUAL_WINDOWS
from lmf.errors import InputError, ModelError, prefixed
from lmf.handover.ids import UNKNOWN
from lmf.handover.list_maker import ListMaker
from lmf.handover.recommender import Recommender
from lmf.ingest.lists import read_lists
from lmf.ingest.source import is_table
from lmf.models.base import Model
from lmf.models.ownership import blamed, chosen_params, is_own
from lmf.models.registry import label_of, model_of, register, stored_name
from lmf.ranking.list_windows import dated, split_for
from lmf.ranking.rankings import DEPTH
from lmf.runtime.control import progress, step
from lmf.runtime.files import StorageError
from lmf.study.naming import checked_name, free_name
from lmf.study.results import result_arrays
from lmf.study.runs import Run, Spec
from lmf.study.study import Study
from lmf.study.training import train

Contender: TypeAlias = Model | Recommender | pd.DataFrame
_NAMES = {pd.DataFrame: "Lists", Recommender: "Recommender"}


def contenders_of(given: Any, lists_date: object) -> dict[str, Contender]:
    """The models and lists by name. A mistake in them is found before anything is fitted."""
    if isinstance(given, Mapping):
        return {checked_name(str(name)): _contender(one, lists_date) for name, one in given.items()}
    named: dict[str, Contender] = {}
    for one in given if isinstance(given, list | tuple) else [given]:
        one = _contender(one, lists_date)
        name = label_of(stored_name(one)) if isinstance(one, Model) else _NAMES[type(one)]
        named[free_name(name, named)] = one
    return named


def split_for_all(contenders: Iterable[Contender], split: Split) -> Split:
    """With its windows moved after the lists and the recommenders that have a date."""
    splits = [split]
    for one in contenders:
        if isinstance(one, pd.DataFrame):
            splits.append(split_for(one, split))
        elif isinstance(one, Recommender) and (day := _day_made(one)):
            # Only from the second window on does a new fit know more than the recommender.
            splits.append(split.not_before(day, USUAL_WINDOWS))
    return max(splits[1:] or splits, key=lambda one: one.options.cut or "")


def is_dated(contender: Contender) -> bool:
    if isinstance(contender, pd.DataFrame):
        return "date" in contender
    return isinstance(contender, Recommender) and bool(contender.last_day)


def _contender(given: object, lists_date: object) -> Contender:
    if is_table(given):
        return dated(read_lists(given), lists_date)
    if not isinstance(given, Recommender):
        return model_of(given)
    if given.last_day or lists_date is None:
        return given
    last_day = day_of(midnight(checked_day("The date of the lists", lists_date)) - DAY)
    return Recommender(replace(given.maker, last_day=last_day))


def _day_made(recommender: Recommender) -> str | None:
    return recommender.last_day and day_of(midnight(recommender.last_day) + DAY)


def _lists_of(recommender: Recommender, study: Study, stage: Stage) -> pd.DataFrame:
    """A backtest goes by its date. In any other split, its own history shows what it has seen."""
    maker, placement = recommender.maker, study.options.placement
    if maker.placement != placement:
        raise InputError(
            f"It was fitted for the {PLACEMENTS[maker.placement]}, and this split evaluates the "
            f"{PLACEMENTS[placement]}. Give lmf.fit and lmf.split the same placement."
        )
    for fold in study.folds(stage) if study.method != BACKTEST else ():
        seen = _seen_baskets(maker, fold, study) if fold.has_cases else _seen_pairs(maker, fold)
        if seen:
            raise InputError(
                f"It {seen} that this split holds out, so it cannot be evaluated on them. Use a "
                "backtest on data that goes on after its last day."
            )
    depth, fold = min(DEPTH, maker.longest_list), study.fold(stage)
    if maker.has_table:
        lists = recommender.recommend(fold.user_ids if placement == HOME else fold.item_ids, depth)
    else:
        folds = (*study.folds("validation"), *study.folds("test"))
        lists = pd.concat([_lists_of_cases(maker, one, depth) for one in folds], ignore_index=True)
    return dated(lists.iloc[:, :3], _day_made(recommender))


def _seen_pairs(maker: ListMaker, fold: Fold) -> str | None:
    held = fold.data.to_frame()[fold.is_held_out][~fold.is_repeat]
    row, column = maker.users.find(held["user"])[1], maker.items.find(held["item"])[1]
    known = (row != UNKNOWN) & (column != UNKNOWN)
    seen = known.any() and np.count_nonzero(maker.history[row[known], column[known]])
    return f"was trained on {seen:,} of the pairs" if seen else None


def _seen_baskets(maker: ListMaker, fold: Fold, study: Study) -> str | None:
    """It has no basket ids. So it must be older than the cases, or come from this very split."""
    made, times = maker.last_day, fold.data.time
    if made and times is not None and made < day_of(times[fold.is_held_out].min()):
        return None
    ours = maker.history.sign()
    for fair in (fold.train, study.fold("validation").train):
        if ours.shape == fair.shape and not (ours != fair.sign()).nnz:
            return None
    return "may have been trained on the baskets"


def _lists_of_cases(maker: ListMaker, fold: Fold, depth: int) -> pd.DataFrame:
    assert isinstance(fold, CaseFold)
    given = fold.given[fold.audience].tocoo()
    column = maker.items.find(fold.data.item_ids)[1][given.col]
    known, shape = column != UNKNOWN, (len(fold.audience), len(maker.items))
    histories = csr_matrix((given.data[known], (given.row[known], column[known])), shape)
    rows = np.where(histories.getnnz(axis=1) > 0, np.arange(shape[0]), UNKNOWN)
    lists = maker.lists(rows, depth, histories=histories)
    return maker.table(lists, {"case": fold.data.user_ids[fold.audience].tolist()})


class RunCollector:
    """The runs of one comparison, as they are gathered."""

    def __init__(self, study: Study, stage: Stage, keeping: bool, trust_lists: bool) -> None:
        self.study, self.stage, self._keeping, self._trusting = study, stage, keeping, trust_lists
        self.runs: list[Run] = []
        self.errors: dict[str, InputError] = {}
        self.notices: list[str] = []

    def add_given(self, contenders: Mapping[str, Contender]) -> None:
        for done, (name, contender) in enumerate(contenders.items()):
            with self._trying(name), step("Run", done, len(contenders)):
                progress(f"Preparing {name}")
                spec = self._spec(name, contender)
                trials = [
                    run.trials
                    for run in self.study.runs.kept()
                    if (run.spec.model, run.spec.params) == (spec.model, spec.params)
                ]
                self.runs.append(Run(spec, name, len(self.runs), trials=max(trials, default=0)))

    def add_stored(self, runs: Iterable[Run]) -> None:
        """Add the runs that are not here already, and that can be evaluated on this stage."""
        for run in runs:
            is_new = all(run.spec != other.spec for other in self.runs)
            if is_new and self.study.can_judge(run.spec, self.stage):
                taken = [*self.errors, *(other.name for other in self.runs)]
                name = f"{run.name} (workspace)" if run.name in taken else run.name
                self.runs.append(replace(run, name=free_name(name, taken)))

    def finish(self) -> None:
        for done, run in enumerate(self.runs):
            with self._trying(run.name), step("Run", done, len(self.runs)):
                progress(f"Fitting {run.name}")
                self.study.results(run.spec, self.stage)
        self.runs = [self._kept(run) for run in self.runs if run.name not in self.errors]

    def measure_reactions(self, keys: Collection[str]) -> None:
        """A run whose fold-in fails keeps its other metrics."""
        for done, run in enumerate(self.runs):
            with self._trying(run.name):
                progress(f"Measuring how {run.name} reacts to new events", done / len(self.runs))
                self.study.results(run.spec, self.stage, keys)

    def _spec(self, name: str, contender: Contender) -> Spec:
        study = self.study
        if isinstance(contender, Recommender):
            spec = study.import_for(self.stage, _lists_of(contender, study, self.stage))
            study.trust(spec)
            return spec
        if isinstance(contender, pd.DataFrame):
            if self.stage != "test" and study.method != BACKTEST and "window" not in contender:
                self.notices.append(
                    f"{name} is evaluated on validation, which is fair only if its lists were made "
                    'from the training set alone. If they were not, use stage="test".'
                )
            study.trust(spec := study.import_for(self.stage, contender), self._trusting)
            return spec
        if not is_own(contender):
            return study.spec(contender.name, chosen_params(contender))
        # A notebook may change a user's code at any time, and the settings would not show it. So
        # the model is always fitted, and is identified by its lists: equal lists are the same run.
        with blamed(contender):
            fresh = contender.with_params()
        result = train(fresh, study.fold("validation"), validating=True)
        lists = hashlib.sha256(result.rankings.items.tobytes() + result.rankings.scores.tobytes())
        spec = study.spec(register(contender, lists.hexdigest()).name)
        study.save(spec, "validation", result_arrays(result))
        return spec

    def _kept(self, run: Run) -> Run:
        """Keep the run if there is a workspace. It then has the same colour as in the dashboard."""
        if not self._keeping or run.kept or run.spec in [one.spec for one in self.study.floors()]:
            return run
        kept = self.study.runs.keep(run.spec, run.name, trials=run.trials)
        if kept.name != run.name:
            self.notices.append(f"The name {run.name} is taken, so it is kept as {kept.name}.")
        return replace(kept, name=run.name)

    @contextmanager
    def _trying(self, name: str) -> Iterator[None]:
        try:
            yield
        except StorageError:
            raise
        except InputError as error:
            self.errors[name] = error
            self.notices.append(prefixed(f"{name}: ", error.message))
            if isinstance(error, ModelError) and error.trace:
                self.notices[-1] += f"\n{error.trace}"
