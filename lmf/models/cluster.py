"""One fit on several machines, through dask.distributed (the `cluster` extra)."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_matrix

from lmf.control import checkpoint
from lmf.errors import InputError
from lmf.models.base import Epoch, Model
from lmf.models.logistic import LogisticMF
from lmf.models.objective import Sweeper
from lmf.models.side import Side
from lmf.models.sweep import Plan, Shard, Sweep, sweep

if TYPE_CHECKING:
    from distributed import Client, Future

CONNECT_SECONDS = 3
POLL_SECONDS = 0.1
LOST = "A worker or the scheduler was lost with its share of the data. Run this again."


def connect(address: str) -> "Client":
    """A client of the scheduler, which must have a worker. The caller closes it."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'A scheduler needs the cluster extra: run pip install ".[cluster]" in the checkout.'
        ) from None
    if not address.strip():  # Dask would start a cluster of its own.
        raise _malformed(address)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError:
        raise InputError(
            f"No Dask scheduler answered at {address} within {CONNECT_SECONDS} seconds."
        ) from None
    except (ValueError, OverflowError):
        raise _malformed(address) from None
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError:
        client.close()
        raise InputError(f"The scheduler at {address} has no workers.") from None
    return client


def workers_of(client: "Client") -> list[str]:
    workers = sorted(client.nthreads())
    if not workers:
        raise InputError("The scheduler has no workers.")
    return workers


def send(client: "Client", value: object, workers: list[str]) -> "Future":
    """Put a copy of the value on each of the workers."""
    try:
        return client.scatter([value], workers=workers, broadcast=True, hash=False)[0]
    except (KeyError, OSError):  # The scheduler raises KeyError for a worker that has left.
        raise InputError(LOST) from None


def run_on(client: "Client", worker: str, work: Callable[..., Any], *arguments: Any) -> "Future":
    # Loosely bound: a task tied to a worker that has died would wait for ever.
    return client.submit(work, *arguments, workers=[worker], allow_other_workers=True, pure=False)


def collect(futures: Sequence["Future"]) -> Iterator[Any]:
    """The results in order, honouring Stop while they are awaited."""
    from distributed import KilledWorker

    try:
        for future in futures:
            checkpoint()
            while not future.done():
                try:
                    future.result(timeout=POLL_SECONDS)
                except TimeoutError:
                    checkpoint()
            yield future.result()
    except (CancelledError, KilledWorker, OSError):
        raise InputError(LOST) from None


def fit_epochs_sharded(model: Model, user_items: csr_matrix, client: "Client") -> Iterator[Epoch]:
    """`model.fit_epochs`, with each worker holding a share of the users and of the items."""
    if not isinstance(model, LogisticMF):
        raise InputError(f"Only Logistic MF can be fitted in shards, not {model.label}.")
    return model._fit_epochs(user_items, lambda whole: _on_workers(whole, client))


def fit_sharded(model: Model, user_items: csr_matrix, client: "Client") -> Model:
    for _ in fit_epochs_sharded(model, user_items, client):
        pass
    return model


def _malformed(address: str) -> InputError:
    return InputError(f"{address!r} is not a scheduler's address. One looks like tcp://HOST:8786.")


def _on_workers(whole: Shard, client: "Client") -> Sweeper:
    workers = workers_of(client)
    held = [
        (worker, shard.rows, send(client, shard, [worker]))
        for worker, shard in zip(workers, whole.divided(len(workers)), strict=False)
    ]

    def sweep_all(own: Side, plan: Plan) -> Sweep:
        shared = send(client, plan, [worker for worker, _, _ in held])
        futures = [
            run_on(client, worker, _sweep_shard, shard, send(client, own[rows], [worker]), shared)
            for worker, rows, shard in held
        ]
        result = Sweep.zeros(*own.factors.shape)
        for (_, rows, _), part in zip(held, collect(futures), strict=True):
            result.put(rows, part)
        return result

    return sweep_all


def _sweep_shard(shard: Shard, own: Side, plan: Plan) -> Sweep:
    return sweep(shard, own, plan, np.arange(len(own)))
