"""One split of one data set, and every run on it."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from lmf.data.fold import Fold
from lmf.data.interactions import Interactions
from lmf.data.split import Split
from lmf.errors import InputError
from lmf.metrics.judged import Judged
from lmf.metrics.reactions import Reactions
from lmf.metrics.registry import FOLD_IN, METRICS, measure
from lmf.metrics.scoring import Scoring
from lmf.metrics.tally import Measured
from lmf.models.base import Model, Params
from lmf.models.cost import estimate_cost
from lmf.models.defaults import lmf_defaults
from lmf.models.registry import MODELS, make_model
from lmf.ranking.imported import import_lists
from lmf.study import formats, memory
from lmf.study.evaluation import reactions_of
from lmf.study.imports import rank_stored_lists, store_lists
from lmf.study.runs import IMPORTED, Run, Spec
from lmf.study.shelf import FLOORS, Shelf
from lmf.study.splits import StoredSplit
from lmf.study.training import Result, train
from lmf.study.workspace import Workspace

# "sample" is validation on a fixed sample of the users of a large data set.
Stage = Literal["sample", "validation", "test"]


class Study:
    """Cheap to make: the data and the results are read when they are first needed."""

    def __init__(
        self, workspace: Workspace, dataset_id: str, method: str = "holdout", seed: int = 0
    ) -> None:
        self.workspace, self.dataset = workspace, workspace.datasets.get(dataset_id)
        self.method, self.seed = method, seed
        self._stored_split = StoredSplit(workspace, dataset_id, method, seed)
        self.id = self._stored_split.id
        self.folder = workspace.datasets.folder(dataset_id)
        self.shelf = Shelf(workspace.database, self.id)
        self.damage: set[str] = set()
        """The ids of runs whose stored results were found damaged, and will be computed again."""

    @classmethod
    def of(cls, workspace: Workspace, dataset_id: str, divided: Split) -> "Study":
        """With a split that was just made, which is stored and need not be made again."""
        study = cls(workspace, dataset_id, divided.method, divided.seed)
        study._stored_split.store(divided)
        return study

    @property
    def split(self) -> Split:
        return self._stored_split.loaded.split

    @property
    def data(self) -> Interactions:
        return self.split.data

    @property
    def live_stage(self) -> Stage:
        """What sliders and searches are judged on."""
        return "validation" if self.fold("sample") is self.fold("validation") else "sample"

    def fold(self, stage: Stage) -> Fold:
        return self._stored_split.loaded.live if stage == "sample" else self.split.fold(stage)

    def spec(self, model: str = "lmf", params: Params | None = None) -> Spec:
        """Checked settings. LMF's defaults are filled in from the training part."""
        checked = make_model(model, params).params
        self._stored_split.store()  # A run's record refers to its split's.
        if model == "lmf" and None in checked.values():
            checked = lmf_defaults(self.fold("validation").train, **checked)
        return Spec(self.id, model, checked)

    def floors(self) -> list[Run]:
        """Popularity and random, which every comparison includes."""
        return [Run(self.spec(name), MODELS[name].label) for name in FLOORS]

    def require_own(self, spec: Spec) -> None:
        if spec.split != self.id:
            raise InputError(
                "These runs come from different splits, so they were judged on different rows "
                "and cannot be compared."
            )

    def has(self, spec: Spec, stage: Stage) -> bool:
        return self.result(spec, stage) is not None

    def result(self, spec: Spec, stage: Stage) -> Result | None:
        """The stored result, if there is a sound one."""
        return self._stored(
            spec, stage, lambda arrays: formats.result_from(arrays, self.fold(stage))
        )

    def reactions(self, spec: Spec, stage: Stage) -> Reactions | None:
        return self._stored(spec, f"{stage}-reactions", formats.reactions_from)

    def compute(
        self,
        spec: Spec,
        stage: Stage,
        on_epoch: Callable[[list[dict[str, float | None]]], None] | None = None,
        bar: Sequence[float] = (),
        traced: bool = True,
    ) -> Result:
        """The stored result, or a new one. Test figures are always counted as a look.

        A grid's fits are not `traced`, to save time. `on_epoch` has such a one fitted again.
        """
        self.require_own(spec)
        if stage == "test" and spec.id not in self.shelf.test_looks():
            self.fold(stage)
            self.shelf.look_at_test([spec])
        stored = self.result(spec, stage)
        if stored and (stored.is_traced or on_epoch is None):
            return stored
        fold = self.fold(stage)
        if spec.model == IMPORTED:
            result = rank_stored_lists(self.folder, spec, fold)
        else:
            model = make_model(spec.model, spec.params)
            result = train(
                model, fold, validating=stage != "test", traced=traced, bar=bar, on_epoch=on_epoch
            )
            memory.MODELS.put(self._model_key(spec, stage), model, _model_bytes(model, fold))
        self.save(spec, stage, formats.result_arrays(result))
        return result

    def import_lists(self, lists: pd.DataFrame, trained_on: str) -> tuple[Spec, list[str]]:
        """Store another system's lists, unless they are for other users. Also gives notices."""
        _, notices = import_lists(lists, self.fold("test"))
        self._stored_split.store()
        return store_lists(self.folder, self.id, lists, trained_on), notices

    def compute_reactions(self, spec: Spec, stage: Stage) -> None:
        if self.can_react(spec) and not self.reactions(spec, stage):
            found = reactions_of(self.model(spec, stage), self.fold(stage))
            self.save(spec, f"{stage}-reactions", vars(found))

    def can_react(self, spec: Spec) -> bool:
        return spec.model != IMPORTED and make_model(spec.model, spec.params).folds_in

    def model_in_memory(self, spec: Spec, stage: Stage) -> Model | None:
        return memory.MODELS.get(self._model_key(spec, stage))

    def model(self, spec: Spec, stage: Stage) -> Model:
        """The fitted model. Models are not stored: a spec fits the same one again."""
        if spec.model == IMPORTED:
            raise InputError("Imported lists come with no model.")
        fold = self.fold(stage)
        return memory.MODELS.get_or_make(
            self._model_key(spec, stage),
            lambda: make_model(spec.model, spec.params).fit(fold.train),
            lambda model: _model_bytes(model, fold),
        )

    def judged(self, spec: Spec, stage: Stage, scoring: Scoring) -> Judged:
        return Judged(self.compute(spec, stage).rankings, scoring, self.reactions(spec, stage))

    def measure(self, spec: Spec, stage: Stage, scoring: Scoring, key: str) -> Measured:
        if METRICS[key].needs == FOLD_IN and not self.reactions(spec, stage):
            if spec.model != IMPORTED and not self.can_react(spec):
                return Measured(None, reason="needs fold-in")
            return measure(self.judged(spec, stage, scoring), key)
        return memory.FIGURES.get_or_make(
            (self.folder, spec.id, stage, scoring, key),
            lambda: measure(self.judged(spec, stage, scoring), key),
            lambda found: 500 + (2 * found.tally.numerator.nbytes if found.tally else 0),
        )

    def save(self, spec: Spec, part: str, arrays: dict[str, Any]) -> None:
        self.shelf.record(spec)
        formats.save_arrays(self._path(spec.id, part), arrays)
        memory.RESULTS.forget(self._path(spec.id, part))
        self.workspace.trim()

    def delete(self, run_id: str) -> None:
        self.shelf.remove(run_id)
        for path in self.folder.glob(f"*/{run_id}-*"):
            path.unlink(missing_ok=True)

    def _path(self, run_id: str, part: str) -> Path:
        return self.folder / "results" / f"{run_id}-{part}.npz"

    def _stored(self, spec: Spec, part: str, build: Callable[[dict[str, Any]], Any]) -> Any:
        self.require_own(spec)
        path = self._path(spec.id, part)
        if not path.exists():
            return None
        if found := memory.RESULTS.get(path):
            return found
        try:
            arrays = formats.load_arrays(path, "a run")
            found = build(arrays)
        except formats.Damaged:
            self.damage.add(spec.id)
            return None
        memory.RESULTS.put(path, found, sum(array.nbytes for array in arrays.values()))
        with suppress(OSError):
            os.utime(path)  # Marks it as used, for Workspace.trim.
        return found

    def _model_key(self, spec: Spec, stage: Stage) -> tuple[Path, str, bool]:
        return self.folder, spec.id, stage == "test"


def _model_bytes(model: Model, fold: Fold) -> int:
    users, items = fold.train.shape
    return estimate_cost(model.name, model.params, users, items, fold.train.nnz).bytes
