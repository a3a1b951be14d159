"""Following a file through the data sets that changes to its reading make of it.

A control that was drawn before such a change ended can then still find the data set to act on.
This is kept in memory only, since no page outlives the server.
"""

import threading
import uuid
from dataclasses import dataclass, field


@dataclass(eq=False)
class Lineage:
    ids: list[str] = field(default_factory=list)
    """Oldest first. It is empty until the file has been stored."""
    notice: str = ""
    """What a change has substituted. It stays until a page has shown it."""
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    lock: threading.Lock = field(default_factory=threading.Lock)
    """Whoever acts on the latest data set holds this, so that it is not replaced meanwhile."""

    @property
    def latest(self) -> str | None:
        return self.ids[-1] if self.ids else None

    def includes(self, dataset_id: str) -> bool:
        if dataset_id in self.ids:
            return True
        with self.lock:  # A change that is being stored may have selected it already.
            return dataset_id == self.latest


class Lineages:
    """One workspace's, so that all its tabs build on each other's changes."""

    def __init__(self) -> None:
        self._by_latest: dict[str | None, Lineage] = {}

    def of(self, dataset_id: str) -> Lineage:
        """A replaced data set that is opened again starts a lineage of its own."""
        return self._by_latest.setdefault(dataset_id, Lineage([dataset_id]))

    def extend(self, lineage: Lineage, dataset_id: str) -> None:
        replaced = lineage.latest
        lineage.ids.append(dataset_id)
        self._by_latest[dataset_id] = lineage
        if replaced != dataset_id and self._by_latest.get(replaced) is lineage:
            del self._by_latest[replaced]
