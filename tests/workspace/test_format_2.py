"""A stored workspace of format 2, with a backtest. Every later release must open it."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from lmf.ingest.summary import dropped_rows, notices_of
from lmf.metrics.scoring import Scoring
from lmf.report.deciding import naming
from lmf.tuning.search import Search, SearchPlan
from lmf.ui import session
from lmf.ui.shell import PAGES
from lmf.workspace.loading import on_show
from lmf.workspace.workspace import Workspace
from tests.shop import replay, shop_log
from tests.ui.app import open_page

STORED = Path(__file__).with_name("workspace-v2")


@pytest.fixture
def study(workspace_root):
    workspace = Workspace(shutil.copytree(STORED, workspace_root))
    return on_show(workspace)


def test_runs_open_with_no_refit_and_have_the_figures_of_a_replay(study, monkeypatch):
    monkeypatch.setattr("lmf.study.fits.train", None)
    study = study.without_rules()
    runs = {run.name: run for run in study.runs.kept()}
    assert sorted(runs) == ["Buy again", "Production", "Tuned LMF", "Varied"]
    assert (runs["Buy again"].note, runs["Varied"].spec.variety) == ("A note", 0.3)
    assert all(study.has(run.spec, "test") for run in runs.values()) and not study.store.damage
    for name, model in (("Buy again", "repeat"), ("Production", "popularity")):
        expected = replay(shop_log(), model, "count", "recent")
        for key in ("ndcg", "revenue"):
            found = study.measure(runs[name].spec, "test", Scoring(k=5), key).value
            assert found == pytest.approx(expected[key].mean())
    assert naming(study, runs["Varied"].spec, "ndcg", Scoring(k=5)).in_time


def test_the_data_the_search_and_the_choices_on_the_pages(study):
    assert len(study.data.log) == 2500 and study.dataset.options.segment == "country"
    assert study.options.counts_repeats and list(study.rules.exclude) == ["i03"]
    assert len(Search(study.without_rules(), SearchPlan()).trials()) == 3
    assert study.sliders.variety == 0.3 and session.scoring() == Scoring(k=5)


@pytest.mark.parametrize("address", PAGES)
def test_every_page_opens_on_it(study, address):
    assert not open_page(address).error


@pytest.mark.parametrize("from_its_folder", [False, True])
def test_the_notices_and_the_dropped_rows_still_show(workspace_root, from_its_folder):
    root = shutil.copytree(STORED, workspace_root)
    with closing(sqlite3.connect(root / "workspace.sqlite")) as connection:
        connection.row_factory = sqlite3.Row
        row = dict(connection.execute("SELECT * FROM datasets").fetchone())
    if from_its_folder:
        (root / "datasets" / row["id"] / "record.json").write_text(json.dumps(row))
        (root / "workspace.sqlite").unlink()
    summary = Workspace(root).datasets.get(row["id"]).summary
    assert notices_of(summary) == json.loads(row["summary"])["notices"] != []
    assert dropped_rows(summary) == {"value not positive": 347}
