"""Metrics that use the ratings of the held-out items: cHR, rHR and Preference ARHR."""

from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lmf.metrics.certainty import interval
from lmf.metrics.pooling import tally_over
from lmf.metrics.tally import Tally, Undefined
from lmf.metrics.top_k import TopK

# Scales with more steps than these are shown in bands.
MOST_RATINGS, MOST_AMOUNTS, BANDS = 21, 8, 6


def preference_ranks(top_k: TopK) -> NDArray[np.float64]:
    """Each held-out pair's rank among its user's ratings, training ones included.

    Ties share the best rank, and unrated pairs come last.
    """
    fold, data = top_k.fold, top_k.fold.data
    if data.rating is None:
        raise Undefined("needs ratings")
    known = fold.is_train | fold.is_held_out
    by_user = pd.Series(data.rating[known]).groupby(data.user[known])
    ranks = by_user.rank(method="min", ascending=False, na_option="bottom")
    return ranks.to_numpy()[fold.is_held_out[known]]


def reciprocal_preference_rank(top_k: TopK) -> Tally:
    return top_k.mean(top_k.sum_by_user(top_k.is_hit / preference_ranks(top_k)))


def cumulative_hit_rate(top_k: TopK) -> Tally:
    """Pooled over pairs. Undefined when nothing is rated at or above the threshold."""
    liked = top_k.ratings >= top_k.scoring.threshold
    if not liked.any():
        raise Undefined(f"nothing rated {top_k.scoring.threshold:g} or more")
    counted = ~np.isnan(top_k.ratings) if top_k.scoring.low_rated_as_misses else liked
    return top_k.pooled(top_k.is_hit & liked, counted)


def rated_hit_rate(top_k: TopK) -> Tally:
    """Hits / held-out pairs, over all ratings together."""
    rated = ~np.isnan(top_k.ratings)
    if not rated.any():
        raise Undefined("needs ratings")
    return top_k.pooled(top_k.is_hit & rated, rated)


def hit_rate_by_rating(*windows: TopK) -> pd.DataFrame:
    """rHR: a row for each rating, even one with no hit. A band's `rating` is its lowest value."""
    ratings = np.concatenate([top_k.ratings for top_k in windows])
    edges = _band_edges(ratings[~np.isnan(ratings)], windows[0].fold.data.kind == "rating")
    rows = []
    for band in pairwise([*edges, np.inf]):
        tally = tally_over(windows, partial(_hit_rate_within, band))
        lowest, highest = band[0], ratings[ratings < band[1]].max()
        label = f"{lowest:,g}" if highest == lowest else f"{lowest:,g} to {highest:,g}"
        hits, count = int(tally.numerator.sum()), int(tally.denominator.sum())
        rows.append((float(lowest), label, hits, count, hits / count, *interval(tally)))
    return pd.DataFrame(rows, columns=["rating", "label", "hits", "count", "rate", "low", "high"])


def _hit_rate_within(band: tuple[float, float], top_k: TopK) -> Tally:
    inside = (top_k.ratings >= band[0]) & (top_k.ratings < band[1])
    return top_k.pooled(top_k.is_hit & inside, inside)


def _band_edges(values: NDArray[np.float64], are_ratings: bool) -> NDArray[np.float64]:
    distinct = np.unique(values)
    if len(distinct) <= (MOST_RATINGS if are_ratings else MOST_AMOUNTS):
        return distinct
    return np.unique(np.quantile(values, np.arange(BANDS) / BANDS, method="lower"))
