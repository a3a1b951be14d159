"""Which column is the user, the item, the value, the time and the event."""

from collections.abc import Callable
from dataclasses import dataclass, field

from lmf.errors import InputError, Message
from lmf.ingest.detect.profiles import Profile, profile
from lmf.ingest.options import NO_COLUMN, ROLES, AmbiguousInput, ReadOptions
from lmf.ingest.table import MOST_CHOICES, Table, listed

VALUE_NAMES = ("rating", "count", "value", "amount")
WEAK_DOUBT = 10
# These are never guessed.
MONEY_AND_SEGMENT = ("price", "revenue", "segment")


@dataclass
class Roles:
    """Filled in from the options, then from the names, then from the contents."""

    table: Table
    free: list[Profile]
    columns: dict[str, str | None] = field(default_factory=dict)
    clock: str | None = None
    """A column of times of day that completes a column of dates."""
    notices: list[str] = field(default_factory=list)

    def assign(self, role: str, column: Profile | None) -> None:
        self.columns[role] = column.name if column else None
        if column in self.free:
            self.free.remove(column)

    def named(self, role: str, fits: Callable[[Profile], bool] = lambda _: True) -> list[Profile]:
        """The free columns whose names suit the role best."""
        found = [c for c in self.free if c.named.role == role and any(c.sample) and fits(c)]
        least = min((column.named.doubt for column in found), default=0)
        return [column for column in found if column.named.doubt == least]

    def unnamed(self) -> list[Profile]:
        """The free columns that only their contents can place. Thousands are not looked into."""
        return [column for column in self.free if column.named.role is None][:MOST_CHOICES]


def find_roles(table: Table, options: ReadOptions) -> Roles:
    if len(table.names) < 2:
        raise InputError(
            f"The file has only one column ({listed(table.names)}), and needs one for the user and "
            "one for the item. If it has more, name its delimiter."
        )
    roles = Roles(table, profile(table))
    _assign_given(roles, options)
    for role in ("user", "item"):
        if role not in roles.columns:
            _id_by_name(roles, role)
    for role, find in (("time", _find_time), ("event", _find_event)):
        if role not in roles.columns:
            roles.assign(role, find(roles))
    _ids_by_contents(roles)
    if "value" not in roles.columns:
        roles.assign("value", _find_value(roles))
    for role in ("title", "genre"):
        if role not in roles.columns:
            found = roles.named(role, lambda column: not column.is_numeric)
            roles.assign(role, found[0] if found else None)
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
        if role in ("revenue", "segment"):  # These may be the value or the genre as well.
            roles.columns[role] = name
            continue
        if taken and role not in ("title", "genre"):
            raise InputError(f"The column {name} cannot be both the {taken[0]} and the {role}.")
        roles.assign(role, by_name[name])


def _ask(role: str, columns: list[Profile], *extra: str) -> AmbiguousInput:
    names = [column.name for column in columns]
    return AmbiguousInput(f"More than one column could be the {role}.", role, [*names, *extra])


def _id_by_name(roles: Roles, role: str) -> None:
    found = roles.named(role)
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
    if role == "user" and found[0].named.doubt >= 2 * WEAK_DOUBT:
        roles.notices.append(f"No column names users, so each visit ({found[0].name}) is one.")


def _find_time(roles: Roles) -> Profile | None:
    found = roles.named("time", lambda c: c.is_date or c.is_epoch)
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
            roles.notices.append(f"The column {unread[0].name} holds no dates, so it is not used.")
        return None
    if len(found) > 1:
        others_named = listed([column.name for column in found[1:]])
        roles.notices.append(f"Times come from {found[0].name}, and not from {others_named}.")
    if found[0].is_date and not any(
        ":" in cell.removesuffix("00:00:00") for cell in found[0].cells
    ):
        clocks = [c for c in roles.free if c.named.role == "time" and c.is_clock]
        roles.clock = clocks[0].name if clocks else None
    return found[0]


def _find_event(roles: Roles) -> Profile | None:
    found = roles.named("event", lambda column: column.variety <= 30 and not column.is_date)
    found = [c for c in found if not c.is_numeric or "type" in c.name.lower()]
    missing = len({"user", "item"} - set(roles.columns))
    found = found or [column for column in roles.unnamed()[missing:] if column.is_event]
    return found[0] if found else None


def _ids_by_contents(roles: Roles) -> None:
    missing = [role for role in ("user", "item") if role not in roles.columns]
    if not missing:
        return
    found = [column for column in roles.unnamed() if column.could_be_id]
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
    for role, column in zip(missing, chosen, strict=True):
        roles.assign(role, column)
    taken = " and ".join(f"{roles.columns[role]} as the {role}" for role in missing)
    roles.notices.append(f"No name says which column is which, so this reads {taken}.")


def _missing(roles: Roles, role: str) -> InputError:
    orders = roles.named("order")
    if role == "user" and orders:
        return AmbiguousInput(
            "No column names users. An order number can stand in, making each order one user.",
            "user",
            [column.name for column in orders],
        )
    return InputError(
        Message(
            f"No column holds the {role}. The columns are {listed(roles.table.names)}; "
            f"if one of them does, choose it as the {role}.",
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
    found = [column for column in found if not column.is_constant] or [
        column for column in found if column.numbers[0] > 0
    ]
    if len(found) > 1 and not roles.table.has_header:
        raise _ask("value", found, NO_COLUMN)
    alone = all(column in found or column.is_row_number for column in roles.unnamed())
    if len(found) == 1 and (alone or not roles.table.has_header):
        if roles.table.has_header:
            roles.notices.append(f"The column {found[0].name} is taken as the value.")
        return found[0]
    if found:
        names = listed([column.name for column in found])
        roles.notices.append(f"Every row counts once. To weigh rows, choose a value from {names}.")
    return None
