"""Cancellation, progress and priority for long computations, held in a context variable."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from itertools import takewhile

# Background work waits this long for urgent work, then takes a turn, so that it never starves.
LONGEST_WAIT_SECONDS = 3.0
TURN_SECONDS = 1.0
# Urgent work that has run for this long no longer holds up the queue behind it.
HEAD_START_SECONDS = 2.0
# Spare work starts again after this pause, in which the browser draws what it was just sent.
QUIET_SECONDS, IDLE_POLL_SECONDS = 0.4, 0.05

_busy: set[object] = set()
_last_busy = 0.0
_urgent: dict["Control", None] = {}  # In order of arrival.
_urgent_changed = threading.Condition()


class Stopped(Exception):
    """Raised inside a computation whose Control was stopped."""


@dataclass(eq=False)
class Control:
    """The handle on one computation. An urgent one pauses all that are not."""

    urgent: bool = False
    on_progress: Callable[[str, float | None], None] | None = None
    stop: threading.Event = field(default_factory=threading.Event)
    one_core: bool = False
    """Whether it uses only its own thread, because other computations use the other cores."""
    is_spare: bool = False
    """Whether it gives way to all other work, and never takes a turn."""
    paused_seconds: float = 0.0
    _turn_ends: float = 0.0

    def must_give_way(self) -> bool:
        if self.is_spare:
            return not is_idle()
        return not self.urgent and bool(_urgent) and time.monotonic() > self._turn_ends

    def cancel(self) -> None:
        """Set `stop`. This computation waits for no other from now on, and none waits for it."""
        self.stop.set()
        _busy.discard(self)
        self._leave()

    def queue(self, at_once: int) -> None:
        """Wait until fewer than `at_once` of the urgent computations that queued earlier are left.

        If they all shared the cores and the GIL, each would end about as late as the last.
        """
        started, self._turn_ends = time.monotonic(), math.inf
        with _urgent_changed:
            while not self.stop.is_set():
                now, earlier = time.monotonic(), takewhile(lambda one: one is not self, _urgent)
                ahead = [one._turn_ends - now for one in earlier if one._turn_ends > now]
                if len(ahead) < at_once:
                    break
                _urgent_changed.wait(min(HEAD_START_SECONDS, *ahead))
            self._turn_ends = time.monotonic() + HEAD_START_SECONDS
        self.paused_seconds += time.monotonic() - started

    def _leave(self) -> None:
        with _urgent_changed:
            _urgent.pop(self, None)
            _urgent_changed.notify_all()

    def checkpoint(self) -> None:
        if self.must_give_way():
            started = time.monotonic()
            if self.is_spare:
                self._wait_until_idle(started + LONGEST_WAIT_SECONDS)
            else:
                self._wait_for_turn()
            self.paused_seconds += time.monotonic() - started
        if self.stop.is_set():
            raise Stopped

    def _wait_for_turn(self) -> None:
        with _urgent_changed:
            if not _urgent_changed.wait_for(
                lambda: not _urgent or self.stop.is_set(), LONGEST_WAIT_SECONDS
            ):
                self._turn_ends = time.monotonic() + TURN_SECONDS

    def _wait_until_idle(self, latest: float) -> None:
        while not (is_idle() or self.stop.wait(IDLE_POLL_SECONDS)):
            if time.monotonic() > latest:
                raise Stopped  # It may hold memory, or a lock, that the other work needs.

    @contextmanager
    def active(self) -> Iterator["Control"]:
        """Apply this Control to all that this thread computes inside the block."""
        token = _current.set(self)
        if self.urgent:
            with _urgent_changed:
                _urgent[self] = None
        try:
            with nullcontext() if self.is_spare else busy(self):
                yield self
        finally:
            _current.reset(token)
            self._leave()


_current: ContextVar[Control | None] = ContextVar("control", default=None)


def current_control() -> Control:
    return _current.get() or Control(urgent=True)


@contextmanager
def busy(worker: object) -> Iterator[None]:
    """Inside, spare work waits."""
    global _last_busy
    _busy.add(worker)
    try:
        yield
    finally:
        _last_busy = time.monotonic()
        _busy.discard(worker)


def is_idle() -> bool:
    return not _busy and time.monotonic() > _last_busy + QUIET_SECONDS


def urgent_count() -> int:
    """How many computations someone is waiting for, in the whole process."""
    return len(_urgent)


def checkpoint() -> None:
    """Wait for urgent work, and raise Stopped if this computation is no longer wanted."""
    current_control().checkpoint()


def progress(label: str, fraction: float | None = None) -> None:
    """Say how far the computation is. Also a checkpoint."""
    control = current_control()
    if control.on_progress:
        control.on_progress(label, fraction)
    control.checkpoint()


@contextmanager
def step(noun: str, done: int, count: int, sizes: Sequence[float] = ()) -> Iterator[None]:
    """Report progress inside as one of `count` steps, which may differ in size."""
    sizes = sizes or [1] * count
    control = current_control()
    tell = control.on_progress

    def tell_of_the_whole(label: str, fraction: float | None) -> None:
        if tell:
            share = (sum(sizes[:done]) + sizes[done] * (fraction or 0)) / sum(sizes)
            tell(f"{noun} {done + 1} of {count} · {label}", share)

    control.on_progress = tell_of_the_whole
    try:
        yield
    finally:
        control.on_progress = tell


def active_seconds() -> float:
    """Seconds on a clock that stops while this computation waits for urgent work."""
    return time.monotonic() - current_control().paused_seconds


@contextmanager
def inside_a_block(control: Control) -> Iterator[None]:
    """Inside, a checkpoint honours Stop but never waits, which would hold up a pool's thread."""
    token = _current.set(Control(urgent=True, stop=control.stop, one_core=control.one_core))
    try:
        yield
    finally:
        _current.reset(token)


@contextmanager
def unstoppable() -> Iterator[None]:
    """Inside, Stop is ignored. This is for changes that must be made completely once they begin."""
    with Control(urgent=True).active():
        yield


@contextmanager
def on_this_thread() -> Iterator[None]:
    """Inside, blocks run one after another on the calling thread."""
    token = _current.set(replace(current_control(), one_core=True))
    try:
        yield
    finally:
        _current.reset(token)
