import numpy as np
import pytest
from scipy.sparse import csr_matrix

import lmf
from lmf.ranking.rank import top_items
from lmf.study.reactions import lists_around
from tests.tables import interactions, planted_rows

KEYS = ["churn", "responsiveness"]


@pytest.fixture(scope="module")
def parts():
    return lmf.split(interactions(planted_rows(users=300, items=240, tastes=4, each=12)))


@pytest.mark.parametrize("name", ["lmf", "als", "itemknn", "ease"])
def test_an_event_of_no_weight_churns_nothing_and_a_real_one_does(parts, name):
    train = parts.fold("test").train
    model, histories = lmf.make_model(name, {}).fit(train), train[:40]
    unseen = np.argmax(histories.toarray() == 0, axis=1)

    def lists(weight):
        events = csr_matrix((np.full(40, weight), (np.arange(40), unseen)), histories.shape)
        return lists_around(
            model, histories, events, lambda scores, more: top_items(scores, histories + more, 10)
        )

    before, after = lists(0.0)
    np.testing.assert_array_equal(before, after)
    assert not (before == unseen[:, None]).any()
    assert not np.array_equal(*lists(5.0))


def test_lmf_responds_to_a_new_taste(parts):
    figures = lmf.evaluate(lmf.LogisticMF(factors=8), parts, metrics=KEYS)
    assert figures["metrics"]["responsiveness"] > 0.7
    assert 0 < figures["metrics"]["churn"] < 0.3
    assert figures["reactions"]["curve"] == sorted(figures["reactions"]["curve"])
    assert figures["reactions"]["response_events"] <= 10


def test_popularity_never_reacts(parts):
    figures = lmf.evaluate(lmf.make_model("popularity", {}), parts, metrics=KEYS)
    assert figures["metrics"] == {"churn": 0, "responsiveness": 0}
    assert figures["reactions"]["response_events"] is None
    assert figures["reactions"]["churn_reseeded"] == 0
