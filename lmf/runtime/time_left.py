"""An estimate of the time left, from how fast the progress has moved."""

import time
from collections.abc import Callable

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
        left = elapsed / moved * (1 - fraction)
        amount = f"{left / 60:,.0f} min" if left >= 90 else f"{max(5 * round(left / 5), 5)} s"
        return f"{label} · about {amount} left"
