"""From a file of any kind to a Table. The first bytes tell the kind; the extension does not."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from lmf.errors import InputError, Message
from lmf.ingest import limits
from lmf.ingest.clean.reshape import WIDEST_SURVEY
from lmf.ingest.detect.header import HEAD_RECORDS
from lmf.ingest.detect.layouts import is_wide
from lmf.ingest.formats.archives import Unpacked, unpack
from lmf.ingest.formats.delimited import read_delimited
from lmf.ingest.formats.dialects import decoded_line, to_utf8
from lmf.ingest.formats.json_tables import JSON_START, read_json
from lmf.ingest.formats.parquet import is_parquet, read_parquet
from lmf.ingest.formats.parts import join_parts
from lmf.ingest.formats.sheets import read_workbook
from lmf.ingest.names import meaning
from lmf.ingest.notices import notice
from lmf.ingest.options import AmbiguousInput, ReadOptions
from lmf.ingest.source import Frame, Readable, Source, contents_of
from lmf.ingest.table import NoRows, Table, cell_text, column_names, is_list, listed, text_column
from lmf.runtime.control import progress

NOT_TABLES = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|BM....\0\0\0\0|<svg": "a picture",
    rb"%PDF-": "a PDF document",
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "an archive other than zip, tar or gzip",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML",
    rb"\x80[\x02-\x05]|\x93NUMPY": "a saved Python object",
}


def open_table(source: Readable, options: ReadOptions) -> Table:
    if not isinstance(source, Source):
        return _with_rows(_with_layout(from_frame(to_pandas(source)), options))
    if isinstance(folder := source.content, Path) and folder.is_dir():
        inside = [
            (Source(p.relative_to(folder).as_posix(), p), read) for p, read in contents_of(folder)
        ]
        skipped = [part.name for part, is_read in inside if not is_read]
        return _open_parts([part for part, is_read in inside if is_read], options, skipped)
    if path := _parquet_on_disk(source):
        return _with_rows(_with_layout(read_parquet(path), options))
    progress("Opening the file")
    found = unpack(source.read_bytes(), options.member)
    if not found.parts:
        return _with_rows(_open_unpacked(found, options))
    table = _open_parts(list(found.parts), replace(options, member=found.sheet), found.skipped)
    if not found.member:
        return table
    notices = table.notices
    if options.member is None and table.chosen["files"] > 1:
        notices = [notices[0] | {"flag": f"--member {found.parts[0].name} reads one"}, *notices[1:]]
    members = {"member": found.member, "members": list(found.members)}
    return replace(table, chosen=table.chosen | members, notices=notices)


def _with_rows(table: Table) -> Table:
    if not len(table):
        raise NoRows("The file has no rows.")
    return table


def _open_parts(parts: list[Source], options: ReadOptions, skipped: Sequence[str]) -> Table:
    size = 0

    def open_part(part: Source, options: ReadOptions, columns: list[str]) -> Table:
        nonlocal size
        if _parquet_on_disk(part):
            return open_table(part, options)
        found = unpack(part.read_bytes(), options.member)
        if found.parts:
            raise InputError("It is an archive of several files. Unpack it first.")
        limits.check_bytes(size := size + len(found.content))
        if found.is_workbook and not found.member:
            return read_workbook(found.content, found.sheet, options, (part.name, columns))
        return _with_rows(_open_unpacked(found, options))

    table = join_parts(parts, open_part, options)
    told = [notice("skipped", names=listed(skipped, 5))] * bool(skipped)
    return replace(table, notices=table.notices + told)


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
        return _with_layout(read_parquet(content), options)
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
        table = _with_layout(read_json(text, found.sheet), options)
    else:
        table = read_delimited(text, options)
    table = replace(table, chosen={**table.chosen, "encoding": encoding})
    if not (line := decoded_line(text, encoding)):
        return table
    told = notice("not_unicode", encoding=encoding, line=line, flag="--encoding")
    notices = [] if options.encoding else [told]
    return replace(table, chosen=table.chosen | {"decoded_line": line}, notices=notices)


def from_frame(frame: pd.DataFrame) -> Table:
    limits.check_rows(len(frame))
    named = list(frame.columns) != list(range(frame.shape[1]))
    if any(frame.index.names) or not pd.api.types.is_numeric_dtype(frame.index):
        frame, named = frame.reset_index(allow_duplicates=True), True
    columns = []
    for _, series in frame.items():
        try:
            cells = pa.array(series, from_pandas=True)
            columns.append(
                cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
            )
        except (pa.ArrowException, OverflowError, TypeError):
            columns.append(
                text_column(map(cell_text, series.astype(object).where(series.notna(), None)))
            )
    names = column_names([str(name) for name in frame.columns] if named else [], len(columns))
    return Table(names, columns, "long", named, 0, "row", chosen={"format": "DataFrame"})


def _with_layout(table: Table, options: ReadOptions) -> Table:
    """The layout of a table whose columns came with names and types."""
    if options.layout or not len(table):
        return replace(table, layout=options.layout or "long")
    lists = [name for name in table.names if is_list(table.stored(name))]
    if options.item is not None:
        return replace(table, layout="lists" if options.item in lists else "long")
    has_item = any(meaning(name).role == "item" for name in table.names if name not in lists)
    if not has_item and any(meaning(name).role != "genre" for name in lists):
        return replace(table, layout="lists")
    header = table.names[:WIDEST_SURVEY] if table.has_header else []
    wide = is_wide(header, table.head(HEAD_RECORDS, WIDEST_SURVEY))
    return replace(table, layout="wide" if wide else "long")


def to_pandas(frame: Frame) -> pd.DataFrame:
    """Its columns stay in Arrow, so that long ids keep every digit."""
    if isinstance(frame, pd.DataFrame):
        return frame
    try:
        table = pa.table(frame)
    except (pa.ArrowException, TypeError) as error:
        raise InputError(f"This {type(frame).__name__} is not a table with columns.") from error
    schema = pa.schema(field.with_type(_without_views(field.type)) for field in table.schema)
    return table.cast(schema).to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)


def _without_views(kind: pa.DataType) -> pa.DataType:
    """Polars gives text as views, which few of Arrow's functions take."""
    if pa.types.is_dictionary(kind):
        return pa.dictionary(pa.int32(), _without_views(kind.value_type))
    if pa.types.is_large_list(kind):
        return pa.large_list(_without_views(kind.value_type))
    return pa.large_string() if pa.types.is_string_view(kind) else kind
