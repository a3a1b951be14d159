"""MPR and AUC, which use the whole ranking. They leave out pairs that could not be ranked."""

import numpy as np
from numpy.typing import NDArray

from lmf.metrics.tally import Tally, Undefined
from lmf.metrics.top_k import TopK, ratio


def _ranked(top_k: TopK) -> NDArray[np.bool_]:
    top_k.require_own_order()
    if not top_k.rankings.candidates.any():
        raise Undefined("needs a full ranking")
    return ~np.isnan(top_k.rankings.midrank)


def percentiles(top_k: TopK) -> NDArray[np.float64]:
    """For each held-out pair, from 0 (top) to 100 (bottom). NaN with no other candidate."""
    others = top_k.rankings.candidates[top_k.held_out.row] - 1.0
    known = _ranked(top_k) & (others > 0)
    return 100 * (top_k.rankings.midrank - 1) / np.where(known, others, np.nan)


def mean_percentile_rank(top_k: TopK) -> Tally:
    """Σ r·percentile / Σ r, after Hu, Koren and Volinsky (2008)."""
    percentile = percentiles(top_k)
    if np.isnan(percentile).all():
        raise Undefined("no held-out item was ranked against another")
    weight = np.where(np.isnan(percentile), 0, top_k.held_out.r)
    return top_k.pooled(weight * np.nan_to_num(percentile), weight)


def area_under_curve(top_k: TopK) -> Tally:
    """From the Mann–Whitney rank sum, so a tie counts ½."""
    held = top_k.sum_by_user(_ranked(top_k))
    pairs = held * (top_k.rankings.candidates - held)
    wrong_order = top_k.sum_by_user(np.nan_to_num(top_k.rankings.midrank)) - held * (held + 1) / 2
    return Tally.mean(1 - ratio(wrong_order, pairs), pairs > 0)
