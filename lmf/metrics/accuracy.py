"""Accuracy metrics: how many held-out items a list contains, and at which positions."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lmf.metrics.tally import Tally, Undefined
from lmf.metrics.top_k import TopK, ratio

# Up to this value, 2^value cannot overflow a float.
LARGEST_EXPONENT = 100


def precision(top_k: TopK) -> Tally:
    """Hits / K, also when the list is shorter than K."""
    return top_k.mean(top_k.hits / top_k.k)


def recall(top_k: TopK) -> Tally:
    return top_k.mean(ratio(top_k.hits, top_k.fold.held_out_counts))


def hit_rate(top_k: TopK) -> Tally:
    return top_k.mean(top_k.hits > 0)


def repeat_recall(top_k: TopK) -> Tally:
    return _recall_among(top_k, top_k.is_repeat)


def new_item_recall(top_k: TopK) -> Tally:
    return _recall_among(top_k, ~top_k.is_repeat)


def _recall_among(top_k: TopK, pairs: NDArray[np.bool_]) -> Tally:
    """Recall of the marked held-out pairs, averaged over the users who have any."""
    relevant = top_k.sum_by_user(pairs)
    return Tally.mean(ratio(top_k.sum_by_user(top_k.is_hit & pairs), relevant), relevant > 0)


def matched_revenue(top_k: TopK) -> Tally:
    """What each user spent on their held-out items that were listed."""
    return replace(top_k.mean(top_k.sum_by_user(top_k.is_hit * top_k.spend)), is_amount=True)


def discount(position: NDArray[np.number]) -> NDArray[np.float64]:
    return 1 / np.log2(position + 1.0)


def gains(top_k: TopK) -> NDArray[np.float64]:
    """The gain of each held-out pair. An unrated pair uses its r. No gain is below 0."""
    if top_k.scoring.gain == "binary":
        return np.ones(len(top_k.held_out))
    grades = np.where(np.isnan(top_k.ratings), top_k.held_out.r, top_k.ratings).clip(min=0)
    if top_k.scoring.gain == "linear":
        return grades
    if grades.max(initial=0) > LARGEST_EXPONENT:
        raise Undefined("values too large for exponential gain")
    return np.exp2(grades) - 1


def ideal_position(top_k: TopK) -> NDArray[np.float64]:
    """Each held-out pair's position in the ideal list. It is infinite below the top K."""
    places = top_k.places_by_user(-gains(top_k))
    return np.where(places <= top_k.k, places, np.inf)


def dcg(top_k: TopK) -> Tally:
    """Σ gain / log2(position + 1), after Järvelin and Kekäläinen (2002)."""
    by_user = top_k.sum_by_user(gains(top_k) * discount(top_k.hit_position))
    return replace(top_k.mean(by_user), is_amount=True)


def idcg(top_k: TopK) -> Tally:
    return top_k.mean(top_k.sum_by_user(gains(top_k) * discount(ideal_position(top_k))))


def ndcg(top_k: TopK) -> Tally:
    """The ratio is taken for each user, then averaged. It is 0 where IDCG is 0."""
    return top_k.mean(ratio(dcg(top_k).numerator, idcg(top_k).numerator))


def summed_precisions(top_k: TopK) -> NDArray[np.float64]:
    """For each user, the precision at each hit, added up."""
    return top_k.sum_by_user(top_k.places_by_user(top_k.hit_position) / top_k.hit_position)


def average_precision(top_k: TopK) -> Tally:
    return top_k.mean(ratio(summed_precisions(top_k), top_k.possible_hits))


def reciprocal_rank(top_k: TopK) -> Tally:
    best = np.zeros(len(top_k.fold.audience))
    np.maximum.at(best, top_k.held_out.row, 1 / top_k.hit_position)
    return top_k.mean(best)


def reciprocal_hit_rank(top_k: TopK) -> Tally:
    """Σ 1/position over all of a user's hits, after Deshpande and Karypis (2004)."""
    return top_k.mean(top_k.sum_by_user(1 / top_k.hit_position))
