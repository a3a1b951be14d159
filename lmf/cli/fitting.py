"""A command's one fit, here or sharded over a cluster."""

from lmf.cluster.client import connect
from lmf.cluster.fitting import fit_sharded, require_shardable
from lmf.cluster.ranking import rank_sharded
from lmf.data.fold import Fold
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
    require_shardable(model)

    with connect(scheduler) as client:
        progress(f"Fitting {model.label} on the cluster")
        started = active_seconds()
        fit_sharded(model, model.training_matrix(fold), client)
        seconds = active_seconds() - started
        return Result(rank_sharded(model, fold, client, depth), seconds)
