"""Interactions, splits and results as Parquet and npz. Nothing is pickled."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from lmf.data.fold import Fold
from lmf.data.interactions import Interactions
from lmf.errors import InputError
from lmf.metrics.reactions import Reactions
from lmf.ranking.rankings import Rankings
from lmf.study.storage import atomic_write
from lmf.study.training import Result

_PAIR_COLUMNS = ("user", "item", "r", "rating", "time", "given_test")
_RANKING_ARRAYS = ("items", "scores", "candidates", "position", "midrank")


class Damaged(InputError):
    """A stored file that cannot be read back."""


@contextmanager
def _reading(what: str) -> Iterator[None]:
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
    with _reading(what):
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
    with _reading(what), path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
        return dict(stored)


def result_arrays(result: Result) -> dict[str, Any]:
    """A result without its fold: what is stored, and what a worker sends back."""
    facts = {f.name: getattr(result, f.name) for f in fields(result) if f.name != "rankings"}
    facts["foreign_ids"] = result.rankings.foreign_ids
    arrays = {name: getattr(result.rankings, name) for name in _RANKING_ARRAYS}
    return arrays | {"facts": np.frombuffer(json.dumps(facts).encode(), np.uint8)}


def result_from(arrays: dict[str, Any], fold: Fold) -> Result:
    with _reading("a run"):
        facts = json.loads(arrays["facts"].tobytes())
        stored = {name: arrays[name] for name in _RANKING_ARRAYS}
        rankings = Rankings(fold, foreign_ids=tuple(facts.pop("foreign_ids")), **stored)
        if (len(rankings.items), len(rankings.position)) != (
            len(fold.audience),
            len(fold.held_out),
        ):
            raise ValueError("The lists are for other users.")
        return Result(rankings, **facts)


def reactions_from(arrays: dict[str, Any]) -> Reactions:
    with _reading("a run"):
        return Reactions(**arrays)
