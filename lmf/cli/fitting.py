"""A command's one fit, here or sharded over a cluster."""

from lmf.control import progress, working_clock
from lmf.data.fold import Fold
from lmf.errors import InputError
from lmf.models.base import Model
from lmf.models.logistic import LogisticMF
from lmf.ranking.rank import warm_up
from lmf.study.training import Result, train


def fit_and_rank(model: Model, fold: Fold, depth: int, scheduler: str | None) -> Result:
    if scheduler is None:
        warm_up()
        progress(f"Fitting {model.label}")
        return train(model, fold, depth=depth)
    if not isinstance(model, LogisticMF):
        raise InputError(f"Only lmf can be sharded over a cluster, and not {model.name}.")
    from lmf.models.cluster import connect, fit_sharded
    from lmf.ranking.sharded import rank_sharded

    with connect(scheduler) as client:
        progress(f"Fitting {model.label} on the cluster")
        started = working_clock()
        fit_sharded(model, fold.train, client)
        seconds = working_clock() - started
        return Result(rank_sharded(model, fold, client, depth), seconds)
