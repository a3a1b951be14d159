"""JSON and JSON Lines. Numbers are kept as written, so that long ids survive."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from lmf.errors import InputError
from lmf.ingest import limits
from lmf.ingest.names import meaning
from lmf.ingest.options import AmbiguousInput
from lmf.ingest.table import Table, cell_text, column_names
from lmf.runtime.control import progress

JSON_START = re.compile(rb'\s*((//|```).*\n\s*)*(\{\s*["\'}]|\[\s*[\[{\]"\d])')
_BLANKS = re.compile(r"\s*")
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)
BATCH_RECORDS = 50_000


def read_json(content: bytes, member: str | None) -> Table:
    if content.lstrip()[:1] == b"{":
        limits.check_rows(content.count(b"}\n") + content.count(b"}\r\n"))
    else:
        limits.check_rows(content.count(b"},"))
    try:
        documents = _documents(content.decode())
        first = list(islice(documents, 2))
        records = _records_in(first[0], member) if len(first) == 1 else chain(first, documents)
        return _tabulate(iter(records))
    except json.JSONDecodeError as error:
        raise InputError(f"The JSON is broken on line {error.lineno:,}: {error.msg}.") from error
    except RecursionError:
        raise InputError("The JSON is nested too deeply to be a table.") from None
    except UnicodeError:
        raise InputError("The JSON holds an escape that is half of a character.") from None


def _documents(text: str) -> Iterator[Any]:
    at, count = 0, 0
    while (blanks := _BLANKS.match(text, at)) and blanks.end() < len(text):
        document, at = _DECODER.raw_decode(text, blanks.end())
        yield document
        count += 1
        if count % BATCH_RECORDS == 0:
            progress("Reading rows", at / len(text))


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
            raise AmbiguousInput("There are several tables inside.", "member", tables)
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
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat.update(_flatten(value, f"{prefix}{key}."))
        elif isinstance(value, list) and value and all(isinstance(part, dict) for part in value):
            parts = [_flatten(part, f"{prefix}{key}.") for part in value]
            for name in dict.fromkeys(name for part in parts for name in part):
                flat[name] = [part.get(name) for part in parts]
        else:
            flat[prefix + key] = value
    return flat


def _tabulate(records: Iterator[Any]) -> Table:
    first = next(records, None)
    if first is None:
        raise InputError("The JSON holds no rows.")
    header = [cell_text(cell) for cell in first] if isinstance(first, list) else []
    named = sum(meaning(cell).role in ("user", "item") for cell in header) >= 2
    names = column_names(header if named else [], len(header))
    records = records if named else chain([first], records)
    chunks: dict[str, list[pa.Array]] = {}
    count = 0
    while batch := list(islice(records, BATCH_RECORDS)):
        for row, record in enumerate(batch):
            if not isinstance(record, dict | list):
                raise InputError(f"Record {count + row + 1:,} of the JSON is not a row of a table.")
            cells = record if isinstance(record, dict) else dict(zip(names, record, strict=False))
            batch[row] = _flatten(cells)
        keys = dict.fromkeys(chain(chunks, chain.from_iterable(batch)))
        limits.check_columns(len(keys))
        for key in keys:
            column = chunks.setdefault(key, [pa.nulls(count, pa.string())])
            column.append(_array([record.get(key) for record in batch]))
        count += len(batch)
        limits.check_rows(count)
    return Table(
        column_names(list(chunks), len(chunks)),
        [_joined(column) for column in chunks.values()],
        has_header=named or not header,
        place="record",
        chosen={"format": "JSON"},
    )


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
