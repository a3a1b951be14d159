"""LMF's scores for a product page, a cart or a visit. Each given item votes for the other items."""

import numpy as np
from scipy.sparse import csr_matrix

from lmf.models.logistic.side import Side
from lmf.runtime.compiled import Floats
from lmf.runtime.parallel import blocks

# A mean is shorter than the vectors in it. Chosen on validation baskets of three data sets.
SHARPNESS = 2
VOTES_AT_ONCE = 2**18
# Keeps the logarithm finite, and products clear of the slow denormal numbers.
LOWEST_LOGIT, LEAST_SHARE = -50, 1e-35


def item_queries(baskets: csr_matrix, basket_factors: Floats) -> Floats:
    """For each item, a typical basket that holds it: their mean factors, shrunk if they are few."""
    held = baskets.astype(bool).astype(np.float32).T
    scale = SHARPNESS / (held.getnnz(axis=1).astype(np.float32) + 1)
    return held @ basket_factors * scale[:, None]


def log_shares(given: csr_matrix, queries: Floats, items: Side) -> Floats:
    """log Σ w_i · softmax(q_i·y + β), over each row's given items i."""
    distinct = np.unique(given.indices)
    weights = given[:, distinct].astype(np.float32).tocsc()
    shares = np.full(given.shape, LEAST_SHARE, np.float32)
    # No part is larger than the scores by much, however many items are given.
    for part in blocks(len(distinct), max(4 * given.shape[0], VOTES_AT_ONCE // len(items))):
        votes = queries[distinct[part]] @ items.factors.T
        votes += items.bias
        votes -= votes.max(axis=1, keepdims=True)
        np.exp(np.maximum(votes, LOWEST_LOGIT, out=votes), out=votes)
        shares += weights[:, part].multiply(1 / votes.sum(axis=1)).tocsr() @ votes
    return np.log(shares, out=shares)
