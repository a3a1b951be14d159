import numpy as np
import pytest
from scipy.sparse import csr_matrix

from lmf.errors import InputError
from lmf.models.logistic.model import LogisticMF
from lmf.models.logistic.objective import ITEMS, USERS, Objective
from lmf.models.logistic.penalty import Penalty
from lmf.models.logistic.side import Side
from lmf.ranking.rank import rank
from tests.models.reference import (
    best_user,
    counts,
    log_posterior,
    optimum,
    planted,
    residuals,
    vectors_of,
)
from tests.tables import fold_of

pytestmark = pytest.mark.filterwarnings("error")
FORMS = {
    "linear": lambda r: 1.7 * r,
    "log": lambda r: 1.7 * np.log(1 + r),
    "binary": lambda r: 1.7 * (r > 0),
}


def growing(matrix, regularization, exponent):
    pairs = ((matrix.toarray() > 0).sum(axis=axis) for axis in (1, 0))
    return tuple(regularization * (n / n.mean()) ** exponent for n in pairs)


@pytest.mark.parametrize("exponent", [0, 0.5])
@pytest.mark.parametrize(("items", "scale"), [(11, 1), (11, 6), (530, 1)])
def test_gradients_match_finite_differences(items, scale, exponent):
    c, rng = counts(items=items), np.random.default_rng(0)
    shapes = [(14, 3), (14,), (items, 3), (items,)]
    single = [scale * rng.standard_normal(shape, np.float32) for shape in shapes]
    penalties = [Penalty(0.8, exponent, c.nnz / rows) for rows in c.shape]
    objective, point = Objective(c, 3, penalties, False, 0), (Side(*single[:2]), Side(*single[2:]))
    steps = [objective.row_pass(side, point, 1).step for side in (USERS, ITEMS)]
    gradients = [part for step in steps for part in (step.factors, step.bias)]

    vectors, given = (
        [part.astype(float) for part in single],
        (c.toarray(), growing(c, 0.8, exponent)),
    )
    assert objective.value(point) == pytest.approx(log_posterior(*given, *vectors), rel=1e-6)
    for part, gradient in zip(vectors, gradients, strict=True):
        for index in rng.permutation(part.size)[:40]:
            values = []
            for shift in (1e-5, -2e-5):
                part.flat[index] += shift
                values.append(log_posterior(*given, *vectors))
            part.flat[index] += 1e-5
            slope = (values[0] - values[1]) / 2e-5
            assert gradient.flat[index] == pytest.approx(slope, rel=1e-4, abs=1e-4)


@pytest.mark.parametrize("confidence", FORMS)
def test_newton_reaches_the_optimum_that_lbfgs_finds(confidence):
    r = counts()
    c = FORMS[confidence](r.toarray())
    x, user_bias, y, item_bias = best = optimum(c, 1.0, factors=11)
    model = LogisticMF(11, 1.7, 1.0, epochs=150, confidence=confidence).fit(r)
    reached = log_posterior(c, 1.0, *vectors_of(model))
    assert reached == pytest.approx(log_posterior(c, 1.0, *best), rel=1e-5)
    scores = x @ y.T + user_bias[:, None] + item_bias
    np.testing.assert_allclose(model.score(np.arange(14)), scores, atol=0.02)
    np.testing.assert_allclose(model.confidence_of(r.toarray()), c)


@pytest.mark.parametrize("solver", ["newton", "adagrad"])
def test_each_epoch_reports_the_objective_of_its_own_factors(solver):
    r, model = planted(), LogisticMF(8, 0.5, 2.0, 6, "linear", solver)
    for epoch in model.fit_epochs(r):
        expected = log_posterior(0.5 * r.toarray(), 2.0, *vectors_of(model))
        assert (epoch.objective, epoch.estimated) == (pytest.approx(expected, rel=1e-6), False)


@pytest.mark.parametrize("seed", range(12))
def test_newton_never_worsens_the_objective(seed):
    rng = np.random.default_rng(seed)
    r = planted(users=60, items=200, tastes=10, each=4, seed=seed)
    alpha, regularization = 10 ** rng.uniform(-2, 5), 10 ** rng.uniform(-4, 1)
    model = LogisticMF(int(rng.integers(1, 40)), alpha, regularization, 25, "linear", seed=seed)
    reported, exact = [], []
    for epoch in model.fit_epochs(r):
        reported.append(epoch.objective)
        exact.append(log_posterior(alpha * r.toarray(), regularization, *vectors_of(model)))
    assert (np.diff(reported) >= 0).all()
    assert (np.diff(exact) >= 1e-6 * exact[0]).all()  # float32's rounding
    assert exact[-1] > exact[4] > exact[0]


def test_steps_that_overshoot_are_shortened(monkeypatch):
    moved = Side.moved
    monkeypatch.setattr(Side, "moved", lambda side, step, length: moved(side, step, 6 * length))
    values = [epoch.objective for epoch in LogisticMF(epochs=6).fit_epochs(planted())]
    assert (np.diff(values) > 0).all()


def test_adagrad_takes_the_papers_steps():
    r = counts()
    c, rng = 2 * r.toarray(), np.random.default_rng(4)
    users, items = (rng.standard_normal((n, 4), np.float32).astype(float) for n in r.shape)
    sums = [0, 0]
    for _ in range(5):
        for side, (own, other, weights) in enumerate([(users, items, c), (items, users, c.T)]):
            g = residuals(weights, own[:, :3] @ other[:, :3].T + own[:, 3:] + other[:, 3])
            gradient = np.column_stack([g @ other[:, :3] - 0.6 * own[:, :3], g.sum(axis=1)])
            sums[side] += gradient**2
            own += gradient / np.sqrt(sums[side])
    model = LogisticMF(3, 2, 0.6, 5, "linear", "adagrad", seed=4).fit(r)
    np.testing.assert_allclose(model.user_factors, users[:, :3], atol=1e-3)
    np.testing.assert_allclose(model.item_bias, items[:, 3], atol=1e-3)


def test_two_groups_get_their_own_missing_item():
    pairs = [(user, user // 20 * 10 + item) for user in range(40) for item in range(10)]
    held = [(user, item) for user, item in pairs if item % 10 == user % 10]
    fold = fold_of([pair for pair in pairs if pair not in held], held)
    assert (rank(LogisticMF().fit(fold.train), fold).position == 1).all()


@pytest.mark.parametrize("solver", ["newton", "adagrad"])
@pytest.mark.parametrize("regularization", [0, 1])
def test_a_raw_count_of_a_billion_and_an_empty_row_stay_finite(solver, regularization):
    r = csr_matrix([[1, 1e9, 0, 0], [3, 0, 1, 0], [0, 0, 0, 0]])
    model = LogisticMF(32, 1, regularization, 200, "linear", solver).fit(r)
    assert all(np.isfinite(part).all() for part in vectors_of(model))
    assert np.isfinite(model.fold_in(r)).all()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"alpha": 20, "regularization": 0.3, "factors": 8},
        {"alpha": 0.01, "regularization": 0.05},
        {"alpha": 1, "regularization": 0.6, "solver": "adagrad"},
        {"confidence": "log", "regularization_exponent": 0.5},
    ],
)
def test_fold_in_matches_lbfgs_from_any_start(settings):
    r = planted(users=200, items=700, each=12)
    model = LogisticMF(**settings).fit(r)
    histories = counts(users=6, items=r.shape[1]).multiply(r[:6] + r[10:16] > 0).tocsr() + r[20:26]
    _, _, y, item_bias = vectors_of(model)
    growth = (histories.getnnz(axis=1) / 12) ** model.params["regularization_exponent"]
    rows = zip(model.confidence_of(histories.toarray()), growth, strict=True)
    best = [best_user(c, g * model.params["regularization"], y, item_bias) for c, g in rows]
    for start in (None, model.fold_in_factors(r[20:26]), (-3 * model.user_factors[:6], np.ones(6))):
        factors, bias = model.fold_in_factors(histories, start)
        np.testing.assert_allclose(np.column_stack([factors, bias]), best, atol=1e-4)
    np.testing.assert_allclose(
        model.fold_in(histories), factors @ y.T + bias[:, None] + item_bias, atol=1e-3
    )


def test_a_bad_start_is_refused():
    model = LogisticMF(factors=2).fit(counts())
    with pytest.raises(InputError, match="2 factors and a bias"):
        model.fold_in_factors(counts(), (np.zeros((14, 3)), np.zeros(14)))
    with pytest.raises(InputError, match="NaN"):
        model.fold_in_factors(counts(), (np.zeros((14, 2)), np.full(14, np.nan)))
