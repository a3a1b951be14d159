"""Transactions on a workspace's database, and the backup that follows them."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from lmf.runtime.files import (
    StorageError,
    atomic_write,
    disk_full,
    explained,
    shown,
    sqlite_address,
)

BACKUP_SECONDS = 60
# A larger database takes too long to copy after every trial.
QUICKLY_COPIED_BYTES = 5 * 10**6
_backing_up = threading.Lock()


class DatabaseLost(StorageError):
    """The database is missing or damaged. `Workspace.open` restores it."""


class Unsaved:
    """A database that stays in memory, for as long as this object lives or until it holds work."""

    def __init__(self) -> None:
        self.connection = sqlite3.connect(":memory:", check_same_thread=False)
        self.lock = threading.Lock()


_UNSAVED: WeakValueDictionary[Path, Unsaved] = WeakValueDictionary()


def hold_in_memory(path: Path) -> Unsaved:
    return _UNSAVED.setdefault(path, Unsaved())


def is_in_memory(path: Path) -> bool:
    return path in _UNSAVED


def backup_of(path: Path) -> Path:
    return path.with_suffix(".backup.sqlite")


@contextmanager
def transaction(
    path: Path, *, routine: bool = False, create: bool = False
) -> Iterator[sqlite3.Connection]:
    """A connection of its own each time, so threads and processes can share a workspace.

    A change is backed up at once, unless it is `routine`, such as a slider's position. The first
    change that is not routine also writes an in-memory database to the disk.
    """
    with _explained(path), _connected(path, create) as connection:
        connection.row_factory = sqlite3.Row
        connection.execute("PRAGMA foreign_keys = ON")
        changes = connection.total_changes
        with connection:
            yield connection
        if connection.total_changes == changes:
            return
        if not is_in_memory(path):
            _back_up(connection, path, routine)
        elif not routine:
            with atomic_write(path, make_folder=True) as file:
                file.write(connection.serialize())
            del _UNSAVED[path]
            _back_up(connection, path, routine)


def execute(path: Path, query: str, *values: object, routine: bool = False) -> list[Any]:
    """The rows that one statement gives, in a transaction of its own."""
    with transaction(path, routine=routine) as connection:
        return connection.execute(query, values).fetchall()


def ensure_backup(path: Path) -> None:
    if not is_in_memory(path) and not backup_of(path).exists():
        with transaction(path) as connection:
            _back_up(connection, path, routine=False)


def passes_check(connection: sqlite3.Connection) -> bool:
    return connection.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok"


@contextmanager
def _connected(path: Path, create: bool) -> Iterator[sqlite3.Connection]:
    if unsaved := _UNSAVED.get(path):
        with unsaved.lock:
            if is_in_memory(path):  # Another thread may have saved it meanwhile.
                yield unsaved.connection
                return
    address = sqlite_address(path, "rwc" if create else "rw")
    with closing(sqlite3.connect(address, timeout=30, uri=True)) as connection:
        yield connection


def _back_up(connection: sqlite3.Connection, path: Path, routine: bool) -> None:
    """The change itself is saved already, so a backup that fails is no error."""
    backup = backup_of(path)
    with suppress(OSError):
        last = backup.stat()
        may_wait = routine or last.st_size > QUICKLY_COPIED_BYTES
        if may_wait and 0 <= time.time() - last.st_mtime < BACKUP_SECONDS:
            return
    with _backing_up, suppress(StorageError, sqlite3.DatabaseError):
        if passes_check(connection):
            with atomic_write(backup) as file:
                file.write(connection.serialize())


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        with explained(path):
            yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0)
        if code == sqlite3.SQLITE_FULL:
            raise disk_full(path) from error
        if code == sqlite3.SQLITE_CONSTRAINT_FOREIGNKEY:
            # Every record that refers to another belongs to a data set.
            raise StorageError("This data set was deleted.") from error
        if (
            code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
            or (code == sqlite3.SQLITE_CANTOPEN and not path.exists() and _was_made(path))
            or str(error).startswith("no such table")
        ):
            raise DatabaseLost(
                f"{shown(path)} is missing or damaged. To restore it from its backup, run the "
                "command again or reload the page."
            ) from error
        raise StorageError(f"{shown(path)} cannot be used: {error}.") from error


def _was_made(path: Path) -> bool:
    """Otherwise its folder is one that cannot be written."""
    return not path.parent.exists() or backup_of(path).exists()
