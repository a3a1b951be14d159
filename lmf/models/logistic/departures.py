"""LMF's settings that go beyond the paper. At their neutral values it is the paper's model."""

import numpy as np
from scipy.sparse import csr_matrix

from lmf.data.timeline import Timeline
from lmf.errors import InputError, require_finite
from lmf.models.base import Params
from lmf.models.baselines.recent import BESTSELLER_HALF_LIFE, OWN_HALF_LIFE
from lmf.models.confidence import confidence_matrix, unit_alpha
from lmf.models.matrix import with_values
from lmf.models.settings import optional_half_life
from lmf.runtime.compiled import Floats

# These change only how a fitted model ranks, so they need no new fit.
SCORE_WEIGHTS = {"popularity_weight": 1.0, "trend_weight": 0.0, "repeat_weight": 0.0}
NEUTRAL: Params = {"half_life": None, "activity_exponent": 0.0, **SCORE_WEIGHTS}
LARGEST_WEIGHT = 1000
# The best or nearly so for 1, 3 and 10 items, on validation users of Movies, Last.fm and retail.
NEW_USER_EXPONENT = 0.75
_WORDS = {
    "regularization_exponent": "lambda grows with a user's or an item's history (exponent {:g})",
    "activity_exponent": "users with short histories get more weight (exponent {:g})",
    "half_life": "older rows get less weight (half-life {:g} days)",
    "popularity_weight": "an item's popularity is weighted by {:g} instead of 1",
    "trend_weight": "items that are selling more than usual get a bonus (weight {:g})",
    "repeat_weight": "items that a user already has get a bonus (weight {:g})",
}


def checked_departures(settings: Params) -> Params:
    checked: Params = {"half_life": optional_half_life(settings["half_life"])}
    for name in ("regularization_exponent", "activity_exponent", *SCORE_WEIGHTS):
        words, highest = (
            f"The {name.replace('_', ' ')}",
            LARGEST_WEIGHT if name in SCORE_WEIGHTS else 1,
        )
        checked[name] = require_finite(words, settings[name])
        if not 0 <= checked[name] <= highest:
            raise InputError(f"{words} must be from 0 to {highest:,}, not {checked[name]:g}.")
    return checked


def departure_words(params: Params) -> list[str]:
    paper = {"regularization_exponent": 0.0, **NEUTRAL}
    return [
        words.format(params[name]) for name, words in _WORDS.items() if params[name] != paper[name]
    ]


def by_activity(confidence: csr_matrix, exponent: float, mean_pairs: float) -> csr_matrix:
    """Each row times (the mean history length ÷ its own)^exponent."""
    if not exponent:
        return confidence
    lengths = np.diff(confidence.indptr)
    weights = (mean_pairs / np.maximum(lengths, 1)) ** exponent
    return with_values(confidence, confidence.data * np.repeat(weights, lengths))


def alpha_boost(matrix: csr_matrix, confidence: str, exponent: float) -> float:
    """The factor on alpha that restores the mean confidence after `by_activity`."""
    if not exponent:
        return 1.0
    plain = confidence_matrix(matrix, confidence, unit_alpha(matrix, confidence))
    return float(plain.sum() / by_activity(plain, exponent, matrix.nnz / matrix.shape[0]).sum())


def trend_of(timeline: Timeline) -> Floats:
    """For each item, the log of its recent rows over those that its number of users predicts."""
    recent = np.asarray(timeline.decayed_rows(BESTSELLER_HALF_LIFE).sum(axis=0)).ravel()
    users = timeline.train.getnnz(axis=0)
    return np.log((recent + 1) / (users * recent.sum() / users.sum() + 1)).astype(np.float32)


def repeats_of(timeline: Timeline) -> csr_matrix:
    """Users × items: log(1 + the user's own time-decayed rows of the item)."""
    own = timeline.decayed_rows(OWN_HALF_LIFE)
    return with_values(own, np.log1p(own.data).astype(np.float32))
