"""What is served, saved, exported and imported for the product page, the cart and the visit."""

import json
import shlex
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lmf
from lmf.api.studies import study_of
from lmf.handover import exports, recipe, reproduce
from lmf.ingest.lists import read_lists
from lmf.metrics.scoring import Scoring
from lmf.study.imports import split_files
from tests.cli.commands import lmf as command
from tests.cli.commands import lmf_json
from tests.tables import clicked_baskets

pytestmark = pytest.mark.filterwarnings("ignore::lmf.DataWarning")
ROWS = clicked_baskets()
with warnings.catch_warnings(action="ignore"):
    DATA = lmf.read(ROWS)
SETUPS = [("product", None), ("cart", None), ("visit", "count"), ("visit", "exclude")]
MODELS = ["lmf", "together", "viewed", "ease", "itemknn", "als", "recent", "repeat", "random"]
CALENDAR = {"cut": "2024-03-10", "horizon": 20, "windows": 1}


class Pairs:
    def fit(self, user_items):
        self.pairs = (user_items.T @ user_items).toarray()

    def score(self, users):
        raise AssertionError("No basket is asked for.")

    def fold_in(self, histories):
        return histories @ self.pairs


@pytest.fixture
def orders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ROWS.to_csv("orders.csv", index=False)
    return "orders.csv"


def given_ids(fold, row):
    """A visit's clicks come from the file, in order."""
    case = fold.audience[row]
    if fold.placement != "visit":
        return fold.data.item_ids[fold.given[case].indices]
    order, click = fold.data.user_ids[case].split(", click ")
    return ROWS["item"][(ROWS["order"] == order) & (ROWS["quantity"] > 0)][: int(click) - 1]


@pytest.mark.parametrize(("placement", "repeats"), SETUPS)
def test_a_saved_model_serves_the_lists_that_were_evaluated(placement, repeats, tmp_path):
    options = {"placement": placement, "repeats": repeats, "exclude_items": ["i3"]}
    study = study_of(parts := lmf.split(DATA, **options, **CALENDAR), None)
    fold = parts.fold("test")
    assert fold.cold_users
    for name, variety in [*((name, 0) for name in MODELS), ("together", 0.5)]:
        fitted = lmf.fit(name, parts, stage="test", variety=variety)
        fitted.save(tmp_path / "model")
        loaded = lmf.load(tmp_path / "model")
        rankings = study.compute(study.spec(name).with_variety(variety), "test").rankings
        for row in [*range(0, len(fold.audience), 9), np.argmin(fold.is_warm)]:
            served = loaded.recommend_for(given_ids(fold, row))["item"].tolist()
            assert served == rankings.item_ids(rankings.items[row, :10]).tolist(), name


def test_the_fit_counts_every_basket_and_those_with_no_user_too():
    baskets = ROWS.query("quantity > 0").groupby("item")["order"].nunique()
    found = lmf.fit("popularity", DATA, placement="cart").recommend_for("i0", 100)
    assert dict(zip(found["item"], found["score"], strict=True)) == dict(baskets.drop("i0"))


@pytest.mark.parametrize(("placement", "repeats"), [*SETUPS, ("home", "count")])
def test_the_given_items_are_listed_only_on_request_or_in_a_visit(placement, repeats):
    fitted = lmf.fit("viewed", DATA, placement=placement, repeats=repeats)
    for asked, expected in (
        (True, 2),
        (False, 0),
        (None, 2 * (placement + str(repeats) == "visitcount")),
    ):
        found = fitted.recommend_for(["i1", *["i9"] * 1000, "i1"], include_given=asked)
        assert found["item"].isin(["i1", "i9"]).sum() == expected


def test_clicks_by_users_who_never_return_are_fitted_for_visits(orders):
    ROWS.assign(user=ROWS["order"]).drop(columns="order").to_csv("clicks.csv", index=False)
    code, out, error = command("fit", "clicks.csv", "--model", "together", "--out", "model")
    assert code == 0 and "for the visit" in out and "--placement home" in error
    for source in (["clicks.csv"], ["--from", "model"]):
        code, _, error = command("recommend", *source, "--out", "lists.csv")
        assert code and "recommend_for" in error and not Path("lists.csv").exists()
    home = study_of(lmf.split(lmf.read("clicks.csv"), "holdout"), None)
    Path("home.toml").write_text(recipe.recipe(home, home.spec("popularity"), Scoring()))
    assert lmf_json("fit", "clicks.csv", "--config", "home.toml", "--out", "m")["users"] > 300


@pytest.mark.parametrize("baskets", [30, 400])
@pytest.mark.parametrize("name", ["lmf", "together", "ease"])
def test_a_model_file_holds_only_the_baskets_that_serving_needs(name, baskets, tmp_path):
    fitted = lmf.fit(name, lmf.read(clicked_baskets(baskets)), placement="cart")
    fitted.save(tmp_path / "model")
    with np.load(tmp_path / "model") as file:
        about, count = json.loads(file["about.json"]), len(file["baskets_indptr"])
        long = {
            n for n in file if n != "about.json" and file[n].shape[:1] in [(count,), (count - 1,)]
        }
    assert (about["format"], about["placement"], about["user_ids"]) == (2, "cart", [])
    by_basket = {"histories_indptr", "inverse"} if (name, baskets) == ("ease", 30) else set()
    assert long == {"baskets_indptr", *by_basket}
    loaded = lmf.load(tmp_path / "model")
    for ask in (lambda r: r.recommend_for(r.item_ids[:2]), lambda r: r.similar_items(r.item_ids)):
        pd.testing.assert_frame_equal(ask(loaded), ask(fitted))


def test_a_user_s_model_is_saved_only_as_a_table(tmp_path):
    (fitted := lmf.fit(Pairs(), DATA, placement="product")).save(tmp_path / "model")
    pd.testing.assert_frame_equal(lmf.load(tmp_path / "model").recommend(), fitted.recommend())
    with pytest.raises(lmf.InputError, match="only for single items"):
        lmf.load(tmp_path / "model").recommend_for(["i1", "i2"])
    with pytest.raises(lmf.InputError, match="cannot serve a cart"):
        lmf.fit(Pairs(), DATA, placement="cart").save(tmp_path / "model")
    with pytest.raises(lmf.InputError, match="has no fold-in"):
        lmf.fit("bpr", DATA, placement="cart")


def test_the_product_table_has_each_page_s_list(orders):
    Path("blocked.csv").write_text("item\ni3\n")
    rules = ("--exclude-items", "blocked.csv", "--variety", 0.5, "--out")
    product = ("--placement", "product")
    printed = lmf_json("recommend", orders, *product, "--model", "together", *rules, "a.csv")
    lmf_json("fit", orders, *product, "--model", "together", "--out", "model")
    lmf_json("recommend", "--from", "model", *product, *rules, "b.csv")
    table = pd.read_csv("a.csv")
    assert table.equals(pd.read_csv("b.csv")) and list(table) == ["query", "item", "rank", "score"]
    assert printed["products"] == ROWS.query("quantity > 0")["item"].nunique() == len(table) / 10
    fitted = lmf.fit("together", DATA, placement="product", variety=0.5, exclude_items=["i3"])
    for query, rows in table.groupby("query"):
        assert rows["item"].tolist() == fitted.recommend_for(query)["item"].tolist()
    assert not (table["item"].eq("i3") | table["item"].eq(table["query"])).any()
    refusal = command("recommend", "--from", "model", "--placement", "home", "--out", "c.csv")
    assert "was fitted for the product page" in refusal[2]


@pytest.mark.parametrize(("placement", "repeats"), SETUPS)
def test_a_recipe_and_the_reproduction_keep_the_placement(orders, placement, repeats, capsys):
    parts = lmf.split(lmf.read(orders), seed=3, placement=placement, repeats=repeats)
    spec = (study := study_of(parts, None)).spec("together")
    figure = study.measure(spec, "test", Scoring(), "ndcg").value
    Path("recipe.toml").write_text(recipe.recipe(study, spec, Scoring()))
    typed = shlex.split(reproduce.command(study, spec, "test", Scoring()))[1:]
    for words in (typed, ["evaluate", orders, "--config", "recipe.toml"]):
        assert lmf_json(*words, "--metrics", "ndcg")["metrics"]["ndcg"] == figure
    exec(reproduce.python(study, spec, "test", Scoring()), {})
    assert f"ndcg {figure}\n" in capsys.readouterr().out
    lmf_json("fit", orders, "--config", "recipe.toml", "--out", "model")
    assert Path("model").read_bytes() == exports.model_bytes(
        exports.fitted_on_everything(study, spec)
    )


def test_an_export_keeps_the_rule_that_excludes_repeats():
    study = study_of(lmf.split(lmf.read("sample:shop"), repeats="exclude"), None)
    assert exports.fitted_on_everything(study, study.spec("popularity")).repeats == "exclude"


def test_a_table_is_judged_as_on_paper(tmp_path):
    """Whichever item of a test basket is given, a and b hit second, and c and d have no list."""
    days = {"2024-01-01": ["abcd", "ax"], "2024-01-15": ["ab"], "2024-01-25": ["ab", "ba", "cd"]}
    rows = [(f"{d} {b}", b, i, d) for d, baskets in days.items() for b in baskets for i in b]
    pd.DataFrame(rows, columns=["order", "user", "item", "date"]).to_csv(
        tmp_path / "o.csv", index=False
    )
    (tmp_path / "t.csv").write_text(
        "sku,related_sku,rank\na,a,1\na,x,2\na,b,3\nb,x,1\nb,a,2\nq,a,1\n"
    )
    split = ("--placement", "product", "--cut", "2024-01-21", "--horizon", 10, "--windows", 1)
    lists = ("--recommendations", tmp_path / "t.csv", "--lists-date", "2024-01-21", "-k", 2)
    _, out, error = command("score", tmp_path / "o.csv", *split, *lists, "--json")
    assert json.loads(out)["metrics"]["ndcg"] == pytest.approx(2 / 3 / np.log2(3))
    assert "no list get a score of 0: 1 of 3" in error and "were not used: 1" in error
    assert "33% of the evaluated baskets start from a product that has no list" in error


@pytest.mark.parametrize("method", ["holdout", "time"])
def test_a_table_from_the_training_rows_is_fair_and_one_from_all_rows_is_not(method):
    parts = lmf.split(DATA, method, placement="product")
    rows = split_files(parts)["train-and-validation"]()
    assert list(rows) == ["basket", "user", "item", "value", "time"]
    fair, leaky = (
        lmf.fit("together", data, placement="product").recommend()[["query", "item", "rank"]]
        for data in (lmf.read(rows), DATA)
    )
    for table, is_fair in ((fair, True), (leaky, False)):
        result = lmf.compare({"Rule": "together", "Today": table}, parts, stage="test")
        assert (result.decision != "withheld") == is_fair
        assert ("probably made with the test rows" not in result.verdict) == is_fair
    trusted = lmf.compare(["together", leaky], parts, stage="test", trust_lists=True)
    assert trusted.decision != "withheld"


def test_bestsellers_on_the_pages_of_new_products_are_no_sign_of_a_leak():
    """No training basket has those pairs, but all are bought later, since both items sell well."""
    old = [[f"{kind}{n}", f"with {kind}{n}"] for kind in ("new", "rare") for n in range(40)]
    late = [[f"new{n}", "top"] for n in range(40)] * 3 + [[f"rare{n}", "top"] for n in range(40)]
    baskets = old + [["top", "x"]] * 560 + late
    rows = [(n, f"u{n % 50}", item, n) for n, items in enumerate(baskets) for item in items]
    frame = pd.DataFrame(rows, columns=["order", "user", "item", "time"])
    data = lmf.read(frame.assign(time=pd.to_datetime(frame["time"] + 480_000, unit="h")))
    listed = [(f"new{n}", "top") for n in range(40)] + [tuple(pair) for pair in old[40:]]
    table = pd.DataFrame(listed, columns=["query", "item"]).assign(rank=1)
    parts = lmf.split(data, "time", placement="product")
    result = lmf.compare(["together", table], parts, stage="test", k=1)
    assert result.table["hr"]["Lists"] > 0.25 and "with the test rows" not in result.verdict


def test_a_table_needs_a_date_before_the_window_that_judges_it():
    def table(rows):
        return lmf.fit("together", lmf.read(rows), placement="product").recommend()

    parts, old = lmf.split(DATA, placement="product"), ROWS.query("time < '2024-03-10'")
    for day in (None, "2024-04-01"):
        result = lmf.compare(["popularity", table(ROWS)], parts, stage="test", lists_date=day)
        assert result.decision == "withheld"
    result = lmf.compare(["popularity", "together", table(old)], parts, lists_date="2024-03-10")
    assert result.decision == "keep" and "10 Mar" in repr(result)
    assert result.table["ndcg"]["Lists"] == pytest.approx(result.table["ndcg"]["Bought together"])


@pytest.mark.parametrize(
    ("placement", "column", "key", "cause"),
    [
        ("home", "query", "i1", "a list for each item"),
        ("home", "product_id", "u1", "a list for each item"),
        ("product", "user", "i1", "a list for each user"),
        ("product", "query", "u1", "a list for each user"),
        ("product", "query", "other", "None of the queries"),
        ("cart", "query", "i1", "cannot come from a table"),
        ("visit", "user", "u1", "cannot come from a table"),
    ],
)
def test_a_table_of_the_wrong_shape_is_refused(placement, column, key, cause):
    table = pd.DataFrame({column: key, "item": ["i2", "i3"], "rank": [1, 2]})
    with pytest.raises(lmf.InputError, match=cause):
        lmf.compare([table], lmf.split(DATA, "holdout", placement=placement))


@pytest.mark.parametrize(
    "columns",
    [
        {"item": ["b", "c"], "query": "a", "rank": [1, 2]},
        {"recommended_product_id": ["b", "c"], "product_id": "a", "score": [0.9, 0.5]},
        {"source": "a", "target": ["b", "c"], "weight": [0.9, 0.5]},
        {"item_id": ["a"], "rec_1": "b", "rec_2": "c"},
    ],
)
def test_the_page_s_item_is_told_from_the_listed_one(columns):
    found = read_lists(pd.DataFrame(columns))
    assert found[["user", "item"]].to_numpy().tolist() == [["a", "b"], ["a", "c"]]


@pytest.mark.parametrize("method", ["backtest", "holdout"])
@pytest.mark.parametrize(("placement", "repeats"), SETUPS[:3])
def test_a_recommender_competes_only_in_its_own_placement(placement, repeats, method):
    calendar = CALENDAR if method == "backtest" else {}
    parts = lmf.split(DATA, method, placement=placement, repeats=repeats, **calendar)
    contenders = {
        "Refitted": "together",
        "Shipped": lmf.fit("together", parts, stage="test"),
        "Home": lmf.fit("popularity", DATA),
        "Today": lmf.fit("together", DATA, placement=placement),
    }
    result = lmf.compare(contenders, parts, stage="test", metrics=["ndcg"], reference="Today")
    assert result.table["ndcg"]["Shipped"] == result.table["ndcg"]["Refitted"]
    assert "fitted for the home page" in str(result.errors["Home"])
    if method == "backtest":
        assert result.decision == "withheld"
    else:
        assert "may have been trained on the baskets" in str(result.errors["Today"])
