"""A stored workspace of format 3, with a cart's split. Every later release must open it."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from lmf.ingest.summary import dropped_rows, notices_of
from lmf.metrics.scoring import Scoring
from lmf.workspace.loading import on_show, with_placement
from lmf.workspace.workspace import Workspace
from tests.data.test_placements import CUT, HORIZON, replayed_ndcgs
from tests.tables import clicked_baskets
from tests.ui.app import open_page

STORED = Path(__file__).with_name("workspace-v3")
ROWS = clicked_baskets()


@pytest.fixture
def study(workspace_root, monkeypatch):
    # It must open from its stored pairs and rows, and not by a repair from the file.
    monkeypatch.setattr("lmf.workspace.datasets.read_source", None)
    return on_show(Workspace(shutil.copytree(STORED, workspace_root)))


def test_the_cart_s_run_opens_with_no_refit_and_has_the_figures_of_a_replay(study, monkeypatch):
    monkeypatch.setattr("lmf.study.fits.train", None)
    (run,) = study.runs.kept()
    assert (run.name, study.options.placement) == ("Together", "cart")
    expected = [
        value
        for number, fold in enumerate(study.folds("test"))
        for value in replayed_ndcgs(ROWS, CUT + number * HORIZON, fold, "together", "cart", None)
    ]
    found = study.measure(run.spec, "test", Scoring(), "ndcg").value
    assert len(expected) > 40 and found == pytest.approx(np.mean(expected))
    assert not study.store.damage and not study.workspace.notices()


def test_the_baskets_the_notices_and_the_home_page_s_run(study):
    log, summary, blank = study.data.log, study.dataset.summary, ROWS["user"].isna().sum()
    assert set(log.basket_ids) == set(ROWS["order"])
    assert len(log.anonymous) == dropped_rows(summary)["no user"] == blank
    assert any("still count in their baskets" in notice for notice in notices_of(summary))
    home = with_placement(study, "home")
    (run,) = home.runs.kept()
    assert (home.method, run.name, run.spec.params["factors"]) == ("holdout", "Home LMF", 4)
    assert home.has(run.spec, "validation")


@pytest.mark.parametrize("address", ["data", "compare"])
def test_the_pages_of_its_data_and_its_runs_open(study, address):
    assert not open_page(address).error
