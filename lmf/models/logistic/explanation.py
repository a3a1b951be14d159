"""The exact parts of an LMF score.

At a user's optimum the gradient is zero, so λ·x = Σ_history c·(1 − p)·y − Σ_all p·y.
Multiplying by one item's y splits that item's score.
"""

from scipy.sparse import csr_matrix
from scipy.special import expit

from lmf.errors import InputError
from lmf.models.base import Explanation
from lmf.models.logistic.side import Side
from lmf.runtime.compiled import Doubles


def explain_score(
    items: Side, factors: Doubles, bias: float, history: csr_matrix, strength: float, item: int
) -> Explanation:
    """For a user at their optimum, whose one row of confidences is `history` and λ `strength`."""
    if strength == 0:
        raise InputError("A score can be explained only when lambda is above 0.")
    vectors = items.factors.astype(float)
    scores = vectors @ factors + bias + items.bias
    likeness = vectors @ vectors[item] / strength
    seen = history.indices
    return Explanation(
        float(scores[item]),
        history.data * expit(-scores[seen]) * likeness[seen],
        -float(expit(scores) @ likeness),
        float(bias),
        float(items.bias[item]),
    )
