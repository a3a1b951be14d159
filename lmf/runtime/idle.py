"""Work that nobody waits for. It runs only while the process has nothing else to do."""

import logging
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from lmf.errors import InputError
from lmf.runtime.blas import single_threaded_blas
from lmf.runtime.control import IDLE_POLL_SECONDS, Control, Stopped, is_idle
from lmf.runtime.parallel import thread_count

# A backlog that is not asked about for this long is dropped: its page was closed.
FORGET_SECONDS = 12
MOST_WORKERS = 4


@dataclass(frozen=True, eq=False)
class Chore:
    key: Hashable
    """Says what it computes. Two chores with one key never run side by side."""
    work: Callable[[], object]
    is_pressing: bool = False
    """Whether it may use the last core too, which is otherwise left to the browser."""


@dataclass(eq=False)
class _Backlog:
    subject: Hashable
    chores: list[Chore]
    asked: float = field(default_factory=time.monotonic)
    taken: int = 0
    stop: threading.Event = field(default_factory=threading.Event)


_backlogs: dict[Hashable, _Backlog] = {}
_running: set[Hashable] = set()
_workers: set[int] = set()
_lock = threading.Lock()


def request(owner: Hashable, subject: Hashable, chores: Callable[[], list[Chore]]) -> int:
    """Keep the owner's chores going, and say how many are left. A new subject replaces them."""
    backlog = _backlogs.get(owner)
    if backlog is None or backlog.subject != subject:
        if backlog:
            backlog.stop.set()
        backlog = _Backlog(subject, chores())
    with _lock:
        _backlogs[owner], backlog.asked = backlog, time.monotonic()
        for number in set(range(min(thread_count(), MOST_WORKERS))) - _workers:
            _workers.add(number)
            threading.Thread(target=_serve, args=(number,), daemon=True).start()
        return len(backlog.chores)


def owners_per_core() -> int:
    """How many times longer than usual each owner's chores take."""
    with _lock:
        waiting = sum(bool(backlog.chores) for backlog in _backlogs.values())
    return max(1, waiting // thread_count())


def _serve(number: int) -> None:
    while True:
        with _lock:
            for owner, backlog in list(_backlogs.items()):
                if time.monotonic() - backlog.asked > FORGET_SECONDS:
                    _backlogs.pop(owner).stop.set()
            if not _backlogs:
                _workers.remove(number)
                return
            found = _take(has_last_core=0 < number == thread_count() - 1) if is_idle() else None
        if found:
            _do(*found)
        else:
            time.sleep(IDLE_POLL_SECONDS)


def _take(has_last_core: bool) -> tuple[_Backlog, Chore] | None:
    """Whoever has had the fewest chores done is next."""
    for backlog in sorted(_backlogs.values(), key=lambda one: one.taken):
        for chore in backlog.chores:
            if chore.key not in _running and (chore.is_pressing or not has_last_core):
                _running.add(chore.key)
                backlog.taken += 1
                return backlog, chore
    return None


def _do(backlog: _Backlog, chore: Chore) -> None:
    is_over = True
    try:
        control = Control(stop=backlog.stop, one_core=True, is_spare=True)
        with control.active(), single_threaded_blas():
            chore.work()
    except Stopped:
        is_over = backlog.stop.is_set()
    except (InputError, MemoryError):
        pass  # Whoever asks for this result later gets the same error, with its explanation.
    except Exception:
        logging.getLogger("lmf").exception("Background work failed")
    with _lock:
        _running.remove(chore.key)
        if is_over:
            backlog.chores.remove(chore)
