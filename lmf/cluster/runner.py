"""A batch of runs on a cluster's workers."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lmf.cluster.client import connect
from lmf.data.fold import Fold
from lmf.errors import InputError
from lmf.models.base import Model
from lmf.runtime.control import checkpoint
from lmf.study.results import result_arrays, result_from
from lmf.study.study import Study
from lmf.study.training import Pruned, train
from lmf.tuning.runner import Ending, Runner, Task

POLL_SECONDS = 0.05


class ClusterRunner(Runner):
    """One run on each worker thread at a time. The data is sent once."""

    def __init__(self, study: Study, client: Any) -> None:
        super().__init__(study)
        self._client = client

    def run(self, tasks: Iterator[Task]) -> Iterator[tuple[Task, Ending]]:
        room = max(1, sum(self._client.nthreads().values()))
        local = self.study.fold(self.stage)
        if local.data.has_times:
            local.require_times("A half-life")  # A worker cannot read the log from the workspace.
        fold = self._client.scatter(local, broadcast=True, hash=False)
        running: dict[Any, Task] = {}
        for task in tasks:
            if stored := self.study.result(task.spec, self.stage):
                yield task, stored
                continue
            arguments = (task.spec.make_model(), fold, list(task.bar), task.traced)
            running[self._client.submit(_on_worker, *arguments, pure=False)] = task
            if len(running) >= room:
                yield self._next_finished(running)
        while running:
            yield self._next_finished(running)

    run_any_order = run

    def _next_finished(self, running: dict[Any, Task]) -> tuple[Task, Ending]:
        while not (done := next((future for future in running if future.done()), None)):
            checkpoint()
            if self._client.status != "running":
                break
            time.sleep(POLL_SECONDS)
        if done is None or done.status != "finished":
            raise InputError(
                "The cluster lost its data or failed a run. Finished runs are kept: start again "
                "to go on from them."
            )
        task, answer = running.pop(done), done.result()
        if isinstance(answer, dict):
            self.study.save(task.spec, self.stage, answer)
            return task, result_from(answer, self.study.fold(self.stage))
        return task, answer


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
