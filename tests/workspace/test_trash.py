import os
import time

import pandas as pd
import pytest

from lmf.errors import InputError
from lmf.study.runs import SAW_TRAIN
from lmf.workspace.database import backup_of
from lmf.workspace.trash import UNDO_SECONDS
from lmf.workspace.workspace import Workspace
from tests.conftest import csv_of, study_of
from tests.tables import planted_rows

LISTS = pd.DataFrame({"user": [f"u{n:03}" for n in range(120)], "item": "i000", "rank": 1})


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def undo(workspace, name):
    workspace.trash.restore(next(d.token for d in workspace.trash.contents() if d.name == name))


def test_a_deleted_data_set_comes_back_whole(workspace, study):
    run = study.runs.keep(study.spec("popularity"), "Mine", "A note", trials=3)
    study.compute(run.spec, "test")
    study.store.add_trial("search", 1, {"value": 0.5})
    before = files(study.store.folder)
    for _ in range(2):
        workspace.delete_dataset(study.dataset.id)
    assert (workspace.datasets.names(), study.store.folder.exists()) == ({}, False)
    assert [(d.name, d.split) for d in workspace.trash.contents()] == [("planted.csv", None)]

    undo(workspace, "planted.csv")
    assert workspace.datasets.get(study.dataset.id) == study.dataset
    assert (study.runs.kept(), files(study.store.folder)) == ([run], before)
    assert study.store.trials("search") == [{"value": 0.5}]
    assert study.looks_at_test == 1
    assert workspace.trash.contents() == []


def test_a_data_set_that_was_loaded_again_gets_its_runs_back(workspace, study):
    run = study.runs.keep(study.spec("popularity"), "Mine")
    workspace.delete_dataset(study.dataset.id)
    again = study_of(workspace, csv_of(planted_rows()), "again.csv")
    again.compute(again.spec("popularity"), "validation")
    undo(workspace, "planted.csv")
    assert (again.runs.kept(), len(workspace.datasets.names())) == ([run], 1)


def test_a_restored_run_takes_nobody_s_name_or_look(workspace, study):
    first = study.runs.keep(study.spec("lmf", {"seed": 1}), "A", "A note")
    study.store.delete(first.spec.id)
    second = study.runs.keep(study.spec("lmf", {"seed": 2}), "A")
    assert second.slot == first.slot == 1
    undo(workspace, "A")
    kept = [(run.spec, run.name, run.note, run.slot) for run in study.runs.kept()]
    assert kept == [(second.spec, "A", "", 1), (first.spec, "A (2)", "A note", 2)]


def test_imported_lists_come_back_after_every_run_of_them_was_deleted(workspace, study):
    spec, _ = study.import_lists(LISTS, SAW_TRAIN)
    for one, name in ((spec, "Plain"), (spec.with_variety(0.3), "Varied")):
        study.runs.keep(one, name)
    for run in study.runs.kept():
        study.store.delete(run.spec.id)
    assert not list(study.store.folder.glob("lists/*"))
    undo(workspace, "Plain")
    assert len(study.lists(spec)) == 120


def test_nothing_is_left_after_an_hour(workspace, study):
    workspace.delete_dataset(study.dataset.id)
    (deleted,) = workspace.trash.contents()
    assert UNDO_SECONDS - 600 < deleted.seconds_left <= UNDO_SECONDS
    for path in (workspace.root / "trash").rglob("*"):
        os.utime(path, (time.time() - UNDO_SECONDS - 1,) * 2)
    Workspace(workspace.root)
    assert set(files(workspace.root)) == {workspace.database, backup_of(workspace.database)}
    with pytest.raises(InputError, match="deleted permanently"):
        workspace.trash.restore(deleted.token)
