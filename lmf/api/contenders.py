"""What `lmf.compare` is given, as runs of a study. One that fails does not stop the others."""

import hashlib
import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeAlias

import pandas as pd

from lmf.data.split import Stage
from lmf.errors import InputError, ModelError, prefixed
from lmf.ingest.lists import read_lists
from lmf.models.base import Model
from lmf.models.ownership import blamed, chosen_params, is_own
from lmf.models.registry import label_of, model_of, register, stored_name
from lmf.runtime.control import progress, step
from lmf.runtime.files import StorageError
from lmf.study.naming import checked_name
from lmf.study.results import result_arrays
from lmf.study.runs import Run, Spec
from lmf.study.study import Study
from lmf.study.training import train

Contender: TypeAlias = Model | pd.DataFrame


def contenders_of(given: Any) -> dict[str, Contender]:
    """The models and lists by name. A mistake in them is found before anything is fitted."""
    if isinstance(given, Mapping):
        return {checked_name(str(name)): _contender(one) for name, one in given.items()}
    named: dict[str, Contender] = {}
    for one in map(_contender, given if isinstance(given, list | tuple) else [given]):
        name = "Lists" if isinstance(one, pd.DataFrame) else label_of(stored_name(one))
        named[_free(name, named)] = one
    return named


def _contender(given: object) -> Contender:
    if isinstance(given, pd.DataFrame):
        return read_lists(given)
    return model_of(given)


def _free(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name} ({number})" for number in itertools.count(2))
    return next(one for one in itertools.chain([name], numbered) if one not in taken)


class RunCollector:
    """The runs of one comparison, as they are gathered."""

    def __init__(self, study: Study, stage: Stage, keeping: bool) -> None:
        self.study, self.stage, self._keeping = study, stage, keeping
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
                self.runs.append(replace(run, name=_free(name, taken)))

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
        if isinstance(contender, pd.DataFrame):
            if self.stage != "test" and "window" not in contender:
                self.notices.append(
                    f"{name} is evaluated on validation, which is fair only if its lists were made "
                    'from the training set alone. If they were not, use stage="test".'
                )
            return study.import_for(self.stage, contender)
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
