"""Classes that users write: they need only fit and score, and are never swapped for a parent."""

import numpy as np
import pytest

import lmf
from lmf.explain.formulas import worked_formula
from lmf.metrics.registry import METRICS, Metric
from lmf.metrics.scoring import Scoring
from lmf.models.base import Model
from lmf.models.registry import MODELS
from lmf.tuning.baselines import keep_winner
from lmf.tuning.runner import Runner
from lmf.tuning.search import Search, SearchPlan
from tests.tables import interactions, planted_rows

PARTS = lmf.split(interactions(planted_rows()))


class Counting:
    def __init__(self, sign=1):
        self.sign = sign

    def fit(self, user_items):
        self.counts = self.sign * user_items.getnnz(axis=0)
        user_items.data[:] = 0  # Must not reach the other runs.

    def score(self, users):
        return np.tile(self.counts, (len(users), 1))


class Frozen(lmf.LogisticMF):
    """Its lists do not depend on the seed, and its constructor is not its parent's."""

    def __init__(self, width):
        super().__init__(factors=width)

    def score(self, users):
        return np.tile(np.arange(len(self.item_bias), dtype=np.float32), (len(users), 1))


def test_an_object_with_fit_and_score_gets_the_figures_of_the_same_built_in_model():
    own = lmf.evaluate(Counting(), PARTS)
    built_in = lmf.evaluate(lmf.make_model("popularity"), PARTS)
    unmeasured = {"churn": None, "responsiveness": None}
    assert own["metrics"] == built_in["metrics"] | unmeasured
    assert own["model"].endswith(":Counting") and own["params"] == {"sign": 1}


@pytest.mark.parametrize(("given", "cause"), [(object(), "no fit or score"), (Counting, "a class")])
def test_what_is_no_model_is_refused(given, cause):
    with pytest.raises(lmf.InputError, match=cause):
        lmf.evaluate(given, PARTS)


def test_churn_between_seeds_compares_a_subclass_with_itself():
    assert lmf.evaluate(Frozen(3), PARTS, metrics=["churn"])["reactions"]["churn_reseeded"] == 0


def test_a_subclass_s_own_fit_is_used():
    class Binary(lmf.LogisticMF):
        def fit(self, user_items):
            return super().fit(user_items.sign())

    own = lmf.evaluate(Binary(4, 2, 3), PARTS, metrics=["ndcg"])
    plain = lmf.evaluate(lmf.LogisticMF(4, 2, 3, confidence="binary"), PARTS, metrics=["ndcg"])
    assert own["metrics"] == plain["metrics"]


def test_one_class_and_one_registry_line_make_a_model_that_is_tuned_and_kept(study, monkeypatch):
    class Signed(Counting, Model):
        name, label = "signed", "Signed"

        def fit(self, user_items):
            super().fit(user_items.copy())

        def search_space(self, user_items):
            return {"sign": (-1, 1)}

    monkeypatch.setitem(MODELS, "signed", Signed)
    search = Search(study, SearchPlan("signed"))
    winner = keep_winner(search, search.run(Runner(study), 5))
    assert (winner.name, winner.spec.params) == ("Tuned Signed", {"sign": 1})
    assert study.runs.kept() == [winner]


def test_one_function_and_one_registry_line_make_a_metric(study, monkeypatch):
    metric = Metric("hits", "Hits", lambda top_k: top_k.mean(top_k.hits), "accuracy", "Hits.", "h")
    monkeypatch.setitem(METRICS, "hits", metric)
    found = lmf.evaluate(Counting(), PARTS, metrics=["hits", "precision"])["metrics"]
    assert found["hits"] == pytest.approx(10 * found["precision"])
    top_k = study.top_ks(study.spec("popularity"), "validation", Scoring())[0]
    assert worked_formula(top_k, 0, "hits").startswith(r"\text{Hits@10} = h = ")
