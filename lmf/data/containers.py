"""From a file of any kind to a Table. The first bytes tell the kind; the extension does not."""

import re
from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from lmf.control import progress
from lmf.data import limits
from lmf.data.archives import Unpacked, unpack
from lmf.data.delimited import read_delimited
from lmf.data.dialects import to_utf8
from lmf.data.json_tables import JSON_START, read_json
from lmf.data.layouts import WIDEST_SURVEY, is_wide
from lmf.data.names import meaning
from lmf.data.options import AmbiguousInput, ReadOptions
from lmf.data.shape import HEAD_RECORDS
from lmf.data.sheets import read_workbook
from lmf.data.source import Source
from lmf.data.table import Table, cell_text, column_names, is_list, text_column
from lmf.errors import InputError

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
        table = _with_layout(_from_frame(source), options)
    else:
        progress("Opening the file")
        table = _open_unpacked(unpack(source.read_bytes(), options.member), options)
    if not len(table):
        raise InputError("The file has no rows.")
    return table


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
    if content.startswith(b"PAR1") and b"\0" in content[:4096]:
        return _with_layout(_read_parquet(content), options)
    for signature, kind in NOT_TABLES.items():
        if re.match(signature, content, re.DOTALL):
            raise InputError(
                f"The file is {kind}, not a table. Give a CSV, Excel, Parquet or JSON file."
            )
    text, encoding = to_utf8(content, options.encoding) if content else (b"", "")
    if not re.search(rb"[^\s\0]", text):
        raise InputError("The file is empty.")
    if JSON_START.match(text):
        table = _with_layout(read_json(text, found.sheet), options)
    else:
        table = read_delimited(text, options)
    return replace(table, chosen={**table.chosen, "encoding": encoding})


def _read_parquet(content: bytes) -> Table:
    try:
        about = pq.read_metadata(pa.BufferReader(content))
        limits.check_rows(about.num_rows)
        groups = map(about.row_group, range(about.num_row_groups))
        limits.check_bytes(sum(group.total_byte_size for group in groups))
        batches, size = [], 0
        with pq.ParquetFile(pa.BufferReader(content)) as file:
            for batch in file.iter_batches():
                batches.append(batch)
                size += batch.nbytes
                limits.check_bytes(size)
                progress("Reading rows", min(len(batches) * len(batches[0]) / about.num_rows, 1.0))
            cells = pa.Table.from_batches(batches, file.schema_arrow).flatten()
        cells.validate(full=True)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError("The Parquet file is damaged or cut short.") from error
    names = column_names(cells.column_names, cells.num_columns)
    return Table(names, cells.columns, place="row", chosen={"format": "Parquet"})


def _from_frame(frame: pd.DataFrame) -> Table:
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
    lists = [name for name in table.names if is_list(table[name])]
    if options.item is not None:
        return replace(table, layout="lists" if options.item in lists else "long")
    has_item = any(meaning(name).role == "item" for name in table.names if name not in lists)
    if not has_item and any(meaning(name).role != "genre" for name in lists):
        return replace(table, layout="lists")
    header = table.names[:WIDEST_SURVEY] if table.has_header else []
    wide = is_wide(header, table.head(HEAD_RECORDS, WIDEST_SURVEY))
    return replace(table, layout="wide" if wide else "long")
