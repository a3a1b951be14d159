import re
from math import log2

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

import lmf
from lmf.data.fold import Fold
from lmf.data.split import divide
from lmf.data.split_options import SplitOptions
from lmf.errors import InputError
from lmf.explain import one_item, one_user, users
from lmf.explain.formulas import worked_formula
from lmf.explain.moves import moves
from lmf.metrics.registry import COUNTED_REPEATS, FOLD_IN, METRICS, PRICES
from lmf.metrics.scoring import Scoring
from lmf.metrics.top_k import TopK
from lmf.models.baselines.neighbours import ItemKNN
from lmf.models.logistic.model import LogisticMF
from lmf.models.registry import make_model
from lmf.ranking.rank import rank
from tests.ingest.files import reading
from tests.metrics.examples import judge, rows_of
from tests.shop import WINDOWS, shop_log
from tests.tables import fold_of, planted_rows


@pytest.fixture(scope="module")
def fold():
    rows = planted_rows()
    return fold_of([row for n, row in enumerate(rows) if n % 4], rows[::4])


@pytest.fixture(scope="module")
def model(fold):
    return LogisticMF(factors=6).fit(fold.train)


@pytest.mark.parametrize(
    "settings",
    [{}, {"confidence": "log"}, {"regularization": 0.5}, {"regularization_exponent": 0.5}],
)
def test_the_parts_add_up_to_the_score(fold, settings):
    model = LogisticMF(factors=6, **settings).fit(fold.train)
    for user, item in ((0, 3), (17, 40), (119, 0)):
        found = model.explain(fold.train, user, item)
        parts = found.history.sum() + found.all_items + found.user_bias + found.item_bias
        score = model.fold_in(fold.train[user])[0, item]
        assert [parts, found.score] == pytest.approx([score, score], abs=2e-4)
        assert one_user.causes(found, fold, user)["end"].iloc[-1] == pytest.approx(score, abs=2e-4)


def test_a_history_item_contributes_what_the_formula_says(fold):
    model = LogisticMF(factors=6, alpha=2, regularization=5, confidence="linear").fit(fold.train)
    history, y = fold.train[4], model.item_factors
    j, r = history.indices[1], history.data[1]
    p = 1 / (1 + np.exp(-model.fold_in(history)[0, j]))
    expected = 2 * r * (1 - p) * (y[j] @ y[9]) / 5
    assert model.explain(fold.train, 4, 9).history[1] == pytest.approx(expected, rel=1e-3)


def test_no_lambda_no_explanation():
    pairs = csr_matrix(np.eye(3))
    with pytest.raises(InputError, match="lambda is above 0"):
        LogisticMF(2, regularization=0).fit(pairs).explain(pairs, 0, 1)


def arithmetic(latex):
    """The value of a step that holds only numbers."""
    text = re.sub(r"\\underbrace{(.*?)}_{.*?}}", r"\1", latex)
    text = re.sub(r"\\log_2 (\d+)", r"log2(\1)", text).replace(r"\cdot", "*")
    text = text.replace(r" \left", "*").replace(r"\right", "")
    text = text.replace(r"\frac{", "(").replace("}{", ")/(").replace("}", ")")
    return eval(text, {"log2": log2})


NO_ARITHMETIC = ("hr", "user_coverage", "gini")


@pytest.fixture(scope="module")
def shop_rankings():
    """With prices, and repeats that count."""
    data = reading(shop_log().to_csv(index=False), price="price").data
    fold = divide(data, SplitOptions("backtest", repeats="count", **WINDOWS)).fold("test")
    return rank(LogisticMF(factors=6).fit(fold.train), fold)


@pytest.mark.parametrize(
    "key", [key for key, m in METRICS.items() if m.needs != FOLD_IN and key not in NO_ARITHMETIC]
)
def test_the_numbers_filled_in_give_the_figure_shown(fold, model, shop_rankings, key):
    of_a_shop = METRICS[key].needs in (PRICES, COUNTED_REPEATS)
    top_k = TopK(shop_rankings if of_a_shop else rank(model, fold), Scoring(k=20, gain="linear"))
    lines = [line for row in range(40) if (line := worked_formula(top_k, row, key))]
    assert len(lines) > 30
    for line in lines:
        *_, step, result = line.split(" = ")
        shown = re.search(r"[\d.]+", result).group()
        value = arithmetic(step) * (100 if "%" in result else 1)
        assert value == pytest.approx(float(shown), abs=1.1 * 10.0 ** -len(shown.split(".")[1]))


def test_a_long_sum_is_shortened_and_a_skipped_user_has_none():
    top_k = judge({"a": "ABCDEFG", "b": "A"}, {"a": "ABCDEFG"}, {"b": "Z"}, k=7)
    middle = r"\underbrace{0.617}_{\text{3 more terms}}"  # 1/4 + 1/5 + 1/6
    assert middle + r" + \frac{1}{7} = \mathbf{2.593}" in worked_formula(top_k, 0, "arhr")
    assert worked_formula(top_k, 1, "arhr") is None


def test_a_long_dcg_shows_that_a_position_was_missed():
    top_k = judge({"a": "ABCDZEFGHI"}, {"a": "ABCDEFGHIJ"}, k=10)
    dcg, idcg = (worked_formula(top_k, 0, key).split(" = ")[1] for key in ("dcg", "idcg"))
    assert "5 more terms" in dcg and "6 more terms" in idcg
    assert arithmetic(idcg) - arithmetic(dcg) == pytest.approx(1 / log2(6), abs=0.001)


def test_the_held_out_table_has_the_ratings():
    top_k = judge({"a": "BA"}, {"a": {"A": 2, "B": 5}})
    table = one_user.held_out(top_k, 0)
    assert table[["title", "rating"]].values.tolist() == [["B", 5], ["A", 2]]


def test_the_rules_that_pick_a_user():
    own, other = np.array([np.nan, 0, 0, 0.2, 0.6, 0.9]), np.array([0, 0, 0.7, 0.2, 0.6, 0.5])
    assert (users.best(own, 1), users.worst(own, 1)) == (5, 1)
    assert (users.best(own, -1), users.worst(own, -1)) == (1, 5)
    assert users.most_changed(own, other) == 2
    assert (users.typical(own), users.typical_with_hit(own, np.nan_to_num(own))) == (3, 4)
    assert users.typical_with_hit(own, np.zeros(6)) == 3


def test_moves_between_two_lists():
    table = moves([0, 1, 2], [2, 3, 0], "ABCD").fillna(0).set_index("title")
    assert table.T.to_dict("list") == {
        "C": [3, 1, "stays"],
        "D": [0, 2, "enters"],
        "A": [1, 3, "stays"],
        "B": [2, 0, "leaves"],
    }


def test_what_if_follows_the_edit_and_never_lists_an_edited_item():
    train = {"me": "A", "u1": "AB", "u2": "AB", "u3": "XY", "u4": "XY", "u5": "CZ"}
    fold = fold_of(rows_of(train), [("me", "B")])
    knn, past, (a, x) = ItemKNN().fit(fold.train), one_user.history(fold, 0), (0, 3)

    def changes(past, added, removed):
        table = one_user.what_if(knn, fold, past, added, removed, k=1).moves
        return dict(zip(table["title"], table["change"], strict=True))

    assert changes(past, [], []) == {"B": "stays"}
    assert changes(past, [x], [a]) == {"Y": "enters", "B": "leaves"}
    assert changes(past.head(0), [x], [])["Y"] != "leaves"


def test_search_takes_text_as_text_and_an_id_first():
    titles = np.array(["Up (2009)", "A 3.* b", "Up (2009)"], object)
    fold = fold_of(rows_of({"a": "123", "b": "23", "c": "2"}), [("c", "1")], titles=titles)
    assert one_item.search(fold, "(2009 up").tolist() == [2, 0]
    assert one_item.search(fold, ".*").tolist() == [1]
    assert one_item.search(fold, "3").tolist() == [2, 1]
    labels = one_item.distinct_labels(fold, np.arange(3))
    assert labels == {0: "Up (2009) · 1", 1: "A 3.* b", 2: "Up (2009) · 3"}


def test_accents_do_not_matter_to_a_search():
    titles = np.array(["Léon (1994)", "Leone", "기생충"], object)
    fold = fold_of(rows_of({"a": "123", "b": "23", "c": "2"}), [("c", "1")], titles=titles)
    for text in ("leon", "LÉON"):
        assert one_item.search(fold, text).tolist() == [1, 0]
    assert one_item.search(fold, "기생").tolist() == [2]
    labels = one_item.typeable_labels(fold, np.arange(3))
    assert labels == {0: "Léon (1994) · Leon", 1: "Leone", 2: "기생충"}


def test_neighbours_share_the_planted_taste(fold, model):
    for unit in (one_item.directions(model), None):
        nearest = one_item.neighbours(fold, 0, unit)["title"].head(5)
        assert all(int(title[1:]) % 3 == 0 and title != "i000" for title in nearest)


def test_a_large_catalogue_is_sampled_but_keeps_the_chosen_item(fold, model, monkeypatch):
    monkeypatch.setattr(one_item, "MOST_ON_MAP", 30)
    monkeypatch.setattr(one_item, "MOST_IN_SCATTER", 20)
    unit, rare = one_item.directions(model), one_item.by_popularity(fold)[-2]
    points = one_item.map_points(fold, unit, one_item.lay_out(fold, unit), rare, fold.catalogue)
    assert len(points) == 31 and points.index[points["chosen"]].tolist() == [rare]
    rankings = rank(model, fold)
    table = one_item.popularity_and_exposure(TopK(rankings), rare)
    assert len(table) <= 21 and table.index[table["chosen"]].tolist() == [rare]
    assert table["lists"].tolist() == [(rankings.items[:, :10] == i).sum() for i in table.index]


def test_a_brush_may_be_drawn_either_way():
    points = pd.DataFrame({"x": [0, 1, 1], "y": [1, 1, 5]})
    assert one_item.inside(points, {"x": [0.5, 2], "y": [2, 0]}).index.tolist() == [1]


def test_what_if_names_the_risers_and_says_when_popularity_outweighs_the_history(fold, model):
    nobody, item = one_user.history(fold, 0).head(0), int(fold.catalogue[0])
    found = one_user.what_if(model, fold, nobody, [item], [], 10)
    # The planted tastes are the item's number modulo 3.
    assert [int(title[1:]) % 3 for title in found.risers["title"]] == [0] * 5
    assert (found.risers["after"] < found.risers["before"]).all()
    plain = one_user.what_if(make_model("popularity").fit(fold.train), fold, nobody, [item], [], 10)
    assert (plain.popular, plain.is_mostly_popular, len(plain.risers)) == (10, True, 0)


def test_a_new_user_with_three_family_films_gets_more_of_them_at_the_defaults():
    recommender = lmf.fit("lmf", movies := lmf.read("sample:movies"))
    fold, seen = Fold.whole(movies), ["1", "6377", "4306"]  # Toy Story, Finding Nemo and Shrek.
    items = fold.catalogue[fold.item_ids.get_indexer(seen)]
    found = one_user.what_if(
        recommender.model, fold, one_user.history(fold, 0).head(0), items, [], 10
    )
    titles = recommender.recommend_for(seen)["title"].tolist()
    assert found.moves.dropna(subset="after")["title"].tolist() == titles
    assert {"Monsters, Inc. (2001)", "Incredibles, The (2004)"} <= set(titles)
