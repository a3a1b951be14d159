"""Interactions, splits and results as Parquet and npz. Nothing is pickled."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from lmf.data.interactions import Interactions
from lmf.errors import InputError
from lmf.store.files import atomic_write

_PAIR_COLUMNS = ("user", "item", "r", "rating", "time", "given_test")


class Damaged(InputError):
    """A stored file that cannot be read back."""


@contextmanager
def reading_back(what: str) -> Iterator[None]:
    try:
        yield
    except (
        *(OSError, ValueError, KeyError, TypeError, EOFError, NotImplementedError),
        *(zipfile.BadZipFile, zlib.error, pa.ArrowException),
    ) as error:
        raise Damaged(f"The stored copy of {what} is missing or damaged.") from error


def save_table(path: Path, table: pa.Table) -> None:
    with atomic_write(path) as file:
        pq.write_table(table, file, write_page_checksum=True)


def load_table(path: Path, what: str) -> pa.Table:
    with reading_back(what):
        return pq.ParquetFile(path, page_checksum_verification=True).read()


def save_interactions(folder: Path, data: Interactions) -> None:
    def table(**columns: Any) -> pa.Table:
        return pa.table({name: values for name, values in columns.items() if values is not None})

    pairs = table(**{name: getattr(data, name) for name in _PAIR_COLUMNS})
    items = table(id=data.item_ids, titles=data.titles, genres=data.genres)
    save_table(folder / "users.parquet", table(id=data.user_ids))
    save_table(folder / "items.parquet", items)
    save_table(folder / "pairs.parquet", pairs.replace_schema_metadata({"kind": data.kind}))


def load_interactions(folder: Path) -> Interactions:
    users, items, pairs = (
        load_table(folder / f"{name}.parquet", "this data set")
        for name in ("users", "items", "pairs")
    )
    columns = {name: pairs[name].to_numpy() for name in pairs.column_names}
    columns |= {name: items[name].to_numpy() for name in items.column_names if name != "id"}
    return Interactions(
        user_ids=pd.Index(users["id"].to_pandas().array),
        item_ids=pd.Index(items["id"].to_pandas().array),
        kind=pairs.schema.metadata[b"kind"].decode(),
        **columns,
    )


def save_arrays(path: Path, arrays: dict[str, Any]) -> None:
    with atomic_write(path) as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_arrays(path: Path, what: str) -> dict[str, Any]:
    with reading_back(what), path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
        return dict(stored)
