"""A workspace's data sets: the cleaned pairs, and the files that they were read from."""

import hashlib
import json
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from lmf.data.events import EventLog
from lmf.data.interactions import Interactions
from lmf.data.merging import MERGED
from lmf.errors import InputError
from lmf.ingest.options import ReadOptions
from lmf.ingest.reading import Reading, read_source
from lmf.ingest.samples import SAMPLES
from lmf.ingest.source import Source, parquet_parts
from lmf.store.files import atomic_write, explained, transaction
from lmf.store.formats import (
    Damaged,
    load_interactions,
    load_log,
    save_interactions,
    save_log,
    stored_log_id,
)
from lmf.store.ids import digest

LONGEST_NAME = 60


@dataclass(frozen=True)
class Dataset:
    id: str
    name: str
    sample: str | None
    """The bundled sample that it was read from, if any."""
    options: ReadOptions
    summary: dict[str, Any]
    files: dict[str, list[str]]
    """For the roles data, items and test: the file's own name, and its name in the workspace."""

    @property
    def has_repeats(self) -> bool:
        """Whether some pair was merged from several rows."""
        return any(step["reason"] == MERGED for step in self.summary["funnel"]["steps"])

    @property
    def is_synthetic(self) -> bool:
        return self.sample in SAMPLES and SAMPLES[str(self.sample)].synthetic


def checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not 1 <= len(name) <= LONGEST_NAME:
        raise InputError(f"A name must have from 1 to {LONGEST_NAME} characters.")
    return name


class Datasets:
    def __init__(self, database: Path) -> None:
        self._database, self._root = database, database.parent

    def folder(self, dataset_id: str) -> Path:
        return self._root / "datasets" / dataset_id

    def add(
        self,
        name: str,
        reading: Reading,
        options: ReadOptions,
        sources: Mapping[str, Source | None],
        sample: str | None = None,
    ) -> Dataset:
        """`sources` has the roles data, items and test. The same data again keeps its name."""
        data, dataset_id = reading.data, reading.data.fingerprint
        stored_log = stored_log_id(self.folder(dataset_id))
        if stored_log and stored_log != data.log.fingerprint:  # The same pairs from other rows.
            dataset_id = digest(dataset_id, data.log.fingerprint)
        folder = self.folder(dataset_id)
        with explained(folder):
            for inner in ("sources", "splits", "results", "lists"):
                (folder / inner).mkdir(parents=True, exist_ok=True)
        files = {role: self._store(folder, source) for role, source in sources.items() if source}
        save_interactions(folder, data)
        if data.has_times:  # Without times, nothing needs the rows.
            save_log(folder, data.log)
        texts = [json.dumps(part) for part in (options.to_json(), reading.summary, files)]
        # The row goes in last, so a data set that is listed is whole.
        with transaction(self._database) as connection:
            connection.execute(
                "INSERT INTO datasets VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET "
                "options = excluded.options, summary = excluded.summary, files = excluded.files, "
                "sample = excluded.sample",
                (dataset_id, name[:LONGEST_NAME], sample, *texts),
            )
        return self.get(dataset_id)

    def names(self) -> dict[str, str]:
        """By id, oldest first."""
        with transaction(self._database) as connection:
            rows = connection.execute("SELECT id, name FROM datasets ORDER BY rowid").fetchall()
        return dict(map(tuple, rows))

    def get(self, dataset_id: str) -> Dataset:
        with transaction(self._database) as connection:
            query = "SELECT * FROM datasets WHERE id = ?"
            row = connection.execute(query, (dataset_id,)).fetchone()
        if row is None:
            raise InputError("This data set was deleted.")
        try:
            options, summary, files = (json.loads(row[c]) for c in ("options", "summary", "files"))
        except ValueError as error:
            raise Damaged(f"The record of the data set {row['name']} is damaged.") from error
        options = ReadOptions.from_json(options)
        return Dataset(row["id"], row["name"], row["sample"], options, summary, files)

    def sources(self, dataset: Dataset) -> dict[str, Source]:
        """Its files by role, to be read again with other options."""
        folder = self.folder(dataset.id) / "sources"
        found = {role: Source(name, folder / kept) for role, (name, kept) in dataset.files.items()}
        if dataset.sample in SAMPLES:
            found["data"] = replace(found["data"], columns=SAMPLES[dataset.sample].source.columns)
        return found

    def load(self, dataset_id: str) -> Interactions:
        """Its event log is read when it is first needed."""
        data = load_interactions(self.folder(dataset_id))
        return replace(data, events=partial(self._log, dataset_id) if data.has_times else None)

    def _log(self, dataset_id: str) -> EventLog:
        """A log that is damaged, or that format 1 never stored, is read from the files again."""
        with suppress(Damaged):
            return load_log(self.folder(dataset_id))
        dataset = self.get(dataset_id)
        files = self.sources(dataset)
        log = read_source(
            files["data"], dataset.options, items=files.get("items"), test=files.get("test")
        ).data.log
        save_log(self.folder(dataset_id), log)
        return log

    def rename(self, dataset_id: str, name: str) -> None:
        with transaction(self._database) as connection:
            query = "UPDATE datasets SET name = ? WHERE id = ?"
            connection.execute(query, (checked_name(name), dataset_id))

    def holds_work(self, dataset_id: str) -> bool:
        """Whether deleting it would lose a kept run, a search or the count of looks at test."""
        query = (
            "SELECT 1 FROM splits WHERE dataset = ? AND id IN (SELECT split FROM runs WHERE name "
            "IS NOT NULL UNION SELECT split FROM trials UNION SELECT split FROM test_looks)"
        )
        with transaction(self._database) as connection:
            return connection.execute(query, (dataset_id,)).fetchone() is not None

    def delete(self, dataset_id: str) -> None:
        """With its splits, runs and searches."""
        with transaction(self._database) as connection:
            found = connection.execute("DELETE FROM datasets WHERE id = ?", (dataset_id,)).rowcount
        if found:
            shutil.rmtree(self.folder(dataset_id), ignore_errors=True)

    def _store(self, folder: Path, source: Source) -> list[str]:
        """A file's copy is named by its contents, and a folder's by those of its parts."""
        content = source.content
        if isinstance(content, bytes) or not (content.is_file() or content.is_dir()):
            whole = source.read_bytes()
            stored = hashlib.sha256(whole).hexdigest()[:20]
            with atomic_write(folder / "sources" / stored) as copy:
                copy.write(whole)
            return [source.name, stored]
        parts, checksum = (
            parquet_parts(content) if content.is_dir() else [content],
            hashlib.sha256(),
        )
        with explained(content):
            for part in parts:
                with part.open("rb") as file:
                    hashlib.file_digest(file, lambda: checksum)
            stored = checksum.hexdigest()[:20]
            for part in parts:
                target = folder / "sources" / stored / part.relative_to(content)
                target.parent.mkdir(parents=True, exist_ok=True)
                with part.open("rb") as file, atomic_write(target) as copy:
                    shutil.copyfileobj(file, copy)
        return [source.name, stored]
