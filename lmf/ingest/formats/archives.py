"""Compressed files, and zip and tar archives, unpacked within the limit."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from lmf.errors import InputError
from lmf.ingest import limits
from lmf.ingest.options import ALL_MEMBERS, AmbiguousInput
from lmf.ingest.source import SEVERAL_UPLOADS, Source, in_order, is_data, require_no_table_log
from lmf.ingest.table import listed
from lmf.runtime.control import progress

COMPRESSIONS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
DAMAGE = (
    OSError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    tarfile.TarError,
    NotImplementedError,
)
WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
# What differs between the names of the parts of one table: numbers, dates and random ids.
NUMBERING = re.compile(r"(?i)=[^/]*/|[\da-f-]{8,}|\d+")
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
    parts: tuple[Source, ...] = ()
    """In place of the content, where the archive holds several files of one table."""
    skipped: tuple[str, ...] = ()


def unpack(content: bytes, member: str | None) -> Unpacked:
    found = Unpacked(content, sheet=member)
    try:
        for _ in range(DEEPEST_NESTING):
            inner = _open_layer(found)
            if inner is found or inner.is_workbook or inner.parts:
                return inner
            found = inner
    except InputError:
        raise
    except (*DAMAGE, ValueError) as error:
        raise InputError(
            f"The archive is damaged or incomplete ({error}). Download or create it again."
        ) from error
    raise InputError("The file has too many levels of archives within archives. Unpack it first.")


def choose_member(names: list[str], likely: list[str], asked: str | None, noun: str) -> str:
    if asked is None:
        if len(likely or names) == 1:
            return (likely or names)[0]
        question = (
            f"There are several {noun}s inside this file. Choose one, or choose all if they are "
            "parts of one table."
        )
        raise AmbiguousInput(question, "member", [*(likely or names), ALL_MEMBERS])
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
    if re.match(rb"(?s).{257}ustar[\0 ]", found.content):
        with tarfile.open(fileobj=io.BytesIO(found.content), mode="r:") as tar:
            sizes = {entry.name: entry.size for entry in tar if entry.isfile()}
            return _open_members(sizes, tar.extractfile, found)
    if found.content.startswith(b"\xd0\xcf\x11\xe0"):
        return replace(found, is_workbook=True)
    return found


def _open_zip(archive: zipfile.ZipFile, found: Unpacked) -> Unpacked:
    if WORKBOOK_PARTS & set(archive.namelist()):
        limits.check_bytes(sum(entry.file_size for entry in archive.infolist()))
        return replace(found, is_workbook=True)
    sizes = {entry.filename: entry.file_size for entry in archive.infolist() if not entry.is_dir()}

    def open_member(name: str) -> Any:
        if archive.getinfo(name).flag_bits & 1:
            raise InputError(f"{name} is protected by a password. Unpack it first.")
        return archive.open(name)

    return _open_members(sizes, open_member, found, archive.comment == SEVERAL_UPLOADS)


def _open_members(
    sizes: dict[str, int], opener: Callable[[str], Any], found: Unpacked, are_parts: bool = False
) -> Unpacked:
    def read(name: str) -> bytes:
        limits.check_bytes(sizes[name])
        with opener(name) as stream:
            return _read_within_limit(stream)

    names = [name for name in sizes if are_parts or not PurePosixPath(name).name.startswith(".")]
    if not names:
        raise InputError("The archive holds no files.")
    asked, sheet = found.sheet, None
    likely = names if are_parts else list(filter(is_data, names))  # What a user picked is read.
    are_numbered = len({NUMBERING.sub("", name) for name in likely}) == 1 < len(likely)
    wants_all = asked == ALL_MEMBERS and asked not in names
    if likely and (are_parts or wants_all or (asked is None and are_numbered)):
        require_no_table_log(sizes)
        limits.check_bytes(sum(sizes[name] for name in likely))
        parts = tuple(Source(name, read(name)) for name in sorted(likely, key=in_order))
        if are_parts:
            return Unpacked(b"", sheet=asked, parts=parts)
        skipped = tuple(name for name in names if name not in likely)
        return Unpacked(b"", ALL_MEMBERS, (ALL_MEMBERS, *names), parts=parts, skipped=skipped)
    # A sheet of a workbook inside an archive is written as book.xlsx/Sheet1.
    for name in names:
        if asked and asked.startswith(f"{name}/"):
            asked, sheet = name, asked.removeprefix(f"{name}/")
    member = choose_member(names, likely, asked, "file")
    return Unpacked(read(member), member, (*names, *[ALL_MEMBERS] * (len(likely) > 1)), sheet)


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
