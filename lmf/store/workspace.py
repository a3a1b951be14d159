"""Everything that a person has loaded, computed or named, in one folder."""

import hashlib
import json
import os
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

from lmf.ingest.reading import GUESS_ALL, Reading, read_source
from lmf.ingest.samples import SAMPLES
from lmf.runtime.jobs import Jobs
from lmf.store import schema
from lmf.store.datasets import Dataset, Datasets
from lmf.store.files import PARTIAL, explained, transaction
from lmf.store.trash import Trash

CACHE_BYTES, VISITOR_CACHE_BYTES = 2 * 10**9, 200 * 10**6
ABANDONED_AFTER_SECONDS = 3600


def default_root() -> Path:
    return Path(os.environ.get("LMF_WORKSPACE") or platformdirs.user_data_dir("lmf-lab", False))


def visitor_root(root: Path, token: str) -> Path:
    """Hashed, so that a token names no path, and a listing of the folder gives no token away."""
    return root / "visitors" / hashlib.sha256(token.encode()).hexdigest()[:32]


@cache
def _sample_reading(name: str) -> Reading:
    sample = SAMPLES[name]
    return read_source(sample.source, items=sample.items)


class Workspace:
    def __init__(self, root: Path, *, visitor: bool = False) -> None:
        self.root, self.database = root, root / "workspace.sqlite"
        with explained(root):
            root.mkdir(parents=True, exist_ok=True)
        schema.prepare(self.database)
        self.datasets = Datasets(self.database)
        self.trash = Trash(self.database)
        self.trash.contents()  # Removes what has waited long enough.
        self.jobs = Jobs(one_at_a_time=visitor)
        self.cache_bytes = VISITOR_CACHE_BYTES if visitor else CACHE_BYTES

    def add_sample(self, name: str) -> Dataset:
        sample = SAMPLES[name]
        sources = {"data": sample.source, "items": sample.items}
        return self.datasets.add(name, _sample_reading(name), GUESS_ALL, sources, name)

    def delete_dataset(self, dataset_id: str) -> None:
        """Into the trash."""
        self.trash.take_dataset(dataset_id, self.datasets.folder(dataset_id))

    def recall(self, key: str, default: Any = None) -> Any:
        """A choice stored by `remember`."""
        with transaction(self.database) as connection:
            row = connection.execute("SELECT value FROM state WHERE key = ?", (key,)).fetchone()
        with suppress(ValueError):  # A damaged choice is only a choice.
            return json.loads(row["value"]) if row else default
        return default

    def remember(self, key: str, value: Any) -> None:
        if self.recall(key) != value:
            with transaction(self.database) as connection:
                connection.execute("REPLACE INTO state VALUES (?, ?)", (key, json.dumps(value)))

    def bytes_used(self, dataset_id: str | None = None) -> int:
        """By one data set and its runs, or by all."""
        pattern = f"datasets/{dataset_id or '*'}/**/*"
        return sum(stat.st_size for _, stat in self._files(pattern))

    def trim(self) -> None:
        """Bring the results of runs that nobody kept within the bound, the oldest used first."""
        with transaction(self.database) as connection:
            rows = connection.execute("SELECT id FROM runs WHERE name IS NOT NULL").fetchall()
        kept = {row["id"] for row in rows}
        results = self._files("datasets/*/results/*")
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
