import pandas as pd
import pytest

from lmf.errors import InputError
from lmf.ranking.imported import import_lists
from tests.tables import fold_of

FOLD = fold_of([("u", "a"), ("v", "b")], [("u", "b"), ("v", "c")])


def lists(rows, order="score"):
    return pd.DataFrame(rows, columns=["user", "item", order])


def test_lists_are_cleaned_and_everything_left_out_is_told():
    rows = [("u", "a", 9), ("u", "new", 8), ("u", "b", 1), ("u", "b", 7), ("stranger", "a", 1)]
    rankings, notices = import_lists(lists(rows), FOLD)
    assert rankings.to_frame(10).values.tolist() == [["u", "new", 1, 8], ["u", "b", 2, 7]]
    assert rankings.position.tolist() == [2, 0]
    for cause, notice in zip(
        ("skipped: 1", "1, in 1 of 4 rows", "Repeated", "training items", "no list"),
        notices,
        strict=True,
    ):
        assert cause in notice


def test_a_low_rank_comes_first():
    rankings, _ = import_lists(lists([("u", "c", 2), ("u", "b", 1)], "rank"), FOLD)
    assert rankings.to_frame(10)["item"].tolist() == ["b", "c"]


def test_the_files_order_breaks_no_tie():
    rows = [("u", item, 1) for item in "bcdefg"]
    forward, backward = (import_lists(lists(r), FOLD)[0].items for r in (rows, rows[::-1]))
    assert (forward == backward).all()


def test_lists_for_other_users_are_refused():
    with pytest.raises(InputError, match="None of the users"):
        import_lists(lists([("x", "a", 1)]), FOLD)
