"""One fit and its ranking. Nothing here touches a workspace, so a worker can run it too."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from lmf.data.fold import Fold
from lmf.errors import InputError
from lmf.metrics.accuracy import ndcg
from lmf.metrics.similarity import item_vectors
from lmf.metrics.top_k import TopK
from lmf.models.base import Model
from lmf.models.budget import require_affordable
from lmf.models.matrix import row_of_each_pair
from lmf.models.ownership import epochs_of
from lmf.ranking.rank import rank
from lmf.ranking.rankings import DEPTH
from lmf.ranking.variety import with_variety
from lmf.runtime.control import active_seconds
from lmf.study.results import Result

CURVE_K = 10
# No fit is stopped before its third epoch.
GRACE_EPOCHS = 2


class Pruned(Exception):
    """A fit that was stopped early, because its learning curve fell below `bar`."""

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

    `bar` holds the lowest NDCG at which training continues, for each point of the curve.
    """
    model.require_placement(fold)
    require_affordable(model, fold.train)
    can_be_watched = model.has_learning_curve or model.checkpoints
    watched = fold.live_sample() if validating and can_be_watched else None
    curve: list[dict[str, float | None]] = []
    fit_seconds, estimated, resumed = 0.0, False, active_seconds()
    for epoch in epochs_of(model, fold):
        fit_seconds += active_seconds() - resumed
        estimated = epoch.estimated
        is_due = traced and (model.has_learning_curve or epoch.number in model.checkpoints)
        figure = _quick_ndcg(model, watched) if watched and is_due else None
        if epoch.objective is not None or figure is not None:
            curve = [
                *curve,
                {"objective": epoch.objective and float(epoch.objective), "ndcg": figure},
            ]
        if on_epoch:
            on_epoch(curve)
        may_end = GRACE_EPOCHS < epoch.number < model.params.get("epochs", 0) if bar else False
        if (
            may_end
            and figure is not None
            and len(curve) <= len(bar)
            and figure < bar[len(curve) - 1]
        ):
            raise Pruned(curve)
        resumed = active_seconds()
    result = Result(
        rank(model, fold, depth), fit_seconds, curve, estimated, notices=model.notices(fold)
    )
    if watched and curve and model.has_learning_curve:
        if not traced:
            whole = watched is fold
            last = ndcg(TopK(result.rankings)).value if whole else _quick_ndcg(model, watched)
            curve[-1]["ndcg"] = last
        seen = None if fold.has_cases else _quick_ndcg(model, _training_probe(watched))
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


def varied(result: Result, variety: float) -> Result:
    """The same run, with its lists re-ranked."""
    rankings = result.rankings
    if not len(rankings.fold.catalogue):
        raise InputError("Variety needs training data, which says how alike two items are.")
    return replace(result, rankings=with_variety(rankings, item_vectors(rankings.fold), variety))
