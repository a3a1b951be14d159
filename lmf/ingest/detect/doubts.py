"""Signs that a guess is wrong, or that a column which is not used changes what the rows mean."""

import re

import numpy as np
import pyarrow.compute as pc

from lmf.errors import InputError
from lmf.ingest.clean.cell_lists import cell_separator
from lmf.ingest.clean.event_types import usual_weight
from lmf.ingest.clean.ids import Ids
from lmf.ingest.detect.roles import Roles, marks_refusals, outcome
from lmf.ingest.detect.status import MOST_STATES
from lmf.ingest.names import WEAK_DOUBT, meaning
from lmf.ingest.notices import notice, worded
from lmf.ingest.options import AmbiguousInput, ReadOptions
from lmf.ingest.table import MOST_CHOICES, shorten

FEWEST_IDS, ENOUGH_ROWS = 6, 50
MOST_COLUMNS = 60
# These contain "no", "not" or "return", but do not say that the user refused anything.
_NEUTRAL_STATE = re.compile(
    r"returning|\bnot?[ _](known|given|set|stated|specified|provided|available|applicable|"
    r"disclosed|answer|data|info|value)",
    re.IGNORECASE,
)


def require_plausible(roles: Roles, ids: dict[str, Ids], options: ReadOptions) -> None:
    table = roles.table
    if table.layout != "long":
        return
    if options.item is None and not table.has_header:
        _require_no_headings(roles, ids["user"], ids["item"])
    for role, found in ids.items():
        column = roles.profiles[role]
        if options.layout is None and cell_separator(column.cells):
            raise AmbiguousInput(
                f"A cell of {column.name}, such as {shorten(max(column.cells[:20], key=len))}, may "
                f"be a list of {role}s (lists) or one id (long).",
                "layout",
                ["lists", "long"],
            )
        is_named = column.named.role == role and column.named.doubt < WEAK_DOUBT
        count = len(found.texts)
        if (
            getattr(options, role) is not None
            or len(table) < ENOUGH_ROWS
            or (is_named and count > 1)
        ):
            continue
        if count < FEWEST_IDS or (role == "item" and count <= 11 and column.is_scale):
            doubt = notice("few_ids", count=count, column=column.name, role=role)
            if len(table.names) == 2 and not column.is_scale:  # There is nothing else to choose.
                roles.notices.append(doubt)
                continue
            others = [name for name in table.names[:MOST_CHOICES] if name != column.name]
            question = f"{worded(doubt)} Choose the {role} column, even if it is this one."
            raise AmbiguousInput(question, role, [*others, column.name])


def _require_no_headings(roles: Roles, users: Ids, items: Ids) -> None:
    is_heading = np.append(pc.ends_with(users.texts, ":").to_numpy(zero_copy_only=False), False)
    if is_heading.any() and (rows := is_heading[users.codes] & (items.codes < 0)).any():
        raise InputError(
            "The rows are grouped in blocks under headings, such as "
            f"{roles.table.example(roles.profiles['user'].name, rows)}. Save the file with a user "
            "and an item in every row."
        )


def tell_of_ignored_columns(roles: Roles, options: ReadOptions) -> None:
    """Rows that another column marks as cancelled, disliked or not clicked still count."""
    value = roles.columns["value"]
    is_rated = value is not None and meaning(value).role == "rating"
    for column in roles.free[:MOST_COLUMNS]:
        if column.named.role in ("user", "item", "title", "genre", "time") or is_rated:
            continue
        if options.event is not None or not 1 < column.variety <= MOST_STATES:
            continue
        if column.is_flag and marks_refusals(column):
            roles.tell(notice("ones_count", column=column.name))
        elif column.is_flag and outcome(column) and value and options.value is None:
            roles.tell(notice("zeros_count", column=column.name), value=column)
        elif states := [s for s in sorted(set(column.cells)) if _is_refusal(s)]:
            roles.tell(notice("state_counts", column=column.name, state=states[0]), event=column)


def _is_refusal(state: str) -> bool:
    weight = usual_weight(state) if len(state) < 25 and not _NEUTRAL_STATE.search(state) else None
    return weight is not None and weight <= 0
