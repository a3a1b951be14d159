"""Delimited text. Arrow parses it if all rows have the same width, and the csv module if not."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa
import pyarrow.csv

from lmf.errors import InputError
from lmf.ingest import limits
from lmf.ingest.detect.header import Record, Shape, find_shape
from lmf.ingest.formats.dialects import DOUBLE_COLON, Dialect, find_dialect
from lmf.ingest.formats.records import tabulate
from lmf.ingest.options import ReadOptions
from lmf.ingest.table import Table
from lmf.runtime.control import progress

BLOCK_BYTES, BLOCK_BYTES_PER_COLUMN = 2**22, 500
MOST_LINES_IN_A_ROW = 2000
EXCEL_SEPARATOR_LINE = re.compile(rb'"?sep=([,;|\t])"?(?=[,;\t]*[\r\n])')
# Such files need the csv module, which can skip blanks before a cell.
PADDED_QUOTE = re.compile(rb'[,;|\t] +"')


def read_delimited(text: bytes, options: ReadOptions) -> Table:
    line_count = _count_lines(text)
    limits.check_rows(line_count, limits.SPARE_LINES)
    separator = options.separator
    if stated := EXCEL_SEPARATOR_LINE.match(text):
        text, separator = text[stated.end() :], separator or stated[1].decode()
    dialect = find_dialect(text, separator)
    if dialect.delimiter == DOUBLE_COLON:
        text = text.replace(b"::", DOUBLE_COLON.encode())
    elif dialect.delimiter == " ":
        text = text.replace(b"\t", b" ")

    shape = find_shape(_records(text, dialect), options)
    table = _read_even_rows(text, dialect, shape, line_count)
    if table is None:
        table = tabulate(_records(text, dialect), shape)
    return replace(table, chosen={**shape.chosen, "format": "text", "delimiter": dialect.name})


def _count_lines(text: bytes) -> int:
    ends = text.count(b"\n")
    if b"\r" in text:
        ends += text.count(b"\r") - text.count(b"\r\n")
    return ends + (not text.endswith((b"\n", b"\r")))


class _WatchedText(io.BytesIO):
    """Tells progress as it is read, and refuses an endless row before it is split into cells."""

    def __init__(self, text: bytes) -> None:
        super().__init__(text)
        self.size, self.line, self.row_start = len(text), 1, 0

    def read1(self, size: int | None = -1) -> bytes:
        limits.check_row_bytes(self.tell() - self.row_start, self.line)
        progress("Reading rows", self.tell() / max(self.size, 1))
        return super().read1(size)


def _records(text: bytes, dialect: Dialect) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_ROW_BYTES))
    stream = _WatchedText(text)
    reader = csv.reader(
        io.TextIOWrapper(stream, encoding="utf-8", newline=""),
        delimiter=dialect.delimiter,
        quotechar=dialect.quote,
        quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
        escapechar=dialect.escape,
        skipinitialspace=True,
    )
    line = 1
    try:
        for cells in reader:
            more_lines = reader.line_num - line
            if more_lines > MOST_LINES_IN_A_ROW or (
                more_lines and _swallows_rows(cells, dialect.delimiter)
            ):
                raise InputError(
                    f"A quotation mark on line {line:,} is never closed. Close it or remove it."
                )
            yield line, cells
            line = reader.line_num + 1
            stream.line, stream.row_start = line, stream.tell()
    except csv.Error as error:
        raise InputError(
            f"Line {line:,} cannot be split into cells: a cell is too long, "
            "or a quotation mark is never closed."
        ) from error


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    """Whether a cell of several lines is made of whole rows, and not of prose."""
    for cell in cells:
        later = [line for line in cell.splitlines()[1:] if line]
        counts = {line.count(delimiter) for line in later[:-1] or later}
        prose = delimiter == " " or any(f"{delimiter} " in line for line in later[:1])
        if later and not prose and min(counts) >= max(len(cells) - 1, 1):
            return True
    return False


def _read_even_rows(text: bytes, dialect: Dialect, shape: Shape, line_count: int) -> Table | None:
    """The table, if every line is one row of the same width."""
    if shape.layout == "lists" or PADDED_QUOTE.search(text, 0, BLOCK_BYTES // 16):
        return None
    if dialect.delimiter == " " and (text[:1] == b" " or b"  " in text or b"\n " in text):
        return None
    if dialect.quote and dialect.quote.encode() in text and text.count(dialect.quote.encode()) % 2:
        return None
    if shape.row_width > limits.MAX_COLUMNS + 1:
        return None
    names = [str(position) for position in range(max(shape.row_width, len(shape.names)))]
    # Each block costs an array for every column, so a wide table is read in few blocks.
    block_size = max(BLOCK_BYTES, BLOCK_BYTES_PER_COLUMN * len(names))
    batches, rows = [], 0
    try:
        for batch in pyarrow.csv.open_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(
                column_names=names, skip_rows=shape.first_line - 1, block_size=block_size
            ),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char=dialect.quote or False,
                escape_char=dialect.escape or False,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        ):
            batches.append(batch)
            rows += len(batch)
            progress("Reading rows", rows / line_count)
    except pa.ArrowInvalid:
        return None
    if not batches or rows != line_count - shape.first_line + 1:
        return None
    columns = pa.Table.from_batches(batches).columns
    width = len(shape.names)
    if any(column.unique().to_pylist() != [""] for column in columns[width:]):
        return None
    return Table(shape.names, columns[:width], shape.layout, shape.has_header, shape.first_line)
