"""Compressed files and zip archives, unpacked within the limit."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from lmf.errors import InputError
from lmf.ingest import limits
from lmf.ingest.options import AmbiguousInput
from lmf.ingest.table import listed
from lmf.runtime.control import progress

COMPRESSIONS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)
WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
PAPERWORK = re.compile(r"(?i)^(readme|licen[cs]e|copying|changelog)|\.(md|pdf|html?|png|jpe?g)$")
DEEPEST_NESTING = 4
STEP_BYTES = 2**25


@dataclass(frozen=True)
class Unpacked:
    content: bytes
    member: str | None = None
    members: tuple[str, ...] = ()
    sheet: str | None = None
    """What is left of the member asked for, to be looked up in a workbook."""
    is_workbook: bool = False


def unpack(content: bytes, member: str | None) -> Unpacked:
    found = Unpacked(content, sheet=member)
    try:
        for _ in range(DEEPEST_NESTING):
            inner = _open_layer(found)
            if inner is found or inner.is_workbook:
                return inner
            found = inner
    except InputError:
        raise
    except (*DAMAGE, ValueError) as error:
        raise InputError(f"The archive is damaged or cut short ({error}).") from error
    raise InputError("The file is an archive within archives. Unpack it first.")


def choose_member(names: list[str], likely: list[str], asked: str | None, noun: str) -> str:
    if asked is None:
        if len(likely or names) == 1:
            return (likely or names)[0]
        raise AmbiguousInput(f"There are several {noun}s inside.", "member", likely or names)
    alike = [name for name in names if asked.casefold() in _spellings(name)]
    if asked in names or len(alike) == 1:
        return asked if asked in names else alike[0]
    raise InputError(f"There is no {noun} {asked} inside. The {noun}s are {listed(names)}.")


def _spellings(name: str) -> tuple[str, str]:
    return name.casefold(), PurePosixPath(name).name.casefold()


def _open_layer(found: Unpacked) -> Unpacked:
    for signature, opener in COMPRESSIONS.items():
        if re.match(signature, found.content):
            with opener(io.BytesIO(found.content)) as stream:
                return replace(found, content=_read_within_limit(stream))
    if found.content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        with zipfile.ZipFile(io.BytesIO(found.content)) as archive:
            return _open_zip(archive, found)
    if found.content.startswith(b"\xd0\xcf\x11\xe0"):
        return replace(found, is_workbook=True)
    return found


def _open_zip(archive: zipfile.ZipFile, found: Unpacked) -> Unpacked:
    if WORKBOOK_PARTS & set(archive.namelist()):
        limits.check_bytes(sum(entry.file_size for entry in archive.infolist()))
        return replace(found, is_workbook=True)
    names = [
        name
        for name in archive.namelist()
        if not name.endswith("/") and not PurePosixPath(name).name.startswith(".")
    ]
    if not names:
        raise InputError("The zip archive holds no files.")
    # A sheet of a workbook inside an archive is written as book.xlsx/Sheet1.
    asked, sheet = found.sheet, None
    for name in names:
        if asked and asked.startswith(f"{name}/"):
            asked, sheet = name, asked.removeprefix(f"{name}/")
    likely = [name for name in names if not PAPERWORK.search(PurePosixPath(name).name)]
    entry = archive.getinfo(choose_member(names, likely, asked, "file"))
    if entry.flag_bits & 1:
        raise InputError(f"{entry.filename} is protected by a password. Unpack it first.")
    limits.check_bytes(entry.file_size)
    with archive.open(entry) as stream:
        return Unpacked(_read_within_limit(stream), entry.filename, tuple(names), sheet)


def _read_within_limit(stream: Any) -> bytes:
    """An archive may misstate its size, so a large one is measured before any of it is kept."""
    start = stream.read(STEP_BYTES)
    size = len(start)
    limits.check_bytes(size)
    while step := len(stream.read(STEP_BYTES)):
        size += step
        limits.check_bytes(size)
        progress("Unpacking")
    if size == len(start):
        return start
    stream.seek(0)
    return stream.read(size)
