"""Deleted data sets and runs. Each waits in a folder of its own, so that it can be restored."""

import itertools
import json
import secrets
import shutil
import sqlite3
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lmf.errors import InputError
from lmf.runtime.files import atomic_write, explained
from lmf.study.naming import free_name
from lmf.workspace.database import transaction
from lmf.workspace.migrations import summary_with_codes

UNDO_SECONDS = 3600
_RECORD = "record.json"
_OF_ITS_SPLITS = "split IN (SELECT id FROM splits WHERE dataset = ?)"
# A table comes before those that refer to it.
_DATASET_ROWS = {
    "datasets": "id = ?",
    "splits": "dataset = ?",
    **dict.fromkeys(("runs", "trials", "test_looks"), _OF_ITS_SPLITS),
}


@dataclass(frozen=True)
class Deleted:
    token: str
    """Names this one deletion."""
    id: str
    name: str
    split: str | None
    """A run's split. None for a data set."""
    seconds_left: float


class Trash:
    def __init__(self, database: Path) -> None:
        self._database, self._root = database, database.parent
        self._folder = self._root / "trash"

    def take_dataset(self, dataset_id: str, folder: Path) -> None:
        """With its splits, runs and searches. One that is gone already is left alone."""
        if place := self._take_rows(dataset_id, _DATASET_ROWS):
            self._carry(folder.rglob("*"), self._root, place)
            shutil.rmtree(folder, ignore_errors=True)

    def take_run(self, run_id: str, own: Iterable[Path], shared: Iterable[Path]) -> None:
        """The `shared` files are copied, since another run may still need them."""
        if place := self._take_rows(run_id, {"runs": "id = ?"}):
            self._carry(own, self._root, place)
            self._carry(shared, self._root, place, shutil.copyfile)

    def contents(self) -> list[Deleted]:
        """The latest first. What has waited long enough is removed now."""
        found = []
        for place in self._folder.glob("*"):
            with suppress(OSError, ValueError, LookupError):  # It is being filled or emptied.
                record = place / _RECORD
                changed = (record if record.exists() else place).stat().st_mtime
                if (left := changed + UNDO_SECONDS - time.time()) <= 0:
                    self.purge(place.name)
                    continue
                first = next(iter(json.loads(record.read_text()).values()))[0]
                if first["name"]:
                    found.append(
                        Deleted(place.name, first["id"], first["name"], first.get("split"), left)
                    )
        return sorted(found, key=lambda one: -one.seconds_left)

    def restore(self, token: str) -> None:
        """Anything that was created again after the deletion is kept. The rest is restored."""
        place = self._folder / token
        try:
            tables = json.loads((place / _RECORD).read_text())
        except (OSError, ValueError) as error:
            raise InputError("This was already restored, or it was deleted permanently.") from error
        with transaction(self._database) as connection:
            connection.execute("BEGIN IMMEDIATE")
            for table, rows in tables.items():
                for row in rows:
                    _put_back(connection, table, row)
            self._carry(place.glob("datasets/**/*"), place, self._root)
        self.purge(token)

    def purge(self, token: str) -> None:
        shutil.rmtree(self._folder / token, ignore_errors=True)

    def _take_rows(self, row_id: str, conditions: dict[str, str]) -> Path | None:
        """The rows are deleted only once their copy is on the disk."""
        place, first = self._folder / secrets.token_hex(8), next(iter(conditions))
        with transaction(self._database) as connection:
            connection.execute("BEGIN IMMEDIATE")
            tables = {}
            for table, condition in conditions.items():
                query = f"SELECT * FROM {table} WHERE {condition} ORDER BY rowid"
                tables[table] = list(map(dict, connection.execute(query, (row_id,))))
            if not tables[first]:
                return None
            place.mkdir(parents=True)
            with atomic_write(place / _RECORD) as file:
                file.write(json.dumps(tables).encode())
            connection.execute(f"DELETE FROM {first} WHERE id = ?", (row_id,))
        return place

    def _carry(self, paths: Iterable[Path], old: Path, new: Path, move: Any = Path.replace) -> None:
        for path in [path for path in paths if path.is_file()]:
            target = new / path.relative_to(old)
            with explained(target), suppress(FileNotFoundError):
                target.parent.mkdir(parents=True, exist_ok=True)
                if not target.exists():
                    move(path, target)


def _put_back(connection: sqlite3.Connection, table: str, row: dict[str, Any]) -> None:
    """Insert a row again. If its name or its colour is now in use, it gets a free one."""
    if table == "datasets":
        taken = {name for (name,) in connection.execute("SELECT name FROM datasets")}
        row["name"] = free_name(row["name"], taken)
        row["summary"] = summary_with_codes(row["summary"])
    elif table == "runs" and row["name"]:
        connection.execute("DELETE FROM runs WHERE id = ? AND name IS NULL", (row["id"],))
        query = "SELECT name, slot FROM runs WHERE split = ?"
        slots = dict(map(tuple, connection.execute(query, (row["split"],))))
        row["name"] = free_name(row["name"], slots)
        row["slot"] = next(n for n in itertools.count(row["slot"] or 0) if n not in slots.values())
    marks = ", ".join(f":{column}" for column in row)
    connection.execute(f"INSERT OR IGNORE INTO {table} ({', '.join(row)}) VALUES ({marks})", row)
