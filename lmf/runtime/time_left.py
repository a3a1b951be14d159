"""An estimate of the time left, from the planned work and how fast the progress has moved."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lmf.runtime.control import active_seconds, current_control

# The rate of progress is not reliable before this many seconds.
SETTLING_SECONDS = 5


class TimeLeft:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._origin: tuple[float, float] | None = None
        self._last = 0.0

    def told(self, label: str, fraction: float | None) -> str:
        """The label, with the time left once it is known. A lower fraction restarts it."""
        if fraction is None:
            return label
        now = self._clock()
        if self._origin is None or fraction < self._last:
            self._origin = (now, fraction)
        self._last = fraction
        elapsed, moved = now - self._origin[0], fraction - self._origin[1]
        if elapsed < SETTLING_SECONDS or moved <= 0:
            return label
        return f"{label} · about {duration_words(elapsed / moved * (1 - fraction))} left"


class Schedule:
    """Progress through parts whose work was estimated, as one fraction that follows the clock.

    The pace is the seconds that a unit of work takes. It starts as a guess, which counts as much
    as `trust` units of finished work.
    """

    def __init__(
        self, pace: float, trust: float, clock: Callable[[], float] = active_seconds
    ) -> None:
        self._guess, self._trust, self._clock, self._began = pace, trust, clock, clock()
        self._done = self._work = self._reached = self._later = self._fraction = 0.0

    def begin(self, work: float, later: float) -> None:
        """The part before this one has ended. `later` is all the work that follows this one."""
        self._done += self._work
        self._work, self._later, self._reached = work, later, 0.0

    def end(self, work: float) -> None:
        """The part has ended, and this much of its work was really done."""
        self._work = work
        self.begin(0, self._later)

    @property
    def pace(self) -> float:
        spent, done = self._clock() - self._began, self._done + self._work * self._reached
        return (self._guess * self._trust + spent) / (self._trust + done)

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Inside, the progress of a part is told as the progress of the whole."""
        control = current_control()
        tell = control.on_progress

        def tell_of_the_whole(label: str, fraction: float | None) -> None:
            self._reached = max(self._reached, fraction or 0)
            spent = self._clock() - self._began
            left = self.pace * (self._work * (1 - self._reached) + self._later)
            self._fraction = max(self._fraction, spent / max(spent + left, 1e-9))
            if tell:
                tell(label, self._fraction)

        control.on_progress = tell_of_the_whole
        try:
            yield
        finally:
            control.on_progress = tell


def duration_words(seconds: float) -> str:
    return f"{seconds / 60:,.0f} min" if seconds >= 90 else f"{max(5 * round(seconds / 5), 5)} s"
