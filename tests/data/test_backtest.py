"""Backtests against a replay in pandas, and against changes to the future."""

import re

import numpy as np
import pandas as pd
import pytest

import lmf
from lmf.metrics.segments import column_segments
from lmf.models.registry import MODELS
from lmf.ranking.fallback import fallback_order
from lmf.study.training import train
from tests.cli.commands import lmf as command
from tests.shop import CUTS, WINDOWS, replay, shop_log

pytestmark = pytest.mark.filterwarnings("ignore::lmf.errors.DataWarning")
LOG = shop_log()
DATA = lmf.read(LOG, price="price", segment="country")
KEYS = ["hr", "precision", "recall", "ndcg", "revenue"]


@pytest.mark.parametrize("fallback", ["recent", "none"])
@pytest.mark.parametrize("repeats", ["exclude", "count"])
@pytest.mark.parametrize("model", ["popularity", "recent", "repeat"])
def test_a_replay_in_pandas_agrees(model, repeats, fallback):
    keys = KEYS + ["recall_repeat", "recall_new"] * (repeats == "count")
    parts = lmf.split(DATA, "backtest", repeats=repeats, fallback=fallback, **WINDOWS)
    found = lmf.evaluate(lmf.make_model(model), parts, metrics=keys, k=5)
    cases = replay(LOG, model, repeats, fallback)

    def agree(figures, rows):
        means = rows[keys].mean().dropna().to_dict()
        return {k: v for k, v in figures.items() if v is not None} == pytest.approx(means, abs=1e-9)

    assert agree(found["metrics"], cases) and found["users"]["evaluated"] == cases["user"].nunique()
    for window, (cut, rows) in zip(found["windows"], cases.groupby("cut"), strict=True):
        assert (window["start"], window["users"]) == (f"{cut:%Y-%m-%d}", len(rows))
        assert agree(window["metrics"], rows)
    segments = {segment["name"]: segment for segment in found["segments"]}
    assert cases["new"].sum() == segments["New"]["users"] > 5 and segments["New"]["small"]
    assert agree(segments["New"]["metrics"], cases[cases["new"]])
    koreans = LOG.query("country == 'Korea'")["user"]
    assert agree(segments["Korea"]["metrics"], cases[cases["user"].isin(koreans)])


def with_another_future(log, cut, rng):
    """Rows from the cut on are deleted, changed and added, with new users, items and groups."""
    past, future = (
        log[log["time"] < cut],
        log[log["time"] >= cut].sample(frac=0.6, random_state=rng),
    )
    size = len(future)
    changed = future.assign(quantity=rng.choice([-50, -1, 1, 900], size), country="Peru")
    added = future.assign(
        user=rng.choice([*log["user"].unique(), "a newcomer", "u10b"], size),
        item=rng.choice([*log["item"].unique(), "a novelty", "i10b"], size),
        time=cut + pd.to_timedelta(rng.choice([0, 1, 5, 400], size), "D"),
    )
    return pd.concat([added, past, changed], ignore_index=True)


def what_returning_users_get(log, cut, model, repeats, reading):
    data = lmf.read(log, segment="country", **reading)
    fold = lmf.split(data, "backtest", cut=cut, horizon=20, windows=1, repeats=repeats).fold("test")
    fitted = lmf.make_model(*model)
    lists = train(fitted, fold).rankings.to_frame(10)
    returning = fold.audience[~fold.is_new]
    groups = dict(zip(fold.data.user_ids[returning], fold.data.segments[returning], strict=True))
    modelled = fold.data.user_ids[fold.users]
    bestsellers = fold.data.item_ids[fold.catalogue[fallback_order(fold)]]
    return (
        lists[lists["user"].isin(modelled)].to_dict("list"),
        {user: groups[user] for user in modelled},
        list(bestsellers),
        fitted.params,
    )


FADING = ("lmf", "itemknn", "ease", "als", "bpr")


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "model",
    [*((name, {}) for name in MODELS), *((name, {"half_life": 20}) for name in FADING)],
    ids=str,
)
def test_no_row_from_the_start_onwards_changes_a_returning_user_s_list(model, seed):
    rng = np.random.default_rng([seed, len(str(model))])
    log, cut = shop_log(seed, rows=1200), CUTS[rng.integers(3)]
    reading = {"half_life": 45, "min_per_user": 4, "min_per_item": 4}
    if seed % 2:
        reading |= {"value_kind": "rating", "low_ratings": "shift", "min_rating": -1}
    setup = (cut, model, rng.choice(["count", "exclude"]), reading)
    before = what_returning_users_get(log, *setup)
    assert len(set(before[0]["user"])) > 20
    assert what_returning_users_get(with_another_future(log, cut, rng), *setup) == before


def test_the_default_windows_end_with_the_last_day():
    found = lmf.evaluate(lmf.make_model("recent"), lmf.split(DATA, "backtest"), metrics=["hr"])
    assert f"{LOG['time'].max():%Y-%m-%d}" == "2024-06-29"
    assert [(window["start"], window["end"]) for window in found["windows"]] == [
        ("2024-04-01", "2024-05-01"),
        ("2024-05-01", "2024-05-31"),
        ("2024-05-31", "2024-06-30"),
    ]


def test_a_half_life_fades_each_row_and_keeps_the_mean():
    rows = [("a", "x", 3, "2024-01-01"), ("a", "x", 1, "2024-01-11"), ("b", "y", 4, "2024-01-11")]
    rows += [("a", "y", 1, "2024-01-21")]
    data = lmf.read(pd.DataFrame(rows, columns=["user", "item", "quantity", "time"]))
    fold = lmf.split(data, "backtest", cut="2024-01-21", horizon=1).fold("test")
    faded = lmf.make_model("ease", {"half_life": 10}).training_matrix(fold)
    # 3/4 + 1/2 and 4/2, scaled back to a total of 8.
    assert faded.data == pytest.approx(np.array([1.25, 2]) * 8 / 3.25)


@pytest.mark.parametrize("value", ["quantity", "rating"])
def test_a_models_half_life_replaces_that_of_the_reading(value):
    rows = [("a", "x", 4, "2024-01-01"), ("b", "y", 4, "2024-01-11"), ("a", "y", 1, "2024-01-21")]
    data = lmf.read(pd.DataFrame(rows, columns=["user", "item", value, "time"]), half_life=5)
    fold = lmf.split(data, "backtest", cut="2024-01-21", horizon=1).fold("test")
    # The rows are 20 and 10 days old: 4/16 and 4/4 when read, and 4/4 and 4/2 for the model.
    assert fold.train.data == pytest.approx([0.25, 1])
    for model, half_life, ratio in (("ease", 5, 4), ("ease", 10, 2), ("bpr", 10, 2)):
        faded = lmf.make_model(model, {"half_life": half_life}).training_matrix(fold)
        assert faded.data[1] / faded.data[0] == pytest.approx(ratio)


def test_an_interval_resamples_users_with_all_their_windows():
    """Users who do the same in every window must give the interval of one window."""
    rows = [
        (f"u{user}", f"i{user % 2 * user}", f"2024-0{month}-0{1 + month}")
        for user in range(40)
        for month in range(1, 6)
    ]
    data = lmf.read(pd.DataFrame(rows, columns=["user", "item", "time"]))
    intervals = [
        lmf.evaluate(
            lmf.make_model("popularity"),
            lmf.split(
                data, "backtest", cut="2024-03-01", horizon=31, windows=windows, repeats="count"
            ),
            k=1,
        )["intervals"]["hr"]
        for windows in (1, 3)
    ]
    assert intervals[0] == intervals[1] and intervals[0][0] < 0.4 < 0.6 < intervals[0][1]


def test_groups_are_ordered_by_their_users_and_not_by_their_windows():
    regulars = [
        (user, "Few", day) for user in "ab" for day in ("01-01", "04-20", "05-05", "05-25", "06-15")
    ]
    visitors = [(user, "Many", "05-05") for user in "cde"]
    rows = pd.DataFrame(regulars + visitors, columns=["user", "country", "time"])
    data = lmf.read(rows.assign(item="x", time="2024-" + rows["time"]), segment="country")
    groups = column_segments(*lmf.split(data, "backtest", repeats="count", **WINDOWS).folds("test"))
    assert [(group.name, group.users) for group in groups] == [("Many", 3), ("Few", 2)]


def test_the_long_tail_of_a_segment_column_is_grouped():
    data = lmf.read(LOG.assign(country="Land " + LOG["user"].str[-1]), segment="country")
    fold = lmf.split(data).fold("test")
    groups = column_segments(fold)
    assert len(groups) == 8 and groups[-1].name == "Other" and "small group" in groups[0].label
    assert sum(group.users for group in groups) == fold.evaluated.sum()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--split backtest --time none", "needs a time column.*--time"),
        ("--model recent --time none", "Recent bestsellers needs times.*--time"),
        ("--set half_life=9 --time none", "A half-life needs times"),
        ("--split backtest --cut 2030-01-01", "outside the data, which runs from 2024-01-01 to"),
        ("--split backtest --cut 2023-01-01", "outside the data"),
        ("--split backtest --cut 1/2/2024", "must be a date such as"),
        (
            "--split backtest --cut 2024-06-01 --horizon 30 --windows 2",
            "1 Jul – 30 Jul 2024 is empty",
        ),
        ("--split backtest --horizon 100 --windows 2", "nothing to train on.*--windows"),
        ("--split backtest --horizon 0", "horizon must be a whole number from 1"),
        ("--split holdout --cut 2024-05-01", "apply only to a backtest.*--split backtest"),
        ("--split holdout --repeats count", "only in a time-based split"),
        ("--split time --folds 3", "Folds work only with holdout or leave-one-out"),
        ("--price country", "price on line 2 is [A-Z]\\w+, which is not a number.*--price"),
        ("--price price --revenue price", "Choose just one"),
        ("--segment region", "no column region"),
    ],
)
def test_bad_input_names_the_cause_and_the_fix(tmp_path, flags, cause):
    LOG.to_csv(tmp_path / "shop.csv", index=False)
    code, _, error = command("evaluate", tmp_path / "shop.csv", *flags.split())
    assert code == 2 and re.search(f"Error: .*{cause}", error), error


def test_a_split_that_ignores_time_names_the_flag(tmp_path):
    LOG.to_csv(tmp_path / "shop.csv", index=False)

    def notices(*flags):
        quick = ("--model", "popularity", "--metrics", "hr")
        return command("evaluate", tmp_path / "shop.csv", *quick, *flags)[2]

    assert "(--split backtest)" in notices("--split", "holdout")
    assert "--split" not in notices()
    with pytest.warns(UserWarning, match="run a backtest"):
        lmf.split(DATA, "holdout")
