"""One fit and its ranking. Nothing here touches a workspace, so a worker can run it too."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from lmf.data.fold import Fold
from lmf.metrics.accuracy import ndcg
from lmf.metrics.top_k import TopK
from lmf.models.base import Model
from lmf.models.budget import require_affordable
from lmf.models.matrix import row_of_each_pair
from lmf.models.ownership import epochs_of
from lmf.ranking.rank import rank
from lmf.ranking.rankings import DEPTH
from lmf.runtime.control import active_seconds
from lmf.study.results import Result

CURVE_K = 10


class Pruned(Exception):
    """A fit given up because its curve fell below the bar."""

    def __init__(self, curve: list[dict[str, float | None]]) -> None:
        super().__init__(curve)
        self.curve = curve


def train(
    model: Model,
    fold: Fold,
    *,
    depth: int = DEPTH,
    validating: bool = False,
    traced: bool = True,
    bar: Sequence[float] = (),
    on_epoch: Callable[[list[dict[str, float | None]]], None] | None = None,
) -> Result:
    """Fit and rank. When `validating`, a learning curve is drawn too: if `traced`, at every epoch.

    `bar` holds the lowest NDCG worth going on from, epoch by epoch.
    """
    require_affordable(model, fold.train)
    watched = fold.live_sample() if validating and model.has_learning_curve else None
    curve: list[dict[str, float | None]] = []
    fit_seconds, estimated, resumed = 0.0, False, active_seconds()
    for epoch in epochs_of(model, fold):
        fit_seconds += active_seconds() - resumed
        estimated = epoch.estimated
        figure = _quick_ndcg(model, watched) if watched and traced else None
        if epoch.objective is not None:
            curve = [*curve, {"objective": float(epoch.objective), "ndcg": figure}]
        if on_epoch:
            on_epoch(curve)
        if figure is not None and epoch.number <= len(bar) and figure < bar[epoch.number - 1]:
            raise Pruned(curve)
        resumed = active_seconds()
    result = Result(
        rank(model, fold, depth), fit_seconds, curve, estimated, notices=model.notices(fold)
    )
    if watched and curve:
        if not traced:
            whole = watched is fold
            last = ndcg(TopK(result.rankings)).value if whole else _quick_ndcg(model, watched)
            curve[-1]["ndcg"] = last
        seen = _quick_ndcg(model, _training_probe(watched))
        return replace(result, training_ndcg=seen, personal_share=model.personal_share())
    return result


def _quick_ndcg(model: Model, fold: Fold) -> float | None:
    return ndcg(TopK(rank(model, fold, CURVE_K, positions=False))).value


def _training_probe(fold: Fold) -> Fold:
    """Unmask as many training pairs of each user as they have held out, and look for those.

    That puts the figure on validation's scale, so the gap between the two is overfitting.
    """
    data, train = fold.data, fold.train.copy()
    row = row_of_each_pair(train)
    wanted = np.bincount(data.user[fold.is_held_out], minlength=data.n_users)[fold.users]
    asked = np.flatnonzero(wanted[row] > 0)
    shuffled = asked[np.argsort(row[asked] + np.random.default_rng(0).random(len(asked)))]
    probes = shuffled[asked - train.indptr[row[asked]] < wanted[row[asked]]]
    train.data[probes] = 0
    train.eliminate_zeros()
    is_probe = np.zeros(len(data), bool)
    is_probe[np.flatnonzero(fold.is_train)[probes]] = True
    return replace(
        fold, train=train, is_held_out=is_probe, counts_repeats=False, has_fallback=False
    )
