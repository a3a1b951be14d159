"""The kept runs of one split. Each has a name, a note, and one colour and shape in every chart."""

import itertools
import json
from collections.abc import Iterable
from dataclasses import replace

from lmf.errors import InputError
from lmf.models.cloning import is_class_path
from lmf.models.registry import FLOORS, MODELS
from lmf.store.names import LONGEST_NAME, checked_name, free_name
from lmf.store.run_store import RunRecord, RunStore
from lmf.study.runs import IMPORTED, Run, Spec

CURRENT, NO_RUN = "Current sliders", "None"
FIRST_BASELINE_SLOT = 1000
_RESERVED = {CURRENT, NO_RUN, *(MODELS[name].label for name in FLOORS)}


class KeptRuns:
    def __init__(self, store: RunStore, split_id: str) -> None:
        self._store, self._split = store, split_id

    def record(self, spec: Spec) -> None:
        self._store.add(_record_of(spec))

    def specs(self) -> list[Spec]:
        """Every run that was ever started, kept or not."""
        return [spec for record in self._store.records() if (spec := self._spec(record))]

    def kept(self) -> list[Run]:
        runs = [
            Run(spec, record.name, record.slot, True, record.note, record.trials)
            for record in self._store.records()
            if record.name and (spec := self._spec(record))
        ]
        return sorted(runs, key=lambda run: run.slot or 0)

    def damaged(self) -> dict[str, str]:
        """The names, by id, of kept runs whose settings can no longer be read."""
        return {r.id: r.name for r in self._store.records() if r.name and not self._spec(r)}

    def run_for(self, spec: Spec, name: str = CURRENT) -> Run:
        """The kept run, or a temporary one with the colour that it would have if it were kept."""
        kept = self.kept()
        temporary = Run(spec, name, _free_slot(spec, (run.slot for run in kept)))
        return next((run for run in kept if run.spec == spec), temporary)

    def keep(
        self,
        spec: Spec,
        name: str,
        note: str | None = None,
        trials: int = 0,
        *,
        on_sliders: bool = False,
    ) -> Run:
        """Keep or rename a run. A name that is taken gets a number.

        The first free slot is that of the sliders' run, so no other run takes it.
        """
        name = checked_name(name)

        def named(stored: RunRecord, others: list[RunRecord]) -> RunRecord:
            taken = {*(other.name for other in others), *_RESERVED}
            slot = _free_slot(spec, (other.slot for other in others), skip=0 if on_sliders else 1)
            return replace(
                stored,
                name=free_name(name, taken),
                note=stored.note if note is None else note,
                slot=slot if stored.slot is None else stored.slot,
                trials=max(stored.trials, trials),
            )

        self._store.update(_record_of(spec), named)
        return self.run_for(spec)

    def keep_new(self, spec: Spec, name: str, trials: int = 0, *, on_sliders: bool = False) -> Run:
        """Never renames: a run that is kept already stays as it is, and the caller is told."""
        run = self.run_for(spec)
        if not run.kept:
            return self.keep(spec, name, trials=trials, on_sliders=on_sliders)
        if run.name != checked_name(name):
            what = "These lists are" if spec.model == IMPORTED else "This run is"
            raise InputError(
                f"{what} already kept as {run.name}. Rename it on Compare, under Runs."
            )
        return run

    def edit(self, spec: Spec, *, name: str | None = None, note: str | None = None) -> None:
        """Change only what is given. A run that was deleted meanwhile does not come back."""
        run = self.run_for(spec)
        if not run.kept:
            raise InputError("This run was deleted, so the change was not saved.")
        self.keep(spec, run.name if name is None else name, note)

    def _spec(self, record: RunRecord) -> Spec | None:
        try:
            spec = Spec(
                self._split, record.model, json.loads(record.params), record.version, record.variety
            )
        except ValueError:
            return None
        is_known = spec.model in (*MODELS, IMPORTED) or is_class_path(spec.model)
        return spec if spec.id == record.id and is_known else None


def _record_of(spec: Spec) -> RunRecord:
    return RunRecord(spec.id, spec.model, json.dumps(spec.params), spec.version, spec.variety)


def _free_slot(spec: Spec, taken: Iterable[int | None], skip: int = 0) -> int:
    """Baselines have colours of their own, so they leave the low numbers to the others."""
    used, first = set(taken), FIRST_BASELINE_SLOT if spec.is_baseline else 0
    free = (slot for slot in itertools.count(first) if slot not in used)
    return next(itertools.islice(free, skip, None))


def varied_name(run: Run, variety: float) -> str:
    ending = f", variety {variety:g}"
    return run.name[: LONGEST_NAME - len(ending)] + ending
