"""One figure from several windows or folds.

A user's cases are added up in one row of a Tally. So the figure is the mean over all the (user,
window) cases, and an interval or a test counts each user once, with all of their windows.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lmf.data.fold import Fold
from lmf.metrics.tally import Measured, Tally
from lmf.metrics.top_k import TopK


def pooled_tally(folds: Sequence[Fold], tallies: Sequence[Tally | None]) -> Tally | None:
    """One fold's tally keeps its rows. A pooled one has a row for each user of the data."""
    if len(folds) == 1 or not any(tallies):
        return tallies[0] and with_owners(folds[0], tallies[0])
    numerator, denominator = np.zeros((2, len(folds[0].owner_ids)))
    for fold, tally in zip(folds, tallies, strict=True):
        if tally:
            np.add.at(numerator, fold.owners, tally.numerator)
            np.add.at(denominator, fold.owners, tally.denominator)
    return Tally(numerator, denominator, any(tally.is_amount for tally in tallies if tally))


def with_owners(fold: Fold, tally: Tally) -> Tally:
    return replace(tally, owners=fold.owners) if fold.has_cases else tally


def pooled_users(folds: Sequence[Fold]) -> NDArray[np.integer]:
    """The user of each row of a pooled tally, as a code of `owner_ids`."""
    return folds[0].owners if len(folds) == 1 else np.arange(len(folds[0].owner_ids))


def pooled(folds: Sequence[Fold], windows: Sequence[Measured]) -> Measured:
    """A figure of a whole set of lists, such as item coverage, is the mean over the windows."""
    values = [found.value for found in windows if found.value is not None]
    if len(windows) == 1 or not values:
        return windows[0]
    tally = pooled_tally(folds, [found.tally for found in windows])
    return Measured(tally.value if tally else float(np.mean(values)), tally, windows=tuple(windows))


def pooled_among(
    folds: Sequence[Fold], found: Measured, members: Sequence[NDArray[np.bool_]]
) -> Tally | None:
    """The tally of these users alone. `members` has a mask over each fold's audience."""
    if found.tally is None:
        return None
    windows = zip(found.windows or [found], members, strict=True)
    return pooled_tally(folds, [one.tally and one.tally.among(users) for one, users in windows])


def tally_over(windows: Sequence[TopK], tally_of: Callable[[TopK], Tally]) -> Tally:
    tally = pooled_tally([top_k.fold for top_k in windows], [tally_of(top_k) for top_k in windows])
    assert tally
    return tally
