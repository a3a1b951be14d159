"""At default settings, the dashboard, the commands and the library give the same figures."""

import pandas as pd
import pytest

import lmf
from lmf.ingest.options import ReadOptions
from lmf.ingest.source import Source
from lmf.metrics.registry import METRICS
from lmf.metrics.scoring import Scoring
from lmf.study.comparison import Comparison
from lmf.study.runs import Run
from lmf.workspace.loading import load_dataset, open_dataset
from lmf.workspace.split_choices import change_split
from tests.cli.commands import lmf as command
from tests.cli.commands import lmf_json
from tests.shop import shop_log
from tests.tables import planted_rows

pytestmark = pytest.mark.filterwarnings("ignore::lmf.DataWarning")

# The keywords of lmf.split, the flags, and the choices on the Data page.
SPLITS = {
    "backtest": ({}, [], {}),
    "holdout": ({"method": "holdout"}, ["--split", "holdout"], {"method": "holdout"}),
    "folds": ({"folds": 2}, ["--folds", 2], {"method": "holdout", "folds": 2}),
}


@pytest.fixture
def orders(tmp_path):
    shop_log().to_csv(path := tmp_path / "orders.csv", index=False)
    return path


def on_the_dashboard(workspace, file, choices):
    study = load_dataset(workspace, {"data": Source.of(file)}, ReadOptions())
    for name, value in choices.items():
        change_split(study, name, value)
        study = open_dataset(workspace, study.dataset.id)
    return study


@pytest.mark.parametrize("stage", ["validation", "test"])
@pytest.mark.parametrize("name", SPLITS)
def test_every_entry_point_gives_the_same_figures(name, stage, orders, workspace, tmp_path):
    keywords, flags, choices = SPLITS[name]
    study = on_the_dashboard(workspace, orders, choices)
    page = Comparison(study, [run := Run(study.spec(), "LMF")], stage, Scoring())
    page.finish()
    page.finish_reactions()
    shown = {key: page.measured(run, key).value for key in METRICS}
    assert study.method == ("backtest" if name == "backtest" else "holdout")

    def parts():  # From a new reading, so that no stored result can make two of them agree.
        return lmf.split(lmf.read(orders), **keywords)

    def elsewhere(folder):
        return [orders, *flags, "--trials", 1, "--workspace", tmp_path / folder]

    on_stage = [orders, *flags, *["--validation"] * (stage == "validation")]
    table = lmf.compare(["lmf"], parts(), stage=stage).table.iloc[0]
    found = {
        "lmf evaluate": lmf_json("evaluate", *on_stage)["metrics"],
        "lmf.evaluate": lmf.evaluate("lmf", parts(), stage=stage)["metrics"],
        "lmf.compare": table.astype(object).where(table.notna(), None).to_dict(),
        "lmf.tune": lmf.tune("lmf", parts(), trials=1, stage=stage).metrics,
    }
    if stage == "test":
        found["lmf tune"] = lmf_json("tune", *elsewhere("tune"))["metrics"]
        report = lmf_json("report", *elsewhere("report"), "--out", tmp_path / "report.html")
        found["lmf report"] = {"ndcg": report["runs"]["Tuned LMF"]}
    for entry_point, figures in found.items():
        assert figures == pytest.approx({key: shown[key] for key in figures}, abs=1e-9), entry_point

    # The lists of lmf.fit are those of the last window. They serve in every window here.
    lists = lmf.fit("lmf", parts(), stage=stage).recommend()[["user", "item", "rank"]]
    labels = ["validation", *range(1, study.options.test_parts + 1)]
    lists = pd.concat([lists.assign(window=str(label)) for label in labels], ignore_index=True)
    lists.to_csv(file := tmp_path / "lists.csv", index=False)
    imported = Run(study.import_lists(lists, "train alone")[0], "Lists")
    scored = lmf_json("score", *on_stage, "--recommendations", file)
    compared = lmf.compare([lists], parts(), stage=stage).table.iloc[0]
    for key in ("ndcg", "recall", "novelty", "item_coverage", "diversity"):
        expected = pytest.approx(page.measured(imported, key).value, abs=1e-9)
        assert scored["metrics"][key] == expected and compared[key] == expected
        last = [page.in_window().measured(one, key).value for one in (imported, run)]
        assert last[0] == pytest.approx(last[1], abs=1e-9)


def test_a_shop_starts_on_a_backtest_in_which_repeats_count(orders, workspace):
    study, parts = on_the_dashboard(workspace, orders, {}), lmf.split(lmf.read(orders))
    assert study.options == parts.options
    said = lmf_json("evaluate", orders, "--model", "repeat", "--metrics", "ndcg")["split"]
    assert (said["method"], said["repeats"]) == ("backtest", "count")
    assert "repeats count" in command("evaluate", orders, "--model", "repeat")[1]
    assert "repeats count" in repr(lmf.compare(["repeat"], parts, metrics=["ndcg"]))
    assert "repeats count" in repr(lmf.tune("repeat", parts, trials=1))


def test_repeats_count_by_default_in_the_lists_too(orders, tmp_path):
    data, out = lmf.read(orders), tmp_path / "out"
    assert lmf.fit("repeat", data).repeats == "count"
    assert lmf.fit("repeat", data, repeats="exclude").repeats == "exclude"
    for name in ("fit", "recommend"):
        assert lmf_json(name, orders, "--model", "repeat", "--out", out)["repeats"] == "count"


@pytest.mark.parametrize(("repeats", "rule"), [(4, False), (5, True)])
def test_repeats_count_from_just_over_a_tenth_of_the_validation_pairs(repeats, rule):
    days = {"2023-01-01": "old", "2024-01-15": "new", "2024-02-15": "later"}
    rows = [
        (user, "old" if item == "new" and user < repeats else item, day)
        for day, item in days.items()
        for user in range(40)
    ]
    data = lmf.read(pd.DataFrame(rows, columns=["user", "item", "time"]))
    parts = lmf.split(data, cut="2024-02-01", horizon=30, windows=1)
    assert parts.options.counts_repeats == rule


@pytest.mark.parametrize(
    ("keywords", "method"),
    [
        ({"seed": 0}, "holdout"),
        ({"folds": 3}, "holdout"),
        ({"repeats": "exclude"}, "backtest"),
        ({"horizon": 7}, "backtest"),
    ],
)
def test_an_option_implies_its_split(keywords, method):
    assert lmf.split(lmf.read(shop_log()), **keywords).method == method


def test_data_with_few_returning_users_or_no_times_starts_on_holdout():
    few = shop_log(users=20)
    assert lmf.split(lmf.read(few)).method == "holdout"
    assert lmf.split(lmf.read(few), windows=2).method == "backtest"
    assert lmf.split(lmf.read(shop_log().drop(columns="time"))).method == "holdout"


def test_evaluate_fits_the_given_model_and_leaves_its_defaults_open():
    parts = lmf.split(lmf.read(pd.DataFrame(planted_rows(items=150))), "holdout")
    model = lmf.LogisticMF(factors=4)
    figures = lmf.evaluate(model, parts, k=120, metrics=["recall"])
    assert model.item_factors.shape == (len(parts.item_ids("test")), 4)
    assert model.params == figures["params"] and repr(model) == "LogisticMF(factors=4)"
    at_100 = lmf.evaluate(model, parts, k=100, metrics=["recall"])
    assert figures["metrics"]["recall"] > at_100["metrics"]["recall"]
