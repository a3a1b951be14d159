"""Everything that a person has loaded, computed or named, in one folder."""

import math
import os
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs

from lmf.ingest.reading import GUESS_ALL, Reading, read_source
from lmf.ingest.samples import SAMPLES
from lmf.runtime.files import PARTIAL, StorageError, explained
from lmf.runtime.jobs import Jobs
from lmf.study.dataset import Dataset
from lmf.workspace import schema
from lmf.workspace.choices import Choices
from lmf.workspace.database import ensure_backup, execute, hold_in_memory, is_in_memory
from lmf.workspace.datasets import Datasets
from lmf.workspace.lineage import Lineages
from lmf.workspace.recovery import recover, was_used
from lmf.workspace.trash import Trash

CACHE_BYTES, VISITOR_CACHE_BYTES = 2 * 10**9, 200 * 10**6
ABANDONED_AFTER_SECONDS = 3600
UNTRIMMED_SHARE = 0.02
_adding_sample = threading.Lock()


def default_root() -> Path:
    return Path(os.environ.get("LMF_WORKSPACE") or platformdirs.user_data_dir("lmf-lab", False))


@cache
def _sample_reading(name: str) -> Reading:
    sample = SAMPLES[name]
    return read_source(sample.source, items=sample.items)


class Workspace:
    def __init__(
        self,
        root: Path,
        *,
        commons: "Workspace | None" = None,
        quota: int | None = None,
        is_commons: bool = False,
    ) -> None:
        """A visitor's has a `quota` in bytes, and `commons`, which holds the samples for everyone.

        It has no folder until the visitor stores something.
        """
        self.root, self.database = root, root / "workspace.sqlite"
        self.commons, self.quota, self._is_commons = commons, quota, is_commons
        samples = commons.datasets if commons else None
        self.datasets: Datasets = Datasets(self.database, samples, self.require_room)
        self.trash, self.choices = Trash(self.database), Choices(self.database)
        self.lineages = Lineages()
        self.jobs = Jobs(one_at_a_time=commons is not None)
        self.cache_bytes = VISITOR_CACHE_BYTES if commons else CACHE_BYTES
        self._untrimmed = math.inf
        self._samples: dict[str, Dataset] = {}
        self.open()

    def open(self) -> bool:
        """Make it, upgrade it or restore it, whichever it needs. Says whether it had to."""
        was_there = self.database.exists() or is_in_memory(self.database)
        if self.commons and not (self.database.exists() or was_used(self.database)):
            self._unsaved, recovery = hold_in_memory(self.database), None
        else:
            with explained(self.root):
                self.root.mkdir(parents=True, exist_ok=True)
            recovery = recover(self.database)
        schema.prepare(self.database)
        ensure_backup(self.database)
        if recovery:
            self.notify(recovery)
        self.trash.contents()  # Removes what has waited long enough.
        return bool(recovery) or not was_there

    def notify(self, notice: str) -> None:
        """Store a notice about damage and its repair, until someone has seen it."""
        self.choices.notices.change(lambda notices: [*notices, notice])

    def notices(self) -> list[str]:
        return self.choices.notices.get()

    def take_notices(self) -> list[str]:
        seen = self.notices()
        self.choices.notices.change(lambda now: [n for n in now if n not in seen])
        return seen

    def add_sample(self, name: str) -> Dataset:
        if self.commons:
            return self.datasets.refer_to(self.commons._common_sample(name))
        sample = SAMPLES[name]
        sources = {"data": sample.source, "items": sample.items}
        return self.datasets.add(name, _sample_reading(name), GUESS_ALL, sources, name)

    def _common_sample(self, name: str) -> Dataset:
        with _adding_sample:
            if name not in self._samples or not self.datasets.has_files(self._samples[name].id):
                self.open()
                self._samples[name] = self.add_sample(name)
            return self._samples[name]

    def holder_of(self, dataset_id: str) -> "Workspace":
        """The workspace that has this data set's files."""
        return self.commons if self.commons and self.datasets.is_common(dataset_id) else self

    def delete_dataset(self, dataset_id: str) -> None:
        """Into the trash."""
        self.trash.take_dataset(dataset_id, self.datasets.folder(dataset_id))

    def bytes_used(self, dataset_id: str | None = None) -> int:
        """By one data set and its runs, or by all."""
        pattern = f"datasets/{dataset_id or '*'}/**/*"
        return sum(stat.st_size for _, stat in self._files(pattern))

    def bytes_stored(self) -> int:
        """What counts against the quota: all but the cached results of runs that nobody kept."""
        kept = self._kept_runs()
        return sum(
            stat.st_size
            for path, stat in self._files("**/*")
            if path.parent.name != "results" or path.name.split("-")[0] in kept
        )

    def require_room(self, size: int = 0) -> None:
        """Check the quota for `size` more bytes. The trash is emptied if that makes enough room."""
        if self.quota is None or (used := self.bytes_stored()) + size <= self.quota:
            return
        used -= sum(s.st_size for p, s in self._files("trash/**/*") if p.parent.name != "results")
        if used + size > self.quota:
            raise StorageError(
                f"Saving this would bring your workspace to {(used + size) / 1e6:,.1f} MB, and "
                f"each visitor may store {self.quota / 1e6:,g} MB. Delete a data set on the Data "
                "page, or some runs on the Compare page."
            )
        for place in self.root.glob("trash/*"):
            self.trash.purge(place.name)

    def _kept_runs(self) -> set[str]:
        if self._is_commons:
            return set()
        rows = execute(self.database, "SELECT id FROM runs WHERE name IS NOT NULL")
        return {row["id"] for row in rows}

    def note_cached(self, size: int) -> None:
        """Trimming looks at every file, so it waits until enough new bytes have come together."""
        self._untrimmed += size
        if self._untrimmed > UNTRIMMED_SHARE * self.cache_bytes:
            self._untrimmed = 0
            self.trim()

    def trim(self) -> None:
        """Bring the results of runs that nobody kept within the bound, the oldest used first."""
        kept, results = self._kept_runs(), self._files("datasets/*/results/*")
        if self._is_commons:  # Each seed that any visitor tries makes a split.
            results += self._files("datasets/*/splits/*")
        results.sort(key=lambda found: -found[1].st_mtime)
        spent = 0
        for path, stat in results:
            if path.suffix == PARTIAL:
                unwanted = time.time() - stat.st_mtime > ABANDONED_AFTER_SECONDS
            elif path.name.split("-")[0] not in kept:
                unwanted = spent > 0 and spent + stat.st_size > self.cache_bytes
                spent += stat.st_size
            else:
                continue
            if unwanted:
                path.unlink(missing_ok=True)

    def _files(self, pattern: str) -> list[tuple[Path, os.stat_result]]:
        found = []
        for path in self.root.glob(pattern):
            with suppress(FileNotFoundError):  # Another process may be deleting.
                if path.is_file():
                    found.append((path, path.stat()))
        return found
