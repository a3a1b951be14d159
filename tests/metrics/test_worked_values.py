"""Every expected figure here was worked out on paper."""

from math import sqrt

import numpy as np
import pytest
from pytest import approx

from lmf.errors import InputError
from lmf.metrics import breakdowns, segments
from lmf.metrics.ceilings import ceiling
from lmf.metrics.conventions import by_convention
from lmf.metrics.ratings import hit_rate_by_rating
from lmf.metrics.registry import METRICS, measure
from lmf.metrics.scoring import Scoring
from tests.metrics.examples import figures, judge, judge_scores, rows_of
from tests.tables import fold_of


def near(expected):
    return approx(expected, abs=5e-5)


def four_users():
    lists = {"1": "ABCDE", "2": "GAHBC", "3": "BA", "4": "ABCDE"}
    return judge(lists, {"1": "ABCF", "2": "ABCDEFI", "3": "A"}, train={"4": "Z"}, k=5)


def test_one_list():
    top_k = judge({"u": "ABCDE"}, {"u": "ABCF"}, k=5)
    assert figures(top_k, "precision", "recall", "ndcg", "map") == near([0.6, 0.75, 0.8319, 0.75])
    assert figures(top_k, "arhr", "mrr", "hr") == near([1 + 1 / 2 + 1 / 3, 1, 1])


def test_dcg_and_its_ideal():
    top_k = judge({"u": "ABC"}, {"u": "DBC"}, k=3)
    assert figures(top_k, "dcg", "idcg", "ndcg") == near([1.1309, 2.1309, 0.5307])
    table = breakdowns.user_list(top_k, 0)
    assert table["dcg"].tolist() == near([0, 0.6309, 1.1309])
    assert table["idcg"].tolist() == near([1, 1.6309, 2.1309])
    assert table[["title", "hit"]].values.tolist() == [["A", False], ["B", True], ["C", True]]


@pytest.mark.parametrize(("gain", "expected"), [("linear", 0.3700), ("exponential", 0.2547)])
def test_graded_ndcg(gain, expected):
    top_k = judge({"u": "ABC"}, {"u": {"D": 3, "B": 2, "C": 1}}, k=3, gain=gain)
    assert figures(top_k, "ndcg") == near(expected)


def test_several_users_and_one_skipped():
    top_k = four_users()
    found = figures(top_k, "precision", "recall", "ndcg", "map", "mrr")
    assert found == near([0.4667, 0.7262, 0.6514, 0.5233, 0.6667])
    assert top_k.evaluated.tolist() == [True, True, True, False]


def test_other_libraries_conventions():
    table = by_convention(four_users())
    assert table.loc["implicit", "precision"] == near(0.7000)
    assert table.loc["RecTools", "ndcg"] == near(0.4760)
    assert table.loc["trec_eval", "map"] == near(0.4929)
    assert table.loc["LMF Lab", "map"] == near(0.5233)


def test_precision_divides_by_k():
    assert figures(judge({"u": "abcde"}, {"u": "a"}, k=5), "precision", "recall") == [0.2, 1]


def test_a_catalogue_smaller_than_k():
    fold = fold_of(rows_of({"u": "ab", "v": "c"}), [("u", "c")])
    top_k = judge_scores(fold, np.zeros((2, 3)))
    assert top_k.list_lengths[0] == 1
    assert figures(top_k, "recall", "precision") == [1, 0.1]
    assert figures(top_k, "mpr", "auc") == [None, None]


def test_ndcg_never_passes_one():
    assert figures(judge({"u": "abc"}, {"u": "abc"}, k=2), "ndcg") == approx(1)


def test_a_user_with_no_list_scores_zero():
    top_k = judge({"u1": "a"}, {"u1": "a", "u2": "b"})
    assert figures(top_k, "recall", "user_coverage") == [0.5, 0.5]


def test_equal_scores_favour_no_item():
    train = rows_of({"u": "z", "v": "abcd"})
    top_k = [judge_scores(fold_of(train, [("u", i)]), np.zeros((2, 5)), k=1) for i in "abcd"]
    assert np.mean([figures(one, "hr") for one in top_k]) == 0.25
    assert {tuple(figures(one, "mpr", "auc")) for one in top_k} == {(50, 0.5)}


def test_item_coverage_and_gini():
    train = {"u": "a", "v": "b", "w": "cdefghij"}
    top_k = judge({"u": "bcde", "v": "defg"}, {"u": "b"}, train)
    # Exposures 0 0 0 0 1 1 1 1 2 2: the 45 pairs differ by 16·1 + 8·2 + 8·1 = 40 in all.
    assert figures(top_k, "item_coverage", "gini") == approx([0.6, 2 * 40 / (2 * 10 * 8)])


@pytest.mark.parametrize(("item", "expected"), [("A", 1), ("B", 1 / 2), ("C", 1 / 3)])
def test_arhr_in_both_readings(item, expected):
    ratings = {"A": 5, "B": 4, "C": 3}
    top_k = judge({"u": item}, {"u": {item: ratings.pop(item)}}, {"u": ratings})
    assert figures(top_k, "arhr_preference", "arhr") == approx([expected, 1])


def test_tied_ratings_share_the_best_rank():
    top_k = judge({"u": "C"}, {"u": {"C": 4}}, {"u": {"A": 5, "B": 4, "D": 4}})
    assert figures(top_k, "arhr_preference") == 1 / 2


def test_a_low_rated_hit_does_not_count_for_chr():
    lists, held = {"u": "AB"}, {"u": {"A": 2, "B": 3, "C": 5}}
    assert figures(judge(lists, held), "chr", "rhr") == approx([1 / 2, 2 / 3])
    assert figures(judge(lists, held, low_rated_as_misses=True), "chr") == approx(1 / 3)


def test_rhr_keeps_ratings_with_no_hit():
    held = {f"u{n}": {"a": 3.5, "b": 1} for n in range(100)}
    table = hit_rate_by_rating(judge({f"u{n}": "a" for n in range(17)}, held))
    found = table[["rating", "hits", "count", "rate"]].values.tolist()
    assert found == [[1, 0, 100, 0], [3.5, 17, 100, 0.17]]
    # Wilson: (17 + 1.96²/2 ± 1.96·√(17·0.83 + 1.96²/4)) / (100 + 1.96²).
    assert table.loc[1, ["low", "high"]].tolist() == approx([0.109, 0.255], abs=0.002)


def test_rhr_puts_many_values_in_labelled_bands():
    table = hit_rate_by_rating(judge({"u": ["1"]}, {"u": {str(n): n for n in range(1, 62)}}))
    assert table["label"].tolist()[::5] == ["1 to 10", "51 to 61"]
    assert table["count"].sum() == 61


@pytest.mark.parametrize(("scores", "expected"), [([2, 1, 0], 0), ([1, 2, 0], 100)])
def test_mpr_weighs_by_r(scores, expected):
    fold = fold_of(
        rows_of({"u": {"z": 1}, "v": {"a": 1, "b": 1}}), [("u", "a", 100), ("u", "b", 0)]
    )
    assert figures(judge_scores(fold, [scores] * 2), "mpr") == expected


def test_cold_users_and_items_are_misses_but_have_no_percentile():
    train = rows_of({"u1": "a", "u2": "b", "u4": "c"})
    fold = fold_of(train, [("u1", "b"), ("u3", "a"), ("u2", "z")])
    top_k = judge_scores(fold, [[0, 2, 1]] * 3)
    assert figures(top_k, "recall", "mpr", "user_coverage") == approx([1 / 3, 0, 3 / 4])
    assert [ceiling([top_k], key) for key in ("recall", "user_coverage")] == approx([1 / 3, 3 / 4])


def variety_example(**scoring):
    # Users of each item: a {1, 2, u}, b {1, 2}, c {2}, d {3}.
    train = {"1": "ab", "2": "abc", "3": "d", "u": "a"}
    genres = np.array(["x", "x|y", "y", ""], object)
    return judge({"u": "bcd"}, {"u": "b"}, train, genres, **scoring)


def test_variety():
    top_k = variety_example()
    assert figures(top_k, "diversity") == approx(1 - (1 / sqrt(2)) / 3)
    assert figures(top_k, "novelty", "popularity") == approx([(1 + 2 + 2) / 3, 4 / 3])
    assert figures(top_k, "serendipity") == approx((1 - 2 / sqrt(6)) / 3)


def test_variety_options():
    top_k = variety_example(similarity="genres", novelty="rank")
    assert figures(top_k, "serendipity") == approx((1 - 1 / sqrt(2)) / 3)
    assert figures(top_k, "novelty") == approx((2 + 3 + 3) / 3)


def test_items_from_elsewhere_have_no_novelty_and_cover_nothing():
    top_k = judge({"u": "XY"}, {"u": "b"}, {"u": "a", "v": "b"})
    assert figures(top_k, "novelty", "diversity", "item_coverage") == [None, 1, 0]


def test_user_coverage_above_a_score():
    fold = fold_of(rows_of({"u": "a", "v": "b"}), [("u", "b")])
    assert figures(judge_scores(fold, [[9, 1], [3, 9]], min_score=2), "user_coverage") == 0.5


@pytest.mark.parametrize(
    ("key", "held", "reason"),
    [
        ("diversity", "a", "needs two items in a list"),
        ("chr", {"a": 2}, "nothing rated 3 or more"),
        ("chr", "a", "needs ratings"),
        ("rhr", "a", "needs ratings"),
        ("arhr_preference", "a", "needs ratings"),
        ("mpr", "a", "needs a full ranking"),
        ("auc", "a", "needs a full ranking"),
        ("churn", "a", "needs a model"),
        ("responsiveness", "a", "needs a model"),
    ],
)
def test_a_metric_that_does_not_apply_says_why(key, held, reason):
    train = {"v": {"z": 1} if isinstance(held, dict) else "z"}
    found = measure(judge({"u": "a"}, {"u": held}, train), key)
    assert (found.value, found.reason) == (None, reason)


def test_ceilings():
    top_k = judge({"u": "z"}, {"u": "abc", "v": "a"}, {"u": "y", "v": "y", "w": "abcdefgz"}, k=2)
    found = [ceiling([top_k], key) for key in ("precision", "recall", "ndcg", "item_coverage")]
    assert found == approx([(1 + 1 / 2) / 2, (2 / 3 + 1) / 2, 1, 6 / 9])
    assert ceiling([top_k], "novelty") is None


def test_segments():
    train = {"1": "a", "2": "ab", "3": "abcdef", "4": "a"}
    top_k = judge({"1": "bc", "2": "c"}, {"1": "b", "2": "d", "3": "g"}, train)
    users = {one.label: one.members[0] for one in segments.user_segments(top_k.fold)}
    assert [np.flatnonzero(chosen).tolist() for chosen in users.values()] == [[0], [1], [2]]
    head, middle, tail = (one.members[0] for one in segments.item_segments(top_k.fold))
    assert [part.sum() for part in (head, middle, tail)] == [1, 5, 1]
    assert segments.hit_rate_among(top_k, middle).value == 1 / 2
    assert segments.exposure_among(top_k, middle).value == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"k": 0}, "K must be"), ({"threshold": float("nan")}, "threshold"), ({"gain": "x"}, "gain")],
)
def test_bad_scoring_names_its_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        Scoring(**settings)


def test_number_formats():
    assert METRICS["hr"].format(0.3126) == "31.3%"
    assert METRICS["hr"].format_change(-0.02) == "−2.0 pts"
    assert METRICS["ndcg"].format_change(-1e-17) == "+0.000"
