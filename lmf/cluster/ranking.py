"""The ranking pass on several machines, shared out by users."""

from dataclasses import fields, replace
from typing import TYPE_CHECKING

import numpy as np

from lmf.cluster.client import collect, run_on, send, workers_of
from lmf.data.fold import Fold
from lmf.models.base import Model
from lmf.ranking.rank import Answer, Request, answer_by, rankings_from, request_for
from lmf.ranking.rankings import Rankings
from lmf.runtime.parallel import shares

if TYPE_CHECKING:
    from distributed import Client


def rank_sharded(model: Model, fold: Fold, client: "Client", depth: int) -> Rankings:
    """The same result as `rank`, for any fitted model. Every worker gets a copy of the model."""
    request = request_for(fold, depth, seed=0, positions=True)
    return rankings_from(fold, request, answer_sharded(model, client, request))


def answer_sharded(model: Model, client: "Client", request: Request) -> Answer:
    if not len(request.users):
        return answer_by(model, request)
    workers, size = workers_of(client), request.block_size
    shared = send(client, model, workers)
    futures = [
        run_on(
            client, worker, answer_by, shared, send(client, _part(request, rows), [worker]), size
        )
        for worker, rows in zip(
            workers, shares(len(request.users), size, len(workers)), strict=False
        )
    ]
    parts = list(collect(futures))
    joined = (np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(Answer))
    return Answer(*joined)


def _part(request: Request, rows: slice) -> Request:
    starts = request.wanted_starts[rows.start : rows.stop + 1]
    return replace(
        request,
        users=request.users[rows],
        masked=request.masked[rows],
        wanted_starts=starts - starts[0],
        wanted=request.wanted[starts[0] : starts[-1]],
    )
