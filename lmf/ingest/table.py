"""A file's cells, before the roles of its columns are known."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any, Protocol, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lmf.errors import InputError, abridged
from lmf.ingest.notices import Notice

Cells: TypeAlias = pa.ChunkedArray
PREVIEW_ROWS, PREVIEW_COLUMNS, PREVIEW_CHARACTERS = 8, 30, 80
MOST_CHOICES = 300


class NoRows(InputError):
    """A file has no rows. Among several files of one table, such a file is skipped."""


class StoredColumn(Protocol):
    """A column that stays in its file until it is loaded."""

    @property
    def type(self) -> pa.DataType: ...

    def __len__(self) -> int: ...

    def slice(self, offset: int, length: int) -> Cells: ...


@dataclass(frozen=True, eq=False)
class Table:
    names: list[str]
    columns: list[Cells | StoredColumn]
    layout: str = "long"
    has_header: bool = True
    lines: NDArray[np.int64] | int = 1
    """Each row's line in the file, or only the first row's line if the rows are consecutive."""
    place: str = "line"
    overfull: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    """Rows with more cells than there are columns."""
    chosen: dict[str, Any] = field(default_factory=dict)
    """How the file was opened: format, encoding, delimiter and so on."""
    notices: list[Notice] = field(default_factory=list)
    files: dict[int, str] = field(default_factory=dict)
    """Where several files were joined, their names, by the number of lines before each."""

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def __getitem__(self, name: str) -> Cells:
        column = self.stored(name)
        return column if isinstance(column, pa.ChunkedArray) else column.slice(0, len(column))

    def stored(self, name: str) -> Cells | StoredColumn:
        """For a look at its type or at a few rows, without loading it."""
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, Cells | StoredColumn]:
        return dict(zip(self.names, self.columns, strict=True))

    def lines_of(self, rows: NDArray[np.integer]) -> NDArray[np.int64]:
        return (
            rows.astype(np.int64) + self.lines if isinstance(self.lines, int) else self.lines[rows]
        )

    def locate(self, row: int) -> dict[str, Any]:
        """Such as {"line": 7}, and the file if there are several."""
        line = int(self.lines_of(np.array([row]))[0])
        if len(self.files) < 2:
            return {self.place: line}
        above = max(count for count in self.files if count < line)
        return {self.place: line - above, "file": self.files[above]}

    def where(self, row: int) -> str:
        return place_words(self.locate(row))

    def cell(self, name: str, row: int) -> str:
        return str(as_text(self.stored(name).slice(row, 1))[0])

    def example(self, name: str, rows: NDArray[np.bool_]) -> str:
        """The first of these cells, and where it stands."""
        row = int(rows.argmax())
        return f"{self.cell(name, row)} on {self.where(row)}"

    def require_no_overfull_row(self) -> None:
        if len(self.overfull):
            raise InputError(
                f"There are more cells than columns on {self.where(self.overfull[0])}. Put "
                "quotation marks around any cell that contains the delimiter."
            )

    def head(self, count: int, columns: int | None = None) -> list[list[str]]:
        texts = [as_text(column.slice(0, count)).to_pylist() for column in self.columns[:columns]]
        return [list(row) for row in zip(*texts, strict=True)]

    def preview(self) -> dict[str, Any]:
        rows = self.head(PREVIEW_ROWS, PREVIEW_COLUMNS)
        return {
            "names": self.names[:PREVIEW_COLUMNS],
            "rows": [[shorten(cell) for cell in row] for row in rows],
            "choices": self.names[:MOST_CHOICES],
        }

    def find(self, column: str | int, role: str) -> str:
        """The name of a column given by name or position."""
        if isinstance(column, str):
            alike = [name for name in self.names if _bare(name) == _bare(column)]
            if column in self.names or len(alike) == 1:
                return column if column in self.names else alike[0]
        position = str(column)
        if position.isdecimal() and len(position) < 9 and int(position) < len(self.names):
            return self.names[int(position)]
        raise InputError(
            f"There is no column {column} to take the {role} from. "
            f"The columns are {listed(self.names)}."
        )


def _bare(name: str) -> str:
    """Unit Price and unit_price are one name."""
    return re.sub(r"[\s_]", "", name).casefold()


def place_words(located: dict[str, Any]) -> str:
    place, number = next(iter(located.items()))
    return f"{place} {number:,}" + (f" of {located['file']}" if "file" in located else "")


def column_names(header: Sequence[str], width: int) -> list[str]:
    """A distinct name for each column. One that has none is called by its position."""
    names: dict[str, None] = {}
    for position in range(width):
        name = (header[position].strip() if position < len(header) else "") or f"column {position}"
        while name in names:
            name = f"{name} ({position})"
        names[name] = None
    return list(names)


def text_column(cells: Iterable[str | None]) -> Cells:
    return pa.chunked_array([pa.array(cells, pa.large_string())])


def is_list(cells: Cells | pa.Array) -> bool:
    kind = cells.type
    return bool(
        pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)
    )


def is_text(cells: Cells | pa.Array) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def as_text(cells: Cells | pa.Array) -> pa.Array:
    """Cells of any type as trimmed text; empty text where there is nothing."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    kind = cells.type
    opaque = "binary" in str(kind) or isinstance(kind, pa.BaseExtensionType)
    if (
        opaque
        or pa.types.is_floating(kind)
        or pa.types.is_decimal(kind)
        or pa.types.is_nested(kind)
    ):
        cells = pa.array([cell_text(cell) for cell in cells.to_pylist()], pa.large_string())
    text = cells.cast(pa.large_string())
    if isinstance(text, pa.ChunkedArray):
        text = text.combine_chunks()
    return pc.utf8_trim(text.fill_null(""), " \t\r\n\0\u00a0\u200b\u3000\ufeff")


def cell_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return str(int(cell))
    if isinstance(cell, Decimal):
        return re.sub(r"(\.\d*[1-9])0+$|\.0+$", r"\1", f"{cell:f}")
    if isinstance(cell, bytes):
        text = cell.decode(errors="replace")
        return text if text.isprintable() and "\ufffd" not in text else cell.hex()
    if isinstance(cell, list):
        return "|".join(map(cell_text, cell))
    return str(cell)


def distinct(cells: Cells) -> tuple[NDArray[np.int32], pa.Array]:
    """Each row's code, and each code's text. Each distinct value is then cleaned only once."""
    kind = cells.type
    is_opaque = pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType)
    if is_opaque or kind in (pa.null(), pa.float16()) or len(cells) == 0:
        cells = pa.chunked_array([as_text(cells)])
    if pa.types.is_decimal(cells.type) and cells.type.bit_width < 128:
        cells = cells.cast(pa.decimal128(38, cells.type.scale))
    encoded = cells.dictionary_encode().combine_chunks()
    texts, codes = as_text(encoded.dictionary), encoded.indices.cast(pa.int32())
    if codes.null_count:
        codes = codes.fill_null(len(texts))
        texts = pa.concat_arrays([texts, pa.array([""], pa.large_string())])
    return codes.to_numpy(), texts


def matches(texts: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


def is_among(texts: pa.Array, wanted: Iterable[str]) -> NDArray[np.bool_]:
    return pc.is_in(texts, pa.array(wanted, pa.large_string())).to_numpy(zero_copy_only=False)


def shorten(text: str) -> str:
    return abridged(text, PREVIEW_CHARACTERS)


def listed(names: Sequence[str], most: int = 12) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(shorten(name) for name in names[:most]) + more


@dataclass(frozen=True, eq=False)
class SparseColumn:
    rows: NDArray[np.int64]
    """The rows that have a cell, in order."""
    cells: Cells
    length: int

    @property
    def type(self) -> pa.DataType:
        return self.cells.type

    @property
    def absent(self) -> int:
        return self.length - len(self.rows)

    def __len__(self) -> int:
        return self.length

    def slice(self, offset: int, length: int) -> Cells:
        length = min(length, self.length - offset)
        first, end = np.searchsorted(self.rows, [offset, offset + length])
        places = np.full(length, -1)
        places[self.rows[first:end] - offset] = np.arange(end - first)
        return self.cells[first:end].take(pa.array(places, mask=places < 0))
