"""JSON and JSON Lines. Numbers are kept as written, so that long ids survive."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

from lmf.errors import InputError
from lmf.ingest import limits
from lmf.ingest.names import meaning
from lmf.ingest.options import AmbiguousInput
from lmf.ingest.table import Cells, NoRows, SparseColumn, Table, cell_text, column_names
from lmf.runtime.control import checkpoint, progress

JSON_START = re.compile(rb'\s*((//|```).*\n\s*)*(\{\s*["\'}]|\[\s*[\[{\]"\d])')
_BLANKS = re.compile(r"\s*")
_AFTER_ELEMENT = re.compile(r"\s*([,\]]?)\s*")
_ANOTHER_ARRAY = re.compile(r"\]\s*\[")
BATCH_CELLS = 200_000
VALUES_BETWEEN_CHECKS = 50_000
LONGEST_KEY = 1000


def read_json(content: bytes, member: str | None) -> Table:
    if content.lstrip()[:1] == b"{":
        limits.check_rows(content.count(b"}\n") + content.count(b"}\r\n"))
    else:
        limits.check_rows(content.count(b"},"))
    try:
        return _tabulate(iter(_Parser(content.decode()).records(member)))
    except json.JSONDecodeError as error:
        cause = re.sub(r"( starting)? at$", "", error.msg)  # json appends the position to these.
        raise InputError(f"The JSON is not valid on line {error.lineno:,}: {cause}.") from error
    except RecursionError:
        raise InputError("The JSON is nested too deeply to be a table.") from None
    except UnicodeError:
        raise InputError(
            "The JSON holds an incomplete Unicode escape (half of a surrogate pair). Export the "
            "file again as UTF-8."
        ) from None


class _Parser:
    """Reads one value at a time. Its hooks check for Stop while json's C code is running."""

    def __init__(self, text: str) -> None:
        self._text, self._at, self._countdown = text, 0, VALUES_BETWEEN_CHECKS
        keep = self._counted
        self._decode = json.JSONDecoder(
            object_hook=keep, parse_int=keep, parse_float=keep, parse_constant=str, strict=False
        ).raw_decode

    def records(self, member: str | None) -> Iterable[Any]:
        self._skip_blanks()
        has_several = _ANOTHER_ARRAY.search(self._text, 0, limits.MAX_ROW_BYTES)
        if self._text.startswith("[", self._at) and not has_several:
            return self._elements()
        documents = self._documents()
        first = list(islice(documents, 2))
        return _records_in(first[0], member) if len(first) == 1 else chain(first, documents)

    def _counted(self, value: Any) -> Any:
        self._countdown -= 1
        if not self._countdown:
            self._countdown = VALUES_BETWEEN_CHECKS
            progress("Reading rows", self._at / len(self._text))
        return value

    def _skip_blanks(self) -> bool:
        """Whether anything follows them."""
        blanks = _BLANKS.match(self._text, self._at)
        self._at = blanks.end() if blanks else self._at
        return self._at < len(self._text)

    def _documents(self) -> Iterator[Any]:
        while self._skip_blanks():
            document, self._at = self._decode(self._text, self._at)
            yield document

    def _elements(self) -> Iterator[Any]:
        """Those of an array, so that it is never in memory as a whole."""
        self._at += 1
        self._skip_blanks()
        mark = "]" if self._text.startswith("]", self._at) else ","
        while mark == ",":
            element, end = self._decode(self._text, self._at)
            yield element
            after = _AFTER_ELEMENT.match(self._text, end)
            if not after or not after[1]:
                raise json.JSONDecodeError("Expecting ',' delimiter", self._text, end)
            mark, self._at = after[1], after.end()
            if mark == "]" and self._skip_blanks():
                raise json.JSONDecodeError("Extra data", self._text, self._at)


def _records_in(document: Any, member: str | None) -> Iterable[Any]:
    """The rows of a document, in any of the shapes that exports and pandas give it."""
    if not isinstance(document, dict):
        return document
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
    values = list(document.values())
    tables = [key for key, value in document.items() if _is_table(value)]
    if member in tables:
        return document[member]
    is_record = sum(meaning(key).role in ("user", "item") for key in list(document)[:50]) >= 2
    by_user = len(tables) == len(values) > 1 and not any(meaning(key).role for key in tables)
    if tables and not by_user and not (is_record and len(tables) < len(values)):
        if len(tables) > 1:
            raise AmbiguousInput("There are several tables inside this file.", "member", tables)
        return document[tables[0]]
    all_lists = all(isinstance(value, list) for value in values)
    all_objects = all(isinstance(value, dict) for value in values)
    if is_record and all_lists and len(set(map(len, values))) == 1:
        return (dict(zip(document, row, strict=True)) for row in zip(*values, strict=True))
    if is_record and all_objects:
        return ({key: document[key].get(row) for key in document} for row in values[0])
    if all_lists:
        return ({"user": user, "item": items} for user, items in document.items())
    if all_objects and len(values) == 1 and any(map(_is_table, values[0].values())):
        return _records_in(values[0], member)
    if all_objects and values and any(meaning(key).role == "item" for key in values[0]):
        return values
    if all_objects:
        return (
            {"user": user, "item": item, "value": value}
            for user, items in document.items()
            for item, value in items.items()
        )
    return [document]


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict | list)


def _flatten(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    if len(prefix) > LONGEST_KEY:
        raise InputError(f"The JSON has a key of more than {LONGEST_KEY:,} characters.")
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat.update(_flatten(value, f"{prefix}{key}."))
        elif isinstance(value, list) and value and all(isinstance(part, dict) for part in value):
            parts = [_flatten(part, f"{prefix}{key}.") for part in value]
            names = dict.fromkeys(name for part in parts for name in part)
            cells = len(names) * len(parts)
            limits.check_filling(cells - sum(map(len, parts)), cells, limits.MAX_ROW_CELLS)
            for name in names:
                flat[name] = [part.get(name) for part in parts]
        else:
            flat[prefix + key] = value
    return flat


def _tabulate(records: Iterator[Any]) -> Table:
    first = next(records, None)
    if first is None:
        raise NoRows("The JSON holds no rows.")
    limits.check_columns(len(first) if isinstance(first, list) else 0)
    header = [cell_text(cell) for cell in first] if isinstance(first, list) else []
    named = sum(meaning(cell).role in ("user", "item") for cell in header) >= 2
    names = column_names(header if named else [], len(header))
    records = records if named else chain([first], records)
    rows: dict[str, list[np.ndarray]] = defaultdict(list)
    chunks: dict[str, list[pa.Array]] = defaultdict(list)
    count = 0
    while True:
        batch, end = _next_batch(records, names, count)
        if end == count:
            break
        count = end
        limits.check_rows(count)
        limits.check_columns(len(chunks.keys() | batch.keys()))
        for key, (places, cells) in batch.items():
            checkpoint()
            rows[key].append(np.array(places, np.int32))
            chunks[key].append(_array(cells))
    return Table(
        column_names(list(chunks), len(chunks)),
        [_column(rows.pop(key), _joined(cells), count) for key, cells in chunks.items()],
        has_header=named or not header,
        place="record",
        chosen={"format": "JSON"},
    )


def _next_batch(
    records: Iterator[Any], names: list[str], row: int
) -> tuple[dict[str, tuple[list[int], list[Any]]], int]:
    """For each key, the rows that have it and their cells. And the row that comes next."""
    batch: dict[str, tuple[list[int], list[Any]]] = defaultdict(lambda: ([], []))
    size = 0
    for record in records:
        if not isinstance(record, dict | list):
            raise InputError(
                f"Record {row + 1:,} of the JSON is not a row of a table. Each record must be an "
                "object or an array."
            )
        flat = _flatten(
            record if isinstance(record, dict) else dict(zip(names, record, strict=False))
        )
        if len(flat) > limits.MAX_COLUMNS:
            limits.check_columns(len(flat))
        for key, cell in flat.items():
            places, cells = batch[key]
            places.append(row)
            cells.append(cell)
        row, size = row + 1, size + len(flat) + 1
        if size >= max(BATCH_CELLS, 20 * len(batch)) or len(batch) > limits.MAX_COLUMNS:
            break
    return batch, row


def _column(rows: list[np.ndarray], cells: Cells, count: int) -> Cells | SparseColumn:
    checkpoint()
    return cells if len(cells) == count else SparseColumn(np.concatenate(rows), cells, count)


def _array(cells: list[Any]) -> pa.Array:
    if not any(isinstance(cell, list) for cell in cells):
        return pa.array([cell_text(cell) for cell in cells], pa.string())
    lists = [cell if isinstance(cell, list) else [cell] * (cell is not None) for cell in cells]
    return pa.array([[cell_text(cell) for cell in row] for row in lists], pa.list_(pa.string()))


def _joined(chunks: list[pa.Array]) -> pa.ChunkedArray:
    if all(chunk.type == pa.string() for chunk in chunks):
        return pa.chunked_array(chunks)
    texts = pa.list_(pa.string())
    return pa.chunked_array(
        chunk
        if chunk.type == texts
        else pa.array([[cell] if cell else [] for cell in chunk.to_pylist()], texts)
        for chunk in chunks
    )
