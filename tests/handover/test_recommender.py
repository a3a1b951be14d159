"""A recommender's lists carry the right ids."""

import numpy as np
import pandas as pd
import pytest

import lmf
from tests.tables import interactions, planted_rows

pytestmark = pytest.mark.filterwarnings("ignore::lmf.DataWarning")
# Item 30 has four users, 20 has three, 40 has two and 10 has one.
OWNED = {1: [30], 2: [30, 20], 3: [30, 20, 40], 4: [30, 20, 40, 10]}
FRAME = pd.DataFrame(
    [(user, item, f"Title {item}") for user, items in OWNED.items() for item in items],
    columns=["user", "item", "title"],
)


@pytest.fixture
def popular():
    return lmf.fit("popularity", lmf.read(FRAME))


def test_ids_are_right_after_a_split_that_leaves_items_out_of_training():
    """Items a and c come only after the cut, so column 0 is b and column 1 is d."""
    rows = [
        *[(user, "d", "2024-01-01") for user in "uvw"],
        *[(user, "b", "2024-01-02") for user in "vw"],
        ("x", "e", "2024-01-03"),
        *[("u", "a", "2024-01-15"), ("v", "c", "2024-01-16")],
        *[("w", "a", "2024-01-25"), ("x", "c", "2024-01-26")],
    ]
    data = lmf.read(pd.DataFrame(rows, columns=["user", "item", "date"]))
    parts = lmf.split(data, "backtest", cut="2024-01-21", horizon=10, windows=1)
    assert list(data.item_ids) == list("abcde")
    found = lmf.fit("popularity", parts).recommend(["x", "u"], k=3)
    assert found[["user", "item", "rank", "score"]].to_numpy().tolist() == [
        ["x", "d", 1, 3.0],
        ["x", "b", 2, 2.0],
        ["u", "b", 1, 2.0],
        ["u", "e", 2, 1.0],
    ]
    model = lmf.make_model("popularity")
    lmf.evaluate(model, parts, stage="validation", metrics=["ndcg"])
    scores = dict(zip(parts.item_ids("validation"), model.score([0])[0], strict=True))
    assert scores == {"b": 2, "d": 3, "e": 1}


@pytest.mark.parametrize("user", [2, "2", 2.0, np.int64(2), " 2", "2.0", [2], pd.Series([2.0])])
def test_an_id_may_be_a_number_or_text(popular, user):
    assert popular.recommend(user).to_numpy().tolist() == [
        ["2", "40", 1, 2.0, "Title 40", False],
        ["2", "10", 2, 1.0, "Title 10", False],
    ]


def test_an_unknown_user_gets_the_marked_fallback_list(popular):
    found = popular.recommend(["02", 3], k=2)
    assert found[["user", "item", "fallback"]].to_numpy().tolist() == [
        ["02", "30", True],
        ["02", "20", True],
        ["3", "10", False],
    ]
    assert found["score"].isna().tolist() == [True, True, False]
    assert popular.recommend([]).empty


def test_with_times_the_fallback_is_the_recent_bestsellers():
    """Three sales of ten weeks ago count 3/1024, and one of today counts 1."""
    rows = [*[(user, "old", "2024-01-01") for user in "uvw"], ("u", "new", "2024-03-11")]
    data = lmf.read(pd.DataFrame(rows, columns=["user", "item", "date"]))
    assert lmf.fit("popularity", data).recommend("nobody")["item"].tolist() == ["new", "old"]


def test_repeats_let_a_list_hold_the_user_s_own_items():
    counted = lmf.fit("popularity", lmf.read(FRAME), repeats="count")
    assert counted.recommend(4, k=2)["item"].tolist() == ["30", "20"]
    assert counted.recommend_for([30], k=2)["item"].tolist() == ["20", "40"]
    assert counted.recommend_for([30], k=2, include_given=True)["item"].tolist() == ["30", "20"]


def test_someone_new_gets_a_list_from_their_items(popular):
    with pytest.warns(lmf.DataWarning, match="left out: 99"):
        found = popular.recommend_for([30, "40", 99])
    assert found["item"].tolist() == ["20", "10"] and not found["fallback"].any()
    assert popular.recommend_for([99])["fallback"].tolist() == [True] * 4
    planted = lmf.fit(lmf.LogisticMF(factors=3), interactions(planted_rows()))
    taste = planted.recommend_for(["i001", "i004", "i007", "i010", "i013"], k=5)["item"]
    assert [int(item[1:]) % 3 for item in taste] == [1] * 5


def test_similar_items_have_the_highest_cosines(popular):
    found = popular.similar_items(20)
    assert found["item"].tolist() == ["30", "40", "10"]
    assert found["score"].tolist() == pytest.approx([3 / 12**0.5, 2 / 6**0.5, 1 / 3**0.5])
    with pytest.raises(lmf.InputError, match="does not know the item 99"):
        popular.similar_items([20, 99])

    planted = lmf.fit(lmf.LogisticMF(factors=3), interactions(planted_rows()))
    other, cosine = planted.similar_items("i002", 1).iloc[0, [1, 3]]
    factors = dict(zip(planted.item_ids, planted.model.item_factors, strict=True))
    one, two = factors["i002"], factors[other]
    assert cosine == pytest.approx(one @ two / np.linalg.norm(one) / np.linalg.norm(two))
    assert int(other[1:]) % 3 == 2


def test_a_later_fit_of_the_same_model_leaves_the_recommender_alone():
    model, data = lmf.LogisticMF(factors=3), interactions(planted_rows())
    recommender = lmf.fit(model, data)
    before = recommender.recommend()
    lmf.evaluate(model, lmf.split(data), metrics=["ndcg"])
    pd.testing.assert_frame_equal(recommender.recommend(), before)
