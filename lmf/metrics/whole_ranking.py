"""Metrics that see below the top K. They leave out held-out pairs that could not be ranked."""

import numpy as np
from numpy.typing import NDArray

from lmf.metrics.judged import Judged, ratio
from lmf.metrics.tally import Tally, Undefined


def _ranked(judged: Judged) -> NDArray[np.bool_]:
    if not judged.rankings.candidates.any():
        raise Undefined("needs a full ranking")
    return ~np.isnan(judged.rankings.midrank)


def percentiles(judged: Judged) -> NDArray[np.float64]:
    """For each held-out pair, 0 at the top and 100 at the bottom. NaN with no rival to rank."""
    rivals = judged.rankings.candidates[judged.held_out.row] - 1.0
    known = _ranked(judged) & (rivals > 0)
    return 100 * (judged.rankings.midrank - 1) / np.where(known, rivals, np.nan)


def mean_percentile_rank(judged: Judged) -> Tally:
    """Σ r·percentile / Σ r, after Hu, Koren and Volinsky (2008)."""
    percentile = percentiles(judged)
    if np.isnan(percentile).all():
        raise Undefined("no held-out item was ranked against another")
    weight = np.where(np.isnan(percentile), 0, judged.held_out.r)
    return judged.pooled(weight * np.nan_to_num(percentile), weight)


def area_under_curve(judged: Judged) -> Tally:
    """From the Mann–Whitney rank sum, so a tie counts ½."""
    held = judged.sum_by_user(_ranked(judged))
    contests = held * (judged.rankings.candidates - held)
    lost = judged.sum_by_user(np.nan_to_num(judged.rankings.midrank)) - held * (held + 1) / 2
    return Tally.mean(1 - ratio(lost, contests), contests > 0)
