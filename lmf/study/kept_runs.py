"""The kept runs of one split. Each has a name, a note, and one colour and shape in every chart."""

import itertools
from collections.abc import Iterable
from dataclasses import replace

from lmf.errors import InputError
from lmf.models.registry import FLOORS, MODELS
from lmf.study.naming import checked_name, free_name
from lmf.study.runs import IMPORTED, TUNED_ELSEWHERE, Run, Spec
from lmf.study.store import RunRecord, Store

CURRENT, NO_RUN = "Current sliders", "None"
FIRST_BASELINE_SLOT = 1000
_RESERVED = {CURRENT, NO_RUN, *(MODELS[name].label for name in FLOORS)}


class KeptRuns:
    def __init__(self, store: Store) -> None:
        self._store = store

    def specs(self) -> list[Spec]:
        """Every run that was ever started, kept or not."""
        return [record.spec for record in self._store.records()]

    def kept(self) -> list[Run]:
        runs = [
            Run(record.spec, record.name, record.slot, True, record.note, record.trials)
            for record in self._store.records()
            if record.name
        ]
        return sorted(runs, key=lambda run: run.slot or 0)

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
        tuned_elsewhere: bool | None = None,
    ) -> Run:
        """Keep or rename a run. A name that is taken gets a number.

        The first free slot is that of the sliders' run, so no other run takes it. The note says
        whether the run was `tuned_elsewhere`, and a new note does not change that.
        """
        name = checked_name(name)

        def named(stored: RunRecord, others: list[RunRecord]) -> RunRecord:
            taken = {*(other.name for other in others), *_RESERVED}
            slot = _free_slot(spec, (other.slot for other in others), skip=0 if on_sliders else 1)
            text = stored.note if note is None else note
            marked = TUNED_ELSEWHERE in stored.note if tuned_elsewhere is None else tuned_elsewhere
            if marked != (TUNED_ELSEWHERE in text):
                text = f"{text.replace(TUNED_ELSEWHERE, '')} {TUNED_ELSEWHERE * marked}".strip()
            return replace(
                stored,
                name=free_name(name, taken),
                note=text,
                slot=slot if stored.slot is None else stored.slot,
                trials=max(stored.trials, trials),
            )

        self._store.update(spec, named)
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


def _free_slot(spec: Spec, taken: Iterable[int | None], skip: int = 0) -> int:
    """Baselines have colours of their own, so they leave the low numbers to the others."""
    used, first = set(taken), FIRST_BASELINE_SLOT if spec.is_baseline else 0
    free = (slot for slot in itertools.count(first) if slot not in used)
    return next(itertools.islice(free, skip, None))


def varied_name(run: Run, variety: float) -> str:
    return free_name(run.name, (), f", variety {variety:g}")
