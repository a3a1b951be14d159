import numpy as np
import pytest
from scipy.sparse import csr_matrix

import lmf
from lmf.metrics.scoring import Scoring
from lmf.ranking.rank import top_items
from lmf.study import reactions
from lmf.study.comparison import Comparison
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


@pytest.mark.parametrize(("key", "other"), [("churn", "_feed"), ("responsiveness", "fit_to")])
def test_one_alone_and_in_small_groups_gives_the_same_figure(parts, key, other, monkeypatch):
    both = lmf.evaluate("ease", parts, metrics=KEYS)["metrics"]
    monkeypatch.delattr(reactions, other)
    monkeypatch.setattr(reactions, "SCORES_AT_ONCE", 240 * 70)
    assert lmf.evaluate("ease", parts, metrics=[key])["metrics"] == {key: both[key]}


def test_a_report_fits_a_run_once_and_compare_adds_the_churn_from_another_seed(study, monkeypatch):
    run = study.runs.keep(study.spec(), "LMF")
    comparison = Comparison(study, [run], "test", Scoring())
    with monkeypatch.context() as patch:
        patch.delattr(reactions, "fit_to")
        comparison.finish(reacting=[run])
    churn = comparison.measured(run, "churn").value
    assert not comparison.unfinished([run]) and comparison.without_reactions() == [run]
    comparison.finish_reactions()
    (row,) = comparison.reactions()[0].to_dict("records")
    assert row["churn"] == churn > 0 and row["churn_reseeded"] > 0


def test_a_study_adds_the_other_when_it_is_asked_for(study):
    spec = study.spec("ease")
    study.results(spec, "validation", ["churn"])
    assert study.measure(spec, "validation", Scoring(), "churn").value > 0
    assert study.measure(spec, "validation", Scoring(), "responsiveness").reason == "not measured"
    assert not study.has_reactions(spec, "validation")
    study.results(spec, "validation", ["responsiveness"])
    assert all(study.measure(spec, "validation", Scoring(), key).value > 0 for key in KEYS)
