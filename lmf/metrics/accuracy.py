"""How many held-out items a list finds, and how near the top."""

import numpy as np
from numpy.typing import NDArray

from lmf.metrics.judged import Judged, ratio
from lmf.metrics.tally import Tally, Undefined

# 2^value stays far inside the range of a float.
LARGEST_EXPONENT = 100


def precision(judged: Judged) -> Tally:
    """Hits / K, also when the list is shorter than K."""
    return judged.mean(judged.hits / judged.k)


def recall(judged: Judged) -> Tally:
    return judged.mean(ratio(judged.hits, judged.fold.held_out_counts))


def hit_rate(judged: Judged) -> Tally:
    return judged.mean(judged.hits > 0)


def discount(position: NDArray[np.number]) -> NDArray[np.float64]:
    return 1 / np.log2(position + 1.0)


def gains(judged: Judged) -> NDArray[np.float64]:
    """What each held-out pair is worth. An unrated pair is worth its r, and none is below 0."""
    if judged.scoring.gain == "binary":
        return np.ones(len(judged.held_out))
    grades = np.where(np.isnan(judged.ratings), judged.held_out.r, judged.ratings).clip(min=0)
    if judged.scoring.gain == "linear":
        return grades
    if grades.max(initial=0) > LARGEST_EXPONENT:
        raise Undefined("values too large for exponential gain")
    return np.exp2(grades) - 1


def ideal_position(judged: Judged) -> NDArray[np.float64]:
    """Each held-out pair's position in the best list there could be; infinite past K."""
    places = judged.places_by_user(-gains(judged))
    return np.where(places <= judged.k, places, np.inf)


def dcg(judged: Judged) -> Tally:
    """Σ gain / log2(position + 1), after Järvelin and Kekäläinen (2002)."""
    return judged.mean(judged.sum_by_user(gains(judged) * discount(judged.hit_position)))


def idcg(judged: Judged) -> Tally:
    return judged.mean(judged.sum_by_user(gains(judged) * discount(ideal_position(judged))))


def ndcg(judged: Judged) -> Tally:
    """The ratio is taken for each user, then averaged. It is 0 where there is nothing to gain."""
    return judged.mean(ratio(dcg(judged).numerator, idcg(judged).numerator))


def summed_precisions(judged: Judged) -> NDArray[np.float64]:
    """For each user, the precision at each hit, added up."""
    return judged.sum_by_user(judged.places_by_user(judged.hit_position) / judged.hit_position)


def average_precision(judged: Judged) -> Tally:
    return judged.mean(ratio(summed_precisions(judged), judged.possible_hits))


def reciprocal_rank(judged: Judged) -> Tally:
    best = np.zeros(len(judged.fold.audience))
    np.maximum.at(best, judged.held_out.row, 1 / judged.hit_position)
    return judged.mean(best)


def reciprocal_hit_rank(judged: Judged) -> Tally:
    """Σ 1/position over all of a user's hits, after Deshpande and Karypis (2004)."""
    return judged.mean(judged.sum_by_user(1 / judged.hit_position))
