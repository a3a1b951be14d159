"""From a file of any kind to a Table. The first bytes tell the kind; the extension does not."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from lmf.errors import InputError, Message, without_flag
from lmf.ingest import limits
from lmf.ingest.formats.archives import Unpacked, unpack
from lmf.ingest.formats.delimited import read_delimited
from lmf.ingest.formats.dialects import decoded_line, to_utf8
from lmf.ingest.formats.json_tables import JSON_START, read_json
from lmf.ingest.formats.parquet import is_parquet, read_parquet
from lmf.ingest.formats.parts import join_parts
from lmf.ingest.formats.sheets import read_workbook
from lmf.ingest.formats.typed_tables import from_frame, with_layout
from lmf.ingest.options import AmbiguousInput, ReadOptions
from lmf.ingest.source import Source, parts_in
from lmf.ingest.table import NoRows, Table
from lmf.runtime.control import progress

NOT_TABLES = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|BM....\0\0\0\0|<svg": "a picture",
    rb"%PDF-": "a PDF document",
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "an archive other than zip, tar or gzip",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML",
    rb"\x80[\x02-\x05]|\x93NUMPY": "a saved Python object",
}


def open_table(source: Source | pd.DataFrame, options: ReadOptions) -> Table:
    if isinstance(source, pd.DataFrame):
        return _with_rows(with_layout(from_frame(source), options))
    if isinstance(folder := source.content, Path) and folder.is_dir():
        parts = [Source(path.relative_to(folder).as_posix(), path) for path in parts_in(folder)]
        return _open_parts(parts, options)
    if path := _parquet_on_disk(source):
        return _with_rows(with_layout(read_parquet(path), options))
    progress("Opening the file")
    found = unpack(source.read_bytes(), options.member)
    if not found.parts:
        return _with_rows(_open_unpacked(found, options))
    table = _open_parts(list(found.parts), replace(options, member=found.sheet))
    if not found.member:
        return table
    notices = table.notices
    if options.member is None and table.chosen["files"] > 1:
        notices = [Message(notices[0], f"--member {found.parts[0].name} reads one"), *notices[1:]]
    members = {"member": found.member, "members": list(found.members)}
    return replace(table, chosen=table.chosen | members, notices=notices)


def fixed_notices(table: Table) -> list[str]:
    """The notices for a file that has no reading options, reworded to say how to save it."""
    return [
        without_flag(notice).replace("choose another encoding", "save the file as UTF-8")
        for notice in table.notices
    ]


def _with_rows(table: Table) -> Table:
    if not len(table):
        raise NoRows("The file has no rows.")
    return table


def _open_parts(parts: list[Source], options: ReadOptions) -> Table:
    size = 0

    def open_part(part: Source, options: ReadOptions) -> Table:
        nonlocal size
        if _parquet_on_disk(part):
            return open_table(part, options)
        found = unpack(part.read_bytes(), options.member)
        if found.parts:
            raise InputError("It is an archive of several files. Unpack it first.")
        limits.check_bytes(size := size + len(found.content))
        return _with_rows(_open_unpacked(found, options))

    return join_parts(parts, open_part, options)


def _parquet_on_disk(source: Source) -> Path | None:
    path = source.content
    if isinstance(path, Path) and path.is_file():  # A pipe can be read only once.
        with suppress(OSError), path.open("rb") as file:
            return path if is_parquet(file.read(4096)) else None
    return None


def _open_unpacked(found: Unpacked, options: ReadOptions) -> Table:
    within = f"{found.member}/" if found.member else ""
    try:
        table = _open_content(found, options)
    except AmbiguousInput as doubt:
        if doubt.field != "member":
            raise
        choices = [within + choice for choice in doubt.choices]
        raise AmbiguousInput(doubt.question, "member", choices) from None
    chosen = dict(table.chosen)
    if found.member:
        sheets = [within + sheet for sheet in chosen.get("members", [])]
        chosen["member"] = within + chosen["member"] if sheets else found.member
        chosen["members"] = [*found.members, *sheets]
    return replace(table, chosen=chosen)


def _check_first_line(content: bytes) -> None:
    """Before the text is decoded, which takes three times its size. JSON may be all one line."""
    start = content[: 2 * limits.MAX_ROW_BYTES + 2]  # UTF-16 takes two bytes a character.
    if not (b"\n" in start or b"\r" in start or re.search(rb"[{\[]", start[:100])):
        limits.check_row_bytes(len(start) // 2, 1)


def _open_content(found: Unpacked, options: ReadOptions) -> Table:
    content = found.content
    if found.is_workbook:
        return read_workbook(content, found.sheet, options)
    if is_parquet(content):
        return with_layout(read_parquet(content), options)
    if content.startswith(b"SQLite format 3"):
        sentence = "The file is a database, not a table. Export a table, or read it with a query."
        raise InputError(Message(sentence, "--query"))
    for signature, kind in NOT_TABLES.items():
        if re.match(signature, content, re.DOTALL):
            raise InputError(
                f"The file is {kind}, not a table. Use a CSV, Excel, Parquet or JSON file."
            )
    _check_first_line(content)
    text, encoding = to_utf8(content, options.encoding) if content else (b"", "")
    if not re.search(rb"[^\s\0]", text):
        raise NoRows("The file is empty.")
    if JSON_START.match(text):
        table = with_layout(read_json(text, found.sheet), options)
    else:
        table = read_delimited(text, options)
    table = replace(table, chosen={**table.chosen, "encoding": encoding})
    if not (line := decoded_line(text, encoding)):
        return table
    notice = (
        f"The text is not Unicode. Read as {encoding}, it has the line “{line}”. If that looks "
        "wrong, choose another encoding."
    )
    notices: list[str] = [] if options.encoding else [Message(notice, "--encoding")]
    return replace(table, chosen=table.chosen | {"decoded_line": line}, notices=notices)
