"""An LMF score, taken apart exactly.

At a user's optimum the gradient is zero, so λ·x = Σ_history c·(1 − p)·y − Σ_all p·y.
Multiplying by one item's y splits that item's score.
"""

from dataclasses import dataclass

from scipy.sparse import csr_matrix
from scipy.special import expit

from lmf.errors import InputError
from lmf.models.compiled import Doubles
from lmf.models.logistic import LogisticMF
from lmf.models.penalty import Penalty


@dataclass(frozen=True, eq=False)
class Explanation:
    score: float
    """After fold-in. The four parts below add up to it."""
    history: Doubles
    """One for each stored item of the user's row: c·(1 − p)·(y_j·y_i)/λ."""
    all_items: float
    user_bias: float
    item_bias: float


def explain(model: LogisticMF, train: csr_matrix, user: int, item: int) -> Explanation:
    """`train` is what the model was fitted to; `user` and `item` are its row and column."""
    history, params = train[user], model.params
    penalty = Penalty(
        params["regularization"], params["regularization_exponent"], train.nnz / train.shape[0]
    )
    (strength,) = penalty.of_rows(history.indptr)
    if strength == 0:
        raise InputError("A score can be taken apart only when lambda is above 0.")
    (factors,), (bias,) = model.fold_in_factors(history)
    items = model.item_factors.astype(float)
    scores = items @ factors + bias + model.item_bias
    likeness = items @ items[item] / strength
    seen = history.indices
    return Explanation(
        float(scores[item]),
        model.confidence_of(history.data) * expit(-scores[seen]) * likeness[seen],
        -float(expit(scores) @ likeness),
        float(bias),
        float(model.item_bias[item]),
    )
