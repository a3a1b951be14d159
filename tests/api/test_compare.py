"""compare and tune give the commands' figures, and share a workspace with the dashboard."""

import re
import traceback
import warnings
from pathlib import Path

import altair as alt
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from implicit.als import AlternatingLeastSquares
from implicit.bpr import BayesianPersonalizedRanking
from implicit.nearest_neighbours import BM25Recommender

import lmf
from lmf.api.feedback import warn
from lmf.errors import Message
from lmf.ingest.reading import read_source
from lmf.metrics.scoring import Scoring
from lmf.models import registry
from lmf.workspace.loading import on_show
from lmf.workspace.workspace import Workspace
from tests import own_models
from tests.cli.commands import lmf_json
from tests.own_models import Counting
from tests.shop import shop_log
from tests.tables import planted_rows

pytestmark = pytest.mark.filterwarnings("ignore::lmf.DataWarning", "ignore:OpenBLAS")
FRAME = pd.DataFrame(planted_rows(), columns=["user", "item", "rating", "timestamp"])
QUICK = {"metrics": ["ndcg", "recall"]}


@pytest.fixture(scope="module")
def parts():
    with warnings.catch_warnings(action="ignore"):
        return lmf.split(lmf.read(FRAME))


def test_the_table_has_the_figures_of_the_commands(planted_file, tmp_path):
    parts = lmf.split(lmf.read(planted_file), "backtest", windows=2, horizon=14)
    lists = lmf.fit("itemknn", parts).recommend(k=30)
    lists.to_csv(tmp_path / "lists.csv", index=False)
    given = {"EASE": lmf.make_model("ease", regularization=9), "Mine": Counting(), "Today": lists}
    result = lmf.compare(given, parts, stage="test", k=5)
    same = (planted_file, "--split", "backtest", "--windows", 2, "--horizon", 14, "-k", 5)
    printed = {
        "EASE": lmf_json("evaluate", *same, "--model", "ease", "--regularization", 9),
        "Mine": lmf_json("evaluate", *same, "--model", "tests.own_models:Counting"),
        "Today": lmf_json("score", *same, "--recommendations", tmp_path / "lists.csv"),
    }
    expected = pd.DataFrame({name: one["metrics"] for name, one in printed.items()}, dtype=float).T
    pd.testing.assert_frame_equal(result.table, expected, check_names=False)
    assert result.per_user("recall").index.names == ["user", "window"]
    assert "EASE" in result.verdict and "Today" in result.verdict


def test_validation_is_the_default_and_the_verdict_names_the_winner(parts):
    result = lmf.compare({"Worst": Counting(-1), "<b>": "itemknn"}, parts, **QUICK)
    figures = lmf.evaluate("itemknn", parts, stage="validation", **QUICK)["metrics"]
    assert result.table.loc["<b>"].to_dict() == figures
    assert result.per_user("ndcg")["<b>"].mean() == pytest.approx(figures["ndcg"])
    assert result.verdict.startswith("Popularity is better than Worst on NDCG@10")
    assert "<b> is better than Worst on NDCG@10" in result.verdict
    assert (result.decision, result.advised) == ("keep", "Popularity")
    assert list(result.table.index) == ["Worst", "<b>"]
    assert result.verdict in repr(result)
    assert "&lt;b&gt; is better" in result._repr_html_() and "<th><b>" not in result._repr_html_()
    with pytest.raises(lmf.InputError, match='stage="test"'):
        result.report("never.html")
    with pytest.raises(lmf.InputError, match="no value for each user"):
        result.per_user("item_coverage")


def test_every_chart_is_an_altair_chart_of_these_runs():
    data = lmf.read(FRAME.assign(group=FRAME["user"].str[-1]), segment="group")
    parts = lmf.split(data, folds=2)
    result = lmf.compare({"Near": "itemknn", "Mine": Counting()}, parts, stage="test")
    page = (Path(__file__).parents[2] / "docs" / "library.md").read_text("utf-8")
    rows = page[page.index("| Chart |") :].split("\n\n")[0].splitlines()
    names = [name for row in rows for name in re.findall(r"`(\w+)`", row.split("|")[1])]
    titles = set()
    for name in [*names, "map"]:
        chart = result.chart(name)
        assert isinstance(chart, alt.TopLevelMixin)
        titles.add(str(chart.to_dict()["title"]["text"]))  # Checked against Vega-Lite's schema.
    assert len(titles) == len(names) + 1 == 24
    (drawn,) = result.chart(metric="recall").to_dict()["datasets"].values()
    figures = {row["run"]: row["value"] for row in drawn}
    assert figures == pytest.approx(result.table["recall"].to_dict())
    with pytest.raises(lmf.InputError, match="does not apply here"):
        result.chart("revenue")
    with pytest.raises(lmf.InputError, match="estimates, differences"):
        result.chart("pie")


def test_a_report_holds_a_user_s_model(parts, tmp_path):
    result = lmf.compare({"Mine": Counting(), "LMF": lmf.LogisticMF(4)}, parts, stage="test")
    page = result.report(tmp_path / "report.html", heading="Spring").read_text("utf-8")
    assert all(text in page for text in ("Spring", "Mine", "tests.own_models:Counting"))


@pytest.mark.parametrize(
    ("kind", "cause", "line"),
    [
        (own_models.Raising, "KeyError: 'no such key'", 'return {}["no such key"]'),
        (own_models.RaisingSubclass, "ZeroDivisionError", "return 1 / 0"),
        (own_models.Misshapen, "must be users × items", ""),
        (own_models.NotANumber, "NaN", ""),
    ],
)
def test_a_failing_model_is_named_and_the_others_finish(parts, kind, cause, line):
    with pytest.warns(lmf.DataWarning, match=f"Bad: {kind.__name__} failed"):
        result = lmf.compare({"Bad": kind(), "A": "ease", "B": Counting()}, parts, **QUICK)
    assert list(result.table.index) == ["A", "B"] and result.table.notna().all(axis=None)
    error = result.errors["Bad"]
    assert cause in str(error) and line in "".join(traceback.format_exception(error))
    for alone in (lmf.evaluate, lmf.compare):
        with pytest.raises(lmf.ModelError, match=f"{kind.__name__} failed"):
            alone(kind(), parts, **QUICK)


def test_a_user_s_model_is_scored_on_the_thread_that_fitted_it(parts):
    assert not lmf.compare([own_models.BoundToAThread()], parts, **QUICK).errors


def test_changed_code_is_never_given_the_old_figures(parts, workspace_root):
    signs = [1]

    class Edited(Counting):
        def score(self, users):
            return signs[0] * super().score(users)

    def ndcg():
        result = lmf.compare({"Mine": Edited()}, parts, workspace=workspace_root, **QUICK)
        return result.table["ndcg"]

    first = ndcg()["Mine"]
    assert list(ndcg().index) == ["Mine", "Popularity"]
    signs[0] = -1
    again = ndcg()
    assert again["Mine"] < first / 2 and again["Mine (workspace)"] == first


def test_a_model_inside_another_is_not_shared_between_fits(parts):
    class Wrapping:
        def __init__(self, base):
            self.base = base

        def fit(self, user_items):
            self.base.fit(user_items)

        def score(self, users):
            return self.base.score(users)

    model = Wrapping(Counting())
    recommender = lmf.fit(model, parts.data)
    before = recommender.recommend()
    lmf.fit(model, parts)
    pd.testing.assert_frame_equal(recommender.recommend(), before)


def test_a_fit_that_asks_for_ids_gets_those_of_its_columns(parts):
    class ById:
        def fit(self, user_items, item_ids):
            self.scores = np.array([-int(item[1:]) for item in item_ids])

        def score(self, users):
            return np.tile(self.scores, (len(users), 1))

    listed = lmf.fit(ById(), parts.data, repeats="count").recommend("u000", 3)
    assert listed["item"].tolist() == ["i000", "i001", "i002"]


@pytest.mark.parametrize(
    "make",
    [
        lambda: AlternatingLeastSquares(4, random_state=0),
        lambda: BayesianPersonalizedRanking(4, random_state=0, num_threads=1),
        BM25Recommender,
    ],
)
def test_models_of_implicit_list_what_they_would_themselves(parts, make):
    recommender, own, train = lmf.fit(make(), parts), make(), parts.fold("validation").train
    own.fit(train.copy(), show_progress=False)
    columns, _ = own.recommend(0, train[0], N=5)
    listed = recommender.recommend(recommender.user_ids[0], 5)["item"]
    assert listed.tolist() == parts.item_ids("validation")[columns].tolist()
    # A model that was fitted before starts afresh.
    assert lmf.evaluate(own, parts)["metrics"] == lmf.evaluate(make(), parts)["metrics"]


def test_tune_finds_what_the_command_finds(planted_file):
    best = lmf.tune("itemknn", lmf.split(lmf.read(planted_file)), trials=4, stage="test")
    printed = lmf_json("tune", planted_file, "--model", "itemknn", "--trials", 4, "--metrics", "hr")
    assert best.params == printed["params"] == best.model.params
    assert best.trials["value"].tolist() == [trial["value"] for trial in printed["trials"]]
    assert best.value == best.trials["value"].max()
    assert best.metrics["hr"] == printed["metrics"]["hr"]


def test_tune_takes_a_user_s_space_and_keeps_given_settings(parts):
    best = lmf.tune(Counting(-1), parts, trials=6)
    assert type(best.model) is Counting and best.model.sign == 1
    assert best.metrics["ndcg"] == best.value
    space = {"K": [3, 30], "B": lmf.Range(0, 1)}
    tried = lmf.tune(BM25Recommender(), parts, trials=6, space=space).trials
    assert set(tried["K"]) == {3, 30} and tried["B"].between(0, 1).all()
    tried = lmf.tune(lmf.LogisticMF(factors=3, alpha=2), parts, trials=3).trials
    assert set(zip(tried["factors"], tried["alpha"], strict=True)) == {(3, 2)}
    assert tried["regularization"].nunique() == 3
    with pytest.raises(lmf.ModelError, match="Raising failed"):
        lmf.tune(own_models.Raising(), parts, trials=2)


def test_runs_pass_between_a_notebook_and_the_dashboard(parts, workspace, monkeypatch):
    result = lmf.compare(
        {"Mine": Counting(), "A": "ease"}, parts, workspace=workspace.root, **QUICK
    )
    monkeypatch.setattr(registry, "_OWN", {})  # The dashboard is another process.
    study = on_show(workspace)
    kept = {run.name: run.spec for run in study.runs.kept()}
    figures = {name: study.measure(kept[name], "validation", Scoring(), "ndcg") for name in kept}
    assert {name: one.value for name, one in figures.items()} == result.table["ndcg"].to_dict()
    assert study.can_judge(kept["Mine"], "validation") and not study.can_judge(kept["Mine"], "test")
    assert not study.store.test_looks()
    stored = workspace.datasets.sources(study.dataset)["data"]
    assert read_source(stored, study.dataset.options).data.fingerprint == parts.data.fingerprint

    study.runs.keep(study.spec("itemknn"), "From the dashboard")
    again = lmf.compare({}, parts, workspace=workspace.root, **QUICK)
    assert set(again.table.index) == {"Mine", "A", "From the dashboard"}
    assert again.table.loc["Mine"].equals(result.table.loc["Mine"])


def test_read_warns_of_what_it_dropped_or_guessed():
    holed = FRAME.assign(user=FRAME["user"].mask(FRAME.index < 2))
    with pytest.warns(lmf.DataWarning, match=r"no user \(2\)") as caught:
        lmf.read(holed)
    assert caught[0].filename == __file__
    with pytest.warns(lmf.DataWarning, match="names do not say which column is which"):
        lmf.read(FRAME.set_axis(list("abcd"), axis=1))
    with warnings.catch_warnings(action="error"):
        lmf.read(FRAME, min_rating=2)


def test_a_model_prints_the_settings_that_it_was_given():
    assert repr(lmf.make_model("als", factors=8)) == "ALS(factors=8)"
    assert repr(lmf.make_model("lmf", {"alpha": 2}, seed=3)) == "LogisticMF(alpha=2.0, seed=3)"
    assert [repr(lmf.make_model(name)) for name in ("ease", "recent")] == [
        "EASE()",
        "RecentBestsellers()",
    ]


def test_a_warning_suggests_keywords_and_not_flags():
    with pytest.warns(lmf.DataWarning, match=r"\(method='backtest'\)\.$"):
        lmf.split(lmf.read(FRAME), "holdout")
    flags = ["--max-per-user 50 --event 'order status'", "--cut, --windows", "--encoding"]
    with pytest.warns(lmf.DataWarning) as told:
        warn(Message("Try this.", flag) for flag in flags)
    assert [str(one.message) for one in told] == [
        "Try this (max_per_user=50, event='order status').",
        "Try this (--cut, --windows).",
        "Try this (--encoding).",
    ]


def test_arrow_tables_are_taken_and_money_is_shown_in_its_currency(tmp_path):
    log = shop_log().assign(price=lambda rows: "€" + rows["price"].astype(str))
    data = lmf.read(pa.table(log).to_reader(), price="price")  # It gives its rows only once.
    assert data.fingerprint == lmf.read(shop_log(), price="price").fingerprint
    lists = pa.table(log[["user", "item"]].drop_duplicates("user").assign(rank=1))
    contenders = {"Again": "repeat", "Lists": lists}
    result = lmf.compare(contenders, lmf.split(data), stage="test", workspace=tmp_path / "kept")
    page = result.report(tmp_path / "report.html").read_text("utf-8")
    assert "Matched revenue@10 (€)" in repr(result) and "Matched revenue@10 (€)" in page
    assert on_show(Workspace(tmp_path / "kept")).data.currency == "€"
