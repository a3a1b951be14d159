"""One split of one data set, and every run on it."""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from lmf.data.fold import Fold
from lmf.data.interactions import Interactions
from lmf.data.item_rules import NO_RULES, ItemRules
from lmf.data.split import Split, Stage
from lmf.data.split_options import SplitOptions
from lmf.errors import InputError
from lmf.metrics.reactions import NOT_MEASURED
from lmf.metrics.registry import FOLD_IN, METRICS, measure_windows
from lmf.metrics.scoring import Scoring
from lmf.metrics.tally import Measured
from lmf.metrics.top_k import TopK
from lmf.models.base import Model, Params
from lmf.models.registry import FLOORS, MODELS, SLIDER_MODEL, make_model
from lmf.ranking.list_windows import checked_lists, has_validation_lists
from lmf.ranking.reactions import REACTIONS, Reactions
from lmf.runtime.cache import Cache
from lmf.store import formats
from lmf.store.ids import digest
from lmf.store.run_store import RunStore
from lmf.store.splits import StoredSplit, store_split
from lmf.store.workspace import Workspace
from lmf.study.fits import Fits
from lmf.study.imports import load_lists, rank_lists, require_known_items, store_lists
from lmf.study.kept_runs import KeptRuns
from lmf.study.reactions import measure_reactions
from lmf.study.results import Result, reactions_from, result_arrays, result_from
from lmf.study.runs import BY_TEST_WINDOW, BY_WINDOW, IMPORTED, SAW_VALIDATION, Run, Spec
from lmf.study.training import varied

_RESULTS: Cache[Path, tuple[Any, int]] = Cache(128, lambda found: found[1])
_FIGURES: Cache[tuple[Path, str, str, Stage, Scoring, str], Measured] = Cache(
    40,
    lambda found: sum(
        500 + (2 * one.tally.numerator.nbytes if one.tally else 0)
        for one in (found, *found.windows)
    ),
)


class Study:
    """Cheap to make: the data and the results are read when they are first needed.

    Test may have several windows or folds. Where a method takes one `window`, the default is the
    last. The others cover them all.
    """

    def __init__(
        self,
        workspace: Workspace,
        dataset_id: str,
        method: str = "holdout",
        seed: int = 0,
        rules: ItemRules = NO_RULES,
        **options: Any,
    ) -> None:
        """`options` are the other fields of SplitOptions."""
        self.workspace, self.dataset = workspace, workspace.datasets.get(dataset_id)
        self._stored_split = StoredSplit(
            workspace, dataset_id, SplitOptions(method, seed, **options)
        )
        self.id, self.options = self._stored_split.id, self._stored_split.options
        self.method, self.seed = self.options.method, self.options.seed
        self.rules, self.rules_id = rules, digest(rules.only, rules.exclude) if rules else ""
        self.folder = workspace.datasets.folder(dataset_id)
        self._is_common = workspace.datasets.is_common(dataset_id)
        self.run_store = RunStore(workspace.database, self.id)
        self.runs = KeptRuns(self.run_store, self.id)
        self.damage: set[str] = set()
        """The ids of runs whose stored results were found damaged, and will be computed again."""

    @classmethod
    def of(cls, workspace: Workspace, dataset_id: str, divided: Split) -> "Study":
        """With a split that was just made, which is stored and need not be made again."""
        store_split(workspace, dataset_id, divided)
        return cls(workspace, dataset_id, rules=divided.rules, **divided.options.to_json())

    @property
    def address(self) -> dict[str, Any]:
        """The arguments, after the workspace, that open it again."""
        return {"dataset_id": self.dataset.id, **self.options.to_json()}

    @property
    def split(self) -> Split:
        return self._stored_split.loaded.with_rules(self.rules)

    def without_rules(self) -> "Study":
        return Study(self.workspace, **self.address)

    @property
    def data(self) -> Interactions:
        """All the pairs. A fold's users and items are codes of its own `data`."""
        return self.split.data

    @property
    def leaks(self) -> bool:
        """Whether this is a split in time from version 1.0, which merged repeats before it cut."""
        return (
            self.options.is_timed
            and not self.options.by_rows
            and self.dataset.has_repeats
            and self.data.log.has_repeats
        )

    @property
    def live_stage(self) -> Stage:
        """The stage on which sliders and searches are evaluated."""
        return "validation" if self.fold("sample") is self.fold("validation") else "sample"

    def folds(self, stage: Stage) -> tuple[Fold, ...]:
        return self.split.folds(stage)

    def fold(self, stage: Stage, window: int = -1) -> Fold:
        return self.split.fold(stage, window)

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
                "These runs come from different splits, so they were evaluated on different rows "
                "and cannot be compared."
            )

    def can_judge(self, spec: Spec, stage: Stage) -> bool:
        """Lists that were made with the validation rows cannot be evaluated on them.

        A run of an earlier algorithm has only the figures that were stored.
        """
        if spec.is_outdated:
            return self.has(spec.with_variety(0), stage) or self.has(spec, stage)
        return stage == "test" or spec.params.get("trained_on") not in (
            SAW_VALIDATION,
            BY_TEST_WINDOW,
        )

    def has(self, spec: Spec, stage: Stage) -> bool:
        return all(self.result(spec, stage, window) for window in self._windows(stage))

    def result(self, spec: Spec, stage: Stage, window: int = -1) -> Result | None:
        """The stored result, if there is an undamaged one."""
        return self._stored(
            spec,
            self._part(stage, window),
            lambda arrays: result_from(arrays, self.fold(stage, window)),
        )

    def reactions(self, spec: Spec, stage: Stage, window: int = -1) -> Reactions | None:
        return self._stored(spec, f"{self._part(stage, window)}-reactions", reactions_from)

    def has_reactions(self, spec: Spec, stage: Stage, keys: Collection[str] = REACTIONS) -> bool:
        found = (self.reactions(spec, stage, window) for window in self._windows(stage))
        return all(one and one.skipped not in keys for one in found)

    def compute(
        self,
        spec: Spec,
        stage: Stage,
        on_epoch: Callable[[list[dict[str, float | None]]], None] | None = None,
        bar: Sequence[float] = (),
        traced: bool = True,
    ) -> Result:
        """The stored result or a new one, for the last window. See `results` for them all.

        A grid's fits are not `traced`, to save time. With `on_epoch`, such a fit is repeated.
        """
        if stage == "test":
            return self.results(spec, stage)[-1]
        stored = self.result(spec, stage)
        if stored and (stored.is_traced or on_epoch is None or spec.is_outdated):
            return stored
        return self._compute(
            spec, stage, 0, validating=True, traced=traced, bar=bar, on_epoch=on_epoch
        )

    def results(self, spec: Spec, stage: Stage) -> list[Result]:
        """One for each window, stored or new. Test figures are always counted as a look."""
        if stage != "test":
            return [self.compute(spec, stage)]
        self.require_own(spec)
        if spec.id not in self.run_store.test_looks():
            self.folds(stage)
            self.run_store.look_at_test([spec.id])
        return [
            self.result(spec, stage, window) or self._compute(spec, stage, window)
            for window in self._windows(stage)
        ]

    def import_lists(self, lists: pd.DataFrame, trained_on: str) -> tuple[Spec, list[str]]:
        """Store another system's lists, unless they are for other users. Also gives notices.

        Lists with a window column say themselves whether they can be evaluated on validation.
        """
        lists, _ = checked_lists(lists, self.split)
        if "window" in lists:
            trained_on = BY_WINDOW if has_validation_lists(lists, self.split) else BY_TEST_WINDOW
        results = [
            rank_lists(lists, self.split, "test", window) for window in self._windows("test")
        ]
        require_known_items(lists, self.split)
        self._stored_split.store()
        self.workspace.require_room()
        notices = [notice for result in results for notice in result.notices]
        return store_lists(self.folder, self.id, lists, trained_on), notices

    def compute_reactions(
        self, spec: Spec, stage: Stage, keys: Collection[str] = REACTIONS
    ) -> None:
        """Measure churn and responsiveness, if they are in `keys` and are not stored yet."""
        for window in self._windows(stage) if spec.offers("fold_in") else ():
            stored = self.reactions(spec, stage, window)
            if not stored or stored.skipped in keys:
                fitted = (self.model(spec, stage, window), self.fold(stage, window))
                found = measure_reactions(*fitted, keys=REACTIONS if stored else keys)
                self.save(spec, f"{self._part(stage, window)}-reactions", vars(found))

    def model_in_memory(self, spec: Spec, stage: Stage, window: int = -1) -> Model | None:
        return self._fits(stage, window).in_memory(spec)

    def model(self, spec: Spec, stage: Stage, window: int = -1) -> Model:
        return self._fits(stage, window).model(spec)

    def top_ks(self, spec: Spec, stage: Stage, scoring: Scoring) -> list[TopK]:
        return [
            TopK(result.rankings, scoring, self.reactions(spec, stage, window))
            for window, result in enumerate(self.results(spec, stage))
        ]

    def measure(self, spec: Spec, stage: Stage, scoring: Scoring, key: str) -> Measured:
        """Pooled over the windows."""
        if METRICS[key].needs == FOLD_IN and not self.has_reactions(spec, stage, [key]):
            if spec.model == IMPORTED or spec.variety:
                return measure_windows(self.top_ks(spec, stage, scoring), key)
            possible = spec.is_outdated or spec.offers("fold_in")
            return Measured(None, reason=NOT_MEASURED if possible else "needs fold-in")
        return _FIGURES.get_or_make(
            (self.folder, spec.id, self.rules_id, stage, scoring, key),
            lambda: measure_windows(self.top_ks(spec, stage, scoring), key),
        )

    def save(self, spec: Spec, part: str, arrays: dict[str, Any]) -> None:
        self.runs.record(spec)
        holder = self._holder(spec, part)
        holder.require_room()
        formats.save_arrays(self._path(spec, part), arrays)
        _RESULTS.forget(self._path(spec, part))
        holder.trim()

    def delete(self, run_id: str) -> None:
        """Move a run to the trash. Imported lists stay for as long as a kept run re-ranks them."""
        plain = next((s.with_variety(0).id for s in self.runs.specs() if s.id == run_id), run_id)
        lists = list(self.folder.glob(f"lists/{plain}-*"))
        self.workspace.trash.take_run(run_id, self.folder.glob(f"results/{run_id}-*"), lists)
        if all(run.spec.with_variety(0).id != plain for run in self.runs.kept()):
            for path in lists:
                path.unlink(missing_ok=True)

    def _compute(self, spec: Spec, stage: Stage, window: int, **watching: Any) -> Result:
        if spec.variety:
            plain = spec.with_variety(0)
            stored = self.result(plain, stage, window)
            result = varied(
                stored
                if stored and stored.is_traced
                else self._compute(plain, stage, window, **watching),
                spec.variety,
            )
        elif spec.model == IMPORTED:
            result = rank_lists(load_lists(self.folder, spec), self.split, stage, window)
        else:
            result = self._fits(stage, window).result(spec, **watching)
        self.save(spec, self._part(stage, window), result_arrays(result))
        return result

    def _windows(self, stage: Stage) -> range:
        return range(self.options.test_parts if stage == "test" else 1)

    def _part(self, stage: Stage, window: int) -> str:
        """What a fold is called in the names of files: validation, test, test2 and so on."""
        number = self._windows(stage)[window] + 1
        return f"{stage}{number if number > 1 else ''}"

    def _fits(self, stage: Stage, window: int) -> Fits:
        part = self._part("validation" if stage == "sample" else stage, window)
        return Fits(self.folder, part, self.fold(stage, window))

    def _holder(self, spec: Spec, part: str) -> Workspace:
        """Visitors share validation results on a sample data set, which are the same for all."""
        is_private = not self._is_common or spec.model == IMPORTED or part.startswith("test")
        return self.workspace if is_private else self.workspace.holder_of(self.dataset.id)

    def _path(self, spec: Spec, part: str) -> Path:
        folder = self._holder(spec, part).datasets.folder(self.dataset.id)
        return folder / "results" / f"{spec.id}-{part}{self.rules_id and '-'}{self.rules_id}.npz"

    def _stored(self, spec: Spec, part: str, build: Callable[[dict[str, Any]], Any]) -> Any:
        self.require_own(spec)
        path = self._path(spec, part)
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
