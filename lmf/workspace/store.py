"""One split's results and records in a workspace."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from lmf.errors import Damaged
from lmf.models.base import Arrays
from lmf.models.cloning import is_class_path
from lmf.models.registry import MODELS
from lmf.runtime.cache import Cache
from lmf.study.runs import IMPORTED, Spec
from lmf.study.store import Built, Json, RecordChange, RunRecord, Store
from lmf.workspace import formats
from lmf.workspace.database import execute, transaction
from lmf.workspace.splits import StoredSplit
from lmf.workspace.workspace import Workspace

_RUNS = "SELECT * FROM runs WHERE split = ? ORDER BY rowid"
_RESULTS: Cache[Path, tuple[Any, int]] = Cache(128, lambda found: found[1])


class DiskStore(Store):
    def __init__(self, workspace: Workspace, dataset_id: str, split: StoredSplit) -> None:
        self._workspace, self._dataset_id, self._split = workspace, dataset_id, split
        self._database, self.split_id = workspace.database, split.id
        self.key = self.folder = workspace.datasets.folder(dataset_id)
        self._is_common = workspace.datasets.is_common(dataset_id)
        self.shared_key = workspace.holder_of(dataset_id).datasets.folder(dataset_id)
        """The same for all the visitors who share its validation results."""
        self.lists_runs = True
        """If False, a result is stored, but its run does not join the records."""
        self._metrics = workspace.choices.of_split(split.id).deciding_metrics
        self.damage: set[str] = set()
        """The ids of runs whose stored results were found damaged, and will be computed again."""

    def load(self, spec: Spec, part: str, build: Callable[[Arrays], Built]) -> Built | None:
        path = self._path(spec, part)
        if not path.exists():
            return None
        if cached := _RESULTS.get(path):
            return cached[0]
        try:
            arrays = formats.load_arrays(path, "a run")
            with formats.reading_back("a run"):
                found = build(arrays)
        except Damaged:
            self.damage.add(spec.id)
            return None
        _RESULTS.put(path, (found, sum(array.nbytes for array in arrays.values())))
        with suppress(OSError):
            os.utime(path)  # Marks it as used, for Workspace.trim.
        return found

    def save(self, spec: Spec, part: str, arrays: Arrays) -> None:
        if self.lists_runs:
            self.list_run(spec)
        else:
            self._workspace.datasets.get(self._dataset_id)  # Refuses one that was deleted.
        holder, path = self._holder(spec, part), self._path(spec, part)
        holder.require_room()
        formats.save_arrays(path, arrays)
        _RESULTS.forget(path)
        holder.note_cached(sum(np.asarray(array).nbytes for array in arrays.values()))

    def list_run(self, spec: Spec) -> None:
        self._split.store()  # A run's record refers to its split's.
        with transaction(self._database, routine=True) as connection:
            self._add(connection, spec)

    def load_lists(self, spec: Spec) -> pd.DataFrame:
        try:
            return formats.load_table(self._lists_path(spec), "the imported lists").to_pandas()
        except Damaged as error:
            raise Damaged(f"{error} Import the same file again, or delete the run.") from error

    def save_lists(self, spec: Spec, lists: pd.DataFrame) -> None:
        self._split.store()
        self._workspace.require_room()
        table = pa.Table.from_pandas(lists, preserve_index=False)
        formats.save_table(self._lists_path(spec), table)

    def delete(self, run_id: str) -> None:
        """Move a run to the trash. Imported lists stay for as long as a kept run re-ranks them."""
        specs = (record.spec for record in self.records())
        plain = next((spec.with_variety(0).id for spec in specs if spec.id == run_id), run_id)
        lists = list(self.folder.glob(f"lists/{plain}-*"))
        self._workspace.trash.take_run(run_id, self.folder.glob(f"results/{run_id}-*"), lists)
        if not any(one.name and one.spec.with_variety(0).id == plain for one in self.records()):
            for path in lists:
                path.unlink(missing_ok=True)

    def records(self) -> list[RunRecord]:
        return self._records(execute(self._database, _RUNS, self.split_id))

    def damaged_runs(self) -> dict[str, str]:
        """The names, by id, of kept runs whose settings can no longer be read."""
        rows = execute(self._database, _RUNS, self.split_id)
        return {row["id"]: row["name"] for row in rows if row["name"] and not self._spec(row)}

    def update(self, spec: Spec, change: RecordChange) -> None:
        self._split.store()
        with transaction(self._database) as connection:
            self._add(connection, spec)  # Takes the write lock before the others are read.
            rows = connection.execute(_RUNS, (self.split_id,))
            others = {one.spec: one for one in self._records(rows)}
            new = change(others.pop(spec, RunRecord(spec)), list(others.values()))
            connection.execute(
                "UPDATE runs SET params = ?, name = ?, note = ?, slot = ?, trials = ? WHERE id = ?",
                (json.dumps(spec.params), new.name, new.note, new.slot, new.trials, spec.id),
            )

    def trials(self, search_id: str) -> list[Json]:
        query = "SELECT record FROM trials WHERE split = ? AND search = ? ORDER BY number"
        rows = execute(self._database, query, self.split_id, search_id)
        return [json.loads(row["record"]) for row in rows]

    def add_trial(self, search_id: str, number: int, trial: Json) -> None:
        self._split.store()
        query = (
            "INSERT INTO trials VALUES (?, ?, ?, ?) ON CONFLICT (split, search, number) DO "
            "UPDATE SET record = excluded.record WHERE json_extract(record, '$.state') = 'failed'"
        )
        execute(self._database, query, self.split_id, search_id, number, json.dumps(trial))

    def test_looks(self) -> dict[str, int]:
        query = "SELECT run, look FROM test_looks WHERE split = ?"
        return dict(execute(self._database, query, self.split_id))

    def look_at_test(self, run_ids: Iterable[str], *, is_new_look: bool = True) -> None:
        self._split.store()
        with transaction(self._database) as connection:
            connection.execute("BEGIN IMMEDIATE")
            query = "SELECT coalesce(max(look), 0) FROM test_looks WHERE split = ?"
            (last,) = connection.execute(query, (self.split_id,)).fetchone()
            rows = [(self.split_id, run_id, last + is_new_look) for run_id in run_ids]
            connection.executemany("INSERT OR IGNORE INTO test_looks VALUES (?, ?, ?)", rows)

    def deciding_metrics(self) -> dict[int, Json]:
        return {int(looks): metric for looks, metric in self._metrics.get().items()}

    def name_metric(self, looks: int, metric: Json) -> None:
        self._metrics.change(lambda named: named | {str(looks): metric})

    def _add(self, connection: sqlite3.Connection, spec: Spec) -> None:
        connection.execute(
            "INSERT OR IGNORE INTO runs (id, split, model, params, version, variety) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            (spec.id, spec.split, spec.model, json.dumps(spec.params), spec.version, spec.variety),
        )

    def _records(self, rows: Iterable[sqlite3.Row]) -> list[RunRecord]:
        return [
            RunRecord(spec, row["name"], row["note"], row["slot"], row["trials"])
            for row in rows
            if (spec := self._spec(row))
        ]

    def _spec(self, row: sqlite3.Row) -> Spec | None:
        try:
            spec = _parsed(
                self.split_id, row["model"], row["params"], row["version"], row["variety"]
            )
        except ValueError:
            return None
        is_known = spec.model in (*MODELS, IMPORTED) or is_class_path(spec.model)
        return spec if spec.id == row["id"] and is_known else None

    def _holder(self, spec: Spec, part: str) -> Workspace:
        """Visitors share validation results on a sample data set, which are the same for all."""
        is_private = not self._is_common or spec.model == IMPORTED or part.startswith("test")
        return self._workspace if is_private else self._workspace.holder_of(self._dataset_id)

    def _path(self, spec: Spec, part: str) -> Path:
        folder = self._holder(spec, part).datasets.folder(self._dataset_id)
        return folder / "results" / f"{spec.id}-{part}.npz"

    def _lists_path(self, spec: Spec) -> Path:
        return self.folder / "lists" / f"{spec.id}-lists.parquet"


@lru_cache(4096)  # Each redraw reads every run of the split, and a spec's id is slow to compute.
def _parsed(split: str, model: str, params: str, version: int, variety: float) -> Spec:
    return Spec(split, model, json.loads(params), version, variety)
