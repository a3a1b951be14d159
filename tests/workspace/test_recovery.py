"""Whatever can be derived again is, and the rest is named."""

import errno
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from lmf.data.split_options import SplitOptions
from lmf.errors import InputError
from lmf.runtime.cache import clear_caches
from lmf.runtime.files import atomic_write
from lmf.workspace import splits
from lmf.workspace.database import DatabaseLost, backup_of
from lmf.workspace.loading import load_dataset
from lmf.workspace.stored_study import StoredStudy
from lmf.workspace.workspace import Workspace
from tests.cli.commands import lmf
from tests.conftest import csv_of, study_of
from tests.tables import planted_rows


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def scribble(path):
    content = path.read_bytes()
    path.write_bytes(content[:4096] + b"\xff" * (len(content) - 4096))


HARMS = {"cut": cut, "emptied": lambda path: path.write_bytes(b""), "removed": Path.unlink}


def reopened(study):
    clear_caches()
    return StoredStudy(Workspace(study.workspace.root), **study.address)


def kept_run(study, model="popularity"):
    run = study.runs.keep(study.spec(model), "Mine", "A note")
    study.compute(run.spec, "validation")
    return run


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("files", ["splits/*", "*.parquet"])
def test_derived_files_are_made_again(study, files, harm):
    run, part, fingerprint = kept_run(study), study.split.part, study.data.fingerprint
    for path in list(study.store.folder.glob(files)):
        HARMS[harm](path)
    again = reopened(study)
    np.testing.assert_array_equal(again.split.part, part)
    assert (again.data.fingerprint, len(again.data.log)) == (fingerprint, len(planted_rows()))
    assert again.has(run.spec, "validation") and not again.workspace.notices()


@pytest.mark.parametrize("stored", Path(__file__).parent.glob("workspace-v*"), ids=lambda p: p.name)
def test_the_splits_of_earlier_releases_are_drawn_again_alike(stored, workspace_root):
    workspace = Workspace(shutil.copytree(stored, workspace_root))
    checked = 0
    for dataset_id in workspace.datasets.names():
        for options in splits.splits_with_kept_runs(workspace, dataset_id):
            study = StoredStudy(workspace, dataset_id, **options.to_json())
            part, checked = study.split.part, checked + 1
            cut(study.store.folder / "splits" / f"{study.id}.npz")
            np.testing.assert_array_equal(reopened(study).split.part, part)
    assert checked


def test_results_are_dropped_if_a_split_is_drawn_differently(study, monkeypatch):
    run, draw = kept_run(study), splits.parts_of
    cut(*study.store.folder.glob("splits/*"))
    monkeypatch.setattr(splits, "parts_of", lambda data, _: draw(data, SplitOptions(seed=1)))
    again = reopened(study)
    assert again.split and not list(study.store.folder.glob("results/*"))
    assert again.runs.kept() == [run] and "different rows" in again.workspace.notices()[0]


def test_nothing_is_made_from_a_damaged_copy_and_loading_the_file_again_repairs_all(study):
    run, datasets = kept_run(study), study.workspace.datasets
    for path in (*study.store.folder.glob("sources/*"), study.store.folder / "pairs.parquet"):
        cut(path)
    with pytest.raises(InputError, match="Load the original file again"):
        reopened(study).fold("test")
    with pytest.raises(InputError, match=r"copy of planted\.csv is damaged"):
        load_dataset(study.workspace, datasets.sources(study.dataset), study.dataset.options)
    study_of(study.workspace, csv_of(planted_rows()))
    assert reopened(study).runs.kept() == [run] and reopened(study).has(run.spec, "validation")


@pytest.mark.parametrize("harm", [*HARMS.values(), scribble], ids=[*HARMS, "scribbled"])
def test_the_database_is_restored_from_its_backup(study, harm):
    run, database = kept_run(study), study.workspace.database
    study.store.add_trial("search", 1, {"state": "finished"})
    study.store.look_at_test([run.spec.id])
    harm(database)
    left = database.read_bytes() if database.exists() else None
    with pytest.raises(DatabaseLost, match="To restore it from its backup"):
        study.runs.kept()

    with ThreadPoolExecutor(3) as pool:
        again, *_ = pool.map(reopened, [study] * 3)
    assert again.runs.kept() == [run] and again.looks_at_test == 1
    assert again.store.trials("search") == [{"state": "finished"}]
    (notice,) = again.workspace.take_notices()
    assert "restored from its backup" in notice and "Later changes are lost" in notice
    aside = [path.read_bytes() for path in database.parent.glob("*.damaged-*")]
    assert aside == ([] if left is None else [left])
    assert not reopened(study).workspace.notices()


def test_without_a_backup_the_data_sets_and_results_come_back(study):
    run, database = kept_run(study), study.workspace.database
    study.workspace.datasets.rename(study.dataset.id, "Orders")
    other = study_of(study.workspace, csv_of(planted_rows(seed=1)))
    for path in (database, backup_of(database), other.store.folder / "record.json"):
        cut(path)
    again = reopened(study)
    assert again.workspace.datasets.names() == {study.dataset.id: "Orders"}
    (notice,) = again.workspace.notices()
    assert "names and notes" in notice and str(other.store.folder / "sources") in notice
    assert again.has(run.spec, "validation") and kept_run(again) == run


def test_a_command_goes_on_after_each_kind_of_damage(planted_file, workspace_root):
    command = ("tune", planted_file, "--model", "ease", "--trials", 2, "--metrics", "hr")
    assert lmf(*command)[0] == 0
    cut(*workspace_root.glob("datasets/*/splits/*"))
    shutil.rmtree(*workspace_root.glob("datasets/*/results"))
    for path in workspace_root.glob("*.sqlite"):
        path.unlink()
    clear_caches()
    code, _, said = lmf(*command)
    assert code == 0 and "workspace.sqlite was missing" in said


@pytest.mark.parametrize("code", [errno.EACCES, errno.ENOSPC])
def test_a_failed_write_names_what_and_where(study, tmp_path, monkeypatch, code):
    def refuse(_):
        raise OSError(code, os.strerror(code))

    spec = study.runs.keep(study.spec("popularity"), "Kept").spec
    monkeypatch.setattr(os, "fsync", refuse)
    with pytest.raises(InputError) as failure:
        study.compute(spec, "validation")
    assert f"A run's results could not be written in {study.store.folder / 'results'}:" in str(
        failure.value
    )
    with pytest.raises(InputError) as failure, atomic_write(tmp_path / "lists.csv"):
        pass
    assert str(failure.value).startswith(f"{tmp_path / 'lists.csv'} could not be written")


def test_a_file_that_is_now_read_differently_changes_nothing_that_is_stored(workspace, monkeypatch):
    rows = planted_rows()
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("lmf.ingest.cleaning._drop_undated", lambda *_: None)
        study = study_of(workspace, csv_of([*rows, (rows[0][0], "late", 5, 4 * 10**9)]))
    assert len(reopened(study).data.log) == len(rows) + 1
    cut(study.store.folder / "events.parquet")
    with pytest.raises(InputError, match="now gives different data"):
        len(reopened(study).data.log)
