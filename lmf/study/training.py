"""One fit and its ranking. Nothing here touches a workspace, so a worker can run it too."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from lmf.control import working_clock
from lmf.data.fold import Fold
from lmf.metrics.accuracy import ndcg
from lmf.metrics.judged import Judged
from lmf.models.base import Model
from lmf.models.cost import require_affordable
from lmf.models.logistic import LogisticMF
from lmf.models.matrix import row_of_each_pair
from lmf.ranking.rank import rank
from lmf.ranking.rankings import DEPTH, Rankings

CURVE_K = 10
# Past both sizes, figures that must be quick come from this many users.
LIVE_USERS, LIVE_CELLS = 2000, 5 * 10**7


@dataclass(frozen=True, eq=False)
class Result:
    rankings: Rankings
    fit_seconds: float | None = None
    curve: list[dict[str, float | None]] = field(default_factory=list)
    """For each epoch of an LMF fit, its `objective` and, on validation, its `ndcg`."""
    estimated: bool = False
    """Whether the objective comes from a sample of the cells."""
    training_ndcg: float | None = None
    personal_share: float | None = None
    """How much of a user's scores' spread comes from the factors, and not the item biases."""
    notices: list[str] = field(default_factory=list)

    @property
    def is_traced(self) -> bool:
        """Whether every epoch has its NDCG, and not just the last."""
        return all(epoch["ndcg"] is not None for epoch in self.curve)


class Pruned(Exception):
    """A fit given up because its curve fell below the bar."""

    def __init__(self, curve: list[dict[str, float | None]]) -> None:
        super().__init__(curve)
        self.curve = curve


def live_fold(fold: Fold) -> Fold:
    large = len(fold.users) * len(fold.catalogue) > LIVE_CELLS
    return fold.sample(LIVE_USERS) if large else fold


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
    """Fit and rank. When `validating`, an LMF fit is scored too: if `traced`, every epoch.

    `bar` holds the lowest NDCG worth going on from, epoch by epoch.
    """
    require_affordable(model.name, model.params, fold.train)
    watched = live_fold(fold) if validating and isinstance(model, LogisticMF) else None
    curve: list[dict[str, float | None]] = []
    fit_seconds, estimated, resumed = 0.0, False, working_clock()
    for epoch in model.fit_epochs(fold.train):
        fit_seconds += working_clock() - resumed
        estimated = epoch.estimated
        figure = _quick_ndcg(model, watched) if watched and traced else None
        if epoch.objective is not None:
            curve = [*curve, {"objective": float(epoch.objective), "ndcg": figure}]
        if on_epoch:
            on_epoch(curve)
        if figure is not None and epoch.number <= len(bar) and figure < bar[epoch.number - 1]:
            raise Pruned(curve)
        resumed = working_clock()
    result = Result(rank(model, fold, depth), fit_seconds, curve, estimated)
    if watched and isinstance(model, LogisticMF):
        if not traced:
            whole = watched is fold
            last = ndcg(Judged(result.rankings)).value if whole else _quick_ndcg(model, watched)
            curve[-1]["ndcg"] = last
        seen = _quick_ndcg(model, _training_probe(watched))
        return replace(result, training_ndcg=seen, personal_share=_personal_share(model))
    return result


def _quick_ndcg(model: Model, fold: Fold) -> float | None:
    return ndcg(Judged(rank(model, fold, CURVE_K, positions=False))).value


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
    return replace(fold, train=train, is_held_out=is_probe)


def _personal_share(model: LogisticMF) -> float:
    users, items = (
        factors.astype(float) - factors.mean(axis=0)
        for factors in (model.user_factors, model.item_factors)
    )
    personal = np.sqrt(abs(np.sum((users.T @ users) * (items.T @ items))) / len(users) / len(items))
    return float(personal / max(personal + model.item_bias.std(), 1e-6))
