"""Metrics beyond accuracy: coverage, Gini, diversity, novelty and serendipity."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.metrics.similarity import cosines_within, item_vectors, summed_cosines
from lmf.metrics.tally import Tally, Undefined
from lmf.metrics.top_k import TopK, ratio
from lmf.ranking.rankings import NO_ITEM


def listed(top_k: TopK) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """The row and the item of every place in the top K. Ids that the data lacks share a code."""
    row, place = np.nonzero(top_k.top != NO_ITEM)
    return row, np.minimum(top_k.top[row, place], top_k.fold.data.n_items)


def exposure(top_k: TopK) -> NDArray[np.int64]:
    """For each item of the training catalogue, how many lists hold it."""
    top_k.require_training()
    counts = np.bincount(listed(top_k)[1], minlength=top_k.fold.data.n_items)
    return counts[top_k.fold.catalogue]


def item_coverage(top_k: TopK) -> float:
    return float((exposure(top_k) > 0).mean())


def gini(top_k: TopK) -> float:
    """The mean difference between two items' exposures, over twice the mean exposure."""
    counts = np.sort(exposure(top_k))
    if not counts.any():
        raise Undefined("no catalogue item was listed")
    size = len(counts)
    return float((2 * np.arange(1, size + 1) - size - 1) @ counts / (size * counts.sum()))


def user_coverage(top_k: TopK) -> Tally:
    served = top_k.list_lengths > 0
    if top_k.scoring.min_score is not None:
        scores = top_k.rankings.scores[:, : top_k.k]
        if served.any() and np.isnan(scores).all():
            raise Undefined("needs scores")
        served = (scores > top_k.scoring.min_score).sum(axis=1) > 0
    return Tally.mean(served, np.ones(len(served), bool))


def diversity(top_k: TopK) -> Tally:
    """1 − the mean cosine between two items of a list. Undefined for a list of one."""
    vectors = item_vectors(top_k.fold, top_k.scoring.similarity)
    lengths = top_k.list_lengths
    if lengths.max(initial=0) < 2:
        raise Undefined("needs two items in a list")
    row, item = listed(top_k)
    lists = csr_matrix((np.ones(len(row)), (row, item)), (len(lengths), vectors.shape[0]))
    alike = ratio(cosines_within(vectors, lists), lengths * (lengths - 1)).clip(0, 1)
    return Tally.mean(1 - alike, top_k.evaluated & (lengths > 1))


def _training_users(top_k: TopK) -> NDArray[np.int64]:
    top_k.require_training()
    return np.append(top_k.fold.item_popularity, 0)


def _mean_over_list(top_k: TopK, per_item: NDArray[np.number]) -> Tally:
    """Ids that the data lacks are left out: their popularity is unknown."""
    row, item = listed(top_k)
    known = item < top_k.fold.data.n_items
    row, item = row[known], item[known]
    lengths = np.bincount(row, minlength=len(top_k.list_lengths))
    means = ratio(np.bincount(row, per_item[item], len(lengths)), lengths)
    return Tally.mean(means, top_k.evaluated & (lengths > 0))


def item_novelty(top_k: TopK) -> NDArray[np.float64]:
    """−log2 of the share of training users who have the item, or its rank by popularity."""
    counts = _training_users(top_k)
    if top_k.scoring.novelty == "rank":
        return pd.Series(-counts).rank(method="min").to_numpy(float)
    return np.log2(len(top_k.fold.users) / np.maximum(counts, 1))


def novelty(top_k: TopK) -> Tally:
    return _mean_over_list(top_k, item_novelty(top_k))


def popularity(top_k: TopK) -> Tally:
    return _mean_over_list(top_k, _training_users(top_k))


def serendipity(top_k: TopK) -> Tally:
    """The mean over a list of hit × (1 − the item's mean cosine to the user's history)."""
    top_k.require_training()
    fold, vectors = top_k.fold, item_vectors(top_k.fold, top_k.scoring.similarity)
    own = fold.histories(np.arange(len(fold.audience)))
    pairs = (np.ones(own.nnz), fold.catalogue[own.indices], own.indptr)
    histories = csr_matrix(pairs, (len(fold.audience), vectors.shape[0]))
    row, item = top_k.held_out.row[top_k.is_hit], top_k.held_out.item[top_k.is_hit]
    cosines = summed_cosines(vectors, item, row, histories)
    surprise = 1 - ratio(cosines, fold.user_activity[row]).clip(0, 1)
    return top_k.mean(ratio(np.bincount(row, surprise, len(fold.audience)), top_k.list_lengths))
