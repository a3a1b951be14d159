"""Work in the background, which outlives the page that started it."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

from lmf.errors import InputError
from lmf.runtime.blas import single_threaded_blas
from lmf.runtime.control import Control, Stopped, checkpoint
from lmf.runtime.time_left import TimeLeft

REMEMBERED_JOBS = 20
QUEUE_POLL_SECONDS = 0.05
# A call into a library or a user's model cannot be interrupted, and may take minutes.
STOP_PATIENCE_SECONDS = 1.0
_ending = threading.Lock()

Status = Literal["running", "finished", "stopped", "failed"]


@dataclass(eq=False)
class Job:
    """Written by its own thread, and read by any page."""

    title: str
    control: Control
    status: Status = "running"
    label: str = "Starting"
    fraction: float | None = None
    error: InputError | None = None
    value: Any = None
    """What the work returned, or whatever it has shared so far."""
    started: float = field(default_factory=time.monotonic)
    _time_left: TimeLeft = field(default_factory=TimeLeft)
    _ended: threading.Event = field(default_factory=threading.Event)

    @property
    def running(self) -> bool:
        return self.status == "running"

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    def stop(self) -> None:
        """The job ends at its next checkpoint. One that is slow to reach it is left behind."""
        self.control.cancel()
        if self.running:
            timer = threading.Timer(STOP_PATIENCE_SECONDS, self._end, ["stopped"])
            timer.daemon = True
            timer.start()

    def wait(self, seconds: float | None = None) -> bool:
        """Whether the job has ended."""
        return self._ended.wait(seconds)

    def _end(self, status: Status, error: InputError | None = None) -> None:
        with _ending:
            if self.running:
                self.error, self.status = error, status
                self._ended.set()

    def _note(self, label: str, fraction: float | None) -> None:
        self.label, self.fraction = self._time_left.told(label, fraction), fraction

    @contextmanager
    def _turn(self, lane: "threading.Lock | None") -> Iterator[None]:
        if lane is None:
            yield
            return
        while not lane.acquire(timeout=QUEUE_POLL_SECONDS):
            self.label = "Waiting for your other job"
            if self.control.stop.is_set():
                raise Stopped
        try:
            self.label = "Starting"
            yield
        finally:
            lane.release()

    def _run(self, work: Callable[["Job"], Any], lane: "threading.Lock | None") -> None:
        try:
            with self._turn(lane), self.control.active(), single_threaded_blas():
                checkpoint()
                self.value = work(self)
            self._end("finished")
        except Stopped:
            self._end("stopped")
        except BaseException as error:  # A user's model may call sys.exit.
            self._end("failed", _explain(error))


def _explain(error: BaseException) -> InputError:
    if isinstance(error, InputError):
        return error.with_traceback(None)
    if isinstance(error, MemoryError):
        return InputError("The memory ran out. Use fewer factors, users or items.")
    logging.getLogger("lmf").error("A job failed", exc_info=error)
    return InputError(
        "This failed because of an internal error in LMF Lab. The server's log has the details."
    )


class Jobs:
    """One workspace's jobs, by a key that says what each computes, so a refresh finds them."""

    def __init__(self, one_at_a_time: bool = False) -> None:
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()
        # An urgent job pauses the others, so a queue for each kind leaves one job running.
        self._lanes = {
            urgent: threading.Lock() if one_at_a_time else None for urgent in (True, False)
        }

    def start(
        self, key: str, title: str, work: Callable[[Job], Any], *, urgent: bool = False
    ) -> Job:
        """Start the work, or rejoin it if it is under way."""
        with self._lock:
            job = self._jobs.get(key)
            if job and job.running and not job.control.stop.is_set():
                return job
            job = Job(title, Control(urgent))
            job.control.on_progress = job._note
            self._jobs.pop(key, None)
            self._jobs[key] = job
            for old in [k for k, j in self._jobs.items() if not j.running][:-REMEMBERED_JOBS]:
                del self._jobs[old]
        threading.Thread(target=job._run, args=(work, self._lanes[urgent]), daemon=True).start()
        return job

    def get(self, key: str) -> Job | None:
        return self._jobs.get(key)

    def forget(self, key: str) -> None:
        """Stop the job, and remove its record."""
        with self._lock:
            if job := self._jobs.pop(key, None):
                job.stop()

    def running(self) -> dict[str, Job]:
        with self._lock:
            return {key: job for key, job in self._jobs.items() if job.running}
