"""The process's one thread pool."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar

import joblib

from lmf.errors import InputError
from lmf.runtime.blas import single_threaded_blas
from lmf.runtime.control import current_control, inside_a_block, urgent_count

Block = TypeVar("Block")
Output = TypeVar("Output")


def thread_count() -> int:
    """LMF_THREADS if it is set, and otherwise every core that this process may use."""
    if chosen := os.environ.get("LMF_THREADS"):
        if not chosen.isdecimal() or int(chosen) < 1:
            raise InputError(f"LMF_THREADS must be a whole number above 0, not {chosen}.")
        return int(chosen)
    return _usable_cores()


@cache
def _usable_cores() -> int:
    return joblib.cpu_count()  # It respects the affinity and a container's quota.


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix="lmf-block")


def blocks(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def shares(count: int, size: int, parts: int) -> list[slice]:
    """At most `parts` runs of whole blocks."""
    return blocks(count, size * -(-count // (size * parts)))


@single_threaded_blas()
def map_blocks(work: Callable[[Block], Output], todo: Sequence[Block]) -> list[Output]:
    """`work` on every block, on all cores, with the results in the blocks' order.

    Stop and urgent work are checked between blocks. `work` must not call map_blocks.
    """
    control, threads = current_control(), thread_count()
    pending = deque(enumerate(todo))
    results: dict[int, Output] = {}

    @inside_a_block(control)
    def drain() -> None:
        while not (control.stop.is_set() or control.must_give_way()):
            try:
                index, block = pending.popleft()
            except IndexError:
                return
            try:
                results[index] = work(block)
            except BaseException:
                pending.clear()  # The other threads need not finish what is already lost.
                raise

    try:
        while pending:
            control.checkpoint()
            # With work for every core, the pool would only add hand-overs of the GIL.
            if control.one_core or len(todo) == 1 or urgent_count() >= max(threads, 2):
                drain()
                continue
            workers = [_pool(threads).submit(drain) for _ in range(min(threads, len(pending)))]
            wait(workers)
            for worker in workers:
                worker.result()
    finally:
        pending.clear()  # After Ctrl-C the workers find nothing left.
    return [results[index] for index in range(len(todo))]
