"""Where a batch of runs is computed: here, or on a cluster's workers."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from lmf.control import Control, checkpoint, current_control
from lmf.data.fold import Fold
from lmf.errors import InputError
from lmf.models.base import Params
from lmf.models.registry import make_model
from lmf.parallel import thread_count
from lmf.study import formats
from lmf.study.runs import Spec
from lmf.study.storage import StorageError
from lmf.study.study import Study
from lmf.study.training import Pruned, Result, train

POLL_SECONDS = 0.05
MOST_AT_ONCE = 4

Outcome = Result | Pruned | InputError


@dataclass(frozen=True, eq=False)
class Task:
    spec: Spec
    bar: Sequence[float] = ()
    traced: bool = True


class Runner:
    """Computes here. It takes a task only when it has room, so a search can learn as it goes."""

    def __init__(self, study: Study) -> None:
        self.study, self.stage = study, study.live_stage

    def run(self, tasks: Iterator[Task]) -> Iterator[tuple[Task, Outcome]]:
        """Each finished run is stored before it is yielded."""
        for task in tasks:
            checkpoint()
            yield task, self._here(task)

    def run_any_order(self, tasks: Iterator[Task]) -> Iterator[tuple[Task, Outcome]]:
        """For tasks that learn nothing from one another.

        Small fits use the cores better side by side than one after another.
        """
        own, room = current_control(), thread_count()
        if self.stage == "sample" or room == 1:
            yield from self.run(tasks)
            return

        def beside(task: Task) -> tuple[Task, Outcome]:
            with Control(own.urgent, stop=own.stop, one_core=room <= MOST_AT_ONCE).active():
                return task, self._here(task)

        with ThreadPoolExecutor(MOST_AT_ONCE) as pool:
            running: set[Future[tuple[Task, Outcome]]] = set()
            for task in tasks:
                running.add(pool.submit(beside, task))
                if len(running) == min(room, MOST_AT_ONCE):
                    done, running = wait(running, return_when=FIRST_COMPLETED)
                    yield from (future.result() for future in done)
            yield from (future.result() for future in running)

    def _here(self, task: Task) -> Outcome:
        try:
            return self.study.compute(task.spec, self.stage, bar=task.bar, traced=task.traced)
        except StorageError:
            raise
        except (Pruned, InputError) as ending:
            return ending


class ClusterRunner(Runner):
    """One run on each worker thread at a time. The data is sent once."""

    def __init__(self, study: Study, client: Any) -> None:
        super().__init__(study)
        self._client = client

    def run(self, tasks: Iterator[Task]) -> Iterator[tuple[Task, Outcome]]:
        room = max(1, sum(self._client.nthreads().values()))
        fold = self._client.scatter(self.study.fold(self.stage), broadcast=True, hash=False)
        running: dict[Any, Task] = {}
        for task in tasks:
            if stored := self.study.result(task.spec, self.stage):
                yield task, stored
                continue
            arguments = (task.spec.model, task.spec.params, fold, list(task.bar), task.traced)
            running[self._client.submit(_on_worker, *arguments, pure=False)] = task
            if len(running) >= room:
                yield self._next_finished(running)
        while running:
            yield self._next_finished(running)

    run_any_order = run

    def _next_finished(self, running: dict[Any, Task]) -> tuple[Task, Outcome]:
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
            return task, formats.result_from(answer, self.study.fold(self.stage))
        return task, answer


def _on_worker(
    model: str, params: Params, fold: Fold, bar: list[float], traced: bool
) -> dict[str, Any] | Pruned | InputError:
    try:
        result = train(make_model(model, params), fold, validating=True, traced=traced, bar=bar)
    except (Pruned, InputError) as ending:
        return ending
    return formats.result_arrays(result)


@contextmanager
def runner_for(study: Study, scheduler: str | None) -> Iterator[Runner]:
    if scheduler is None:
        yield Runner(study)
        return
    from lmf.models.cluster import connect

    with connect(scheduler) as client:
        yield ClusterRunner(study, client)
