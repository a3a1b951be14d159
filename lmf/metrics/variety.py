"""What the lists hold, whether or not it is right: coverage, diversity and novelty."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.stats import rankdata

from lmf.metrics.judged import Judged, ratio
from lmf.metrics.similarity import item_vectors, summed_cosines
from lmf.metrics.tally import Tally, Undefined
from lmf.ranking.rankings import NO_ITEM


def listed(judged: Judged) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """The row and the item of every place in the top K. Items from elsewhere share one code."""
    row, place = np.nonzero(judged.top != NO_ITEM)
    return row, np.minimum(judged.top[row, place], judged.fold.data.n_items)


def exposure(judged: Judged) -> NDArray[np.int64]:
    """For each item of the training catalogue, how many lists hold it."""
    judged.require_training()
    counts = np.bincount(listed(judged)[1], minlength=judged.fold.data.n_items)
    return counts[judged.fold.catalogue]


def item_coverage(judged: Judged) -> float:
    return float((exposure(judged) > 0).mean())


def gini(judged: Judged) -> float:
    """The mean difference between two items' exposures, over twice the mean exposure."""
    counts = np.sort(exposure(judged))
    if not counts.any():
        raise Undefined("no catalogue item was listed")
    size = len(counts)
    return float((2 * np.arange(1, size + 1) - size - 1) @ counts / (size * counts.sum()))


def user_coverage(judged: Judged) -> Tally:
    served = judged.list_lengths > 0
    if judged.scoring.min_score is not None:
        scores = judged.rankings.scores[:, : judged.k]
        if served.any() and np.isnan(scores).all():
            raise Undefined("needs scores")
        served = (scores > judged.scoring.min_score).sum(axis=1) > 0
    return Tally.mean(served, np.ones(len(served), bool))


def diversity(judged: Judged) -> Tally:
    """1 − the mean cosine between two items of a list. Undefined for a list of one."""
    vectors = item_vectors(judged.fold, judged.scoring.similarity)
    lengths = judged.list_lengths
    if lengths.max(initial=0) < 2:
        raise Undefined("needs two items in a list")
    row, item = listed(judged)
    lists = csr_matrix((np.ones(len(row)), (row, item)), (len(lengths), vectors.shape[0]))
    with_itself = np.diff(vectors.indptr)[item] > 0
    cosines = np.bincount(
        row, summed_cosines(vectors, item, row, lists) - with_itself, len(lengths)
    )
    alike = ratio(cosines, lengths * (lengths - 1)).clip(0, 1)
    return Tally.mean(1 - alike, judged.evaluated & (lengths > 1))


def _training_users(judged: Judged) -> NDArray[np.int64]:
    judged.require_training()
    return np.append(judged.fold.item_popularity, 0)


def _mean_over_list(judged: Judged, per_item: NDArray[np.number]) -> Tally:
    row, item = listed(judged)
    lengths = judged.list_lengths
    means = ratio(np.bincount(row, per_item[item], len(lengths)), lengths)
    return Tally.mean(means, judged.evaluated & (lengths > 0))


def item_novelty(judged: Judged) -> NDArray[np.float64]:
    """−log2 of the share of training users who have the item, or its rank by popularity."""
    counts = _training_users(judged)
    if judged.scoring.novelty == "rank":
        return rankdata(-counts, method="min").astype(float)
    return np.log2(len(judged.fold.users) / np.maximum(counts, 1))


def novelty(judged: Judged) -> Tally:
    return _mean_over_list(judged, item_novelty(judged))


def popularity(judged: Judged) -> Tally:
    return _mean_over_list(judged, _training_users(judged))


def serendipity(judged: Judged) -> Tally:
    """The mean over a list of hit × (1 − the item's mean cosine to the user's history)."""
    judged.require_training()
    fold, data = judged.fold, judged.fold.data
    vectors = item_vectors(fold, judged.scoring.similarity)
    pairs = (data.user[fold.is_train], data.item[fold.is_train])
    histories = csr_matrix((np.ones(fold.train.nnz), pairs), (data.n_users, vectors.shape[0]))
    row, item = judged.held_out.row[judged.is_hit], judged.held_out.item[judged.is_hit]
    cosines = summed_cosines(vectors, item, fold.audience[row], histories)
    surprise = 1 - ratio(cosines, fold.user_activity[row]).clip(0, 1)
    return judged.mean(ratio(np.bincount(row, surprise, len(fold.audience)), judged.list_lengths))
