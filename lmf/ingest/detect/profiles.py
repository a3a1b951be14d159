"""What a column's contents suggest, judged on a sample of its rows."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lmf.ingest.clean.cells import CODES, SIGNS, is_date, is_missing
from lmf.ingest.clean.event_types import MOST_TYPES, usual_weight
from lmf.ingest.clean.numbers import parse_numbers
from lmf.ingest.clean.times import from_numbers
from lmf.ingest.names import Meaning, meaning, words
from lmf.ingest.table import Cells, StoredColumn, Table, as_text, matches
from lmf.runtime.control import checkpoint

SAMPLE_STRETCHES, STRETCH_ROWS = 8, 250
CLOCK = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?")


@dataclass(frozen=True, eq=False)
class Profile:
    name: str
    named: Meaning
    column: Cells | StoredColumn

    @cached_property
    def sample(self) -> list[str]:
        checkpoint()
        step = max(len(self.column) // SAMPLE_STRETCHES, STRETCH_ROWS)
        stretches = (self.column.slice(at, STRETCH_ROWS) for at in range(0, len(self.column), step))
        return [cell for stretch in stretches for cell in as_text(stretch).to_pylist()]

    @cached_property
    def cells(self) -> list[str]:
        return [cell for cell in self.sample if not is_missing(cell)]

    @cached_property
    def variety(self) -> int:
        return len(set(self.cells))

    @cached_property
    def numbers(self) -> NDArray[np.float64]:
        numbers = parse_numbers(pa.array(self.cells, pa.large_string()))
        return numbers[np.isfinite(numbers)]

    def _mostly(self, count: int, share: float = 0.7) -> bool:
        return count > 0 and count >= share * len(self.cells)

    @property
    def is_numeric(self) -> bool:
        return self._mostly(len(self.numbers))

    @property
    def is_whole(self) -> bool:
        return bool((self.numbers % 1 == 0).all())

    @cached_property
    def is_date(self) -> bool:
        return self._mostly(sum(map(is_date, self.cells)))

    @property
    def is_clock(self) -> bool:
        return self._mostly(sum(CLOCK.fullmatch(cell) is not None for cell in self.cells))

    @property
    def is_epoch(self) -> bool:
        """Seconds or milliseconds that fall between 1990 and 2040."""
        seconds = np.where(self.numbers > 1e11, self.numbers / 1e3, self.numbers)
        padded = any(cell.startswith("0") and len(cell) > 1 for cell in self.cells)
        return not padded and self._mostly(int(((seconds > 6.3e8) & (seconds < 2.2e9)).sum()), 0.95)

    @property
    def is_time(self) -> bool:
        """Dates in any form. Many ids look like such numbers, so the name must agree."""
        if self.is_date or self.is_epoch:
            return True
        return self.is_numeric and from_numbers(self.numbers).form in ("dates", "Excel dates")

    @property
    def is_currency(self) -> bool:
        is_named = re.search(r"(?i)currency|währung|moneda|devise|통화", self.name)
        if is_named and (not self.is_numeric or self.named.is_id or len(words(self.name)) == 1):
            return bool(self.cells)
        return self._mostly(sum(cell.upper() in CODES or cell in SIGNS for cell in self.cells))

    def share(self, pattern: str) -> float:
        """Of the filled cells, those that match."""
        return float(matches(pa.array(self.cells or [""], pa.large_string()), pattern).mean())

    @property
    def is_event(self) -> bool:
        if self.variety > MOST_TYPES // 5 or any(re.search(r"\d", c) for c in set(self.cells)):
            return False
        known = {cell for cell in set(self.cells) if usual_weight(cell) is not None}
        return self._mostly(sum(cell in known for cell in self.cells))

    @property
    def filled(self) -> float:
        return len(self.cells) / max(len(self.sample), 1)

    @property
    def is_flag(self) -> bool:
        """Yes and no, in any spelling, with at least one no."""
        if self.variety > 4 or not self.is_numeric:
            return False
        return set(self.numbers) <= {-1, 0, 1} and bool(self.numbers.min() < 1)

    @property
    def is_prose(self) -> bool:
        return self._mostly(sum(" " in cell for cell in self.cells), 0.3) and not self.is_date

    @property
    def is_constant(self) -> bool:
        return self.variety <= 1

    @property
    def is_row_number(self) -> bool:
        start = self.numbers[:STRETCH_ROWS]
        return (
            self.is_numeric
            and len(start) > 2
            and start[0] <= 1
            and bool((np.diff(start) == 1).all())
        )

    @property
    def is_scale(self) -> bool:
        """A few small numbers, as ratings are."""
        return self.is_numeric and self.variety <= 21 and bool(np.abs(self.numbers).max() <= 10)

    @property
    def is_measure(self) -> bool:
        """Numbers that could say how much: no codes of one length, and no leading zeros."""
        if not self.is_numeric or any(re.match(r"0\d", cell) for cell in self.cells):
            return False
        return not self.is_whole or bool(self.numbers.min() < max(1000, self.numbers.max() / 10))

    @property
    def could_be_id(self) -> bool:
        fractional = self.is_numeric and not self.is_whole
        return any(self.sample) and not (fractional or self.is_date or self.is_clock)

    def mirrors(self, other: "Profile") -> bool:
        """Whether the two columns are two spellings of the same thing."""
        pairs = set(zip(self.sample, other.sample, strict=True))
        return len(self.sample) > len(pairs) == len(set(self.sample)) == len(set(other.sample))


def profile(table: Table) -> list[Profile]:
    profiles = []
    for name, cells in zip(table.names, table.columns, strict=True):
        checkpoint()
        profiles.append(Profile(name, meaning(name) if table.has_header else Meaning(), cells))
    return profiles
