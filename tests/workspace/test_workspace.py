import errno
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pytest

from lmf.errors import InputError
from lmf.metrics.scoring import Scoring
from lmf.runtime import cache
from lmf.runtime.cache import clear_caches
from lmf.study.comparison import Comparison
from lmf.study.runs import Run
from lmf.workspace.stored_study import StoredStudy
from lmf.workspace.visitors import visitor_root
from lmf.workspace.workspace import Workspace
from tests.conftest import csv_of, study_of
from tests.tables import planted_rows

QUICK = {"factors": 4, "epochs": 2}


def reopened(study):
    """As a new process would find it."""
    clear_caches()
    return StoredStudy(Workspace(study.workspace.root), study.dataset.id)


def files_of(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_a_kept_run_outlasts_a_restart_and_is_not_fitted_again(study, monkeypatch):
    spec = study.spec("lmf", QUICK)
    first = study.compute(spec, "validation")
    study.runs.keep(spec, "첫 번째", "a note")
    monkeypatch.setattr("lmf.study.fits.train", None)

    again = reopened(study)
    (run,) = again.runs.kept()
    assert (run.name, run.note, run.spec) == ("첫 번째", "a note", spec)
    stored = again.compute(spec, "validation")
    np.testing.assert_array_equal(stored.rankings.items, first.rankings.items)
    assert stored.curve == first.curve


def test_a_name_that_is_taken_or_reserved_gets_a_number(study):
    specs = [study.spec("lmf", {"seed": seed}) for seed in range(3)]
    names = [
        study.runs.keep(spec, name).name
        for spec, name in zip(specs, ["A", "A", "Popularity"], strict=True)
    ]
    assert names == ["A", "A (2)", "Popularity (2)"]
    with pytest.raises(InputError, match="from 1 to 60 characters"):
        study.runs.keep(specs[0], "  ")


def test_a_run_keeps_its_colour_when_another_is_deleted(study):
    first, second = (study.runs.keep(study.spec("lmf", {"seed": s}), f"{s}") for s in (1, 2))
    study.compute(first.spec, "validation")
    study.store.delete(first.spec.id)
    assert study.runs.kept() == [second]
    assert not study.has(first.spec, "validation")


def test_runs_from_different_splits_are_refused(study):
    other = StoredStudy(study.workspace, study.dataset.id, "leave-one-out")
    with pytest.raises(InputError, match="different splits"):
        Comparison(study, [Run(other.spec(), "other")], "validation", Scoring())


def test_looks_at_test_are_counted_once_for_each_new_sight(study):
    assert study.looks_at_test == 0
    study.compute(study.spec("popularity"), "validation")
    assert study.looks_at_test == 0
    for _ in range(2):
        Comparison(study, study.floors(), "test", Scoring()).finish()
    assert study.looks_at_test == 1
    spec = study.spec("lmf", QUICK)
    study.compute(spec, "test")
    study.store.delete(spec.id)
    assert reopened(study).looks_at_test == 2


@pytest.mark.parametrize("damage", [lambda old: b"", lambda old: old[:-40], lambda old: old[::-1]])
def test_a_damaged_result_is_reported_and_the_rest_open(study, damage):
    hurt, sound = study.spec("lmf", QUICK), study.spec("popularity")
    expected = study.compute(hurt, "validation").rankings.items
    study.compute(sound, "validation")
    (path,) = study.store.folder.glob(f"results/{hurt.id}-*")
    path.write_bytes(damage(path.read_bytes()))

    again = reopened(study)
    assert again.has(sound, "validation") and not again.has(hurt, "validation")
    assert again.store.damage == {hurt.id}
    np.testing.assert_array_equal(again.compute(hurt, "validation").rankings.items, expected)


def test_a_damaged_record_is_named_and_the_rest_open(study):
    hurt, sound = (study.runs.keep(study.spec("lmf", {"seed": s}), f"run {s}") for s in (1, 2))
    with closing(sqlite3.connect(study.workspace.database)) as connection, connection:
        connection.execute("UPDATE runs SET params = '{\"se' WHERE id = ?", (hurt.spec.id,))
    assert study.runs.kept() == [sound]
    assert study.store.damaged_runs() == {hurt.spec.id: "run 1"}


def test_a_full_disk_gives_a_sentence_and_loses_nothing(study, monkeypatch):
    kept = study.runs.keep(study.spec("popularity"), "kept")
    study.compute(kept.spec, "validation")
    before = files_of(study.store.folder)

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="disk is full"):
        study.compute(study.spec("lmf", QUICK), "validation")
    with pytest.raises(InputError, match="disk is full"):
        study_of(study.workspace, csv_of(planted_rows(seed=1)))
    assert files_of(study.workspace.root / "datasets") == before
    assert list(study.workspace.datasets.names()) == [study.dataset.id]
    assert reopened(study).has(kept.spec, "validation")


def test_only_runs_that_nobody_kept_are_trimmed_oldest_first(study):
    kept, *passing = (study.spec("random", {"seed": seed}) for seed in range(5))
    study.runs.keep(kept, "kept")
    for age, spec in enumerate([kept, *passing]):
        study.compute(spec, "validation")
        (path,) = study.store.folder.glob(f"results/{spec.id}-*")
        os.utime(path, (age, age))
    study.workspace.cache_bytes = 2.5 * path.stat().st_size
    study.workspace.trim()
    left = [study.has(spec, "validation") for spec in [kept, *passing]]
    assert left == [True, False, False, True, True]


def test_memory_stays_within_its_bound():
    held = cache.Cache(1, lambda _: 400_000)
    for key in "abc":
        held.put(key, key)
    assert [held.get(key) for key in "abc"] == [None, "b", "c"]


def test_deleting_a_data_set_frees_its_space_and_spares_the_others(study):
    other = study_of(study.workspace, csv_of(planted_rows(seed=1)))
    for one in (study, other):
        one.compute(one.spec("popularity"), "validation")
    used = study.workspace.bytes_used(other.dataset.id)
    study.workspace.datasets.delete(study.dataset.id)
    assert study.workspace.bytes_used() == used > 0
    with pytest.raises(InputError, match="was deleted"):
        study.compute(study.spec("random"), "validation")


def test_a_newer_format_is_refused_untouched(study):
    with closing(sqlite3.connect(study.workspace.database)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = files_of(study.workspace.root)
    with pytest.raises(InputError, match="has format 99"):
        Workspace(study.workspace.root)
    assert files_of(study.workspace.root) == before


@pytest.mark.parametrize("token", ["../../etc", "/", "", "a" * 5000])
def test_a_visitor_s_token_names_no_path(tmp_path, token):
    assert visitor_root(tmp_path, token).resolve().parent == tmp_path / "visitors"


WRITER = """
import itertools, sys
from pathlib import Path
from lmf.workspace.stored_study import StoredStudy
from lmf.workspace.workspace import Workspace

study = StoredStudy(Workspace(Path(sys.argv[1])), sys.argv[2])
for seed in itertools.count(int(sys.argv[3])):
    spec = study.spec("random", {"seed": seed})
    study.compute(spec, "validation")
    study.runs.keep(spec, f"seed {seed}")
    print(seed, flush=True)
"""


def test_processes_killed_while_writing_leave_every_finished_run_whole(study):
    """Three share the workspace, and each does little but write."""
    command = [sys.executable, "-c", WRITER, str(study.workspace.root), study.dataset.id]
    writers = [
        subprocess.Popen([*command, str(1000 * n)], stdout=subprocess.PIPE, text=True)
        for n in (1, 2, 3)
    ]
    try:
        finished = [int(writer.stdout.readline()) for writer in writers for _ in range(3)]
    finally:
        for writer in writers:
            time.sleep(0.037)
            writer.kill()
    finished += [int(line) for writer in writers for line in writer.communicate()[0].split()]

    again = reopened(study)
    kept = {run.spec.params["seed"]: run for run in again.runs.kept()}
    assert set(finished) <= set(kept)
    assert all(again.has(run.spec, "validation") for run in kept.values())
    for spec in again.runs.specs():
        again.result(spec, "validation")
    assert not again.store.damage and not again.store.damaged_runs()


def test_the_sliders_keep_their_colour_when_other_runs_are_kept(study):
    runs, sliders = study.runs, study.spec()
    before = runs.run_for(sliders).slot
    others = [runs.keep(study.spec("lmf", {"seed": seed}), "Other").slot for seed in (1, 2)]
    assert runs.run_for(sliders).slot == runs.keep(sliders, "Mine", on_sliders=True).slot == before
    assert len({before, *others}) == 3
