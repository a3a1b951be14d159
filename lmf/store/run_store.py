"""The records of one split: its runs, its searches' trials, and the looks at test."""

import json
import sqlite3
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from lmf.store.database import transaction


@dataclass(frozen=True)
class RunRecord:
    id: str
    model: str
    params: str
    """JSON."""
    version: int = 1
    variety: float = 0.0
    name: str | None = None
    """None unless the run is kept."""
    note: str = ""
    slot: int | None = None
    trials: int = 0


class RunStore:
    def __init__(self, database: Path, split_id: str) -> None:
        self._database, self._split = database, split_id

    def add(self, record: RunRecord) -> None:
        """Unless it is there already."""
        with transaction(self._database, routine=True) as connection:
            self._add(connection, record)

    def records(self) -> list[RunRecord]:
        with transaction(self._database) as connection:
            return self._records(connection)

    def update(
        self, record: RunRecord, change: Callable[[RunRecord, list[RunRecord]], RunRecord]
    ) -> None:
        """`change` gets the stored record and all the others, while nobody else can write."""
        with transaction(self._database) as connection:
            self._add(connection, record)  # Takes the write lock before the others are read.
            others = {one.id: one for one in self._records(connection)}
            new = change(others.pop(record.id), list(others.values()))
            connection.execute(
                "UPDATE runs SET name = ?, note = ?, slot = ?, trials = ? WHERE id = ?",
                (new.name, new.note, new.slot, new.trials, new.id),
            )

    def trials(self, search_id: str) -> list[dict[str, Any]]:
        query = "SELECT record FROM trials WHERE split = ? AND search = ? ORDER BY number"
        with transaction(self._database) as connection:
            rows = connection.execute(query, (self._split, search_id)).fetchall()
        return [json.loads(row["record"]) for row in rows]

    def add_trial(self, search_id: str, number: int, trial: dict[str, Any]) -> None:
        """A stored trial with this number stays, unless it failed."""
        with transaction(self._database) as connection:
            connection.execute(
                "INSERT INTO trials VALUES (?, ?, ?, ?) ON CONFLICT (split, search, number) DO "
                "UPDATE SET record = excluded.record "
                "WHERE json_extract(record, '$.state') = 'failed'",
                (self._split, search_id, number, json.dumps(trial)),
            )

    def look_at_test(self, run_ids: Iterable[str]) -> None:
        """Count one look, unless all of these runs' test figures were seen before."""
        with transaction(self._database) as connection:
            connection.execute("BEGIN IMMEDIATE")
            query = "SELECT coalesce(max(look), 0) + 1 FROM test_looks WHERE split = ?"
            (look,) = connection.execute(query, (self._split,)).fetchone()
            rows = [(self._split, run_id, look) for run_id in run_ids]
            connection.executemany("INSERT OR IGNORE INTO test_looks VALUES (?, ?, ?)", rows)

    def add_to_last_look(self, run_ids: Iterable[str]) -> None:
        """Add runs that cannot influence a choice to the latest look, which must exist."""
        look = self.times_test_was_seen()
        with transaction(self._database) as connection:
            rows = [(self._split, run_id, look) for run_id in run_ids]
            connection.executemany("INSERT OR IGNORE INTO test_looks VALUES (?, ?, ?)", rows)

    def test_looks(self) -> dict[str, int]:
        """For each run whose test figures were asked for, the look that first showed them."""
        with transaction(self._database) as connection:
            query = "SELECT run, look FROM test_looks WHERE split = ?"
            return dict(map(tuple, connection.execute(query, (self._split,))))

    def times_test_was_seen(self) -> int:
        return max(self.test_looks().values(), default=0)

    def _add(self, connection: sqlite3.Connection, record: RunRecord) -> None:
        connection.execute(
            "INSERT OR IGNORE INTO runs (id, split, model, params, version, variety) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            (record.id, self._split, record.model, record.params, record.version, record.variety),
        )

    def _records(self, connection: sqlite3.Connection) -> list[RunRecord]:
        columns = ", ".join(one.name for one in fields(RunRecord))
        query = f"SELECT {columns} FROM runs WHERE split = ? ORDER BY rowid"
        return [RunRecord(*row) for row in connection.execute(query, (self._split,))]
