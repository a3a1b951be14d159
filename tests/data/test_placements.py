"""The product page, the cart and the visit, against a replay in pandas."""

import warnings

import numpy as np
import pandas as pd
import pytest

import lmf
from lmf.data.cases import CaseFold
from lmf.errors import InputError
from lmf.metrics.certainty import interval
from lmf.metrics.registry import measure_windows
from lmf.metrics.top_k import TopK
from lmf.models.base import fit_to
from lmf.models.registry import make_model
from lmf.ranking.rank import rank
from tests.tables import clicked_baskets

pytestmark = pytest.mark.filterwarnings("ignore::lmf.DataWarning")
CUT, HORIZON = pd.Timestamp("2024-03-10"), pd.Timedelta(days=10)
CALENDAR = {"cut": "2024-03-10", "horizon": 10, "windows": 2}
SETUPS = [("product", None), ("cart", None), ("visit", "count"), ("visit", "exclude")]


def read(rows, **options):
    return lmf.read(rows, **{"user": "user", "item": "item", "time": "time"} | options)


def split_of(rows, placement, repeats=None, **options):
    data = read(rows, basket="order")
    return lmf.split(data, placement=placement, repeats=repeats, **CALENDAR | options)


def rankings_of(model, fold):
    return rank(fit_to(make_model(model), fold), fold)


def given_items(fold):
    given = fold.given[fold.audience].tolil()
    names = fold.data.user_ids[fold.audience]
    return {n: set(fold.data.item_ids[items]) for n, items in zip(names, given.rows, strict=True)}


def replayed_cases(later, fold, placement, repeats):
    """Each case's weights and relevant items. Only the random draw is taken from the fold."""
    drawn = given_items(fold)
    for name, basket in later.sort_values("time").groupby("order"):
        items = basket["item"].tolist()
        if placement == "visit":
            for at in range(1, len(items)):
                weights = pd.Series(0.3 ** np.arange(at)[::-1], items[:at]).groupby(level=0).sum()
                if repeats == "count" or items[at] not in items[:at]:
                    yield weights, {items[at]}
        elif len(set(items)) > 1:
            assert drawn[name] < set(items)
            assert len(drawn[name]) == (1 if placement == "product" else len(set(items)) // 2)
            yield pd.Series(1.0, sorted(drawn[name])), set(items) - drawn[name]


def replayed_ndcgs(rows, start, fold, model, placement, repeats):
    rows = rows[rows["quantity"] > 0]
    rows = rows.assign(began=rows.groupby("order")["time"].transform("min"))
    past = rows[rows["time"] < start].drop_duplicates(["order", "item"])
    held = pd.crosstab(past["order"], past["item"])
    age = (start - past.groupby("order")["began"].min()) / pd.Timedelta(days=1)
    pairs = held.mul(0.5 ** (age / 60), axis=0).T @ held
    n, recent = pd.Series(np.diag(pairs), pairs.index), held.mul(0.5 ** (age / 7), axis=0).sum()
    ties = pd.Series(np.argsort(lmf.ranking.rankings.tie_order(len(n), 0)), n.index)
    later = rows[(rows["began"] >= start) & (rows["began"] < start + HORIZON)]
    for weights, relevant in replayed_cases(later, fold, placement, repeats):
        known = weights[weights.index.isin(n.index)]
        scores = held.sum() if len(known) else recent
        if len(known) and model == "together":
            scores = (known / (n[known.index] + 1)) @ pairs.loc[known.index] / (n + 1) ** 0.25
            scores = scores.where(scores > 0, -1 / (n + 1))
        order = pd.DataFrame({"score": scores.astype(np.float32), "tie": ties})
        order = order.sort_values(["score", "tie"], ascending=False).index
        top = [item for item in order if repeats == "count" or item not in weights][:10]
        gain = sum(1 / np.log2(place + 2) for place, item in enumerate(top) if item in relevant)
        yield gain / sum(1 / np.log2(place + 2) for place in range(min(len(relevant), 10)))


@pytest.mark.parametrize("model", ["popularity", "together"])
@pytest.mark.parametrize(("placement", "repeats"), SETUPS)
def test_a_replay_in_pandas_agrees(model, placement, repeats):
    rows = clicked_baskets()
    split = split_of(rows, placement, repeats)
    expected = [
        value
        for number, fold in enumerate(split.folds("test"))
        for value in replayed_ndcgs(rows, CUT + number * HORIZON, fold, model, placement, repeats)
    ]
    found = lmf.evaluate(model, split, metrics=["ndcg"])
    assert found["users"]["evaluated"] == len(expected) > 40
    assert found["metrics"]["ndcg"] == pytest.approx(np.mean(expected), abs=1e-9)


@pytest.mark.parametrize(("placement", "repeats"), SETUPS)
def test_later_clicks_and_baskets_change_no_earlier_list(placement, repeats):
    rows, rng = clicked_baskets(), np.random.default_rng(1)
    began = rows.groupby("order")["time"].transform("min")
    moment = began[began > CUT + HORIZON / 2].min() + pd.Timedelta(seconds=90)
    is_later = (rows["time"] if placement == "visit" else began) > moment
    changed = rows.assign(item=rows["item"].mask(is_later, rng.permutation(rows["item"]) + "x"))
    changed = pd.concat([changed, changed[began > moment].assign(order="0" + rows["order"])])
    earlier = set(rows["order"][began < moment])
    for model in ("together", "lmf", "ease", "random"):
        before, after = (
            rankings_of(model, split_of(table, placement, repeats).fold("test", 0))
            .to_frame(10)
            .loc[lambda lists: lists["user"].str[:5].isin(earlier)]
            .set_index(["user", "rank"])["item"]
            for table in (rows, changed)
        )
        kept = before.index.intersection(after.index)
        is_open = kept.get_level_values("user").str.contains(r"click (?:[4-9]|\d\d)")
        is_open &= kept.get_level_values("user").str[:5] == max(earlier)
        assert len(kept) > 100
        assert before[kept[~is_open]].equals(after[kept[~is_open]])


@pytest.mark.parametrize("model", ["lmf", "ease", "itemknn", "als", "together", "viewed"])
def test_models_beat_the_bestsellers_and_never_list_a_given_item(model):
    fold = split_of(clicked_baskets(), "cart").fold("test")
    own, popular = (rankings_of(name, fold) for name in (model, "popularity"))
    given = given_items(fold)
    assert not any(row.item in given[row.user] for row in own.to_frame(100).itertuples())
    figures = [measure_windows([TopK(one)], "ndcg").value for one in (own, popular)]
    assert figures[0] > 1.3 * figures[1]


def test_viewed_lists_the_latest_click_first():
    rows = clicked_baskets()
    last = {"order": "99999", "user": "u0", "quantity": 1}
    times = CUT + pd.to_timedelta(np.arange(6), "min")
    visit = pd.DataFrame(last | {"item": ["i1", "i1", "i1", "i9", "i20", "i3"], "time": times})
    fold = split_of(pd.concat([rows, visit]), "visit", "count").fold("test", 0)
    lists = rankings_of("viewed", fold).to_frame(3)
    assert lists["item"][lists["user"] == "99999, click 6"].tolist() == ["i20", "i9", "i1"]


def test_an_interval_counts_a_user_once_with_all_their_baskets():
    rows = clicked_baskets().dropna()
    copies = pd.concat([rows.assign(order=rows["order"] + letter) for letter in "abcd"])

    def width(table):
        top_k = TopK(rankings_of("popularity", split_of(table, "visit", "count").fold("test")))
        low, high = interval(measure_windows([top_k], "ndcg").tally)
        return high - low

    assert width(copies) == pytest.approx(width(rows))
    assert width(copies.assign(user=copies["order"])) < 0.7 * width(rows)


def test_a_bot_gives_at_most_a_hundred_cases():
    rows = clicked_baskets()
    times = CUT + pd.to_timedelta(np.arange(50_000), "s")
    bot = pd.DataFrame({"order": "bot", "item": rows["item"].sample(50_000, replace=True).array})
    rows = pd.concat([rows, bot.assign(user=None, time=times, quantity=1)])
    with pytest.warns(lmf.DataWarning, match="first 100 rows"):
        fold = split_of(rows, "visit", "count").fold("test", 0)
    assert fold.data.user_ids[fold.audience].str.startswith("bot").sum() == 99


def test_without_a_column_time_makes_the_baskets():
    minutes = [0, 0, 29, 59, 59, 60]
    rows = pd.DataFrame({"user": "a", "item": list("pqrstu"), "time": CUT})
    rows["time"] += pd.to_timedelta(minutes, "min")
    for placement, expected in (("cart", [0, 0, 1, 2, 2, 3]), ("visit", [0, 0, 0, 1, 1, 1])):
        with pytest.warns(lmf.DataWarning, match="no basket column"):
            split = lmf.split(read(rows), "holdout", placement=placement)
        assert split.baskets.of_row.tolist() == expected


def test_without_times_whole_baskets_are_held_out_at_random():
    rows = clicked_baskets().drop(columns="time")
    data = lmf.read(rows, user="user", item="item", basket="order")
    first, second = (lmf.split(data, placement="cart", seed=seed) for seed in (0, 1))
    parts = [set(first.to_frame(part)["user"]) for part in ("train", "validation", "test")]
    assert first.method == "holdout" and sum(map(len, parts)) == len(set.union(*parts))
    assert parts[2] != set(second.to_frame("test")["user"])


def test_clicks_by_users_who_never_return_start_on_the_visit():
    rows = clicked_baskets(baskets=1500)
    assert lmf.split(read(rows)).options.placement == "home"
    visits = read(rows.assign(user=rows["order"]))
    assert isinstance(lmf.split(visits).fold("test"), CaseFold)
    assert lmf.split(visits).options.placement == "visit"
    assert lmf.split(visits, "holdout").options.placement == "home"


@pytest.mark.parametrize(
    ("change", "options", "placement", "cause"),
    [
        (lambda rows: rows[["user", "item"]], {}, "cart", "no basket column and no times"),
        (lambda rows: rows.drop_duplicates("order"), {"basket": "order"}, "cart", "only one item"),
        (lambda rows: rows.drop(columns="time"), {"basket": "order"}, "visit", "no times"),
        (lambda rows: rows.assign(time=rows["time"].dt.date), {}, "visit", "not clicks in order"),
        (
            lambda rows: rows.assign(order=rows["order"].str[-1]),
            {"basket": "order"},
            "cart",
            "shared",
        ),
    ],
)
def test_unusable_baskets_get_the_cause(change, options, placement, cause):
    data = lmf.read(change(clicked_baskets()), user="user", item="item", **options)
    with pytest.raises(InputError, match=cause):
        lmf.split(data, placement=placement)


def test_one_shared_basket_id_is_divided_and_named():
    rows = clicked_baskets().dropna()
    one, other = rows.drop_duplicates("user")["order"][:2]
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        split = split_of(rows.replace({"order": {other: one}}), "cart")
    assert any(f"shared by several users, such as {one}" in str(n.message) for n in notices)
    assert len(split.baskets) == rows["order"][rows["quantity"] > 0].nunique()


def test_what_does_not_apply_says_why():
    split = split_of(clicked_baskets(), "product")
    assert "history" in lmf.evaluate("lmf", split)["undefined"]["churn"]
    with pytest.raises(InputError, match="BPR has no fold-in"):
        lmf.evaluate("bpr", split)
