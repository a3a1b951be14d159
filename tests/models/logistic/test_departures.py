"""The settings beyond the paper, against their formulas."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

import lmf
from lmf.errors import InputError
from lmf.models.base import fit_to
from lmf.models.logistic.model import LogisticMF
from tests.shop import CUTS, WINDOWS, net, shop_log

LOG = shop_log()
FOLD = lmf.split(lmf.read(LOG), "backtest", repeats="count", **WINDOWS).fold("test", 0)
EVERYONE = np.arange(FOLD.train.shape[0])
WEIGHTS = {"popularity_weight": 0.6, "trend_weight": 1.5, "repeat_weight": 4.0}


def fitted(**settings):
    return fit_to(LogisticMF(4, **settings), FOLD)


def test_the_weights_add_their_terms_to_the_same_fit():
    past = LOG[LOG["time"] < CUTS[0]]
    pairs = net(past)[["user", "item"]]
    rows = past[past["quantity"] > 0].merge(pairs)
    age = (CUTS[0] - rows["time"]) / pd.Timedelta(days=1)
    h, n = (0.5 ** (age / 7)).groupby(rows["item"]).sum(), pairs.groupby("item").size()
    trend = np.log((h + 1) / (n * h.sum() / n.sum() + 1)).to_numpy()
    own = (0.5 ** (age / 60)).groupby([rows["user"], rows["item"]]).sum().unstack(fill_value=0)

    paper = fitted()
    expected = paper.score(EVERYONE) - 0.4 * paper.item_bias + 1.5 * trend
    expected += 4 * np.log1p(own.sort_index(axis=1).to_numpy())
    for model in (fitted(**WEIGHTS), paper.reweighted(FOLD, **WEIGHTS)):
        np.testing.assert_allclose(model.score(EVERYONE), expected, atol=1e-4)
    assert paper.departures() == [] and len(model.departures()) == 3


def test_the_activity_exponent_scales_each_user_s_confidences_in_the_fit_and_in_fold_in():
    lengths = FOLD.train.getnnz(axis=1)
    scaled = csr_matrix(FOLD.train.multiply(((lengths.mean() / lengths) ** 0.5)[:, None]))
    settings = {"alpha": 2, "regularization": 3, "confidence": "linear"}
    ours, by_hand = fitted(activity_exponent=0.5, **settings), LogisticMF(4, **settings).fit(scaled)
    np.testing.assert_allclose(ours.score(EVERYONE), by_hand.score(EVERYONE), atol=1e-3)
    np.testing.assert_allclose(ours.fold_in(FOLD.train[:5]), by_hand.fold_in(scaled[:5]), atol=1e-3)


@pytest.mark.parametrize(
    ("settings", "extra"),
    [({}, 0.75), ({"regularization_exponent": 0.5}, 0.25), ({"activity_exponent": 1}, 0)],
)
def test_a_new_user_s_history_gets_more_weight_only_if_it_is_short(settings, extra):
    model, lengths = fitted(confidence="linear", **settings), FOLD.train.getnnz(axis=1)
    assert lengths.min() < lengths.mean() < lengths.max()
    weights = np.maximum(lengths.mean() / lengths, 1) ** extra
    expected = model.fold_in(csr_matrix(FOLD.train.multiply(weights[:, None])))
    np.testing.assert_allclose(model.fold_in_new_users(FOLD.train), expected, atol=1e-3)


def test_an_explanation_has_each_term_and_adds_up():
    model, item = fitted(activity_exponent=0.3, **WEIGHTS), FOLD.train[3].indices[0]
    found = model.explain(FOLD.train, 3, item)
    assert set(found.weighted) == set(WEIGHTS) and found.weighted["repeat_weight"] > 0
    parts = found.history.sum() + found.all_items + found.user_bias + found.item_bias
    assert parts + sum(found.weighted.values()) == pytest.approx(found.score, abs=1e-3)


def test_a_weighted_model_s_file_gives_the_same_lists(tmp_path):
    recommender = lmf.fit(
        LogisticMF(4, activity_exponent=0.3, **WEIGHTS), lmf.read(LOG), repeats="count"
    )
    recommender.save(tmp_path / "shop.lmf")
    loaded = lmf.load(tmp_path / "shop.lmf")
    assert loaded.recommend().equals(recommender.recommend())
    assert loaded.recommend_for(["i01"]).equals(recommender.recommend_for(["i01"]))


@pytest.mark.parametrize("name", ["activity_exponent", *WEIGHTS])
def test_a_value_out_of_range_is_named(name):
    with pytest.raises(InputError, match=name.replace("_", " ")):
        LogisticMF(**{name: -1})
