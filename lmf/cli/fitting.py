"""Fitting a command's model, on this machine or on a cluster."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from lmf.cli.output import print_notices
from lmf.cluster.client import connect
from lmf.cluster.fitting import fit_fold_sharded, require_shardable
from lmf.cluster.ranking import rank_sharded
from lmf.data.fold import Fold
from lmf.handover.list_maker import ListMaker
from lmf.models.base import Model
from lmf.ranking.rank import warm_up
from lmf.runtime.control import active_seconds, progress
from lmf.study.results import Result
from lmf.study.training import train


def fit_and_rank(model: Model, fold: Fold, depth: int, scheduler: str | None) -> Result:
    if scheduler is None:
        warm_up()
        progress(f"Fitting {model.label}")
        return train(model, fold, depth=depth)
    with cluster_for(model, scheduler) as client:
        progress(f"Fitting {model.label} on the cluster")
        started = active_seconds()
        fit_fold_sharded(model, fold, client)
        seconds = active_seconds() - started
        return Result(rank_sharded(model, fold, client, depth), seconds)


def fit_for_lists(model: Model, fold: Fold, client: Any = None) -> ListMaker:
    print_notices(model.notices(fold))
    if client is None:
        return ListMaker.fitted(model, fold)
    progress(f"Fitting {model.label} on the cluster")
    return ListMaker.of(fit_fold_sharded(model, fold, client), fold)


def cluster_for(model: Model, scheduler: str | None) -> AbstractContextManager[Any]:
    """A context that gives the cluster's client, or None if there is no scheduler."""
    if scheduler is None:
        return nullcontext()
    require_shardable(model)
    return connect(scheduler)
