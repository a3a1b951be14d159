"""The sampled dense term."""

import numpy as np
import pytest
from scipy.sparse import csr_matrix

from lmf.data.split import divide
from lmf.data.split_options import SplitOptions
from lmf.metrics.registry import measure
from lmf.metrics.top_k import TopK
from lmf.models.logistic.model import LogisticMF
from lmf.models.logistic.objective import USERS, Objective
from lmf.models.logistic.penalty import Penalty
from lmf.models.logistic.sampling import ColumnSampler, similar_order
from lmf.models.logistic.side import Side
from lmf.ranking.rank import rank
from tests.models.reference import log_posterior, planted, residuals, vectors_of
from tests.tables import interactions, planted_rows

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def fold():
    rows = planted_rows(users=2500, items=3500, tastes=12, each=30)
    return divide(interactions(rows), SplitOptions()).fold("test")


@pytest.mark.parametrize("observed", [[], [3, 3, 250, 251]])
def test_every_column_has_an_expected_weight_of_one(observed):
    class Sweeping:
        """Every offset in turn, which gives the expectation without any noise."""

        offsets = iter((np.arange(4000) + 0.5) / 4000)

        def random(self):
            return next(self.offsets)

    rng = np.random.default_rng(0)
    mass = np.append([0, 60], rng.uniform(0.5, 2, 298))
    sampler, total = ColumnSampler.of(rng.permutation(300), mass, 100), np.zeros(300)
    for _ in range(4000):
        pairs = np.array(observed, np.int32), np.ones(len(observed), np.float32)
        columns, weights = sampler.draw(*pairs, Sweeping())
        assert len(set(columns)) == len(columns) <= 100
        total[columns] += weights / 4000
    np.testing.assert_allclose(total[1:], 1, rtol=0.01)
    assert total[0] == pytest.approx(1, rel=0.35)  # The empty column is drawn only a few times.


def test_the_sampled_gradient_is_unbiased():
    rng, draws = np.random.default_rng(0), 300
    c = csr_matrix(rng.uniform(1, 3, (8, 5000)) * (rng.random((8, 5000)) < 0.3))
    users, items = (
        Side(rng.standard_normal((n, 3), np.float32), np.full(n, -1, np.float32)) for n in c.shape
    )
    objective = Objective(c, 3, [Penalty(2, 0, 1)] * 2, True, 0)
    steps = [objective.row_pass(USERS, (users, items), epoch).step for epoch in range(1, draws + 1)]
    sampled = np.array([np.column_stack([step.factors, step.bias]) for step in steps], float)
    g = residuals(c.toarray(), users.factors @ items.factors.T - 2)
    exact = np.column_stack([g @ items.factors - 2 * users.factors, g.sum(axis=1)])
    error = sampled.std(axis=0) / np.sqrt(draws)
    assert (error > 0.1).all()  # It really is an estimate.
    assert (np.abs(sampled.mean(axis=0) - exact) < 4 * error).all()


def test_sampling_ends_within_two_percent_of_the_exact_ndcg(fold):
    exact, sampled = (
        measure(TopK(rank(LogisticMF(dense=dense).fit(fold.train), fold)), "ndcg").value
        for dense in ("exact", "sampled")
    )
    assert sampled == pytest.approx(exact, rel=0.02)


def test_the_objective_is_a_close_labelled_estimate_that_never_falls(fold):
    model = LogisticMF(dense="sampled")
    epochs = list(model.fit_epochs(fold.train))
    assert all(epoch.estimated for epoch in epochs)
    assert (np.diff([epoch.objective for epoch in epochs]) >= 0).all()
    c = model.confidence_of(fold.train.toarray())
    exact = log_posterior(c, model.params["regularization"], *vectors_of(model))
    assert epochs[-1].objective == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize("solver", ["newton", "adagrad"])
def test_one_seed_gives_one_sampled_fit_on_any_number_of_threads(fold, solver, monkeypatch):
    fits = []
    for threads in ("1", "3"):
        monkeypatch.setenv("LMF_THREADS", threads)
        fits.append(
            vectors_of(LogisticMF(epochs=2, solver=solver, dense="sampled").fit(fold.train))
        )
    for first, second in zip(*fits, strict=True):
        np.testing.assert_array_equal(first, second)


def test_a_catalogue_smaller_than_the_sample_is_exact():
    assert not next(LogisticMF(dense="sampled").fit_epochs(planted())).estimated


@pytest.mark.parametrize("shape", [(1, 3000), (3000, 1), (2000, 2000)])
def test_a_large_and_nearly_empty_matrix_stays_finite(shape):
    model = LogisticMF(dense="sampled").fit(csr_matrix(([1.0], ([0], [0])), shape))
    assert all(np.isfinite(part).all() for part in vectors_of(model))


def test_similar_rows_end_up_together():
    rng = np.random.default_rng(0)
    kind = rng.permutation(256) % 2
    vectors = (np.eye(5)[kind] + rng.normal(0, 0.05, (256, 5))) * rng.uniform(0.1, 9, (256, 1))
    order = similar_order(vectors.astype(np.float32), rng)
    assert sorted(order) == list(range(256))
    assert np.count_nonzero(np.diff(kind[order])) == 1
