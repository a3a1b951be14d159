"""Each baseline against its textbook formula, and the costs of all."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.sparse import csr_matrix, eye

from lmf.errors import InputError
from lmf.models.baselines import ease, neighbour_search
from lmf.models.budget import estimate_cost, require_affordable
from lmf.models.cost import Size
from lmf.models.logistic.model import LogisticMF
from lmf.models.registry import MODELS, make_model
from tests.models.reference import counts


def scores_of(name, matrix, **params):
    return make_model(name, params).fit(matrix).score(np.arange(matrix.shape[0]))


def test_popularity_counts_users_and_not_values():
    assert scores_of("popularity", csr_matrix([[9, 1, 0], [0, 1, 0]])).tolist() == [[1, 2, 0]] * 2


def test_random_gives_each_user_their_own_uniform_order():
    best = scores_of("random", csr_matrix(np.ones((2000, 4)))).argmax(axis=1)
    np.testing.assert_allclose(np.bincount(best) / 2000, 0.25, atol=0.04)


@pytest.mark.parametrize("large", [100, 4000], ids=["large", "small"])
@pytest.mark.parametrize("shape", [(150, 300), (300, 150)], ids=["dual", "primal"])
def test_ease_is_a_ridge_regression_of_each_item_on_the_others(shape, large, monkeypatch):
    monkeypatch.setattr(ease, "BLOCK", 64)
    monkeypatch.setattr(ease, "LARGE", large)
    matrix = counts(*shape)
    x = matrix.toarray() / matrix.data.mean()
    scores = scores_of("ease", matrix, regularization=7, confidence="linear")
    for item in (0, 127, 128, 149):
        others = np.delete(x, item, axis=1)
        normal = others.T @ others + 7 * np.eye(others.shape[1])
        expected = others @ np.linalg.solve(normal, others.T @ x[:, item])
        np.testing.assert_allclose(scores[:, item], expected, atol=1e-5)


@pytest.mark.parametrize(("regularization", "kind"), [(7, np.float32), (1e-4, np.float64)])
def test_a_large_ease_uses_float32_only_where_that_is_accurate(regularization, kind, monkeypatch):
    monkeypatch.setattr(ease, "LARGE", 100)
    model = make_model("ease", regularization=regularization).fit(counts(300, 150))
    assert model.to_arrays()["inverse"].dtype == kind


def test_ease_states_its_limit():
    assert scores_of("ease", eye(2, 20_000, format="csr")).shape == (2, 20_000)
    too_wide = eye(2, 20_001, format="csr")
    with pytest.raises(InputError, match="at most 20,000 items, and this data has 20,001"):
        scores_of("ease", too_wide)
    with pytest.raises(InputError, match="at most 20,000 items"):
        require_affordable(make_model("ease"), too_wide)


def test_item_knn_sums_the_shrunk_cosines_of_the_nearest_items():
    matrix = counts(30, 12)
    x = matrix.toarray() / matrix.data.mean()
    norms = np.sqrt((x**2).sum(axis=0) + 2)
    cosine = x.T @ x / np.outer(norms, norms)
    cosine[cosine < np.sort(cosine, axis=1)[:, [-4]]] = 0  # Itself and three neighbours.
    scores = scores_of("itemknn", matrix, neighbours=3, regularization=2, confidence="linear")
    np.testing.assert_allclose(scores, x @ cosine, rtol=1e-5)


@pytest.mark.parametrize("name", MODELS)
def test_cost_grows_with_the_data(name):
    small, large = (estimate_cost(make_model(name), Size(n, n, 30 * n)) for n in (1000, 10_000))
    assert 0 < small.seconds < large.seconds
    assert 0 < small.bytes < large.bytes


def test_a_fit_that_cannot_fit_in_memory_says_what_to_lower(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=2e9))
    monkeypatch.setenv("LMF_THREADS", "2")
    matrix = eye(300_000, format="csr")
    require_affordable(LogisticMF(8), matrix)
    # The factors alone are 600,000 × 1,024 × 4 bytes, or 2.5 GB.
    with pytest.raises(InputError, match=r"2\.0 GB is free\. Lower factors"):
        require_affordable(LogisticMF(1024), matrix)


def test_the_neighbours_are_those_of_implicit_ties_included(monkeypatch):
    from implicit.nearest_neighbours import ItemItemRecommender

    monkeypatch.setattr(neighbour_search, "BLOCK_STEPS", 1)
    matrix = csr_matrix(np.random.default_rng(0).random((60, 80)) < 0.1, dtype=float)
    theirs = ItemItemRecommender(5)
    theirs.fit(matrix, show_progress=False)
    found = neighbour_search.nearest_neighbours(matrix, 5)
    np.testing.assert_array_equal(found.toarray(), theirs.similarity.toarray())


def test_the_short_cut_for_long_histories_finds_the_same_neighbours(monkeypatch):
    monkeypatch.setattr(neighbour_search, "LONG_HISTORY", 20)
    rng = np.random.default_rng(1)
    density = np.r_[1.0, 0.6, 0.4, np.full(30, 0.03)][:, None]
    matrix = rng.random((33, 90)) * (rng.random((33, 90)) < density)
    expected = matrix.T @ matrix
    expected[expected < np.sort(expected, axis=1)[:, [-4]]] = 0
    found = neighbour_search.nearest_neighbours(csr_matrix(matrix), 4)
    np.testing.assert_allclose(found.toarray(), expected, rtol=1e-6)
