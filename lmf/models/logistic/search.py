"""LMF's search space. Alpha and lambda are drawn as multiples of their defaults.

The good values of each move with the confidence and with one another, and the defaults follow.
"""

from scipy.sparse import csr_matrix

from lmf.models.base import Params
from lmf.models.confidence import CONFIDENCES
from lmf.models.logistic.defaults import default_alpha, default_regularization
from lmf.models.settings import Range, SearchSpace, rounded

DEFAULT_MULTIPLES = {"alpha": 1.0, "regularization": 1.0}
WIDER_SPACE: SearchSpace = {"regularization_exponent": Range(0.15, 0.8)}


def space(user_items: csr_matrix) -> SearchSpace:
    ranges: SearchSpace = {
        "alpha": Range(1 / 6, 3),
        "regularization": Range(1 / 2.5, 1.6),
        "factors": Range(16, 128, whole=True),
    }
    if user_items.data.min() < user_items.data.max():  # Or the three forms are one.
        ranges["confidence"] = CONFIDENCES
    return ranges


def alpha_and_lambda(draw: Params, confidence: str, user_items: csr_matrix) -> Params:
    alpha = rounded(draw["alpha"] * default_alpha(user_items, confidence))
    usual_lambda = default_regularization(user_items, confidence, alpha)
    # A growing lambda bears harder on the rows that matter most, so it starts lower.
    eased = draw["regularization"] * (1 - draw.get("regularization_exponent", 0) / 2)
    return {"alpha": alpha, "regularization": rounded(eased * usual_lambda)}
