"""LMF's search space. Alpha and lambda are drawn as multiples of their defaults.

Their best values depend on the confidence and on each other, and the defaults account for that.
"""

from scipy.sparse import csr_matrix

from lmf.data.fold import Fold
from lmf.models.base import Params
from lmf.models.confidence import confidences_to_try
from lmf.models.logistic.defaults import default_alpha, default_regularization
from lmf.models.logistic.departures import NEUTRAL, alpha_boost
from lmf.models.settings import Range, SearchSpace, rounded

DEFAULT_DRAW = {"alpha": 1.0, "regularization": 1.0, **NEUTRAL}
# Near the best on the validation parts of MovieLens, Last.fm and Online Retail.
# It is also the preset "Best guess". A value outside its range moves to the nearest end.
PROMISING_DRAW = {
    "alpha": 0.8,
    "factors": 128,
    "regularization_exponent": 0.5,
    "popularity_weight": 0.75,
    "trend_weight": 1.25,
    "repeat_weight": 6.0,
}


def space(user_items: csr_matrix) -> SearchSpace:
    ranges: SearchSpace = {
        "alpha": Range(1 / 6, 3),
        "regularization": Range(1 / 2.5, 1.6),
        "factors": Range(16, 128, whole=True),
    }
    return ranges | confidences_to_try(user_items)


def beyond_the_paper(fold: Fold, in_time: bool) -> SearchSpace:
    ranges: SearchSpace = {"regularization_exponent": Range(0, 0.8)}
    if fold.has_cases:
        ranges["popularity_weight"] = Range(1, 1.4)
    else:
        ranges |= {"activity_exponent": Range(0, 0.5), "popularity_weight": Range(0.6, 1.1)}
    if in_time:
        ranges["trend_weight"] = Range(0, 0.4 if fold.has_cases else 2.5)
    if fold.counts_repeats:
        ranges["repeat_weight"] = Range(0, 10)
    return ranges


def alpha_and_lambda(
    draw: Params, confidence: str, user_items: csr_matrix, baskets: bool
) -> Params:
    alpha = rounded(draw["alpha"] * default_alpha(user_items, confidence))
    usual_lambda = default_regularization(user_items, confidence, alpha, baskets)
    # A growing lambda penalises the most active rows more, so its base value must be lower.
    # For baskets it eases the short rows, in place of a part of their low default.
    growth = draw.get("regularization_exponent", 0)
    eased = draw["regularization"] * (1 + growth if baskets else 1 - growth / 2)
    boost = alpha_boost(user_items, confidence, draw.get("activity_exponent", 0))
    return {"alpha": rounded(boost * alpha), "regularization": rounded(eased * usual_lambda)}
