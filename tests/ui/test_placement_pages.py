"""Choosing a placement on Data, and every page under each placement."""

import re

import pandas as pd
import pytest

from lmf.explain import one_user
from lmf.metrics.scoring import Scoring
from lmf.report import tables
from lmf.study.comparison import Comparison
from lmf.study.runs import Run
from lmf.ui import session
from lmf.ui.banners import ANSWERS
from lmf.ui.compare.tabs import TABS
from lmf.workspace.split_choices import change_split
from tests.conftest import study_of
from tests.tables import clicked_baskets
from tests.ui.app import (
    after,
    chart_rows,
    chart_titles,
    click,
    labelled,
    open_page,
    open_tune,
    run,
    settled,
    upload,
    view,
    words,
)

LOG = clicked_baskets(900)
BOUGHT = LOG[LOG["quantity"] > 0]
WHERE = "Where will the list be shown?"
NOUNS = {"product": "basket", "cart": "basket", "visit": "click"}


def csv(rows):
    return rows.to_csv(index=False).encode()


@pytest.fixture
def orders(workspace):
    return study_of(workspace, csv(LOG), "orders.csv", basket="order", value="quantity")


def placed(study, placement):
    change_split(study, "placement", placement)
    return session.study()


def choose(app, placement):
    return run(labelled(app.radio, WHERE).set_value(placement))


def test_each_placement_keeps_its_own_split_and_runs(orders):
    orders.runs.keep(orders.spec("popularity"), "Mine")
    app = choose(open_page("data"), "cart")
    cart = session.study()
    assert (cart.options.placement, cart.method, cart.runs.kept()) == ("cart", "backtest", [])
    assert labelled(app.selectbox, "Split").options == ["Holdout", "Time", "Backtest"]
    assert not app.segmented_control and "Home page · Holdout · 1 run" in words(app)
    run(labelled(app.selectbox, "Split").set_value("time"))
    assert choose(app, "home") and session.study().id == orders.id
    choose(app, "cart")
    after(labelled(app.number_input, "Minimum users per item").set_value(9))
    changed = session.study()
    assert changed.dataset.id != orders.dataset.id
    assert (changed.options.placement, changed.method) == ("cart", "time")
    assert labelled(open_page("data").radio, WHERE).value == "cart"
    assert choose(app, "home") and session.study().method == "holdout"


def test_the_overview_counts_baskets(orders):
    app = choose(open_page("data"), "cart")
    pairs = BOUGHT[["order", "item"]].drop_duplicates()
    figures = [pairs["order"].nunique(), pairs["item"].nunique(), len(pairs)]
    assert [(one.label, one.value) for one in app.metric[:3]] == [
        (label, f"{figure:,}")
        for label, figure in zip(("Baskets", "Items", "Pairs"), figures, strict=True)
    ]
    assert f"· {figures[0]:,} baskets · cart" in words(app)
    steps = chart_rows(app, "Row counts").set_index("step")["rows"]
    assert steps[["Train", "Validation", "Test"]].sum() == len(BOUGHT)
    assert chart_rows(app, "Rows over time")["rows"].sum() == len(BOUGHT)
    assert words(app).count("one value of the column order") == 1


def test_a_placement_that_the_file_cannot_support_says_why(workspace):
    study_of(workspace, csv(BOUGHT[["order", "user", "item"]]), basket="order")
    app = choose(open_page("data"), "cart")
    assert labelled(app.radio, WHERE).options == ["Home page", "Product page", "Cart"]
    assert "**Not offered: visit.** A visit is a sequence of clicks" in words(app)
    after(labelled(app.selectbox, "Basket").set_value("none"))
    assert labelled(app.radio, WHERE).options == ["Home page"]
    assert session.study().options.placement == "home"


def test_clicks_start_on_the_visit_and_its_answer_about_repeats_is_its_own(orders):
    clicks = BOUGHT[["order", "item", "time"]].rename(columns={"order": "session_id"})
    app = upload(open_page("data"), csv(clicks))
    assert labelled(app.radio, WHERE).value == "visit"
    assert session.study().options.counts_repeats and "already clicked in this visit" in words(app)
    click(app, ANSWERS["exclude"])
    study = session.study()
    assert (study.options.placement, study.options.counts_repeats) == ("visit", False)
    assert study.dataset_choices.repeats.get() is None


def assert_fits(app, placement):
    """The page names the placement, and does not take a case for a user."""
    labels = [one.label for one in (*app.text_input, *app.tabs)]
    said = "\n".join([words(app), *chart_titles(app), *labels])
    assert not app.error and re.search(f"· {placement}", said)
    assert not re.findall(r".*(?:\b(?:[Tt]his|[Oo]ne|all|for|[Nn]ew) user|training items).*", said)


@pytest.mark.parametrize("placement", NOUNS)
def test_every_page_and_tab(orders, placement):
    study = placed(orders, placement)
    app = open_page("train")
    assert_fits(app, placement)
    for name in ("sweep", "search", "trade-offs"):
        assert_fits(open_tune(name), placement)
    app = open_page("compare")
    for name in (*TABS, "Runs"):
        assert_fits(view(app, name), placement)
    assert "Bought together" in labelled(app.selectbox, "Run to beat").options
    for name in ("user", "why", "what-if", "item"):
        app = open_page("inspect", view=name, run=study.spec("together").id)
        assert_fits(app, placement)
    assert app.tabs[0].label == f"One {NOUNS[placement]}"
    assert "List churn does not apply" in words(open_page("inspect", metric="churn"))


def test_a_sweep_charts_the_training_rows_only_where_they_have_lists(orders):
    for placement, is_drawn in (("home", True), ("cart", False)):
        study = placed(orders, placement)
        study.choices.ranges("sweep alpha", "linear").set([["alpha", 1, 4, 2]])
        study.choices.swept.set("alpha")
        titles = " ".join(chart_titles(settled(click(open_tune("sweep"), "Run the sweep"))))
        assert "NDCG@10 by alpha" in titles
        assert ("Training and validation" in titles) == is_drawn


def test_inspect_shows_a_real_cart_and_a_real_visit(orders):
    for placement in ("cart", "visit"):
        app = open_page("inspect", run=placed(session.study(), placement).spec("together").id)
        name = labelled(app.text_input, NOUNS[placement].title()).placeholder
        order, _, number = name.partition(", click ")
        items = BOUGHT.loc[BOUGHT["order"] == order, "item"].tolist()
        given = re.findall(r"(?:i|new)\d+", app.text[0].value)
        wanted = app.dataframe[0].value["title"].tolist()
        if placement == "cart":
            assert sorted(given + wanted) == sorted(set(items))
            assert len(given) == len(set(items)) // 2
        else:
            assert given + wanted == items[: int(number)]
            last = open_page("inspect", user=order)
            assert f"Visit {order}, click " in words(last)


@pytest.mark.parametrize("placement", ["cart", "visit"])
def test_what_if_scores_the_edited_items(orders, placement):
    study = placed(orders, placement)
    fold, spec = study.fold("validation"), study.spec("together")
    row, model = int(fold.user_activity.argmax()), study.model(spec, "validation")
    past = one_user.history(fold, row)
    first, second, *_ = (item for item in fold.catalogue if item not in past.index)
    moves = one_user.what_if(model, fold, past, [first, second], past.index[-1:], 5).moves

    decay = 0.3 if placement == "visit" else 1
    weights = pd.concat([past["r"].iloc[:-1] * decay**2, pd.Series({first: decay, second: 1})])
    similarity = pd.DataFrame(
        model.to_arrays()["similarity"].toarray(), fold.catalogue, fold.catalogue
    )
    left_out = [first, second, *(past.index[-1:] if fold.counts_repeats else past.index)]
    best = (weights @ similarity.loc[weights.index]).drop(left_out).nlargest(5).index
    assert moves.dropna(subset="after")["title"].tolist() == list(fold.data.item_ids[best])


def test_each_point_of_the_differences_is_one_basket(orders):
    study = placed(orders, "cart")
    runs = [Run(study.spec(name), name) for name in ("together", "popularity")]
    (comparison := Comparison(study, runs, "test", Scoring())).finish()
    points = comparison.user_differences("ndcg", *runs).set_index("user")
    baskets = BOUGHT.groupby("order").agg(start=("time", "min"), size=("item", "nunique"))
    wanted = baskets[(baskets["start"] >= study.options.cut) & (baskets["size"] > 1)]
    assert len(comparison.folds) > 1 and sorted(points.index) == list(wanted.index)
    assert (points["training_items"] <= wanted["size"] // 2).all()


def test_train_sets_the_model_against_the_best_simple_rule(orders):
    study = placed(orders, "cart")
    study.set_sliders({"factors": 1, "regularization": 1})
    said = words(open_page("train"))
    ndcg = study.measure(study.spec("together"), "validation", Scoring(), "ndcg").value
    assert f"\nTogether {ndcg:.3f}  \n" in said
    assert "The model is no better than Bought together" in said


def test_the_money_and_the_downloads_are_those_of_the_baskets(workspace):
    shop = study_of(workspace, csv(LOG.assign(price=2)), basket="order", price="price")
    study = placed(shop, "cart")
    texts = [one.value for one in open_page("data").text]
    assert f"{2 * len(BOUGHT):,}.00 in the baskets, before refunds" in texts
    comparison = Comparison(study, study.floors()[:1], "validation", Scoring())
    assert b"run,basket,given_items," in tables.per_user_csv(comparison)
    assert b"run,basket,item,rank," in tables.recommendations_csv(comparison)
