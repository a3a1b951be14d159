import numpy as np
import pandas as pd
import pytest

from lmf import evaluate, read, split
from lmf.data.fold import Fold
from lmf.data.split_options import METHODS
from lmf.errors import InputError
from lmf.models.registry import make_model
from tests.shop import shop_log
from tests.tables import fold_of, interactions, planted_rows


def pairs(frame):
    return set(zip(frame["user"], frame["item"], strict=True))


@pytest.mark.parametrize("method", METHODS)
def test_parts_add_up_to_the_input(method):
    rows = planted_rows()
    parts = [
        pairs(split(interactions(rows), method).to_frame(p))
        for p in ("train", "validation", "test")
    ]
    assert all(parts)
    assert sum(map(len, parts)) == len(rows)
    assert set.union(*parts) == {row[:2] for row in rows}


def test_holdout_is_70_10_20_of_each_user():
    divided = split(interactions(planted_rows(each=20)), "holdout")
    for part, size in (("train", 14), ("validation", 2), ("test", 4)):
        assert set(divided.to_frame(part)["user"].value_counts()) == {size}


def test_a_user_with_one_item_stays_in_training():
    rows = [("u1", i) for i in "abc"] + [("u2", "a")] + [("u3", i) for i in "abc"]
    divided = split(interactions(rows), "leave-one-out")
    assert divided.sizes == {"train": 3, "validation": 2, "test": 2}
    assert divided.fold("test").held_out_counts.tolist() == [1, 0, 1]


def test_leave_last_out_takes_the_latest_two():
    rows = [("u", "a", 1, 30), ("u", "b", 1, 10), ("u", "c", 1, 20), ("u", "d", 1, np.nan)]
    divided = split(interactions(rows), "leave-last-out")
    assert pairs(divided.to_frame("test")) == {("u", "a")}
    assert pairs(divided.to_frame("validation")) == {("u", "c")}


def test_a_cut_in_time_never_trains_on_the_future():
    divided = split(interactions([(n % 7, n, 1, n // 2) for n in range(100)]), "time")
    train, validation, test = (divided.to_frame(p)["time"] for p in ("train", "validation", "test"))
    assert divided.sizes == {"train": 70, "validation": 10, "test": 20}
    assert train.max() < validation.min() and validation.max() < test.min()


def test_the_test_fold_trains_on_train_and_validation():
    divided = split(interactions(planted_rows(users=10, each=10)))
    folds = [divided.fold("validation"), divided.fold("test"), Fold.whole(divided.data)]
    assert [fold.train.nnz for fold in folds] == [70, 80, 100]


@pytest.mark.parametrize("method", [method for method in METHODS if method != "backtest"])
def test_a_given_test_file_is_the_test_part_and_changes_nothing_else(method):
    rows = planted_rows(users=12, each=16)
    parts = []
    for test in ([("u000", "new", 1, 5)], [("cold", "i000", 2, 6), ("u001", "a", 1, 7)]):
        divided = split(fold_of(rows, test).data, method)
        assert pairs(divided.to_frame("test")) == {row[:2] for row in test}
        parts.append(pairs(divided.to_frame("validation")))
    assert parts[0] == parts[1] != set()


def test_cold_users_and_items_are_counted():
    fold = fold_of([("u1", "a"), ("u2", "b")], [("u1", "b"), ("u3", "a"), ("u2", "z")])
    assert (fold.cold_users, fold.cold_items) == (1, 1)
    assert fold.train.shape == (2, 2)


@pytest.mark.parametrize(
    ("rows", "method", "cause"),
    [
        ([("u1", "a"), ("u2", "b")], "holdout", "only one item"),
        ([("u1", "a"), ("u1", "b")], "time", "needs a time column"),
        ([("u1", "a", 1, 5), ("u1", "b", 1, 5)], "time", "have the same time"),
    ],
)
def test_an_impossible_split_names_its_cause(rows, method, cause):
    with pytest.raises(InputError, match=cause):
        split(interactions(rows), method).fold("test")


MILK = [("milk", 1), ("tea", 2), ("jam", 3), ("rye", 4), ("milk", 5)]


def purchases(rows):
    table = [("u", item, 1, f"2024-{month:02}-01") for item, month in rows]
    return read(pd.DataFrame(table, columns=["user", "item", "quantity", "time"]))


def sides(fold):
    frame = fold.data.to_frame().set_index("item")["r"]
    return frame[fold.is_train].to_dict(), list(frame[fold.is_held_out].index)


def test_leave_last_out_keeps_an_item_bought_earlier_in_training_without_its_later_rows():
    divided = split(purchases(MILK), "leave-last-out", repeats="exclude")
    assert sides(divided.fold("test")) == ({"milk": 1, "tea": 1, "jam": 1}, ["rye"])
    assert sides(divided.fold("validation")) == ({"milk": 1, "tea": 1}, ["jam"])


def test_leave_last_out_holds_out_the_last_row_when_repeats_count():
    divided = split(purchases(MILK), "leave-last-out", repeats="count")
    assert sides(divided.fold("test")) == ({"milk": 1, "tea": 1, "jam": 1, "rye": 1}, ["milk"])


def test_a_cut_in_time_divides_rows_and_not_pairs():
    rows = [*MILK, ("milk", 6), ("egg", 7), ("ham", 8), ("milk", 9), ("oil", 10)]
    trained = {"milk": 3, "tea": 1, "jam": 1, "rye": 1, "egg": 1, "ham": 1}
    for repeats, held in (("exclude", ["oil"]), ("count", ["milk", "oil"])):
        assert sides(split(purchases(rows), "time", repeats=repeats).fold("test")) == (
            trained,
            held,
        )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("repeats", ["exclude", "count"])
def test_leave_last_out_trains_on_nothing_later_than_the_held_out_item(seed, repeats):
    log = shop_log(seed, rows=900).assign(quantity=1)
    fold = split(read(log), "leave-last-out", repeats=repeats).fold("test")
    frame = fold.data.to_frame()
    last = log if repeats == "count" else log.sort_values("time").drop_duplicates(["user", "item"])
    last = last.loc[last.groupby("user")["time"].idxmax()]
    assert pairs(frame[fold.is_held_out]) == pairs(last)
    earlier = log[log["time"] < log["user"].map(last.set_index("user")["time"])]
    trained = frame[fold.is_train].set_index(["user", "item"])["r"]
    assert trained.to_dict() == earlier.groupby(["user", "item"]).size().to_dict()


@pytest.mark.parametrize(
    ("method", "folds", "each"), [("holdout", 3, 10), ("holdout", 5, 9), ("leave-one-out", 4, 1)]
)
def test_folds_are_disjoint_test_parts_that_leave_validation_alone(method, folds, each):
    divided = split(interactions(planted_rows(users=20, each=50)), method, folds=folds)
    tests = divided.folds("test")
    held = np.array([fold.is_held_out for fold in (*tests, divided.fold("validation"))])
    assert len(tests) == folds and held.sum(axis=0).max() == 1
    for fold in tests:
        assert set(fold.held_out_counts) == {each} and (fold.is_train != fold.is_held_out).all()


def test_folds_are_pooled_over_all_their_cases():
    divided = split(interactions(planted_rows()), "leave-one-out", folds=3)
    found = evaluate(make_model("popularity"), divided, metrics=["hr", "item_coverage"])
    for key, value in found["metrics"].items():
        assert value == pytest.approx(np.mean([fold["metrics"][key] for fold in found["windows"]]))
    single = evaluate(
        make_model("popularity"), split(divided.data, "leave-one-out"), metrics=["hr"]
    )
    assert found["windows"][0]["metrics"]["hr"] == single["metrics"]["hr"]
    assert np.ptp(found["intervals"]["hr"]) < np.ptp(single["intervals"]["hr"])


def test_sizes_count_the_rows_of_each_part_with_folds_too():
    divided = split(interactions(planted_rows()), folds=5)
    assert divided.sizes == {part: len(divided.to_frame(part)) for part in divided.sizes}


@pytest.mark.parametrize("method", ["time", "leave-last-out"])
def test_the_minimums_of_a_split_in_time_count_only_training_rows(method):
    """With no repeats at all. Five users have the item "late", but just one of them early."""
    rows = [(user, item, 1_700_000_000 + item) for user in range(5) for item in range(1, 10)]
    rows += [(user, "late", 1_700_000_000 + 20 * bool(user)) for user in range(5)]
    data = read(pd.DataFrame(rows, columns=["user", "item", "time"]), min_per_item=3)
    assert "late" in data.item_ids and "late" not in split(data, method).item_ids("validation")
