"""The models' scores and settings for a product page, a cart and a visit."""

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from scipy.special import softmax

import lmf
from lmf.api.studies import in_memory
from lmf.models.adapter import as_model
from lmf.models.base import fit_to
from lmf.models.logistic import given as voting
from lmf.models.registry import make_model
from lmf.study.store import MemoryStore
from lmf.tuning.diagnosis import diagnose
from lmf.tuning.runner import Runner
from lmf.tuning.search import Search, SearchPlan
from lmf.tuning.sliders import presets
from tests.data.test_placements import split_of
from tests.tables import clicked_baskets

pytestmark = pytest.mark.filterwarnings("ignore::lmf.DataWarning")


@pytest.fixture(scope="module")
def visits():
    return split_of(clicked_baskets(), "visit", "count")


@pytest.mark.parametrize("rows", [1, 30])
def test_each_given_item_votes_as_the_mean_basket_that_holds_it(visits, rows, monkeypatch):
    monkeypatch.setattr(voting, "VOTES_AT_ONCE", 1)  # One row then takes several parts.
    fold = visits.fold("test")
    model = fit_to(lmf.LogisticMF(4, popularity_weight=0.5, repeat_weight=3), fold)
    weights = np.random.default_rng(0).random((rows, fold.train.shape[1]))
    weights[weights < 0.6] = 0
    votes = []
    for holds in fold.train.toarray().T > 0:
        basket = 2 * model.user_factors[holds].sum(axis=0) / (holds.sum() + 1)
        votes.append(softmax(model.item_factors @ basket + model.item_bias))
    expected = np.log(weights @ votes) - 0.5 * model.item_bias + 3 * weights
    assert model.score_given(csr_matrix(weights)) == pytest.approx(expected, abs=1e-4)


def test_scores_stay_finite_with_no_given_item_and_extreme_settings(visits):
    fold = visits.fold("test")
    model = lmf.LogisticMF(regularization=0, alpha=1000, epochs=20, popularity_weight=1000)
    given = csr_matrix(([1, 1e-50], ([0, 1], [0, 0])), (3, fold.train.shape[1]))
    assert np.isfinite(fit_to(model, fold).score_given(given)).all()


def test_only_baskets_get_a_quarter_of_lambda_and_fewer_epochs(visits):
    fold, model = visits.fold("test"), lmf.LogisticMF(dense="sampled")
    on_baskets = fit_to(model, fold).params
    assert on_baskets == lmf.LogisticMF(dense="sampled").defaults_for(fold)
    plain = lmf.LogisticMF(dense="sampled").fit(fold.train).params
    assert on_baskets["regularization"] == pytest.approx(plain["regularization"] / 4, rel=0.01)
    assert (on_baskets["epochs"], plain["epochs"]) == (4, 10)
    assert model.fit(fold.train).params == plain
    assert (model.score_given(fold.train[:50]) == model.fold_in(fold.train[:50])).all()


@pytest.mark.parametrize("name", ["als", "ease", "itemknn"])
def test_the_item_just_clicked_comes_first(visits, name):
    fold = visits.fold("test")
    clicked = np.eye(fold.train.shape[1])
    scores = fit_to(make_model(name), fold).score_given(csr_matrix(clicked))
    assert (scores.argmax(axis=1) == clicked.argmax(axis=1)).all()


def test_an_own_model_may_score_given_items_in_its_own_way(visits):
    class Echo:
        def fit(self, user_items): ...

        def score(self, users): ...

        def score_given(self, given):
            return 2 * given

    model = as_model(Echo())
    model.require_placement(visits.fold("test"))
    assert model.score_given(csr_matrix([[0, 0.5]])).tolist() == [[0, 1]]


def test_the_best_guess_for_baskets_is_the_second_trial(visits):
    study = in_memory(visits, MemoryStore())
    usual, second = Search(study, SearchPlan()).run(Runner(study), 2)
    guess = presets(study)["Best guess"]
    assert usual.params == study.spec().params
    assert study.spec("lmf", second.params).params == guess
    assert "popularity_weight" not in guess and guess["trend_weight"] == 0.4


def test_more_epochs_are_advised_only_while_the_lists_improve(visits):
    study = in_memory(visits, MemoryStore())

    def keys(**params):
        return [finding.key for finding in diagnose(study, study.spec("lmf", params))]

    assert keys() == ["weak"]  # A simple rule does as well on these visits.
    assert "unconverged" in keys(epochs=1)


def test_a_fit_to_a_matrix_keeps_nothing_of_an_earlier_fold(visits):
    fold, model = visits.fold("test"), lmf.LogisticMF(4, trend_weight=2, repeat_weight=3)
    refitted, plain = fit_to(model, fold).fit(fold.train), lmf.LogisticMF(4).fit(fold.train)
    np.testing.assert_array_equal(refitted.score(np.arange(5)), plain.score(np.arange(5)))
