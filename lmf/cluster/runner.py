"""A batch of runs on a cluster's workers."""

import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from lmf.cluster.client import connect, send, workers_of
from lmf.data.fold import Fold
from lmf.errors import InputError
from lmf.models.base import Model
from lmf.runtime.control import checkpoint
from lmf.study.results import result_arrays, result_from
from lmf.study.study import Study
from lmf.study.training import Pruned, train
from lmf.tuning.runner import Ending, Runner, Task

POLL_SECONDS = 0.05
MOST_ATTEMPTS = 4


class ClusterRunner(Runner):
    """One run on each worker thread at a time. The data is sent once, and again if it is lost."""

    def __init__(self, study: Study, client: Any) -> None:
        super().__init__(study)
        self._client = client
        self._fold: Any = None

    def run(self, tasks: Iterator[Task]) -> Iterator[tuple[Task, Ending]]:
        room = max(1, sum(self._client.nthreads().values()))
        running: dict[Any, tuple[Task, int]] = {}
        for task in tasks:
            if stored := self.study.result(task.spec, self.stage):
                yield task, stored
                continue
            running[self._submit(task)] = (task, 1)
            if len(running) >= room:
                yield self._next_finished(running)
        while running:
            yield self._next_finished(running)

    run_any_order = run

    def _submit(self, task: Task) -> Any:
        # Dask drops the spare copies of broadcast data, so the last copy can die with a worker.
        if self._fold is None or self._fold.status != "finished":
            fold = self.study.fold(self.stage)
            if fold.data.has_times:
                fold.require_times("A half-life")  # A worker cannot read the workspace's log.
            self._fold = send(self._client, fold, workers_of(self._client))
        arguments = (task.spec.make_model(), self._fold, list(task.bar), task.traced)
        return self._client.submit(_on_worker, *arguments, pure=False)

    def _next_finished(self, running: dict[Any, tuple[Task, int]]) -> tuple[Task, Ending]:
        while self._client.status == "running":
            checkpoint()
            if (done := next((future for future in running if future.done()), None)) is None:
                time.sleep(POLL_SECONDS)
                continue
            task, attempts = running.pop(done)
            if done.status == "finished":
                with suppress(CancelledError):  # Its worker died before the answer was fetched.
                    return task, self._stored(task, done.result())
            if attempts == MOST_ATTEMPTS:
                break
            time.sleep(POLL_SECONDS)  # Dask may report the lost data after the failed run.
            running[self._submit(task)] = (task, attempts + 1)
        raise InputError(
            "The cluster lost its data or failed a run. Finished runs are kept. Start again "
            "to continue from them."
        )

    def _stored(self, task: Task, answer: dict[str, Any] | Pruned | InputError) -> Ending:
        if not isinstance(answer, dict):
            return answer
        self.study.save(task.spec, self.stage, answer)
        return result_from(answer, self.study.fold(self.stage))


def _on_worker(
    model: Model, fold: Fold, bar: list[float], traced: bool
) -> dict[str, Any] | Pruned | InputError:
    try:
        result = train(model, fold, validating=True, traced=traced, bar=bar)
    except (Pruned, InputError) as ending:
        return ending
    return result_arrays(result)


@contextmanager
def runner_for(study: Study, scheduler: str | None) -> Iterator[Runner]:
    if scheduler is None:
        yield Runner(study)
        return

    with connect(scheduler) as client:
        yield ClusterRunner(study, client)
