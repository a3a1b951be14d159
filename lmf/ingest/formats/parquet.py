"""Parquet files. A column is read when it is needed, and is not kept."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds
from pyarrow.fs import LocalFileSystem

from lmf.errors import InputError
from lmf.ingest import limits
from lmf.ingest.table import Cells, Table, column_names
from lmf.runtime.control import checkpoint

DAMAGED = "The Parquet file is damaged or incomplete. Download or export it again."


def is_parquet(start: bytes) -> bool:
    return start.startswith(b"PAR1") and b"\0" in start[:4096]


def read_parquet(content: bytes | Path) -> Table:
    """Files on disk are limited by the free memory alone, and an upload by the fixed limits."""
    with _explained():
        file = _opened(content, [])
        if repeated := _repeatable_text(file.metadata):
            file = _opened(content, repeated)
        schema = file.physical_schema
        if len(set(schema.names)) < len(schema):
            raise InputError("Two columns of the Parquet file have the same name. Rename one.")
        groups = file.split_by_row_group()
        about = [group.row_groups[0] for group in groups]
        starts = [0, *accumulate(one.num_rows for one in about)]
        if isinstance(content, bytes):
            limits.check_rows(starts[-1])
            limits.check_bytes(sum(one.total_byte_size for one in about))
            limits.check_rows(_most_values(file.metadata))
        check_size = limits.check_bytes if isinstance(content, bytes) else limits.check_memory
        limits.check_memory(starts[-1] * limits.BYTES_PER_ROW)
        store = _RowGroups(groups, starts, schema, check_size)
        columns = [
            ParquetColumn(store, top.name, leaf.name, leaf.type)
            for top in schema
            for leaf in top.flatten()
        ]
    names = column_names([column.name for column in columns], len(columns))
    return Table(names, list(columns), place="row", chosen={"format": "Parquet"})


def _column_chunks(metadata: Any) -> Iterator[tuple[Any, Any]]:
    """Each leaf column's description, beside that of its part in each row group."""
    leaves = list(metadata.schema)
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        checkpoint()
        yield from zip(leaves, map(group.column, range(len(leaves))), strict=True)


def _most_values(metadata: Any) -> int:
    """In any one column. Lists can hold far more of them than there are rows."""
    counts: Counter[str] = Counter()
    for leaf, chunk in _column_chunks(metadata):
        counts[leaf.path] += chunk.num_values
    return max(counts.values(), default=0)


def _repeatable_text(metadata: Any) -> list[str]:
    """The text columns to read as dictionaries, so that a repeated title is in memory once."""
    text: set[str] = set()
    unable: set[str] = set()
    for leaf, chunk in _column_chunks(metadata):
        if leaf.physical_type == "BYTE_ARRAY" and leaf.logical_type.type in ("STRING", "NONE"):
            is_delta = any(encoding.startswith("DELTA") for encoding in chunk.encodings)
            (unable if is_delta else text).add(leaf.path)
    return sorted(text - unable)


def _opened(content: bytes | Path, dictionaries: list[str]) -> Any:
    parquet = ds.ParquetFileFormat(dictionary_columns=dictionaries)
    if isinstance(content, bytes):
        return parquet.make_fragment(pa.py_buffer(content))
    return parquet.make_fragment(str(content.absolute()), LocalFileSystem())


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(DAMAGED) from error


@dataclass(frozen=True, eq=False)
class _RowGroups:
    groups: list[Any]
    starts: list[int]
    """Each group's first row, and then the number of rows."""
    schema: pa.Schema
    check_size: Callable[[int], None]


@dataclass(frozen=True, eq=False)
class ParquetColumn:
    store: _RowGroups
    top_name: str
    """That of the struct that it is a field of, or its own."""
    name: str
    type: pa.DataType

    def __len__(self) -> int:
        return self.store.starts[-1]

    def slice(self, offset: int, length: int) -> Cells:
        starts, chunks, size = self.store.starts, [], 0
        first = bisect_right(starts, offset) - 1
        row, end = starts[first], min(offset + length, len(self))
        with _explained():
            for batch in self._batches(first):
                checkpoint()
                (cells,) = pa.table(batch).flatten()[self.name].chunks or [pa.array([], self.type)]
                if row + len(cells) > offset:
                    cells.validate(full=True)
                    chunks.append(cells[max(offset - row, 0) : end - row])
                    size += cells.nbytes
                    self.store.check_size(size)
                row += len(cells)
                if row >= end:
                    break
        if row < end:
            raise InputError(DAMAGED)
        return pa.chunked_array(chunks, self.type)

    def _batches(self, first: int) -> Iterator[pa.RecordBatch]:
        for group in self.store.groups[first:]:
            yield from group.to_batches(self.store.schema, [self.top_name], batch_readahead=1)
