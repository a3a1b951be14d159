"""One split of one data set, and every run on it."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from lmf.data.fold import Fold
from lmf.data.interactions import Interactions
from lmf.data.split import Split, Stage
from lmf.errors import InputError
from lmf.metrics.reactions import NOT_MEASURED
from lmf.metrics.registry import FOLD_IN, METRICS, measure
from lmf.metrics.scoring import Scoring
from lmf.metrics.tally import Measured
from lmf.metrics.top_k import TopK
from lmf.models.base import Model, Params, fit_to
from lmf.models.budget import estimate_cost
from lmf.models.cost import Size
from lmf.models.registry import FLOORS, MODELS, SLIDER_MODEL, make_model
from lmf.ranking.imported import import_lists
from lmf.ranking.reactions import Reactions
from lmf.runtime.cache import Cache
from lmf.store import formats
from lmf.store.run_store import RunStore
from lmf.store.splits import StoredSplit
from lmf.store.workspace import Workspace
from lmf.study.imports import rank_stored_lists, store_lists
from lmf.study.kept_runs import KeptRuns
from lmf.study.reactions import measure_reactions
from lmf.study.results import Result, reactions_from, result_arrays, result_from
from lmf.study.runs import IMPORTED, SAW_VALIDATION, Run, Spec
from lmf.study.training import train

_RESULTS: Cache[Path, tuple[Any, int]] = Cache(128, lambda found: found[1])
_MODELS: Cache[tuple[Path, str, bool], tuple[Model, Size]] = Cache(
    256, lambda found: estimate_cost(*found).bytes
)
_FIGURES: Cache[tuple[Path, str, Stage, Scoring, str], Measured] = Cache(
    40, lambda found: 500 + (2 * found.tally.numerator.nbytes if found.tally else 0)
)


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
        self.run_store = RunStore(workspace.database, self.id)
        self.runs = KeptRuns(self.run_store, self.id)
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
        return self._stored_split.loaded

    @property
    def data(self) -> Interactions:
        return self.split.data

    @property
    def live_stage(self) -> Stage:
        """What sliders and searches are judged on."""
        return "validation" if self.fold("sample") is self.fold("validation") else "sample"

    def fold(self, stage: Stage) -> Fold:
        return self.split.fold(stage)

    def spec(self, model: str = SLIDER_MODEL, params: Params | None = None) -> Spec:
        """Checked settings, with the defaults filled in from the training part."""
        made = make_model(model, params)
        self._stored_split.store()  # A run's record refers to its split's.
        return Spec(self.id, model, made.defaults_for(self.fold("validation")), made.version)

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

    def can_judge(self, spec: Spec, stage: Stage) -> bool:
        """Lists that were made with the validation rows cannot be judged on them.

        A run of an earlier algorithm has only the figures that were stored.
        """
        if spec.is_outdated:
            return self.has(spec, stage)
        return stage == "test" or spec.params.get("trained_on") != SAW_VALIDATION

    def result(self, spec: Spec, stage: Stage) -> Result | None:
        """The stored result, if there is a sound one."""
        return self._stored(spec, stage, lambda arrays: result_from(arrays, self.fold(stage)))

    def reactions(self, spec: Spec, stage: Stage) -> Reactions | None:
        return self._stored(spec, f"{stage}-reactions", reactions_from)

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
        if stage == "test" and spec.id not in self.run_store.test_looks():
            self.fold(stage)
            self.run_store.look_at_test([spec.id])
        stored = self.result(spec, stage)
        if stored and (stored.is_traced or on_epoch is None or spec.is_outdated):
            return stored
        fold = self.fold(stage)
        if spec.model == IMPORTED:
            result = rank_stored_lists(self.folder, spec, fold)
        else:
            model = spec.make_model()
            result = train(
                model, fold, validating=stage != "test", traced=traced, bar=bar, on_epoch=on_epoch
            )
            _MODELS.put(self._model_key(spec, stage), (model, Size.of(fold.train)))
        self.save(spec, stage, result_arrays(result))
        return result

    def import_lists(self, lists: pd.DataFrame, trained_on: str) -> tuple[Spec, list[str]]:
        """Store another system's lists, unless they are for other users. Also gives notices."""
        _, notices = import_lists(lists, self.fold("test"))
        self._stored_split.store()
        return store_lists(self.folder, self.id, lists, trained_on), notices

    def compute_reactions(self, spec: Spec, stage: Stage) -> None:
        if spec.offers("fold_in") and not self.reactions(spec, stage):
            found = measure_reactions(self.model(spec, stage), self.fold(stage))
            self.save(spec, f"{stage}-reactions", vars(found))

    def model_in_memory(self, spec: Spec, stage: Stage) -> Model | None:
        found = _MODELS.get(self._model_key(spec, stage))
        return found[0] if found else None

    def model(self, spec: Spec, stage: Stage) -> Model:
        """The fitted model. Models are not stored: a spec fits the same one again."""
        fold = self.fold(stage)
        return _MODELS.get_or_make(
            self._model_key(spec, stage),
            lambda: (fit_to(spec.make_model(), fold), Size.of(fold.train)),
        )[0]

    def top_k(self, spec: Spec, stage: Stage, scoring: Scoring) -> TopK:
        return TopK(self.compute(spec, stage).rankings, scoring, self.reactions(spec, stage))

    def measure(self, spec: Spec, stage: Stage, scoring: Scoring, key: str) -> Measured:
        if METRICS[key].needs == FOLD_IN and not self.reactions(spec, stage):
            if spec.is_outdated:
                return Measured(None, reason=NOT_MEASURED)
            if spec.model != IMPORTED and not spec.offers("fold_in"):
                return Measured(None, reason="needs fold-in")
            return measure(self.top_k(spec, stage, scoring), key)
        return _FIGURES.get_or_make(
            (self.folder, spec.id, stage, scoring, key),
            lambda: measure(self.top_k(spec, stage, scoring), key),
        )

    def save(self, spec: Spec, part: str, arrays: dict[str, Any]) -> None:
        self.runs.record(spec)
        formats.save_arrays(self._path(spec.id, part), arrays)
        _RESULTS.forget(self._path(spec.id, part))
        self.workspace.trim()

    def delete(self, run_id: str) -> None:
        self.run_store.remove(run_id)
        for path in self.folder.glob(f"*/{run_id}-*"):
            path.unlink(missing_ok=True)

    def _path(self, run_id: str, part: str) -> Path:
        return self.folder / "results" / f"{run_id}-{part}.npz"

    def _stored(self, spec: Spec, part: str, build: Callable[[dict[str, Any]], Any]) -> Any:
        self.require_own(spec)
        path = self._path(spec.id, part)
        if not path.exists():
            return None
        if cached := _RESULTS.get(path):
            return cached[0]
        try:
            arrays = formats.load_arrays(path, "a run")
            found = build(arrays)
        except formats.Damaged:
            self.damage.add(spec.id)
            return None
        _RESULTS.put(path, (found, sum(array.nbytes for array in arrays.values())))
        with suppress(OSError):
            os.utime(path)  # Marks it as used, for Workspace.trim.
        return found

    def _model_key(self, spec: Spec, stage: Stage) -> tuple[Path, str, bool]:
        return self.folder, spec.id, stage == "test"
