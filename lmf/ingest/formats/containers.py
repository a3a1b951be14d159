"""From a file of any kind to a Table. The first bytes tell the kind; the extension does not."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from lmf.errors import InputError
from lmf.ingest.formats.archives import Unpacked, unpack
from lmf.ingest.formats.delimited import read_delimited
from lmf.ingest.formats.dialects import to_utf8
from lmf.ingest.formats.json_tables import JSON_START, read_json
from lmf.ingest.formats.parquet import is_parquet, read_parquet
from lmf.ingest.formats.sheets import read_workbook
from lmf.ingest.formats.typed_tables import from_frame, with_layout
from lmf.ingest.options import AmbiguousInput, ReadOptions
from lmf.ingest.source import Source
from lmf.ingest.table import Table
from lmf.runtime.control import progress

NOT_TABLES = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|BM....\0\0\0\0|<svg": "a picture",
    rb"%PDF-": "a PDF document",
    rb"SQLite format 3": "a database",
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[\0 ]": "an archive other than zip or gzip",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML",
    rb"\x80[\x02-\x05]|\x93NUMPY": "a saved Python object",
}


def open_table(source: Source | pd.DataFrame, options: ReadOptions) -> Table:
    if isinstance(source, pd.DataFrame):
        table = with_layout(from_frame(source), options)
    elif path := _parquet_on_disk(source):
        table = with_layout(read_parquet(path), options)
    else:
        progress("Opening the file")
        table = _open_unpacked(unpack(source.read_bytes(), options.member), options)
    if not len(table):
        raise InputError("The file has no rows.")
    return table


def _parquet_on_disk(source: Source) -> Path | None:
    path = source.content
    if not isinstance(path, Path):
        return None
    if path.is_file():  # A pipe can be read only once.
        with suppress(OSError), path.open("rb") as file:
            return path if is_parquet(file.read(4096)) else None
    return path if path.is_dir() else None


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


def _open_content(found: Unpacked, options: ReadOptions) -> Table:
    content = found.content
    if found.is_workbook:
        return read_workbook(content, found.sheet, options)
    if is_parquet(content):
        return with_layout(read_parquet(content), options)
    for signature, kind in NOT_TABLES.items():
        if re.match(signature, content, re.DOTALL):
            raise InputError(
                f"The file is {kind}, not a table. Give a CSV, Excel, Parquet or JSON file."
            )
    text, encoding = to_utf8(content, options.encoding) if content else (b"", "")
    if not re.search(rb"[^\s\0]", text):
        raise InputError("The file is empty.")
    if JSON_START.match(text):
        table = with_layout(read_json(text, found.sheet), options)
    else:
        table = read_delimited(text, options)
    return replace(table, chosen={**table.chosen, "encoding": encoding})
