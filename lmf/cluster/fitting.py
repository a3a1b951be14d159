"""One fit on several machines, through dask.distributed (the `cluster` extra)."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_matrix

from lmf.cluster.client import collect, connect, run_on, send, workers_of
from lmf.cluster.ranking import rank_sharded
from lmf.data.fold import Fold
from lmf.errors import InputError
from lmf.models.base import Epoch, Model
from lmf.models.budget import require_affordable
from lmf.models.logistic.objective import PassRunner
from lmf.models.logistic.passes import PassInputs, RowPass, Shard, row_pass
from lmf.models.logistic.side import Side
from lmf.runtime.control import active_seconds
from lmf.study.results import Result

if TYPE_CHECKING:
    from distributed import Client


def require_shardable(model: Model) -> Any:
    """A model can be sharded if it can run its passes over the rows elsewhere."""
    if not hasattr(model, "fit_epochs_at"):
        raise InputError(
            f"{model.label} cannot be sharded over a cluster. Only Logistic MF can be."
        )
    return model


def fit_epochs_sharded(model: Model, user_items: csr_matrix, client: "Client") -> Iterator[Epoch]:
    """`model.fit_epochs`, with each worker holding a share of the users and of the items."""
    shardable = require_shardable(model)
    # This process prepares the shards, and holds all the factors and the lists.
    require_affordable(model, user_items)
    return shardable.fit_epochs_at(user_items, lambda whole: _on_workers(whole, client))


def fit_fold_sharded(model: Model, fold: Fold, client: "Client") -> Model:
    require_shardable(model).read_times(fold)
    for _ in fit_epochs_sharded(model, model.training_matrix(fold), client):
        pass
    return model


def train_sharded(model: Model, fold: Fold, depth: int, scheduler: str) -> Result:
    require_shardable(model)
    with connect(scheduler) as client:
        started = active_seconds()
        fit_fold_sharded(model, fold, client)
        seconds = active_seconds() - started
        return Result(rank_sharded(model, fold, client, depth), seconds)


def _on_workers(whole: Shard, client: "Client") -> PassRunner:
    workers = workers_of(client)
    held = [
        (worker, shard.rows, send(client, shard, [worker]))
        for worker, shard in zip(workers, whole.divided(len(workers)), strict=False)
    ]

    def pass_all(own: Side, inputs: PassInputs) -> RowPass:
        shared = send(client, inputs, [worker for worker, _, _ in held])
        futures = [
            run_on(client, worker, _pass_shard, shard, send(client, own[rows], [worker]), shared)
            for worker, rows, shard in held
        ]
        result = RowPass.zeros(*own.factors.shape)
        for (_, rows, _), part in zip(held, collect(futures), strict=True):
            result.put(rows, part)
        return result

    return pass_all


def _pass_shard(shard: Shard, own: Side, inputs: PassInputs) -> RowPass:
    return row_pass(shard, own, inputs, np.arange(len(own)))
