"""Which column is the user, the item, the value, the time and the event."""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field

from lmf.errors import InputError, Message
from lmf.ingest.clean.event_types import REVERSAL, is_status, usual_weight
from lmf.ingest.detect.profiles import Profile, profile
from lmf.ingest.detect.status import MOST_STATES, find_status
from lmf.ingest.names import WEAK_DOUBT, words
from lmf.ingest.notices import Notice, notice
from lmf.ingest.options import MONEY_AND_SEGMENT, NO_COLUMN, ROLES, AmbiguousInput, ReadOptions
from lmf.ingest.table import MOST_CHOICES, Table, listed

VALUE_NAMES = ("rating", "count", "value", "amount")


@dataclass
class Roles:
    """Filled in from the options, then from the names, then from the contents."""

    table: Table
    free: list[Profile]
    columns: dict[str, str | None] = field(default_factory=dict)
    clock: str | None = None
    """A column of times of day that completes a column of dates."""
    notices: list[Notice] = field(default_factory=list)
    profiles: dict[str, Profile] = field(default_factory=dict)
    """By role."""

    def assign(self, role: str, column: Profile | None) -> None:
        self.columns[role] = column.name if column else None
        if column:
            self.profiles[role] = column
        if column in self.free:
            self.free.remove(column)

    def named(self, role: str, fits: Callable[[Profile], bool] = lambda _: True) -> list[Profile]:
        """The free columns whose names suit the role best."""
        found = [c for c in self.free if c.named.role == role and any(c.sample) and fits(c)]
        least = min((column.named.doubt for column in found), default=0)
        return [column for column in found if column.named.doubt == least]

    def tell(self, told: Notice, **alternative: Profile | str) -> None:
        """A notice about a guess, with the flags that give the other reading."""
        flags = [f"--{role} {self._typed(column)}" for role, column in alternative.items()]
        self.notices.append(told | {"flag": " ".join(flags)})

    def _typed(self, column: Profile | str) -> str:
        name = column if isinstance(column, str) else column.name
        return shlex.quote(name if self.table.has_header else name.removeprefix("column "))

    def unnamed(self) -> list[Profile]:
        """The first unassigned columns whose names suggest no role."""
        return [column for column in self.free if column.named.role is None][:MOST_CHOICES]


def find_roles(table: Table, options: ReadOptions) -> Roles:
    if len(table.names) < 2:
        raise InputError(
            f"The file has only one column ({listed(table.names)}), but it needs one for the user "
            "and one for the item. If it has more columns, choose its delimiter."
        )
    roles = Roles(table, profile(table))
    _assign_given(roles, options)
    for role in ("user", "item"):
        if role not in roles.columns:
            _id_by_name(roles, role)
    for role, find in (("time", _find_time), ("event", _find_event)):
        if role not in roles.columns:
            roles.assign(role, find(roles))
    _set_basket_aside(roles)
    _ids_by_contents(roles)
    if "status" not in roles.columns:
        roles.assign("status", find_status(roles.free, roles.table))
    if "value" not in roles.columns:
        roles.assign("value", _find_value(roles))
    if "title" not in roles.columns:
        roles.assign("title", _find_title(roles))
    if "genre" not in roles.columns:
        found = roles.named("genre", lambda column: not column.is_numeric)
        roles.assign("genre", found[0] if found else None)
    for role in MONEY_AND_SEGMENT:
        roles.columns.setdefault(role, None)
    return roles


def _assign_given(roles: Roles, options: ReadOptions) -> None:
    by_name = {column.name: column for column in roles.free}
    for role in ROLES:
        given = getattr(options, role)
        if given is None:
            continue
        if given == NO_COLUMN and role not in ("user", "item"):
            roles.assign(role, None)
            continue
        name = roles.table.find(given, role)
        taken = [other for other, column in roles.columns.items() if column == name]
        if role in ("revenue", "segment", "basket"):  # These may have another role as well.
            roles.columns[role] = name
            continue
        if taken and role not in ("title", "genre"):
            raise InputError(
                f"The column {name} cannot be both the {taken[0]} and the {role}. Choose another "
                "column for one of them."
            )
        roles.assign(role, by_name[name])


def _ask(role: str, columns: list[Profile], *extra: str) -> AmbiguousInput:
    names = [column.name for column in columns]
    return AmbiguousInput(f"More than one column could be the {role}.", role, [*names, *extra])


def _id_by_name(roles: Roles, role: str) -> None:
    found = roles.named(role, lambda column: bool(column.cells)) or roles.named(role)
    if role == "item" and (not found or found[0].named.doubt >= WEAK_DOUBT):
        labels = [column for column in roles.free if column.named.label_of == "item"]
        has_code = any(column.named.is_id for column in roles.unnamed())
        found = labels or found or ([] if has_code else roles.named("title"))
        if found and found[0].named.role == "title" and not labels and len(roles.unnamed()) > 0:
            found = found if found[0].named.doubt < WEAK_DOUBT else []
    if not found:
        return
    if not all(found[0].mirrors(other) for other in found[1:]):
        raise _ask(role, found)
    roles.assign(role, found[0])
    if found[0].filled < 0.5 and (fuller := _fuller_ids(roles, role)):
        raise AmbiguousInput(
            f"The column {found[0].name} is blank in about {1 - found[0].filled:.0%} of the rows, "
            f"and those would be dropped. {fuller[0].name} is filled, and could be the {role}.",
            role,
            [column.name for column in [*fuller, found[0]]],
        )
    if (
        role == "user"
        and found[0].named.doubt >= 2 * WEAK_DOUBT
        and "type" not in words(found[0].name)
    ):
        roles.tell(notice("visit_is_user", column=found[0].name), user="COLUMN")


def _set_basket_aside(roles: Roles) -> None:
    """A chosen basket, or an order id beside one other column, is the user if no other can be."""
    chosen = [column for column in roles.free if column.name == roles.columns.get("basket")]
    missing = {"user", "item"} - set(roles.columns)
    if not chosen and len(roles.table.names) == 2 and "user" in missing:
        chosen = roles.named("order")
    if not chosen:
        return
    roles.free.remove(basket := chosen[0])
    ids = [column for column in roles.unnamed() if column.could_be_id and not column.is_scale]
    if roles.table.has_header and len(missing) == 1:
        ids = [column for column in ids if column.named.is_id]
    if "user" in missing and len(ids) < len(missing):
        roles.assign("user", basket)
        roles.tell(notice("basket_is_user", column=basket.name), user="COLUMN")


def _fuller_ids(roles: Roles, role: str) -> list[Profile]:
    """Such as user_pseudo_id or anonymous_id, beside a user_id that only members have."""
    found = [
        c
        for c in roles.free
        if role in (c.named.role, c.named.label_of)
        or (role == "user" and c.named.is_id and not c.named.role)
    ]
    return [column for column in found if column.filled > 0.9 and not column.is_constant]


def _find_title(roles: Roles) -> Profile | None:
    """A title goes with the item. The name of an order or of a customer does not."""
    fits: dict[Profile, float] = {}
    for column in roles.free:
        is_label = column.named.role == "item" and not column.named.is_id and column.is_prose
        if (column.named.role == "title" or is_label) and column.cells and not column.is_numeric:
            both = zip(roles.profiles["item"].sample, column.sample, strict=True)
            pairs = {(item, title) for item, title in both if item and title}
            items, titles = (len({pair[side] for pair in pairs}) for side in (0, 1))
            if 5 * items > len(pairs):  # Otherwise it describes the row.
                fits[column] = min(items, titles) / len(pairs)
    best = max(fits.values(), default=0)
    found = roles.named("title", lambda column: fits.get(column, -1) >= 0.9 * best)
    found = found or [column for column, fit in fits.items() if fit == best > 0.9]
    is_stray = bool(found) and best <= 0.5 and words(found[0].name) == ["name"]
    return found[0] if found and not is_stray else None


def _find_time(roles: Roles) -> Profile | None:
    dated = [c for c in roles.free if c.named.role == "time" and c.is_time]
    fullest = max((column.filled for column in dated), default=0)
    found = roles.named("time", lambda c: c in dated and c.filled >= 0.8 * fullest)
    found.sort(key=lambda column: -column.filled)
    passed_over = [column for column in dated if column.filled < 0.8 * fullest]
    found = found or roles.named("time", lambda c: c.is_numeric and c.named.doubt < 2 * WEAK_DOUBT)
    found = found or [column for column in roles.unnamed() if column.is_date]
    if not found:
        # Long ids look like epochs, so the columns that may yet be the ids are passed over.
        missing = len({"user", "item"} - set(roles.columns))
        spare = [c for c in roles.unnamed() if not c.named.is_id]
        others = [c for c in spare if not c.is_epoch and c.could_be_id and not c.is_scale]
        found = [c for c in spare[0 if len(others) >= missing else missing :] if c.is_epoch]
    if not found:
        unread = roles.named("time", lambda column: column.named.doubt < 2 * WEAK_DOUBT)
        if unread:
            roles.tell(notice("no_dates", column=unread[0].name), time=unread[0])
        return None
    if others := found[1:] + passed_over:
        names = listed([column.name for column in others])
        roles.tell(notice("other_times", column=found[0].name, names=names), time=others[0])
    if found[0].is_date and not any(
        ":" in cell.removesuffix("00:00:00") for cell in found[0].cells
    ):
        clocks = [c for c in roles.free if c.named.role == "time" and c.is_clock]
        roles.clock = clocks[0].name if clocks else None
    return found[0]


def _find_event(roles: Roles) -> Profile | None:
    found = roles.named("event", lambda column: column.variety <= 30 and not column.is_date)
    found.sort(key=lambda column: not column.is_event)
    found = [c for c in found if not c.is_numeric or "type" in c.name.lower()]
    missing = len({"user", "item"} - set(roles.columns))
    found = found or [column for column in roles.unnamed()[missing:] if column.is_event]
    if not found and (
        found := roles.named("value", lambda c: c.is_event)
        or roles.named("rating", lambda c: c.is_event)
        or [c for c in roles.free[:MOST_CHOICES] if _has_reversals(c)]
    ):
        roles.tell(notice("guessed_event", column=found[0].name), event=NO_COLUMN)
    return found[0] if found else None


def _has_reversals(column: Profile) -> bool:
    """A few rows are called refunds, so the others are sales, by whatever name."""
    if column.named.role in ("user", "item", "title", "genre") or is_status(column.name):
        return False
    return column.variety <= MOST_STATES and 0 < column.share(REVERSAL) * column.filled <= 0.4


def _ids_by_contents(roles: Roles) -> None:
    missing = [role for role in ("user", "item") if role not in roles.columns]
    if not missing:
        return
    found = [column for column in roles.unnamed() if column.could_be_id]
    if roles.table.has_header and len(missing) == 1:
        found = [c for c in found if c.named.is_id or c.name == "column 0" or not c.is_flag]
        if missing == ["user"] and roles.named("order") and not any(c.named.is_id for c in found):
            raise _missing(roles, "user")
    for spare in (
        lambda column: column.is_constant and len(column.cells) > 10,
        lambda column: column.is_row_number and len(roles.table.names) > 3,
        lambda column: (
            column.is_row_number and column.name == "column 0" and roles.table.has_header
        ),
    ):
        rest = [column for column in found if not spare(column)]
        found = rest if len(rest) >= len(missing) else found
    if len(found) < len(missing):
        raise _missing(roles, missing[len(found)] if len(missing) == 2 else missing[0])
    chosen, rest = found[: len(missing)], found[len(missing) :]
    rivals = [c for c in rest if not c.is_measure and not c.is_prose and not c.mirrors(chosen[-1])]
    misplaced = [
        c for c in chosen if c.is_scale and any(o.variety > 3 * c.variety + 10 for o in rest)
    ]
    if misplaced and len(found) - len(misplaced) == len(missing) and chosen[0] not in misplaced:
        chosen = [column for column in found if column not in misplaced]
    elif rivals or (misplaced and not all(column.is_measure for column in rest)):
        raise _ask(missing[0], found)
    if len(missing) == 1 and roles.table.has_header and not chosen[0].named.is_id:
        _require_finest(roles, missing[0], chosen[0])
    for role, column in zip(missing, chosen, strict=True):
        roles.assign(role, column)
    if len(missing) == 2:
        told = notice("guessed_ids", user=chosen[0].name, item=chosen[1].name)
        roles.tell(told, user=chosen[1], item=chosen[0])
    else:
        told = notice("guessed_id", column=chosen[0].name, role=missing[0])
        roles.tell(told, **{missing[0]: rest[0] if rest else "COLUMN"})


def _require_finest(roles: Roles, role: str, chosen: Profile) -> None:
    """A few words may be the kinds of the things that another column names."""
    finer = [
        column
        for column in roles.free[:MOST_CHOICES]
        if column.named.role in (None, "event", "title") and column.could_be_id
        if column.variety > 2 * chosen.variety and not column.is_numeric
    ]
    if finer and not chosen.share(r"\d"):
        raise _ask(role, [*finer, chosen])


def _missing(roles: Roles, role: str) -> InputError:
    orders = roles.named("order")
    if role == "user" and orders:
        return AmbiguousInput(
            "No user column was found. If you choose an order number instead, each order is "
            "treated as one user.",
            "user",
            [c.name for c in orders + [c for c in roles.free[:MOST_CHOICES] if c not in orders]],
        )
    return InputError(
        Message(
            f"No {role} column was found. The columns are {listed(roles.table.names)}. If one of "
            f"them holds the {role}s, choose it as the {role}.",
            f"--{role}",
        )
    )


def _find_value(roles: Roles) -> Profile | None:
    by_kind = {kind: roles.named(kind, lambda column: column.is_numeric) for kind in VALUE_NAMES}
    sure = [c for c in by_kind["rating"] + by_kind["count"] if c.named.doubt < WEAK_DOUBT]
    plain = [column for column in sure if column.named.doubt == 0 and column.named.role == "rating"]
    rivals = [c for c in sure if not plain or c.named.doubt == 0]
    found = rivals or next((columns for columns in by_kind.values() if columns), [])
    if len(found) > 1:
        raise _ask("value", found, NO_COLUMN)
    if found:
        return found[0]
    for kind in ("rating", "count"):
        if unread := roles.named(kind, lambda column: column.named.doubt < WEAK_DOUBT):
            return unread[0]
    found = [
        c for c in roles.unnamed() if c.is_measure and not c.named.is_id and not c.is_row_number
    ]
    found = [column for column in found if column.name != roles.columns.get("segment")]
    flags = [column for column in found if column.is_flag and roles.table.has_header]
    found = [c for c in found if c not in flags or not marks_refusals(c)]
    found = [column for column in found if not column.is_constant] or [
        column for column in found if column.numbers[0] > 0
    ]
    if len(found) > 1 and not roles.table.has_header:
        raise _ask("value", found, NO_COLUMN)
    alone = all(column in found or column.is_row_number for column in roles.unnamed())
    is_taken = len(found) == 1 and (not roles.table.has_header or (alone and found[0].filled > 0.5))
    doubtful = [c for c in found if c in flags and (outcome(c) or is_taken)]
    if doubtful and not (is_taken and outcome(found[0]) in (1, 2)) and not roles.columns["event"]:
        raise AmbiguousInput(
            f"Rows where {doubtful[0].name} is 0 or false may not be real interactions. To drop "
            "those rows, choose that column as the value. To count every row, choose none.",
            "value",
            [*(column.name for column in doubtful), NO_COLUMN],
        )
    if is_taken and not (doubtful and roles.columns["event"]):
        if roles.table.has_header:
            roles.tell(notice("guessed_value", column=found[0].name), value=NO_COLUMN)
        return found[0]
    if found:
        names = listed([column.name for column in found])
        roles.tell(notice("no_value", names=names), value=found[0])
    return None


def outcome(column: Profile) -> float | None:
    """The usual weight of the event that a column such as is_click or skipped is named after."""
    name = " ".join(words(column.name))
    return (
        1.0
        if re.search(r"target|response|conver|accept|recommend|^y$", name)
        else usual_weight(name)
    )


def marks_refusals(column: Profile) -> bool:
    weight = outcome(column)
    return weight is not None and weight <= 0
