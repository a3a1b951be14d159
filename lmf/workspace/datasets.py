"""A workspace's data sets: the cleaned pairs, and the files that they were read from."""

import hashlib
import json
import re
import shutil
import sqlite3
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from lmf.data.events import EventLog
from lmf.data.interactions import Interactions
from lmf.errors import Damaged, InputError
from lmf.ingest.options import NO_COLUMN, ReadOptions
from lmf.ingest.reading import Reading, as_first_read, read_source
from lmf.ingest.samples import SAMPLES
from lmf.ingest.source import Source, parts_in
from lmf.ingest.summary import dropped_rows
from lmf.runtime.cache import clear_caches
from lmf.runtime.files import atomic_write, explained
from lmf.study.dataset import Dataset
from lmf.study.naming import checked_name, digest, free_name
from lmf.workspace import formats
from lmf.workspace.database import execute, transaction
from lmf.workspace.recovery import RECORD

EARLIER = " (earlier)"


class Datasets:
    def __init__(
        self,
        database: Path,
        commons: "Datasets | None" = None,
        require_room: Callable[[int], None] = lambda size: None,
    ) -> None:
        """`commons` has the files of the samples, on a shared server."""
        self._database, self._root = database, database.parent
        self._commons, self._require_room = commons, require_room

    def folder(self, dataset_id: str) -> Path:
        return self._root / "datasets" / dataset_id

    def has_files(self, dataset_id: str) -> bool:
        return (self.folder(dataset_id) / formats.PAIRS).exists()

    def is_common(self, dataset_id: str) -> bool:
        """Whether it is a sample whose files all visitors share."""
        if self._commons is None or self.has_files(dataset_id):
            return False
        return self._commons.folder(dataset_id).exists()

    def _files_folder(self, dataset_id: str) -> Path:
        holder = self._commons if self._commons and self.is_common(dataset_id) else self
        return holder.folder(dataset_id)

    def refer_to(self, sample: Dataset) -> Dataset:
        """List a sample of the commons here. Nothing is copied."""
        texts = map(json.dumps, (sample.options.to_json(), sample.summary, sample.files))
        query = "INSERT OR IGNORE INTO datasets VALUES (?, ?, ?, ?, ?, ?)"
        execute(self._database, query, sample.id, sample.name, sample.sample, *texts, routine=True)
        return self.get(sample.id)

    def add(
        self,
        name: str,
        reading: Reading,
        options: ReadOptions,
        sources: Mapping[str, Source | None],
        sample: str | None = None,
        changes: str | None = None,
    ) -> Dataset:
        """`sources` has the roles data, items and test. `changes` is the set that they came from.

        The same pairs again are the same data set, whatever their titles and genres. It keeps its
        name and its runs. It loses its titles only when `changes` names it.
        """
        data, same = reading.data, self.with_pairs_of(reading, changes)
        dataset_id, relabelled = data.fingerprint, False
        if same:
            dataset_id = same.id
            relabelled = self.load(same.id).fingerprint != data.fingerprint
            is_bare = relabelled and data.titles is None and data.genres is None
            may_replace = changes == same.id or sources.get("items")
            if not may_replace and (is_bare or self._has_own_titles(same)):
                return same
        elif data.log.basket_ids is not None or not self._has_rows_of(dataset_id, data):
            dataset_id = digest(dataset_id, data.log.fingerprint)
        if options.query and "://" in name:  # The database's name, and not its whole address.
            name = self.free_name(name.partition("?")[0].rpartition("/")[2] or "Data", " (query)")
        elif name != sample:
            name = self.free_name(name)
        elif options.to_json() or sources.get("test"):
            name = self.free_name(name, ", changed")
        files = self._write(dataset_id, data, sources)
        if name == sample and (earlier := self.samples().get(name, dataset_id)) != dataset_id:
            self.rename(earlier, self.free_name(name, EARLIER))  # The sample has changed since.
        texts = [json.dumps(part) for part in (options.to_json(), reading.summary, files)]
        # The row goes in last, so a data set that is listed is complete.
        with transaction(self._database) as connection:
            connection.execute(
                "INSERT INTO datasets VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET "
                "options = excluded.options, summary = excluded.summary, files = excluded.files, "
                "sample = excluded.sample",
                (dataset_id, name, sample, *texts),
            )
        self._copy_record(dataset_id)
        self._remove_superseded(dataset_id)
        if relabelled:
            clear_caches()  # Splits, results and models in memory all hold the old titles.
        return self.get(dataset_id)

    def _has_own_titles(self, dataset: Dataset) -> bool:
        """From a second file, or from columns that a person chose. Damaged files do not count."""
        is_chosen = "items" in dataset.files or dataset.options.title or dataset.options.genre
        return bool(is_chosen) and all(map(is_intact, self.sources(dataset).values()))

    def _write(
        self, dataset_id: str, data: Interactions, sources: Mapping[str, Source | None]
    ) -> dict[str, list[str]]:
        """If this fails, it leaves nothing that takes room."""
        folder, given = self.folder(dataset_id), {role: one for role, one in sources.items() if one}
        self._require_room(
            sum(len(s.content) for s in given.values() if isinstance(s.content, bytes))
        )
        before = set(folder.rglob("*"))
        try:
            with explained(folder):
                (folder / "sources").mkdir(parents=True, exist_ok=True)
            files = {role: self._store(folder, source) for role, source in given.items()}
            formats.save_interactions(folder, data)
            if data.has_times or data.log.basket_ids is not None:  # Else nothing needs the rows.
                formats.save_log(folder, data.log)
            self._require_room(0)
        except InputError:
            for path in set(folder.rglob("*")) - before:
                if path.is_file():
                    path.unlink(missing_ok=True)
            raise
        return files

    def _copy_record(self, dataset_id: str) -> None:
        """Beside its files, for when the database and its backup are both lost."""
        if (row := self._row(dataset_id)) and self.has_files(dataset_id):
            with suppress(InputError), atomic_write(self.folder(dataset_id) / RECORD) as file:
                file.write(json.dumps(dict(row)).encode())

    def _row(self, dataset_id: str) -> sqlite3.Row | None:
        rows = execute(self._database, "SELECT * FROM datasets WHERE id = ?", dataset_id)
        return rows[0] if rows else None

    def _remove_superseded(self, dataset_id: str) -> None:
        """Copies of earlier uploads that gave the same data."""
        used = {kept for _, kept in self.get(dataset_id).files.values()}
        for path in self.folder(dataset_id).glob("sources/[!.]*"):
            if path.name not in used:
                with suppress(OSError):
                    shutil.rmtree(path) if path.is_dir() else path.unlink()

    def with_pairs_of(self, reading: Reading, likeliest: str | None) -> Dataset | None:
        """The stored data set that differs from this one in its titles and genres at most."""
        data, known = reading.data, self.names()
        for dataset_id in dict.fromkeys([likeliest, data.fingerprint, *known]):
            with suppress(InputError):  # A damaged one is no match.
                if dataset_id not in known:
                    continue
                dataset = self.get(dataset_id)
                if any(dataset.summary.get(n) != reading.summary[n] for n in ("kept", "baskets")):
                    continue
                stored = replace(self.load(dataset_id), titles=data.titles, genres=data.genres)
                if stored.fingerprint == data.fingerprint and self._has_rows_of(dataset_id, data):
                    return dataset
        return None

    def _has_rows_of(self, dataset_id: str, data: Interactions) -> bool:
        """Other rows can add up to the same pairs."""
        stored = formats.stored_log_id(self._files_folder(dataset_id))
        return stored is None or stored == data.log.fingerprint

    def free_name(self, name: str, ending: str = "") -> str:
        return free_name(name, {*self.names().values(), *SAMPLES}, ending)

    def samples(self) -> dict[str, str]:
        """The ids, by name, of the bundled samples that are stored."""
        return dict(execute(self._database, "SELECT name, id FROM datasets WHERE name = sample"))

    def names(self) -> dict[str, str]:
        """By id, oldest first."""
        return dict(execute(self._database, "SELECT id, name FROM datasets ORDER BY rowid"))

    def get(self, dataset_id: str) -> Dataset:
        if (row := self._row(dataset_id)) is None:
            raise InputError("This data set was deleted.")
        try:
            options, summary, files = (json.loads(row[c]) for c in ("options", "summary", "files"))
        except ValueError as error:
            raise Damaged(
                f"The record of the data set {row['name']} is damaged. Delete the data set, and "
                "load its file again."
            ) from error
        if "baskets" not in summary:  # An earlier release read it. To repeat that, guess none.
            options["basket"] = NO_COLUMN
        options = ReadOptions.from_json(options)
        return Dataset(row["id"], row["name"], row["sample"], options, summary, files)

    def sources(self, dataset: Dataset) -> dict[str, Source]:
        """Its files by role, to be read again with other options."""
        folder = self._files_folder(dataset.id) / "sources"
        found = {role: Source(name, folder / kept) for role, (name, kept) in dataset.files.items()}
        if dataset.sample in SAMPLES:
            found["data"] = replace(found["data"], columns=SAMPLES[dataset.sample].source.columns)
        return found

    def load(self, dataset_id: str) -> Interactions:
        """Its event log is read when it is first needed. Damaged pairs are made again."""
        if self._commons and self.is_common(dataset_id):
            return self._commons.load(dataset_id)
        folder = self.folder(dataset_id)
        try:
            data = formats.load_interactions(folder)
        except Damaged:
            dataset, reading = self.get(dataset_id), self._read_again(dataset_id)
            # The fingerprint differs from the id if the titles were changed later.
            counts = [
                (one["kept"], dropped_rows(one)) for one in (dataset.summary, reading.summary)
            ]
            if reading.data.fingerprint != dataset_id and counts[0] != counts[1]:
                raise _beyond_repair(dataset, "its file now gives different data") from None
            formats.save_interactions(folder, reading.data)
            data = formats.load_interactions(folder)
        # The data is cached and sent to clusters, so it must not hold on to a whole workspace.
        events = partial(Datasets(self._database)._log, dataset_id)
        has_log = data.has_times or self.get(dataset_id).summary.get("baskets")
        return replace(data, events=events if has_log else None)

    def _log(self, dataset_id: str) -> EventLog:
        """A log that is damaged, or that format 1 never stored, is read from the files again."""
        folder = self.folder(dataset_id)
        with suppress(Damaged):
            return formats.load_log(folder)
        again = self._read_again(dataset_id).data
        # Stored runs rest on a log that was stored, so one that is now read differently won't do.
        if any(folder.glob("event*")):
            stored = replace(self.load(dataset_id), titles=again.titles, genres=again.genres)
            if stored.fingerprint != again.fingerprint:
                raise _beyond_repair(self.get(dataset_id), "its file now gives different data")
        formats.save_log(folder, again.log)
        return again.log

    def _read_again(self, dataset_id: str) -> Reading:
        dataset = self.get(dataset_id)
        files = self.sources(dataset)
        if not all(map(is_intact, files.values())):
            raise _beyond_repair(dataset, "so is the stored copy of its file")
        options = as_first_read(dataset.options, dataset.summary)
        return read_source(files["data"], options, items=files.get("items"), test=files.get("test"))

    def rename(self, dataset_id: str, name: str) -> None:
        """A name that another data set has is refused."""
        name, dataset = checked_name(name), self.get(dataset_id)
        others = [other for one, other in self.names().items() if one != dataset_id]
        if name in others or (name in SAMPLES and name != dataset.sample):
            whose = "Another data set" if name in others else "A bundled sample"
            raise InputError(f"{whose} is named {name}. Choose a different name.")
        execute(self._database, "UPDATE datasets SET name = ? WHERE id = ?", name, dataset_id)
        self._copy_record(dataset_id)

    def holds_work(self, dataset_id: str) -> bool:
        """Whether deleting it would lose a kept run, a search or the count of looks at test."""
        query = (
            "SELECT 1 FROM splits WHERE dataset = ? AND id IN (SELECT split FROM runs WHERE name "
            "IS NOT NULL UNION SELECT split FROM trials UNION SELECT split FROM test_looks)"
        )
        return bool(execute(self._database, query, dataset_id))

    def delete(self, dataset_id: str) -> None:
        """Delete it permanently, with its splits, runs and searches. `Trash` offers an undo."""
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
        parts = parts_in(content) if content.is_dir() else [content]
        checksum = hashlib.sha256()
        with explained(folder / "sources"):
            for part in parts:
                checksum.update(bytes(part.relative_to(content)) if content.is_dir() else b"")
                with part.open("rb") as file:
                    hashlib.file_digest(file, lambda: checksum)
            stored = checksum.hexdigest()[:20]
            for part in parts:
                target = folder / "sources" / stored / part.relative_to(content)
                target.parent.mkdir(parents=True, exist_ok=True)
                with part.open("rb") as file, atomic_write(target) as copy:
                    shutil.copyfileobj(file, copy)
        return [source.name, stored]


def is_intact(source: Source) -> bool:
    """False for a workspace's copy of a file that no longer has the checksum in its name."""
    path = source.content
    if not isinstance(path, Path) or path.parent.name != "sources" or path.is_dir():
        return True
    if not re.fullmatch("[0-9a-f]{20}", path.name):
        return True
    with suppress(FileNotFoundError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().startswith(path.name)
    return False


def _beyond_repair(dataset: Dataset, cause: str) -> Damaged:
    return Damaged(
        f"The stored data of {dataset.name} is missing or damaged, and {cause}. Load the original "
        "file again, or delete the data set. If the file gives the same data, your runs are kept."
    )
