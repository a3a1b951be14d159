"""Atomic writes, and readable error messages when a write fails."""

import errno
import os
import platform
import re
import secrets
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import psutil

from lmf.errors import InputError

PARTIAL = ".partial"
_MACHINE = f"{zlib.crc32(platform.node().encode()):08x}"
_PARTIAL_NAME = re.compile(r"\.lmf-([0-9a-f]{8})-([0-9]{1,9})-[0-9a-f]{16}\.partial")
_DAY_SECONDS = 86_400
# The files in these folders of a workspace are named by hashes, which would tell a reader nothing.
_STORED = {
    "results": "A run's results",
    "splits": "A split",
    "sources": "The copy of your file",
    "lists": "The imported lists",
}


class StorageError(InputError):
    """A failure of the workspace, and not of the run that met it."""


def shown(path: Path) -> str:
    """The whole path, but on a shared server only the part within the workspace."""
    path = path.absolute()
    root = Path(os.environ.get("LMF_WORKSPACE", "."))
    if os.environ.get("LMF_SHARED") == "1" and path.is_relative_to(root):
        return str(path.relative_to(root))
    return str(path)


def sqlite_address(path: Path, mode: str) -> str:
    """SQLite rejects a host in its address, so a Windows share's server goes into the path."""
    address = re.sub("^file://(?!/)", "file:////", path.absolute().as_uri())
    return f"{address}?mode={mode}"


def disk_full(path: Path) -> StorageError:
    return StorageError(
        f"{_not_written(path)}: the disk is full. Nothing saved earlier was lost. Free some space "
        "and try again."
    )


def _not_written(path: Path) -> str:
    if path.parent.name in _STORED and re.match("[0-9a-f]{20}", path.name):
        return f"{_STORED[path.parent.name]} could not be written in {shown(path.parent)}"
    return f"{shown(path)} could not be written"


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn a failure of the disk into a sentence."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise disk_full(path) from error
        raise StorageError(f"{_not_written(path)}: {error.strerror or error}.") from error


@contextmanager
def atomic_write(path: Path, *, make_folder: bool = False) -> Iterator[BinaryIO]:
    """The file at `path` stays as it was unless the block finishes. It keeps its permissions.

    A link is followed. A pipe or a device cannot be replaced, so it is written directly.
    """
    with explained(path):
        if make_folder:
            path.parent.mkdir(parents=True, exist_ok=True)
        is_stream = path.exists() and not path.is_file()
        with path.open("wb") if is_stream else _replacing(Path(os.path.realpath(path))) as file:
            yield file


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    _remove_abandoned(path.parent)
    partial = path.parent / f".lmf-{_MACHINE}-{os.getpid()}-{secrets.token_hex(8)}{PARTIAL}"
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


def _remove_abandoned(folder: Path) -> None:
    """Remove the partial files of writers that were killed. Another machine's get a day."""
    for partial in folder.glob(f".lmf-*{PARTIAL}"):
        if writer := _PARTIAL_NAME.fullmatch(partial.name):
            with suppress(OSError):
                has_ended = writer[1] == _MACHINE and not psutil.pid_exists(int(writer[2]))
                if has_ended or time.time() - partial.stat().st_mtime > _DAY_SECONDS:
                    partial.unlink()
