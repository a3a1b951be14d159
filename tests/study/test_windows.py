"""Runs, imported lists and searches in a workspace whose test has several windows."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import lmf
from lmf.api.studies import in_memory
from lmf.data.split_options import SplitOptions
from lmf.errors import InputError
from lmf.handover import reproduce
from lmf.ingest.lists import read_lists
from lmf.metrics.scoring import Scoring
from lmf.models.registry import make_model
from lmf.runtime.cache import clear_caches
from lmf.study.comparison import Comparison
from lmf.study.fairness import run_faults
from lmf.study.fits import Fits
from lmf.study.imports import split_files
from lmf.study.runs import SAW_VALIDATION, Run
from lmf.study.store import MemoryStore
from lmf.study.verdict import Verdict
from lmf.tuning.baselines import opponents
from lmf.tuning.runner import Runner
from lmf.tuning.search import Search, SearchPlan
from lmf.workspace.loading import with_split
from lmf.workspace.stored_study import StoredStudy
from lmf.workspace.workspace import Workspace
from tests.cli.commands import lmf_json
from tests.conftest import study_of
from tests.shop import CUTS, WINDOWS, lists_at, replay, shop_log

LOG = shop_log()


@pytest.fixture
def backtest(workspace):
    loaded = study_of(workspace, LOG.to_csv(index=False).encode(), "shop.csv", price="price")
    return with_split(loaded, SplitOptions("backtest", repeats="count", **WINDOWS))


def buy_again_lists(labels):
    rows = [
        (user, item, rank, label)
        for cut, label in zip(CUTS, labels, strict=False)
        for user, items in lists_at(LOG, cut, "repeat", "count", 5)[0].items()
        for rank, item in enumerate(items, 1)
    ]
    return pd.DataFrame(rows, columns=["user", "item", "rank", "window"])


@pytest.mark.parametrize("labels", [(1, 2, 3), ("2024-05-01", "2024-05-21", "2024-06-10"), CUTS])
def test_lists_for_each_window_get_the_figures_that_pandas_gives(backtest, labels):
    spec, _ = backtest.import_lists(read_lists(buy_again_lists(labels)), SAW_VALIDATION)
    expected = replay(LOG, "repeat", "count", "recent")
    for key in ("hr", "ndcg", "revenue"):
        found = backtest.measure(spec, "test", Scoring(k=5), key).value
        assert found == pytest.approx(expected[key].mean(), abs=1e-9)
    assert not backtest.can_judge(spec, "validation")


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ((1, 2, "November"), "holds November, which matches no window.*1 or 2024-05-01"),
        ((0, 1, 2), "holds 0, which matches no window"),
        ((1, 2), "no rows for window 3"),
    ],
)
def test_a_window_column_that_does_not_fit_is_refused(backtest, labels, cause):
    with pytest.raises(InputError, match=cause):
        backtest.import_lists(read_lists(buy_again_lists(labels)), SAW_VALIDATION)


def test_one_set_of_lists_serves_every_window_with_no_verdict_but_not_every_fold(backtest):
    lists = read_lists(buy_again_lists([1]).drop(columns="window"))
    spec, _ = backtest.import_lists(lists, SAW_VALIDATION)
    assert len(backtest.results(spec, "test")) == 3
    assert run_faults(backtest, spec, "test", 5)[0].kind == "undated"
    with pytest.raises(InputError, match="each needs its own lists"):
        with_split(backtest, SplitOptions(folds=2)).import_lists(lists, SAW_VALIDATION)


def test_the_download_has_each_window_s_training_rows(backtest):
    files = split_files(backtest.split)
    for number, cut in enumerate(CUTS, 1):
        rows, past = (
            files[f"train-for-window-{number}-from-{cut:%Y-%m-%d}"](),
            LOG[LOG["time"] < cut],
        )
        assert (len(rows), rows["value"].sum()) == (len(past), past["quantity"].sum())
        assert rows["time"].max() == past["time"].max()


def test_the_verdict_counts_the_windows_that_agree(backtest):
    runs = [Run(backtest.spec(name), name) for name in ("repeat", "popularity")]
    means = [replay(LOG, run.name, "count", "recent").groupby("cut")["ndcg"].mean() for run in runs]
    verdict = Verdict(Comparison(backtest, runs, "test", Scoring(k=5)), *runs, "ndcg")
    assert verdict.windows_won == ((means[0] > means[1]).sum(), (means[0] < means[1]).sum(), 3)
    assert re.search(rf"in {verdict.windows_won[0]} of 3 windows", verdict.sentence)


def test_a_stored_backtest_gives_the_figures_of_its_command_after_a_restart(
    backtest, tmp_path, monkeypatch
):
    spec = backtest.spec("lmf", {"factors": 4, "half_life": 30})
    backtest.results(spec, "test")
    clear_caches()
    again = StoredStudy(Workspace(backtest.workspace.root), **backtest.address)
    assert again.has(spec, "test")
    monkeypatch.chdir(tmp_path)
    LOG.to_csv("shop.csv", index=False)
    command = reproduce.command(again, spec, "test", Scoring()).split()[1:]
    found = lmf_json(*command, "--metrics", "ndcg,revenue,item_coverage")["metrics"]
    assert found == {key: again.measure(spec, "test", Scoring(), key).value for key in found}


def test_searches_may_choose_a_half_life_and_aim_at_revenue(backtest):
    assert opponents(backtest)[:2] == ["recent", "repeat"]
    for model in ("lmf", *opponents(backtest)):
        trials = Search(backtest, SearchPlan(model, "revenue")).run(Runner(backtest), 4)
        assert len({trial.params.get("half_life") for trial in trials}) > 1, model
    assert backtest.looks_at_test == 0


def test_the_same_pairs_from_other_rows_are_another_data_set(workspace):
    def stored(*days):
        rows = "".join(f"u,a,2024-01-0{day}\n" for day in days) + "u,b,2024-01-01\n"
        return study_of(workspace, f"user,item,time\n{rows}".encode()).dataset.id

    assert stored(1, 9) == stored(9, 1) != stored(5, 9)


@pytest.mark.parametrize(
    ("model", "given"), [("lmf", {}), ("lmf", {"alpha": 2.0}), ("als", {"epochs": 2}), ("ease", {})]
)
@pytest.mark.filterwarnings("ignore::lmf.DataWarning")
def test_no_fold_depends_on_its_own_test_rows(model, given):
    data = lmf.read(LOG)
    held = lmf.split(data, folds=2).fold("test").is_held_out
    # Huge values change the default confidence. With a given alpha, only lambda may follow.
    changed = replace(data, r=np.where(held, data.r * (3 if "alpha" in given else 1000), data.r))
    specs, fits = [], []
    for one in (data, changed):
        study = in_memory(parts := lmf.split(one, folds=2), MemoryStore(), Fits())
        specs.append(spec := study.spec(model, given))
        lmf.evaluate(evaluated := make_model(model, given), parts, metrics=["ndcg"])
        study.results(spec, "test")
        fits += [study.model(spec, "test"), evaluated]
        fits.append(lmf.fit(make_model(model, given), parts, stage="test").model)
    assert specs[0].params != specs[1].params
    for fit in fits:
        assert fit.params == fits[0].params and given.items() <= fit.params.items()
        np.testing.assert_array_equal(fit.score(np.arange(5)), fits[0].score(np.arange(5)))
