"""Data, splits and results as Parquet and npz. Nothing is pickled."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from lmf.data.events import EventLog, MergeRules, Rows
from lmf.data.interactions import Interactions
from lmf.errors import Damaged
from lmf.runtime.files import atomic_write

EVENTS, PAIRS = "events.parquet", "pairs.parquet"
BASKETS, ANONYMOUS = "event-baskets.parquet", "event-anonymous.parquet"
_PAIR_COLUMNS = ("user", "item", "r", "rating", "time", "given_test", "spend")


@contextmanager
def reading_back(what: str) -> Iterator[None]:
    try:
        yield
    except (Damaged, MemoryError):
        raise
    except (
        *(OSError, ValueError, KeyError, TypeError, EOFError, NotImplementedError),
        *(zipfile.BadZipFile, zlib.error, pa.ArrowException),
    ) as error:
        raise Damaged(f"The stored copy of {what} is missing or damaged.") from error


def save_table(path: Path, table: pa.Table) -> None:
    with atomic_write(path, make_folder=True) as file:
        pq.write_table(table, file, write_page_checksum=True)


def load_table(path: Path, what: str) -> pa.Table:
    with reading_back(what):
        return pq.ParquetFile(path, page_checksum_verification=True).read()


def save_interactions(folder: Path, data: Interactions) -> None:
    pairs = _table(**{name: getattr(data, name) for name in _PAIR_COLUMNS})
    items = _table(id=data.item_ids, titles=data.titles, genres=data.genres)
    save_table(folder / "users.parquet", _table(id=data.user_ids, segments=data.segments))
    save_table(folder / "items.parquet", items)
    about = {"kind": data.kind, "currency": data.currency or ""}
    save_table(folder / PAIRS, pairs.replace_schema_metadata(about))


@reading_back("this data set")
def load_interactions(folder: Path) -> Interactions:
    users, items, pairs = (
        load_table(folder / f"{name}.parquet", "this data set")
        for name in ("users", "items", "pairs")
    )
    columns = _columns(pairs) | _columns(users) | _columns(items)
    return Interactions(
        user_ids=_ids(users),
        item_ids=_ids(items),
        kind=pairs.schema.metadata[b"kind"].decode(),
        currency=pairs.schema.metadata.get(b"currency", b"").decode() or None,
        **columns,
    )


def save_log(folder: Path, log: EventLog) -> None:
    """The rows are written last, so a log that has them is whole."""
    save_table(folder / "event-users.parquet", _table(id=log.user_ids))
    items = _table(id=log.item_ids, titles=log.titles, genres=log.genres)
    save_table(folder / "event-items.parquet", items)
    rows = _table(**log.rows.columns | {"source": None, "given_test": log.given_test})
    about: dict[str, Any] = {"rules": asdict(log.rules), "segments": log.segment_names}
    about["id"] = log.fingerprint
    if log.basket_ids is not None:
        save_table(folder / BASKETS, _table(id=log.basket_ids))
        about |= {"basket": log.basket_column, "anonymous": log.anonymous is not None}
    if log.anonymous is not None:
        save_table(folder / ANONYMOUS, _table(**log.anonymous.columns | {"source": None}))
    save_table(folder / EVENTS, rows.replace_schema_metadata({"about": json.dumps(about)}))


@reading_back("this data set's rows")
def load_log(folder: Path) -> EventLog:
    def table(name: str) -> pa.Table:
        return load_table(folder / name, "this data set's rows")

    users, items, rows = map(table, ("event-users.parquet", "event-items.parquet", EVENTS))
    about = json.loads(rows.schema.metadata[b"about"])
    return EventLog(
        _ids(users),
        _ids(items),
        _rows(rows),
        MergeRules(**about["rules"]),
        tuple(about["segments"]),
        given_test=rows["given_test"].to_numpy() if "given_test" in rows.column_names else None,
        basket_ids=_ids(table(BASKETS)) if "basket" in about else None,
        basket_column=about.get("basket", ""),
        anonymous=_rows(table(ANONYMOUS)) if about.get("anonymous") else None,
        **_columns(items),
    )


def _rows(table: pa.Table) -> Rows:
    columns = {name: cells for name, cells in _columns(table).items() if name != "given_test"}
    return Rows(np.arange(len(table), dtype=np.int32), **columns)


def stored_log_id(folder: Path) -> str | None:
    """The fingerprint of the log in this folder, or None if it is missing or damaged."""
    with suppress(Damaged), reading_back("this data set's rows"):
        return json.loads(pq.read_schema(folder / EVENTS).metadata[b"about"])["id"]
    return None


def _table(**columns: Any) -> pa.Table:
    return pa.table({name: values for name, values in columns.items() if values is not None})


def _columns(table: pa.Table) -> dict[str, Any]:
    return {name: table[name].to_numpy() for name in table.column_names if name != "id"}


def _ids(table: pa.Table) -> pd.Index:
    return pd.Index(table["id"].to_pandas().array)


def save_arrays(path: Path, arrays: dict[str, Any]) -> None:
    with atomic_write(path, make_folder=True) as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_arrays(path: Path, what: str) -> dict[str, Any]:
    with reading_back(what), path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
        return dict(stored)
