"""Reaching a Dask scheduler, and sending work to its workers."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import TYPE_CHECKING, Any

from lmf.errors import InputError
from lmf.runtime.control import checkpoint

if TYPE_CHECKING:
    from distributed import Client, Future

CONNECT_SECONDS = 3
POLL_SECONDS = 0.1
LOST = "A worker or the scheduler was lost, together with its part of the data. Run this again."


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
    # Other workers are allowed, because a task that is tied to a dead worker would wait for ever.
    return client.submit(work, *arguments, workers=[worker], allow_other_workers=True, pure=False)


def collect(futures: Sequence["Future"]) -> Iterator[Any]:
    """The results in order, honouring Stop while they are awaited."""
    from distributed import KilledWorker

    try:
        for future in futures:
            checkpoint()
            _wait_for(future)
            yield future.result()
    except (CancelledError, KilledWorker, OSError):
        raise InputError(LOST) from None


def _wait_for(future: "Future") -> None:
    """Not with Dask's own timeout, which breaks the client if a task ends at that moment."""
    ended = threading.Event()
    future.add_done_callback(lambda _: ended.set())
    while not (future.done() or ended.wait(POLL_SECONDS)):
        checkpoint()


def _malformed(address: str) -> InputError:
    return InputError(f"{address!r} is not a scheduler's address. One looks like tcp://HOST:8786.")
