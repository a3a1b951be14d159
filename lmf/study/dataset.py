"""What is known about a data set beside its rows."""

from dataclasses import dataclass
from typing import Any

from lmf.data.events import Reason
from lmf.ingest.options import ReadOptions
from lmf.ingest.samples import SAMPLES
from lmf.ingest.summary import dropped_rows


@dataclass(frozen=True)
class Dataset:
    id: str
    name: str
    sample: str | None
    """The bundled sample that it was read from, if any."""
    options: ReadOptions
    summary: dict[str, Any]
    files: dict[str, list[str]]
    """For the roles data, items and test: the file's own name, and its name in a workspace."""

    @property
    def is_sample(self) -> bool:
        """Whether it is a bundled sample itself, and not a changed or renamed one."""
        return self.name == self.sample

    @property
    def is_synthetic(self) -> bool:
        return self.sample in SAMPLES and SAMPLES[str(self.sample)].synthetic

    @property
    def rows_without_user(self) -> dict[str, list[int]]:
        """For each day, the number of such rows and of all rows. Without days, for the key ""."""
        dropped, rows = dropped_rows(self.summary), self.summary["funnel"]["rows"]
        blank = dropped.get(Reason.NO_USER, 0) + dropped.get(Reason.GUEST, 0)
        return self.summary.get("no_user_by_day") or {"": [blank, rows]}
