"""Counts the rows that each cleaning step drops, with examples."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lmf.data.events import Ledger
from lmf.data.merging import MERGED
from lmf.ingest.table import Table, place_words, shorten

EXAMPLES = 5


@dataclass
class Funnel(Ledger):
    table: Table
    shown: dict[str, str]
    """The column behind each role that examples show."""
    steps: list[dict[str, Any]] = field(default_factory=list)

    def drop(self, reason: str, rows: NDArray[np.integer]) -> None:
        """Record that these rows of the table are dropped."""
        if not len(rows):
            return
        first = np.sort(np.partition(rows, min(EXAMPLES, len(rows)) - 1)[:EXAMPLES])
        examples = [
            self.table.locate(row)
            | {role: shorten(self.table.cell(name, row)) for role, name in self.shown.items()}
            for row in first.tolist()
        ]
        left = self.left - len(rows)
        self.steps.append({"reason": reason, "rows": len(rows), "left": left, "examples": examples})

    @property
    def left(self) -> int:
        return self.steps[-1]["left"] if self.steps else len(self.table)

    @property
    def dropped(self) -> dict[str, int]:
        return {step["reason"]: step["rows"] for step in self.steps if step["reason"] != MERGED}

    def why_empty(self) -> str:
        reasons = [
            f"{step['reason']} ({step['rows']:,}, first on {place_words(step['examples'][0])})"
            for step in self.steps
            if step["reason"] != MERGED
        ]
        return f"No interactions are left. Rows dropped: {'; '.join(reasons) or 'there were none'}."

    def to_json(self) -> dict[str, Any]:
        return {"rows": len(self.table), "steps": self.steps, "kept": self.left}
