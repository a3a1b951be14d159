"""Several files of one table, as Spark and warehouses write them, joined end to end."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from pathlib import PurePosixPath
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from lmf.errors import InputError
from lmf.ingest import limits
from lmf.ingest.notices import notice
from lmf.ingest.options import ReadOptions, naming
from lmf.ingest.source import Source, is_data
from lmf.ingest.table import Cells, NoRows, StoredColumn, Table, as_text, listed
from lmf.runtime.control import step

NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def join_parts(
    parts: list[Source],
    open_part: Callable[[Source, ReadOptions, list[str]], Table],
    options: ReadOptions,
) -> Table:
    """The first file with rows settles how the others are read. They are given its columns."""
    tables: dict[str, Table] = {}
    rows, empty = 0, []
    for number, part in enumerate(parts):
        with naming(part.name), step("File", number, len(parts)):
            try:
                table = open_part(part, options, next((t.names for t in tables.values()), []))
            except NoRows:
                empty.append(part.name)
                continue
        if not tables:
            header = options.header if table.has_header else False
            delimiter = table.chosen.get("delimiter")
            options = replace(options, layout=table.layout, delimiter=delimiter, header=header)
        tables[part.name], rows = table, rows + len(table)
        limits.check_memory(rows * limits.BYTES_PER_ROW)
        if isinstance(part.content, bytes) or table.chosen["format"] != "Parquet":
            limits.check_rows(rows)
    if not tables:
        raise NoRows("None of the files has any rows.")
    table = joined(tables, "file")
    empty = list(filter(is_data, empty))  # A marker such as _SUCCESS is always empty.
    told = [notice("empty_parts", names=listed(empty, 5))] * bool(empty)
    return replace(table, notices=table.notices + told)


def _copies(tables: dict[str, Table]) -> list[str]:
    """The parts that repeat an earlier one. In another partition, the same cells are new rows."""
    alike: dict[object, list[Table]] = defaultdict(list)
    copies = []
    for name, table in tables.items():
        partition = tuple(folder for folder in PurePosixPath(name).parts[:-1] if "=" in folder)
        earlier = alike[partition, len(table), repr(table.head(3, 30))]
        if any(_same_cells(table, other) for other in earlier):
            copies.append(name)
        else:
            earlier.append(table)
    return copies


def _same_cells(one: Table, other: Table) -> bool:
    return one.names == other.names and all(
        as_text(one[name]).equals(as_text(other[name])) for name in one.names
    )


def joined(by_file: dict[str, Table], noun: str) -> Table:
    copies = _copies(by_file)
    by_file = {name: table for name, table in by_file.items() if name not in copies}
    files, tables = list(by_file), list(by_file.values())
    first, starts = tables[0], [0, *accumulate(map(len, tables))]
    if first.has_header:  # A file that was cut into pieces has its header in the first alone.
        tables = [
            replace(t, names=first.names)
            if not t.has_header and len(t.names) == len(first.names)
            else t
            for t in tables
        ]
    names = _shared_names(files, tables, noun)
    columns: dict[str, Cells | StoredColumn] = {
        name: JoinedColumn([t.stored(name) if name in t.names else None for t in tables], starts)
        for name in names
    }
    columns |= {name: c for name, c in _partitions(files, starts).items() if name not in columns}
    above = [0, *accumulate(int(t.lines_of(np.array([len(t) - 1]))[0]) for t in tables)]
    lines: int | np.ndarray = 1
    if above != starts:
        lines = np.concatenate(
            [t.lines_of(np.arange(len(t))) + n for t, n in zip(tables, above, strict=False)]
        )
    telling = next((t for t in tables if t.chosen.get("decoded_line")), first)
    notices = [notice("joined", count=len(files), noun=noun, names=listed(files, 3))] * (
        len(files) > 1
    )
    notices += [notice("copies", names=listed(copies, 5))] * bool(copies)
    notices += {told["code"]: told for t in reversed(tables) for told in t.notices}.values()
    return replace(
        first,
        names=list(columns),
        columns=list(columns.values()),
        lines=lines,
        files=_places(files, tables, above),
        overfull=np.concatenate([t.overfull + at for t, at in zip(tables, starts, strict=False)]),
        chosen=telling.chosen | {"files": len(files)},
        notices=notices,
    )


def _places(files: list[str], tables: list[Table], above: list[int]) -> dict[int, str]:
    """A workbook may itself be several sheets."""
    return {
        lines + more: f"{file}/{sheet}" if sheet else file
        for file, table, lines in zip(files, tables, above, strict=False)
        for more, sheet in (table.files or {0: ""}).items()
    }


def _shared_names(files: list[str], tables: list[Table], noun: str) -> list[str]:
    """JSON leaves out a key that has no value, so a file of it may lack some columns."""
    widest = max(tables, key=lambda table: len(table.names))
    for file, table in zip(files, tables, strict=True):
        odd = set(widest.names) ^ set(table.names)
        if odd and not (table.chosen["format"] == "JSON" and odd.isdisjoint(table.names)):
            raise InputError(
                f"The {noun}s {files[tables.index(widest)]} and {file} have different columns, so "
                f"they are not one table. Only one of them has {listed(sorted(odd), 5)}."
            )
    return widest.names


def _partitions(files: list[str], starts: list[int]) -> dict[str, Cells]:
    """Folders such as month=2024-01 become columns."""
    folders = [PurePosixPath(file).parts[:-1] for file in files]
    values = [dict(name.split("=", 1) for name in path if "=" in name) for path in folders]
    columns = {}
    for key in dict.fromkeys(key for found in values for key in found):
        texts = [unquote(found.get(key, "")).replace(NO_PARTITION, "") for found in values]
        encoded = pa.array(texts).dictionary_encode()
        codes = np.repeat(encoded.indices.to_numpy(), np.diff(starts))
        columns[unquote(key)] = pa.chunked_array(
            [pa.DictionaryArray.from_arrays(codes, encoded.dictionary)]
        )
    return columns


@dataclass(frozen=True, eq=False)
class JoinedColumn:
    """Where the files disagree about its type, it is read as text."""

    parts: list[Cells | StoredColumn | None]
    starts: list[int]

    @cached_property
    def type(self) -> pa.DataType:
        typed = [part for part in self.parts if part is not None and part.type != pa.null()]
        return typed[0].type if len({part.type for part in typed}) == 1 else pa.large_string()

    def __len__(self) -> int:
        return self.starts[-1]

    def slice(self, offset: int, length: int) -> Cells:
        chunks, end = [], min(offset + length, len(self))
        while offset < end:
            at = bisect_right(self.starts, offset) - 1
            part, count = self.parts[at], min(end, self.starts[at + 1]) - offset
            if part is None or part.type == pa.null():
                chunks.append(pa.nulls(count, self.type))
            else:
                cells = part.slice(offset - self.starts[at], count)
                chunks += cells.chunks if cells.type == self.type else [as_text(cells)]
            offset += count
        return pa.chunked_array(chunks, self.type)
