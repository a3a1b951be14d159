"""Writes that are whole or absent, and a plain sentence when the disk refuses one."""

import errno
import os
import secrets
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from lmf.errors import InputError

PARTIAL = ".partial"
DISK_FULL = "The disk is full, so this was not saved. Nothing saved earlier was lost."
_DATABASE_CAUSES = {
    sqlite3.SQLITE_FULL: DISK_FULL,
    # Every record that refers to another belongs to a data set.
    sqlite3.SQLITE_CONSTRAINT_FOREIGNKEY: "This data set was deleted.",
}


class StorageError(InputError):
    """A failure of the workspace, and not of the run that met it."""


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn a failure of the disk or the database into a sentence."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise StorageError(DISK_FULL) from error
        raise StorageError(f"{path.name} could not be written: {error.strerror}.") from error
    except sqlite3.DatabaseError as error:
        cause = _DATABASE_CAUSES.get(getattr(error, "sqlite_errorcode", 0))
        raise StorageError(
            cause or f"The workspace's {path.name} cannot be used: {error}."
        ) from error


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """The file at `path` stays as it was unless the block finishes. It keeps its permissions.

    A link is followed. A pipe or a device cannot be replaced, so it is written directly.
    """
    with explained(path):
        is_stream = path.exists() and not path.is_file()
        with path.open("wb") if is_stream else _replacing(Path(os.path.realpath(path))) as file:
            yield file


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    partial = path.parent / f".{secrets.token_hex(8)}{PARTIAL}"
    try:
        with partial.open("xb") as file:
            with suppress(OSError):  # A new file has no mode yet, and some disks keep none.
                shutil.copymode(path, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def transaction(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection of its own each time, so threads and processes can share a workspace."""
    with explained(path), closing(sqlite3.connect(path, timeout=30)) as connection, connection:
        connection.row_factory = sqlite3.Row
        connection.execute("PRAGMA foreign_keys = ON")
        yield connection
