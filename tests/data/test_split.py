import numpy as np
import pytest

from lmf.api import split
from lmf.data.fold import Fold
from lmf.data.split_options import METHODS
from lmf.errors import InputError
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
    divided = split(interactions(planted_rows(each=20)))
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


@pytest.mark.parametrize("method", METHODS)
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
        ([("u1", "a", 1, 5), ("u1", "b", 1, 5)], "time", "share one time"),
    ],
)
def test_an_impossible_split_names_its_cause(rows, method, cause):
    with pytest.raises(InputError, match=cause):
        split(interactions(rows), method).fold("test")
