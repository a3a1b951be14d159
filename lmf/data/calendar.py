"""Days, and times as seconds since 1970 (UTC)."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from lmf.errors import InputError

DAY = 86_400.0


def midnight(day: str) -> float:
    """The start of an ISO date."""
    return float(np.datetime64(day, "s").astype(np.int64))


def day_of(seconds: float) -> str:
    return str(np.datetime64(int(seconds // DAY), "D"))


def checked_day(name: str, given: object) -> str:
    """An ISO date, from text or from a date."""
    try:
        return date.fromisoformat(str(given).removesuffix(" 00:00:00")).isoformat()
    except ValueError:
        raise InputError(f"{name} must be a date such as 2024-01-31, not {given}.") from None


@dataclass(frozen=True)
class Period:
    start: float
    end: float
    """The first moment that is outside."""

    @property
    def words(self) -> str:
        """The first and the last day, such as 1 Nov – 30 Nov 2011."""
        first, last = (date.fromisoformat(day_of(at)) for at in (self.start, self.end - 1e-3))
        closing = f"{last.day} {last:%b %Y}"
        year = f" {first.year}" if first.year != last.year else ""
        return closing if first == last else f"{first.day} {first:%b}{year} – {closing}"
