"""Settings taken from the training data."""

import math
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from lmf.errors import require_choice, require_seed
from lmf.models.base import Params
from lmf.models.confidence import CONFIDENCES, confidence_matrix, default_confidence, unit_alpha
from lmf.models.logistic.departures import NEUTRAL, alpha_boost, checked_departures
from lmf.models.logistic.lambda_max import top_gradient_singular_value
from lmf.models.logistic.solvers import SOLVERS
from lmf.models.matrix import trainable
from lmf.models.settings import (
    optional_alpha,
    optional_regularization,
    require_epochs,
    require_factors,
    rounded,
)

DENSE_TERMS = ("exact", "sampled")
FACTORS = 32
# Validation NDCG has stopped rising by then. Noisy or first-order steps take longer.
EXACT_EPOCHS, SAMPLED_EPOCHS, ADAGRAD_EPOCHS = 6, 10, 30
# The pair that did best on average over the validation parts of nine data sets.
MEAN_CONFIDENCE, SHARE_OF_NOISE = 6, 0.58
# Baskets are short, so the usual lambda leaves them almost no factors. They are also many, and
# these epochs of the sampled fit come within about 1% of the usual number.
BASKET_LAMBDA_SHARE, BASKET_EPOCHS = 0.25, 4
MOST_EXACT_CELLS = 10**7
SMALLEST_REGULARIZATION = 1e-3


def default_alpha(matrix: csr_matrix, confidence: str) -> float:
    return rounded(MEAN_CONFIDENCE * unit_alpha(trainable(matrix), confidence))


def default_regularization(
    matrix: csr_matrix, confidence: str, alpha: float, baskets: bool
) -> float:
    """A share of the largest singular value that noise alone would give the gradient."""
    c = confidence_matrix(trainable(matrix), confidence, alpha).data
    users, items = matrix.shape
    mean = c.sum() / (users * items)
    deviation = math.sqrt(max(np.square(c).sum() / (users * items) - mean**2, 0))
    noise = deviation / (1 + mean) * (math.sqrt(users) + math.sqrt(items))
    share = SHARE_OF_NOISE * (BASKET_LAMBDA_SHARE if baskets else 1)
    return rounded(max(share * noise, SMALLEST_REGULARIZATION))


def max_regularization(matrix: csr_matrix, confidence: str, alpha: float) -> float:
    """λ_max: above it the factors are zero, and the model is plain popularity."""
    c = confidence_matrix(trainable(matrix), confidence, alpha)
    return max(top_gradient_singular_value(c), SMALLEST_REGULARIZATION)


def default_dense(n_users: int, n_items: int) -> str:
    return "sampled" if n_users * n_items > MOST_EXACT_CELLS else "exact"


def default_epochs(solver: str, dense: str, baskets: bool = False) -> int:
    if solver == "adagrad":
        return ADAGRAD_EPOCHS
    if dense == "exact":
        return EXACT_EPOCHS
    return BASKET_EPOCHS if baskets else SAMPLED_EPOCHS


def paper_settings(matrix: csr_matrix) -> Params:
    """The settings of Johnson (2014). α makes the sum of c equal to the number of empty cells."""
    matrix = trainable(matrix)
    empty_per_pair = max(math.prod(matrix.shape) - matrix.nnz, 1) / matrix.nnz
    alpha = rounded(min(empty_per_pair * unit_alpha(matrix, "linear"), 1e300))
    solver = {"solver": "adagrad", "epochs": ADAGRAD_EPOCHS}
    return {"alpha": alpha, "regularization": 0.6, "confidence": "linear", **solver}


def lmf_settings(**chosen: Any) -> Params:
    """Checked constructor arguments, with None for those that the data must supply."""
    settings: Params = {
        "factors": FACTORS,
        "alpha": None,
        "regularization": None,
        "epochs": None,
        "confidence": None,
        "solver": "newton",
        "seed": 0,
        "dense": None,
        "regularization_exponent": 0.0,
        **NEUTRAL,
    }
    for name, value in chosen.items():
        require_choice("A setting of Logistic MF", name, settings)
        if value is not None:
            settings[name] = value
    for name, choices in (("confidence", CONFIDENCES), ("solver", SOLVERS), ("dense", DENSE_TERMS)):
        if settings[name] is not None:
            require_choice(name.capitalize(), settings[name], tuple(choices))
    return settings | {
        **checked_departures(settings),
        "factors": require_factors(settings["factors"]),
        "alpha": optional_alpha(settings["alpha"]),
        "regularization": optional_regularization(settings["regularization"], or_zero=True),
        "epochs": None if settings["epochs"] is None else require_epochs(settings["epochs"]),
        "seed": require_seed(settings["seed"]),
    }


def lmf_defaults(matrix: csr_matrix, baskets: bool = False, **chosen: Any) -> Params:
    """The complete constructor arguments, with whatever is not chosen taken from the data."""
    params = lmf_settings(**chosen)
    confidence = params["confidence"] or default_confidence(matrix)
    boost = alpha_boost(matrix, confidence, params["activity_exponent"])
    alpha = params["alpha"] or rounded(boost * default_alpha(matrix, confidence))
    if params["regularization"] is None:
        params["regularization"] = default_regularization(
            matrix, confidence, alpha / boost, baskets
        )
    dense = params["dense"] or default_dense(*matrix.shape)
    epochs = params["epochs"] or default_epochs(params["solver"], dense, baskets)
    return params | {"confidence": confidence, "alpha": alpha, "dense": dense, "epochs": epochs}
