"""Reading files into a workspace, as a new data set or in place of an old one."""

import itertools
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from lmf.data.interactions import Interactions
from lmf.data.item_rules import ItemRules
from lmf.data.split import Split, divide
from lmf.data.split_options import BACKTEST, SplitOptions
from lmf.data.windows import outlook
from lmf.errors import InputError
from lmf.ingest.options import ReadOptions
from lmf.ingest.reading import read_source
from lmf.ingest.source import Source
from lmf.runtime.control import progress
from lmf.store.datasets import Dataset
from lmf.store.workspace import Workspace
from lmf.study.runs import IMPORTED
from lmf.study.study import Study


def load_dataset(
    workspace: Workspace,
    sources: Mapping[str, Source],
    options: ReadOptions,
    replaces: Dataset | None = None,
) -> Study:
    """Store it and put it on show. If this fails, nothing has changed.

    The data set that it replaces is deleted, unless that is a sample or holds someone's work.
    """
    reading = read_source(
        sources["data"], options, items=sources.get("items"), test=sources.get("test")
    )
    progress("Splitting", 0.9)
    divided = _first_that_works(reading.data, _options_on_show(workspace) if replaces else None)

    progress("Saving", 0.95)
    spare = replaces if replaces and _is_spare(workspace, replaces) else None
    sample = replaces.sample if replaces else None
    stem = f"{sample}, changed" if sample else sources["data"].name
    name = spare.name if spare else _free_name(workspace, stem[:50])
    dataset = workspace.datasets.add(name, reading, options, sources, sample)
    study = Study.of(workspace, dataset.id, divided)
    put_on_show(study)
    if replaces and (answer := workspace.recall(repeats_key(replaces.id))):
        workspace.remember(repeats_key(dataset.id), answer)
    if spare and spare.id != dataset.id:
        workspace.datasets.delete(spare.id)
    return study


def repeats_key(dataset_id: str) -> str:
    """Where the workspace remembers whether repeats count for this data set."""
    return f"repeats {dataset_id}"


def put_on_show(study: Study) -> None:
    """Put it on every page, and remember its split for when its data set is chosen again."""
    study.workspace.remember("current", study.address)
    study.workspace.remember(f"split {study.dataset.id}", study.options.to_json())


def on_show(workspace: Workspace, address: dict[str, Any]) -> Study:
    """With the item rules that were last chosen for its data set."""
    stored = workspace.recall(f"rules {address['dataset_id']}", {})
    return Study(workspace, **address, rules=ItemRules.of(**stored))


def set_rules(study: Study, rules: ItemRules) -> None:
    rules.checked_against(study.data.item_ids)
    study.workspace.remember(f"rules {study.dataset.id}", asdict(rules))


def open_dataset(workspace: Workspace, dataset_id: str) -> Study:
    """With the split that it last had, or else the one that suits it."""
    if options := workspace.recall(f"split {dataset_id}"):
        return Study(workspace, dataset_id, **options)
    return Study.of(workspace, dataset_id, _first_that_works(workspace.datasets.load(dataset_id)))


def with_split(study: Study, options: SplitOptions) -> Study:
    """The same data under another split. One that holds nothing out is refused."""
    divided = divide(study.data, options)
    divided.require_held_out()
    return Study.of(study.workspace, study.dataset.id, divided)


def on_corrected_split(study: Study) -> Study:
    """For a study that `leaks`: the same method, with its sliders and its kept runs to fit again.

    Imported lists are not carried over, since they were made from other training rows.
    """
    corrected = with_split(study, study.options)
    for run in study.runs.kept():
        if run.spec.model != IMPORTED and not (run.spec.is_own and run.spec.is_outdated):
            spec = corrected.spec(run.spec.model, run.spec.params).with_variety(run.spec.variety)
            corrected.runs.keep(spec, run.name, run.note, run.trials)
    if sliders := study.workspace.recall(f"sliders {study.id}"):
        study.workspace.remember(f"sliders {corrected.id}", sliders)
    return corrected


def _options_on_show(workspace: Workspace) -> SplitOptions | None:
    address = dict(workspace.recall("current") or {})
    return SplitOptions(**address) if address.pop("dataset_id", None) else None


def _first_that_works(data: Interactions, wanted: SplitOptions | None = None) -> Split:
    """The wanted split, a backtest where enough users return, or holdout."""
    tried = [wanted] if wanted else []
    if wanted is None or wanted.method == BACKTEST:
        repeats = wanted.repeats if wanted else None
        tried += [SplitOptions(BACKTEST, repeats=repeats)] * outlook(data).suits_backtest
    for options in tried:
        with suppress(InputError):
            divided = divide(data, options)
            divided.require_held_out()
            return divided
    divided = divide(data, SplitOptions(seed=wanted.seed if wanted else 0))
    divided.require_held_out()
    return divided


def _is_spare(workspace: Workspace, dataset: Dataset) -> bool:
    return dataset.name != dataset.sample and not workspace.datasets.holds_work(dataset.id)


def _free_name(workspace: Workspace, stem: str) -> str:
    taken = set(workspace.datasets.names().values())
    names = (stem if number == 1 else f"{stem} ({number})" for number in itertools.count(1))
    return next(name for name in names if name not in taken)
