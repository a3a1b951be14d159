"""A workspace of format 1, as the first release stored it. Every later release must open it."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lmf.data.split_options import SplitOptions
from lmf.ingest.reading import read_source
from lmf.metrics.registry import METRICS
from lmf.metrics.scoring import Scoring
from lmf.report.deciding import naming
from lmf.tuning.search import Search, SearchPlan
from lmf.ui import session
from lmf.ui.shell import PAGES
from lmf.workspace.loading import on_corrected_split, on_show, with_split
from lmf.workspace.splits import splits_with_kept_runs
from lmf.workspace.workspace import Workspace
from tests.ui.app import open_page

STORED = Path(__file__).with_name("workspace-v1")
# Its data has repeats, and its time split merged them first.
LEAKING = Path(__file__).with_name("workspace-v1-time")
KILLED_WHILE_MIGRATING = """
import os, pathlib, sys
from lmf.workspace import migrations, workspace
step = migrations.MIGRATIONS[2]
migrations.MIGRATIONS[2] = lambda connection: (step(connection), os._exit(9))
workspace.Workspace(pathlib.Path(sys.argv[1]))
"""


@pytest.fixture
def study(workspace_root):
    workspace = Workspace(shutil.copytree(STORED, workspace_root))
    return on_show(workspace)


@pytest.fixture
def leaking(workspace_root):
    workspace = Workspace(shutil.copytree(LEAKING, workspace_root))
    return on_show(workspace)


def hit_rate_from_the_files(run_id, stage, root=STORED):
    """HR@10 of a stored run, by numpy and pandas alone."""
    (folder,) = root.glob("datasets/*")
    (split,) = folder.glob("splits/*")
    pairs = pd.read_parquet(folder / "pairs.parquet")
    held_out = pairs[np.load(split)["part"] == {"validation": 1, "test": 2}[stage]]
    lists = np.load(folder / "results" / f"{run_id}-{stage}.npz")["items"]
    return np.mean([rows["item"].isin(lists[u, :10]).any() for u, rows in held_out.groupby("user")])


def test_the_data_and_the_files_it_came_from(study):
    data, dataset = study.data, study.dataset
    assert (dataset.name, data.n_users, len(data), data.kind) == ("상점", 30, 30 * 8, "rating")
    assert (study.method, study.seed, data.item_labels[0]) == ("holdout", 3, "Title of i000")
    sources = study.workspace.datasets.sources(dataset)
    again = read_source(sources["data"], dataset.options, items=sources["items"]).data
    assert dataset.options.half_life == 90 and again.to_frame().equals(data.to_frame())


def test_runs_open_with_no_refit(study, monkeypatch):
    monkeypatch.setattr("lmf.study.fits.train", None)
    runs = {run.name: run for run in study.runs.kept()}
    assert list(runs) == ["Tuned LMF", "Production", "Tuned Item-KNN"]
    assert (runs["Tuned LMF"].note, runs["Tuned LMF"].trials) == ("A note", 3)
    for run in runs.values():
        for stage in ("validation", "test"):
            found = study.measure(run.spec, stage, Scoring(), "hr").value
            assert found == pytest.approx(hit_rate_from_the_files(run.spec.id, stage))
    assert study.reactions(runs["Tuned LMF"].spec, "test")
    assert study.looks_at_test == 1 and not study.store.damage


def test_a_search_and_the_choices_on_the_pages(study):
    assert len(Search(study, SearchPlan()).trials()) == 3
    assert study.sliders.params["factors"] == 4
    assert session.scoring() == Scoring(k=5)


@pytest.mark.parametrize("address", PAGES)
def test_every_page_opens_on_it(study, address):
    assert not open_page(address).error


def test_new_runs_can_be_added(study):
    spec = study.spec("ease")
    study.compute(spec, "validation")
    assert study.runs.keep(spec, "New").kept


@pytest.mark.parametrize(
    ("title", "key", "scoring"),
    [
        ("NDCG@10", "ndcg", Scoring()),
        ("MPR", "mpr", Scoring(k=3)),
        ("Novelty@20 (novelty: rank)", "novelty", Scoring(k=20, novelty="rank")),
        (
            "cHR@5 (threshold: 4.5, low rated as misses: True)",
            "chr",
            Scoring(k=5, threshold=4.5, low_rated_as_misses=True),
        ),
    ],
)
def test_a_deciding_metric_stored_as_words_survives_a_new_label(
    workspace_root, monkeypatch, title, key, scoring
):
    root = shutil.copytree(STORED, workspace_root)
    with closing(sqlite3.connect(root / "workspace.sqlite")) as connection, connection:
        query = "UPDATE state SET value = ? WHERE key LIKE 'deciding%'"
        connection.execute(query, (json.dumps({"0": title}),))
    monkeypatch.setitem(METRICS, key, replace(METRICS[key], label="Reworded"))
    workspace = Workspace(root)
    study = on_show(workspace)
    tuned = study.runs.kept()[0].spec
    assert naming(study, tuned, key, scoring).in_time
    assert not naming(study, tuned, "hr", scoring).in_time


def test_an_interrupted_migration_loses_nothing(workspace_root):
    root = shutil.copytree(STORED, workspace_root)

    def contents():
        with closing(sqlite3.connect(root / "workspace.sqlite")) as connection:
            return list(connection.iterdump()), connection.execute("PRAGMA user_version").fetchone()

    before = contents()
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_MIGRATING, root]).returncode == 9
    assert contents() == before
    workspace = Workspace(root)
    assert len(on_show(workspace).runs.kept()) == 3


def test_a_format_1_data_set_gets_its_event_log_from_its_files(leaking):
    backtest = with_split(leaking, SplitOptions("backtest", repeats="count"))
    assert len(backtest.data.log) == 400 > len(backtest.data)


def test_runs_on_the_leaking_split_keep_their_figures_and_can_be_made_again(leaking):
    (run,) = leaking.runs.kept()
    assert leaking.leaks and (run.name, run.note) == ("Before", "From 1.0")
    found = leaking.measure(run.spec, "test", Scoring(), "hr").value
    assert found == pytest.approx(hit_rate_from_the_files(run.spec.id, "test", LEAKING))

    corrected = on_corrected_split(leaking)
    (again,) = corrected.runs.kept()
    assert (again.name, again.note, again.spec.params) == (run.name, run.note, run.spec.params)
    assert not corrected.leaks and leaking.runs.kept() == [run]
    frame = corrected.fold("test").data.to_frame()
    is_train = corrected.fold("test").is_train
    assert frame["time"][is_train].max() < frame["time"][~is_train].min()
    assert splits_with_kept_runs(leaking.workspace, leaking.dataset.id) == [
        leaking.options,
        corrected.options,
    ]
