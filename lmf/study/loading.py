"""Reading files into a workspace, as a new data set or in place of an old one."""

import itertools
from collections.abc import Mapping

from lmf.data.split import TIMED_METHODS, split
from lmf.ingest.options import ReadOptions
from lmf.ingest.reading import read_source
from lmf.ingest.source import Source
from lmf.runtime.control import progress
from lmf.store.datasets import Dataset
from lmf.store.workspace import Workspace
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
    before = workspace.recall("current") if replaces else None
    method, seed = (before["method"], before["seed"]) if before else ("holdout", 0)
    if method in TIMED_METHODS and reading.data.time is None:
        method = "holdout"
    divided = split(reading.data, method, seed)
    divided.require_held_out()

    progress("Saving", 0.95)
    spare = replaces if replaces and _is_spare(workspace, replaces) else None
    sample = replaces.sample if replaces else None
    stem = f"{sample}, changed" if sample else sources["data"].name
    name = spare.name if spare else _free_name(workspace, stem[:50])
    dataset = workspace.datasets.add(name, reading, options, sources, sample)
    study = Study.of(workspace, dataset.id, divided)
    workspace.remember("current", {"dataset_id": dataset.id, "method": method, "seed": seed})
    if spare and spare.id != dataset.id:
        workspace.datasets.delete(spare.id)
    return study


def _is_spare(workspace: Workspace, dataset: Dataset) -> bool:
    return dataset.name != dataset.sample and not workspace.datasets.holds_work(dataset.id)


def _free_name(workspace: Workspace, stem: str) -> str:
    taken = set(workspace.datasets.names().values())
    names = (stem if number == 1 else f"{stem} ({number})" for number in itertools.count(1))
    return next(name for name in names if name not in taken)
