"""The records of one split's runs: names, notes, colours and the looks at test."""

import itertools
import json
import sqlite3
from collections.abc import Iterable
from pathlib import Path

from lmf.models.registry import MODELS
from lmf.study.datasets import checked_name
from lmf.study.runs import IMPORTED, Run, Spec
from lmf.study.storage import transaction

FLOORS = ("popularity", "random")
CURRENT = "Current sliders"
FIRST_BASELINE_SLOT = 1000
_RESERVED = {CURRENT, *(MODELS[name].label for name in FLOORS)}


class Shelf:
    def __init__(self, database: Path, split_id: str) -> None:
        self._database, self._split = database, split_id

    def record(self, spec: Spec) -> None:
        with transaction(self._database) as connection:
            self._record(connection, spec)

    def specs(self) -> list[Spec]:
        """Every run that was ever started, kept or not."""
        return [spec for row in self._rows() if (spec := self._spec(row))]

    def kept(self) -> list[Run]:
        runs = [
            Run(spec, row["name"], row["slot"], True, row["note"], row["trials"])
            for row in self._rows("AND name IS NOT NULL")
            if (spec := self._spec(row))
        ]
        return sorted(runs, key=lambda run: run.slot or 0)

    def damaged(self) -> dict[str, str]:
        """The names, by id, of kept runs whose settings can no longer be read."""
        rows = self._rows("AND name IS NOT NULL")
        return {row["id"]: row["name"] for row in rows if not self._spec(row)}

    def run_for(self, spec: Spec, name: str = CURRENT) -> Run:
        """The kept run, or a passing one in the colour that it would keep."""
        kept = self.kept()
        passing = Run(spec, name, _free_slot(spec, (run.slot for run in kept)))
        return next((run for run in kept if run.spec == spec), passing)

    def keep(
        self,
        spec: Spec,
        name: str,
        note: str | None = None,
        trials: int = 0,
        *,
        on_sliders: bool = False,
    ) -> Run:
        """Keep or rename a run. A name that is taken gets a number.

        The first free colour is that of the sliders' run, so no other run takes it.
        """
        name = checked_name(name)
        with transaction(self._database) as connection:
            self._record(connection, spec)  # Takes the write lock before the names are read.
            query = "SELECT name, slot FROM runs WHERE split = ? AND id != ? AND name IS NOT NULL"
            others = dict(map(tuple, connection.execute(query, (self._split, spec.id))))
            numbered = (f"{name} ({number})" for number in itertools.count(2))
            free = next(
                n for n in itertools.chain([name], numbered) if n not in {*others, *_RESERVED}
            )
            slot = _free_slot(spec, others.values(), skip=0 if on_sliders else 1)
            connection.execute(
                "UPDATE runs SET name = ?, note = coalesce(?, note), slot = coalesce(slot, ?), "
                "trials = max(trials, ?) WHERE id = ?",
                (free, note, slot, trials, spec.id),
            )
        return self.run_for(spec)

    def remove(self, run_id: str) -> None:
        with transaction(self._database) as connection:
            connection.execute("DELETE FROM runs WHERE id = ? AND split = ?", (run_id, self._split))

    def look_at_test(self, specs: Iterable[Spec]) -> None:
        """Count one look, unless all of these runs' test figures were seen before."""
        with transaction(self._database) as connection:
            connection.execute("BEGIN IMMEDIATE")
            query = "SELECT coalesce(max(look), 0) + 1 FROM test_looks WHERE split = ?"
            (look,) = connection.execute(query, (self._split,)).fetchone()
            rows = [(self._split, spec.id, look) for spec in specs]
            connection.executemany("INSERT OR IGNORE INTO test_looks VALUES (?, ?, ?)", rows)

    def test_looks(self) -> dict[str, int]:
        """For each run whose test figures were asked for, the look that first showed them."""
        with transaction(self._database) as connection:
            query = "SELECT run, look FROM test_looks WHERE split = ?"
            return dict(map(tuple, connection.execute(query, (self._split,))))

    def times_test_was_seen(self) -> int:
        return max(self.test_looks().values(), default=0)

    def _record(self, connection: sqlite3.Connection, spec: Spec) -> None:
        connection.execute(
            "INSERT OR IGNORE INTO runs (id, split, model, params) VALUES (?, ?, ?, ?)",
            (spec.id, self._split, spec.model, json.dumps(spec.params)),
        )

    def _rows(self, condition: str = "") -> list[sqlite3.Row]:
        with transaction(self._database) as connection:
            query = f"SELECT * FROM runs WHERE split = ? {condition} ORDER BY rowid"
            return connection.execute(query, (self._split,)).fetchall()

    def _spec(self, row: sqlite3.Row) -> Spec | None:
        try:
            spec = Spec(self._split, row["model"], json.loads(row["params"]))
        except ValueError:
            return None
        return spec if spec.id == row["id"] and spec.model in (*MODELS, IMPORTED) else None


def _free_slot(spec: Spec, taken: Iterable[int | None], skip: int = 0) -> int:
    """Baselines have looks of their own, so they leave the palette to the others."""
    used, first = set(taken), 0 if spec.model in ("lmf", IMPORTED) else FIRST_BASELINE_SLOT
    free = (slot for slot in itertools.count(first) if slot not in used)
    return next(itertools.islice(free, skip, None))
