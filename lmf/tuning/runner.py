"""A batch of runs, computed in this process."""

from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

from lmf.errors import InputError
from lmf.runtime.control import Control, checkpoint, current_control
from lmf.runtime.files import StorageError
from lmf.runtime.parallel import thread_count
from lmf.study.results import Result
from lmf.study.runs import Spec
from lmf.study.study import Study
from lmf.study.training import Pruned

MOST_AT_ONCE = 4

Ending = Result | Pruned | InputError


@dataclass(frozen=True, eq=False)
class Task:
    spec: Spec
    bar: Sequence[float] = ()
    traced: bool = True


class Runner:
    """Takes the next task only when it can start it, so a search can use the earlier results."""

    def __init__(self, study: Study) -> None:
        self.study, self.stage = study, study.live_stage

    def run(self, tasks: Iterator[Task]) -> Iterator[tuple[Task, Ending]]:
        """Each finished run is stored before it is yielded."""
        for task in tasks:
            checkpoint()
            yield task, self._here(task)

    def run_any_order(self, tasks: Iterator[Task]) -> Iterator[tuple[Task, Ending]]:
        """For tasks that do not depend on each other's results.

        Small fits use the cores better side by side than one after another.
        """
        own, room = current_control(), thread_count()
        if self.stage == "sample" or room == 1:
            yield from self.run(tasks)
            return

        def in_thread(task: Task) -> tuple[Task, Ending]:
            with Control(own.urgent, stop=own.stop, one_core=room <= MOST_AT_ONCE).active():
                return task, self._here(task)

        with ThreadPoolExecutor(MOST_AT_ONCE) as pool:
            running: set[Future[tuple[Task, Ending]]] = set()
            for task in tasks:
                running.add(pool.submit(in_thread, task))
                if len(running) == min(room, MOST_AT_ONCE):
                    done, running = wait(running, return_when=FIRST_COMPLETED)
                    yield from (future.result() for future in done)
            yield from (future.result() for future in running)

    def _here(self, task: Task) -> Ending:
        try:
            return self.study.compute(task.spec, self.stage, bar=task.bar, traced=task.traced)
        except StorageError:
            raise
        except (Pruned, InputError) as ending:
            return ending
