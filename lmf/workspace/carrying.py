"""Copying sliders and kept runs to another split, or to a changed data set."""

from contextlib import suppress

from lmf.errors import InputError
from lmf.study.runs import IMPORTED, Run, Spec
from lmf.workspace.splits import splits_with_kept_runs
from lmf.workspace.stored_study import StoredStudy

TUNED_ELSEWHERE = (
    "Its settings were tuned on another split, whose validation rows may be test rows here. "
    "Tune it again to get a fair test result."
)


def earlier_key(dataset_id: str) -> str:
    """Where the workspace remembers the data set, with kept runs, that this one was made from."""
    return f"earlier {dataset_id}"


def carry_sliders(old: StoredStudy, new: StoredStudy) -> None:
    """Settings that do not suit the new data, such as a half-life with no times, are not copied."""
    workspace = old.workspace
    if params := workspace.recall(f"sliders {old.id}"):
        with suppress(InputError):
            workspace.remember(f"sliders {new.id}", new.spec(params=params).params)
    workspace.remember(f"variety {new.id}", workspace.recall(f"variety {old.id}", 0))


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
    for spec, run in runs_to_carry(old, new).items():
        needs_caveat = run.trials and TUNED_ELSEWHERE not in run.note
        note = f"{run.note} {TUNED_ELSEWHERE}".strip() if needs_caveat else run.note
        new.runs.keep(spec, run.name, note, run.trials)


def kept_elsewhere(study: StoredStudy) -> list[StoredStudy]:
    """The other studies with kept runs: those of the data before a change, and of other splits."""
    workspace, own = study.workspace, study.dataset.id
    others = [
        StoredStudy(workspace, dataset_id, **options.to_json())
        for dataset_id in dict.fromkeys((workspace.recall(earlier_key(own), own), own))
        for options in splits_with_kept_runs(workspace, dataset_id)
    ]
    return [other for other in others if other.id != study.id]
