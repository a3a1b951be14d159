import numpy as np
import pytest
from scipy.sparse import csr_matrix

from lmf.errors import InputError
from lmf.models.confidence import default_confidence
from lmf.models.logistic import defaults
from lmf.models.logistic.departures import NEUTRAL
from lmf.models.logistic.model import LogisticMF
from tests.models.reference import counts, optimum, planted, residuals
from tests.models.test_contract import ODD

pytestmark = pytest.mark.filterwarnings("error")
SMALL = csr_matrix([[1.0, 0, 0, 0], [0, 2, 0, 3]])


def test_worked_defaults():
    # Mean r is 2, so α = 3. Over the 8 cells c has mean 2.25 and variance 15.75 − 2.25².
    # λ = 0.58 · √10.6875 / 3.25 · (√2 + √4) = 1.9919.
    params = defaults.lmf_defaults(SMALL)
    assert (params["confidence"], params["alpha"], params["regularization"]) == ("linear", 3, 1.99)


def test_epochs_follow_the_solver_and_the_dense_term():
    choices = [{}, {"dense": "sampled"}, {"solver": "adagrad"}, {"epochs": 2}]
    assert [defaults.lmf_defaults(SMALL, **chosen)["epochs"] for chosen in choices] == [
        6,
        10,
        30,
        2,
    ]


def test_the_papers_alpha_is_the_empty_cells_over_the_total():
    assert defaults.paper_settings(SMALL) == {
        "alpha": 0.833,  # 5 / 6
        "regularization": 0.6,
        "epochs": 30,
        "confidence": "linear",
        "solver": "adagrad",
    }


@pytest.mark.parametrize(("largest", "form"), [(200, "linear"), (201, "log")])
def test_a_heavy_tail_takes_log_confidence(largest, form):
    assert default_confidence(csr_matrix([[1, 2, largest]])) == form


@pytest.mark.parametrize(("items", "dense"), [(10_000, "exact"), (10_001, "sampled")])
def test_the_dense_term_is_chosen_by_size(items, dense):
    assert defaults.lmf_defaults(csr_matrix(([1.0], ([0], [0])), (1000, items)))["dense"] == dense


@pytest.mark.parametrize(
    "chosen", [{}, {"alpha": 2, "factors": None}, {"confidence": "log"}, {"regularization": 0}]
)
def test_lmf_defaults_are_the_params_of_the_fit(chosen):
    given = {name: value for name, value in chosen.items() if value is not None}
    params = defaults.lmf_defaults(planted(), **chosen)
    assert params == LogisticMF(**given).fit(planted()).params | NEUTRAL
    assert given.items() <= params.items()


def test_a_confidence_too_large_for_float32_says_what_to_change():
    with pytest.raises(InputError, match="Lower alpha, or use log"):
        LogisticMF(alpha=1, confidence="linear").fit(csr_matrix([[1, 1e30]]))


@pytest.mark.parametrize("alpha", [0.01, 1, 300])
@pytest.mark.parametrize("matrix", [counts(), planted()], ids=["random", "planted"])
def test_lambda_max_is_the_gradients_top_singular_value(matrix, alpha):
    c = alpha * matrix.toarray()
    _, user_bias, _, item_bias = optimum(c, 0, factors=0)
    expected = np.linalg.norm(residuals(c, user_bias[:, None] + item_bias), 2)
    assert defaults.max_regularization(matrix, "linear", alpha) == pytest.approx(expected, 0.01)


def test_factors_vanish_only_above_lambda_max():
    largest = defaults.max_regularization(planted(), "linear", 1)
    below, above = (
        np.abs(LogisticMF(8, 1, share * largest, 100).fit(planted()).user_factors).max()
        for share in (0.9, 1.1)
    )
    assert below > 0.1 > 0.01 > above


@pytest.mark.parametrize("case", ODD)
def test_odd_data_has_a_lambda_max_and_a_papers_preset(case):
    matrix = csr_matrix(np.array(ODD[case], float))
    params = defaults.lmf_defaults(matrix)
    assert 0 < defaults.max_regularization(matrix, params["confidence"], params["alpha"]) < 100
    model = LogisticMF(**defaults.paper_settings(matrix)).fit(matrix)
    assert np.isfinite(model.score(np.array([0]))).all()
