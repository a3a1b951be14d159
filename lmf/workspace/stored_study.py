"""A study that is kept in a workspace, and what it takes over from another such study."""

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from functools import cache, partial
from typing import Any

from lmf.data.item_rules import NO_RULES, ItemRules
from lmf.data.split import Split
from lmf.data.split_options import BACKTEST, SplitOptions
from lmf.errors import InputError
from lmf.models.base import Params
from lmf.models.registry import SLIDER_MODEL
from lmf.study.fits import Fits
from lmf.study.runs import IMPORTED, Run, Spec
from lmf.study.study import Study
from lmf.workspace.splits import StoredSplit, splits_with_kept_runs, store_split
from lmf.workspace.store import DiskStore
from lmf.workspace.workspace import Workspace


class StoredStudy(Study):
    """Cheap to make: the data and the results are read when they are first needed."""

    store: DiskStore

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
        self.workspace, dataset = workspace, workspace.datasets.get(dataset_id)
        split = self._split = StoredSplit(
            workspace, dataset_id, SplitOptions(method, seed, **options)
        )
        store = DiskStore(workspace, dataset_id, split)
        super().__init__(dataset, split.options, lambda: split.loaded, store, rules)
        self.choices = workspace.choices.of_split(self.id)
        self.dataset_choices = workspace.choices.of_dataset(dataset_id)

    @classmethod
    def of(cls, workspace: Workspace, dataset_id: str, divided: Split) -> "StoredStudy":
        """With a split that was just made, which is stored and need not be made again."""
        store_split(workspace, dataset_id, divided)
        return cls(workspace, dataset_id, rules=divided.rules, **divided.options.to_json())

    @property
    def address(self) -> dict[str, Any]:
        """The arguments, after the workspace, that open it again."""
        return {"dataset_id": self.dataset.id, **self.options.to_json()}

    @property
    def leaks(self) -> bool:
        return self._split.leaks

    def without_rules(self) -> "StoredStudy":
        return StoredStudy(self.workspace, **self.address)

    def unlisted(self, keeps_fits: bool) -> "StoredStudy":
        """For runs that nobody asked for. Hundreds of them would slow every list of runs."""
        twin = copy(self)
        twin.store, twin._fits = copy(self.store), Fits(keeps_new=keeps_fits)
        twin.store.lists_runs = False
        return twin

    def existing_specs(self) -> list[Spec]:
        return [*super().existing_specs(), self.sliders.with_variety(0)]

    @property
    def sliders(self) -> Spec:
        """The run that Train shows."""
        spec = self.spec(SLIDER_MODEL, self.choices.sliders.get())
        return spec.with_variety(self.choices.variety.get())

    def move_sliders(self, edit: Callable[[Spec], Spec]) -> None:
        """What `edit` leaves alone stays as it is stored, even if another tab has moved it."""
        self.choices.sliders.change(lambda params: edit(self.spec(SLIDER_MODEL, params)).params)
        self.choices.variety.change(lambda old: edit(self.sliders.with_variety(old)).variety)

    def set_sliders(self, params: Params, variety: float | None = None) -> None:
        self.choices.sliders.set(self.spec(SLIDER_MODEL, params).params)
        if variety is not None:
            self.choices.variety.set(variety)


def carry_sliders(old: StoredStudy, new: StoredStudy) -> None:
    """Settings that do not suit the new data, such as a half-life with no times, are not copied."""
    if params := old.choices.sliders.get():
        with suppress(InputError):
            new.set_sliders(params)
    new.choices.variety.set(old.choices.variety.get())


def runs_to_carry(old: StoredStudy, new: StoredStudy) -> dict[Spec, Run]:
    """The old study's kept runs that the new one can fit and has not kept, by their new specs.

    Imported lists are never among them, since they were made from other training rows.
    """
    found, kept = {}, {run.spec for run in new.runs.kept()}
    for run in old.runs.kept():
        if run.spec.model != IMPORTED and not (run.spec.is_own and run.spec.is_outdated):
            with suppress(InputError):
                spec = new.spec(run.spec.model, run.spec.params).with_variety(run.spec.variety)
                found[spec] = run
    return {spec: run for spec, run in found.items() if spec not in kept}


def carry_runs(old: StoredStudy, new: StoredStudy) -> None:
    """They are fitted again when a page needs their figures."""
    is_unseen = cache(partial(_is_test_unseen, old, new))
    for spec, run in runs_to_carry(old, new).items():
        is_tuned = run.trials > 0 and spec.with_variety(0) != new.spec(spec.model)
        saw_test = is_tuned and (run.is_tuned_elsewhere or not is_unseen())
        new.runs.keep(spec, run.name, run.note, run.trials, tuned_elsewhere=saw_test)


def _is_test_unseen(old: StoredStudy, new: StoredStudy) -> bool:
    """Whether it is certain that no search of the old study used a test row of the new one."""
    if old.leaks:
        return False
    if old.method == new.method == BACKTEST:
        return str(new.options.cut) >= str(old.options.cut)
    if old.options != new.options:
        return False
    before, now = (one.split.to_frame("test").set_index(["user", "item"]) for one in (old, new))
    return bool(now.index.isin(before.index).all())


def kept_elsewhere(study: StoredStudy) -> list[StoredStudy]:
    """The other studies with kept runs: those of the data before a change, and of other splits."""
    workspace, own = study.workspace, study.dataset.id
    others = [
        StoredStudy(workspace, dataset_id, **options.to_json())
        for dataset_id in dict.fromkeys((study.dataset_choices.earlier.get() or own, own))
        for options in splits_with_kept_runs(workspace, dataset_id)
    ]
    return [other for other in others if other.id != study.id]
