"""A damaged or missing database, restored from its backup and from the data sets' folders."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from lmf.runtime.files import atomic_write, explained, shown
from lmf.workspace import schema
from lmf.workspace.database import DatabaseLost, backup_of, passes_check, transaction
from lmf.workspace.formats import PAIRS
from lmf.workspace.migrations import summary_with_codes

RECORD = "record.json"
"""In a data set's folder, a copy of its row."""
_BAD_ROW = (sqlite3.ProgrammingError, sqlite3.IntegrityError)
_INSERT = "INSERT INTO datasets VALUES (:id, :name, :sample, :options, :summary, :files)"


def was_used(database: Path) -> bool:
    return backup_of(database).exists() or bool(_dataset_folders(database))


def recover(database: Path) -> str | None:
    """What was restored and what was lost, or None if nothing was wrong."""
    if _is_sound(database):
        return None
    with explained(database), _alone(database):
        if _is_sound(database):  # Another process was quicker.
            return None
        sentences = [_set_aside(database), _restore_backup(database)]
        schema.prepare(database)
        return " ".join([*sentences, *_restore_datasets(database)])


def _is_sound(database: Path) -> bool:
    if database.exists() and (version := _checked_version(database)) != 0:
        return version is not None
    return not was_used(database)


def _checked_version(path: Path) -> int | None:
    """None if it is damaged, and 0 if it is empty."""
    with suppress(DatabaseLost), transaction(path) as connection:
        if passes_check(connection):
            return connection.execute("PRAGMA user_version").fetchone()[0]
    return None


@contextmanager
def _alone(database: Path) -> Iterator[None]:
    """SQLite's lock works on every platform, and ends with the process that holds it."""
    with transaction(database.with_suffix(".lock"), create=True) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        yield


def _set_aside(database: Path) -> str:
    aside = database.with_suffix(f".damaged-{datetime.now():%Y%m%d-%H%M%S}.sqlite")
    with suppress(FileNotFoundError):  # SQLite would play it back into the restored file.
        Path(f"{database}-journal").replace(f"{aside}-journal")
    if not database.exists():
        return f"The workspace's database {shown(database)} was missing."
    database.replace(aside)
    return f"The workspace's database {shown(database)} was damaged. It is kept as {aside.name}."


def _restore_backup(database: Path) -> str:
    backup = backup_of(database)
    if not (backup.exists() and _checked_version(backup)):
        return (
            "There is no usable backup. The kept runs' names and notes, the searches, the count "
            "of looks at the test results and your choices on the pages are lost. Stored results "
            "are reused when you repeat a run. You must import lists again."
        )
    made = datetime.fromtimestamp(backup.stat().st_mtime)
    with atomic_write(database) as file:
        file.write(backup.read_bytes())
    return (
        f"The workspace was restored from its backup of {made:%Y-%m-%d %H:%M} with the data sets, "
        "kept runs and searches of that time. Later changes are lost, but these are usually only "
        "your latest choices on the pages."
    )


def _restore_datasets(database: Path) -> Iterator[str]:
    restored, lost = [], []
    with transaction(database) as connection:
        known = {row["id"] for row in connection.execute("SELECT id FROM datasets")}
        for folder in _dataset_folders(database):
            if folder.name not in known:
                try:
                    row = json.loads((folder / RECORD).read_text())
                    row["summary"] = summary_with_codes(row["summary"])
                    connection.execute(_INSERT, row)
                    restored.append(row["name"])
                except (OSError, ValueError, KeyError, TypeError, *_BAD_ROW):
                    lost.append(shown(folder / "sources"))
    if restored:
        yield f"These data sets were restored from their folders: {', '.join(restored)}."
    if lost:
        yield f"Some data sets must be loaded again. Their files are in {', '.join(lost)}."


def _dataset_folders(database: Path) -> list[Path]:
    return sorted(path.parent for path in database.parent.glob(f"datasets/*/{PAIRS}"))
