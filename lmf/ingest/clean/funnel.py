"""A table's rows, sorted by user and item, and a count of those that each step drops."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from lmf.data.events import Ledger, Reason, Rows
from lmf.ingest.clean.ids import Ids
from lmf.ingest.clean.reshape import TOTALS
from lmf.ingest.table import Table, as_text, is_among, place_words, shorten

EXAMPLES = 5


@dataclass
class Funnel(Ledger):
    table: Table
    shown: dict[str, str]
    """The column behind each role that examples show."""
    steps: list[dict[str, Any]] = field(default_factory=list)

    def drop(self, reason: Reason, rows: NDArray[np.integer]) -> None:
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

    def why_empty(self) -> str:
        reasons = [
            f"{step['reason']} ({step['rows']:,}, first on {place_words(step['examples'][0])})"
            for step in self.steps
            if step["reason"] != Reason.MERGED
        ]
        return f"No interactions are left. Rows dropped: {'; '.join(reasons) or 'there were none'}."

    def to_json(self) -> dict[str, Any]:
        steps = [step | {"reason": step["reason"].name} for step in self.steps]
        return {"rows": len(self.table), "steps": steps, "kept": self.left}


def identified_rows(users: Ids, items: Ids, funnel: Funnel) -> tuple[Rows, NDArray[np.int32]]:
    """The rows that have both ids, and the places of those that lack only the user.

    The rows of one pair stay in the file's order.
    """
    table = funnel.table
    no_user, no_item = users.codes < 0, items.codes < 0
    kept, dropped = np.ones(len(table), bool), {}
    for reason, rows in (
        (Reason.EMPTY, _empty_among(table, np.flatnonzero(no_user & no_item))),
        (Reason.OVERFULL, table.overfull),
        (Reason.HEADER, _repeated_headers(users, items, funnel)),
        (Reason.TOTALS, _totals_row(table, no_user & no_item, users, items, funnel)),
        (Reason.NO_USER, np.flatnonzero(no_user)),
        (Reason.NO_ITEM, np.flatnonzero(no_item)),
    ):
        dropped[reason] = rows[kept[rows]]
        funnel.drop(reason, dropped[reason])
        kept[rows] = False
    source = _by_pair(np.flatnonzero(kept), users.codes[kept], items.codes[kept], len(items.texts))
    anonymous = dropped[Reason.NO_USER].astype(np.int32)
    return Rows(source, users.codes[source], items.codes[source]), anonymous[~no_item[anonymous]]


def _by_pair(
    source: NDArray[np.int64], user: NDArray[np.int32], item: NDArray[np.int32], n_items: int
) -> NDArray[np.int32]:
    key = user.astype(np.int64) * n_items + item
    bits = int(source.max(initial=0)).bit_length()
    if int(key.max(initial=0)).bit_length() + bits > 63:
        return source[np.argsort(key, kind="stable")].astype(np.int32)
    # Sorting keys that carry their row is several times faster than a stable argsort.
    key <<= bits
    key |= source
    key.sort()
    return (key & ((1 << bits) - 1)).astype(np.int32)


def _empty_among(table: Table, rows: NDArray[np.int64]) -> NDArray[np.int64]:
    for name in table.names:
        if len(rows):
            rows = rows[is_among(as_text(table[name].take(rows)), [""])]
    return rows


def _repeated_headers(users: Ids, items: Ids, funnel: Funnel) -> NDArray[np.int64]:
    """Files that were joined end to end repeat their header."""
    user = pc.index(users.texts, funnel.shown["user"]).as_py()
    item = pc.index(items.texts, funnel.shown["item"]).as_py()
    if min(user, item) < 0 or funnel.table.layout != "long":
        return np.empty(0, np.int64)
    return np.flatnonzero((users.codes == user) & (items.codes == item))


def _totals_row(
    table: Table, blank: NDArray[np.bool_], users: Ids, items: Ids, funnel: Funnel
) -> NDArray[np.int64]:
    last = len(table) - 1 - int(blank[::-1].argmin()) if len(table) else -1
    if last < 1 or table.layout != "long":
        return np.empty(0, np.int64)
    label = table.cell(table.names[0], last)
    is_id = any(
        funnel.shown[role] == table.names[0] and (ids.codes == ids.codes[last]).sum() > 1
        for role, ids in (("user", users), ("item", items))
    )
    return np.array([last] * (label.lower().rstrip(":") in TOTALS and not is_id), np.int64)
