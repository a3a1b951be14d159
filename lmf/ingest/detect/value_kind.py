"""Whether values are ratings, counts or amounts."""

import numpy as np

from lmf.data.events import ValueKind, Values
from lmf.ingest.names import WEAK_DOUBT, Meaning


def guess_kind(values: Values, named: Meaning) -> ValueKind:
    levels, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    whole = bool((levels % 1 == 0).all())
    if named.role == "rating" and (
        named.doubt < WEAK_DOUBT or np.abs(levels).max(initial=0) <= 100
    ):
        return "rating"
    if named.role in ("count", "amount"):
        return "count" if named.role == "count" else "amount"
    levels, counts = levels[levels != 0], counts[levels != 0]
    if len(levels) < 2 or np.abs(levels).max() > 10:
        return "count" if whole else "amount"
    # Among counts, 1 is the most common value. Ratings peak in the middle or at the top.
    if whole and counts[levels == 1].sum() > max(counts[levels != 1].max(), 0.4 * counts.sum()):
        return "count"
    is_scale = bool((levels * 2 % 1 == 0).all()) or levels.min() < -0.5 * levels.max()
    return "rating" if is_scale else "amount"
