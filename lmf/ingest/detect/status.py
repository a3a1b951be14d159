"""The column that marks cancelled orders."""

import re

import numpy as np
from numpy.typing import NDArray

from lmf.ingest.clean.cells import is_missing
from lmf.ingest.clean.event_types import CANCELLED, REVERSAL, is_status
from lmf.ingest.detect.profiles import Profile
from lmf.ingest.names import words
from lmf.ingest.options import NO_COLUMN, AmbiguousInput
from lmf.ingest.table import MOST_CHOICES, Table, distinct, matches

MOST_STATES = 12
# A cancelled subscription or series says nothing about the row.
OF_OTHER_THINGS = r"(?i)user|customer|member|account|subscri|plan|show|series"
NO = r"(?i)^(0+(\.0*)?|false|f|no|n)$"


def find_status(columns: list[Profile], table: Table) -> Profile | None:
    for column in columns[:MOST_CHOICES]:
        if column.named.role in ("title", "genre") or re.search(OF_OTHER_THINGS, column.name):
            continue
        if _is_named_cancelled(column.name):
            is_likely = column.is_flag or column.is_date or not column.cells
        else:
            has_states = column.variety <= MOST_STATES and column.share(CANCELLED) > 0
            is_likely = has_states or is_status(column.name)
        if is_likely and (share := cancelled_rows(table, column.name).mean()):
            if share <= 0.5:
                return column
            question = (
                f"The column {column.name} marks {share:.0%} of the rows as cancelled or returned. "
                "To drop those rows, choose that column. To count every row, choose none."
            )
            raise AmbiguousInput(question, "status", [column.name, NO_COLUMN])
    return None


def cancelled_rows(table: Table, name: str) -> NDArray[np.bool_]:
    """In a column such as is_cancelled or refunded_at, anything but a blank or a no."""
    codes, texts = distinct(table[name])
    if not _is_named_cancelled(name):
        return (matches(texts, CANCELLED) | (matches(texts, REVERSAL) & is_status(name)))[codes]
    return ~(matches(texts, NO) | [is_missing(text) for text in texts.to_pylist()])[codes]


def _is_named_cancelled(name: str) -> bool:
    is_named = any(re.search(CANCELLED, word) for word in words(name))
    return is_named and not is_status(name)
