from types import SimpleNamespace

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from scipy.stats import rankdata

from lmf.errors import InputError
from lmf.ranking.rank import rank, top_items, warm_up
from lmf.ranking.rankings import NO_ITEM
from lmf.runtime.control import Control
from tests.tables import fold_of

ABC = fold_of([("u", "a"), ("u", "b"), ("v", "c")], [("u", "c")])


def scoring(scores):
    return SimpleNamespace(
        score=lambda users: np.array(scores, np.float32)[users], shared_scores=lambda: None
    )


def random_case(seed):
    rng = np.random.default_rng(seed)
    items = rng.choice([2, 9, 70, 900])
    part = rng.choice(3, (20, items), p=[0.6, 0.3, 0.1])
    part[0, 0], part[1] = 1, 2 * (part[1] > 0)  # Someone trains, and someone is cold.
    fold = fold_of(*([tuple(pair) for pair in np.argwhere(part == p)] for p in (1, 2)))
    scores = rng.standard_normal(fold.train.shape).astype(np.float32)
    # Rounding makes ties, and both signs of zero.
    return fold, (scores, scores.round(), scores * 1e37, 0 * scores)[seed % 4]


@pytest.mark.parametrize("seed", range(24))
def test_lists_and_ranks_agree_with_a_full_sort(seed):
    fold, scores = random_case(seed)
    whole, short = rank(scoring(scores), fold, 10**6, seed), rank(scoring(scores), fold, 7, seed)
    assert whole.depth == len(fold.catalogue)
    np.testing.assert_array_equal(short.items, whole.items[:, :7])
    np.testing.assert_array_equal(short.position, whole.position)
    for row, user in enumerate(fold.train_row):
        free = np.flatnonzero(fold.train[user].toarray()[0] == 0) if user >= 0 else []
        values = scores[user, free].astype(float)
        midranks = dict(zip(fold.catalogue[free], rankdata(-values), strict=True))
        listed = whole.items[row, : len(free)].tolist()
        assert sorted(listed) == list(midranks)
        assert whole.candidates[row] == len(free)
        assert (whole.items[row, len(free) :] == NO_ITEM).all()
        assert np.isnan(whole.scores[row, len(free) :]).all()
        assert whole.scores[row, : len(free)].tolist() == sorted(values, reverse=True)
        assert scores[user, fold.train_column[listed]].tolist() == sorted(values, reverse=True)
        for pair in np.flatnonzero(fold.held_out.row == row):
            item = fold.held_out.item[pair]
            assert short.position[pair] == (listed.index(item) + 1 if item in listed else 0)
            np.testing.assert_equal(short.midrank[pair], midranks.get(item, np.nan))


@pytest.mark.parametrize("seed", range(8))
def test_the_quick_pass_and_top_items_give_the_same_lists(seed):
    fold, scores = random_case(seed)
    full = rank(scoring(scores), fold, 5, seed)
    quick = rank(scoring(scores), fold, 5, seed, positions=False)
    np.testing.assert_array_equal(quick.items, full.items)
    np.testing.assert_array_equal(quick.position, np.where(full.position <= 5, full.position, 0))
    assert np.isnan(quick.midrank).all()
    columns = top_items(scores, fold.train, 5, seed)
    items = np.where(columns == NO_ITEM, NO_ITEM, fold.catalogue[columns])
    np.testing.assert_array_equal(items, full.items[fold.train_row >= 0])


def test_a_sample_of_users_gets_the_lists_that_it_gets_among_everyone():
    fold, scores = random_case(5)
    sample = fold.sample(4)
    rows = np.searchsorted(fold.audience, sample.audience)
    expected = rank(scoring(scores), fold).items[rows]
    np.testing.assert_array_equal(rank(scoring(scores), sample).items, expected)


def test_the_list_is_only_what_is_left_of_the_catalogue():
    rankings = rank(scoring([[9, 8, 1], [1, 2, 3]]), ABC, 10)
    assert rankings.items.tolist() == [[2, NO_ITEM, NO_ITEM], [1, 0, NO_ITEM]]
    assert (rankings.position.tolist(), rankings.candidates.tolist()) == ([1], [1, 2])


@pytest.mark.parametrize("seed", range(5))
def test_ties_know_nothing_of_the_labels(seed):
    train = [("u", "own"), *(("v", item) for item in "abcd")]
    tied = [rank(scoring(np.ones((2, 5))), fold_of(train, [("u", i)]), 1, seed) for i in "abcd"]
    assert sorted(rankings.position[0] for rankings in tied) == [1, 2, 3, 4]  # So HR@1 is 0.25.
    assert all(rankings.midrank[0] == 2.5 for rankings in tied)


def test_the_seed_draws_the_order_of_ties():
    firsts = [top_items(np.ones((1, 4)), csr_matrix((1, 4)), 1, seed)[0, 0] for seed in range(400)]
    np.testing.assert_allclose(np.bincount(firsts) / 400, 0.25, atol=0.07)


def test_cold_users_and_items_are_not_ranked():
    fold = fold_of([("u1", "a"), ("u2", "b")], [("u1", "b"), ("u3", "a"), ("u2", "z")])
    rankings = rank(scoring(np.ones((2, 2))), fold)
    assert (rankings.position.tolist(), rankings.candidates.tolist()) == ([1, 0, 0], [1, 1, 0])
    assert (rank(scoring([]), fold.for_users([2])).items == NO_ITEM).all()


def test_a_stored_zero_excludes_nothing():
    exclude = csr_matrix(([0.0, 1.0], [0, 1], [0, 2]), (1, 3))
    assert top_items(np.array([[3, 2, 1]]), exclude, 3).tolist() == [[0, 2, NO_ITEM]]


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_score_that_is_not_finite_is_refused(bad):
    with pytest.raises(InputError, match="NaN or infinite"):
        rank(scoring([[1, 2, 3], [1, bad, 3]]), ABC)


def test_bad_arguments_are_refused():
    with pytest.raises(InputError, match="length of a list"):
        rank(scoring(np.ones((2, 3))), ABC, 0)
    with pytest.raises(InputError, match="another catalogue"):
        rank(scoring(np.ones((2, 2))), ABC)
    with pytest.raises(InputError, match="exclusions"):
        top_items(np.ones((2, 2)), ABC.train, 1)


def test_warm_up_reports_its_progress():
    fractions = []
    with Control(on_progress=lambda _, fraction: fractions.append(fraction)).active():
        warm_up()
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)
