"""One file, parsed into rows that have ids, values, times and event weights."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lmf.data.events import Reason, Rows
from lmf.errors import InputError, Message, prefixed, without_flag
from lmf.ingest.clean.cells import CURRENCY
from lmf.ingest.clean.currencies import one_currency
from lmf.ingest.clean.event_types import read_events
from lmf.ingest.clean.funnel import Funnel, identified_rows
from lmf.ingest.clean.ids import Ids, id_notices, read_ids
from lmf.ingest.clean.numbers import read_numbers
from lmf.ingest.clean.reshape import to_long
from lmf.ingest.clean.times import read_clock, read_times
from lmf.ingest.clean.zones import zone_advice
from lmf.ingest.detect.baskets import find_baskets
from lmf.ingest.detect.doubts import require_plausible, tell_of_ignored_columns
from lmf.ingest.detect.profiles import profile
from lmf.ingest.detect.roles import Roles, find_roles
from lmf.ingest.detect.status import cancelled_rows
from lmf.ingest.formats.containers import open_table
from lmf.ingest.names import WEAK_DOUBT
from lmf.ingest.notices import Notice, notice, worded
from lmf.ingest.options import MONEY_AND_SEGMENT, NO_COLUMN, ROW_ROLES, AmbiguousInput, ReadOptions
from lmf.ingest.source import Readable
from lmf.ingest.table import MOST_CHOICES, Table
from lmf.runtime.control import progress


@dataclass(eq=False)
class Parsed:
    table: Table
    """In the long layout."""
    columns: dict[str, str | None]
    users: Ids
    items: Ids
    rows: Rows
    funnel: Funnel
    read: dict[str, int]
    chosen: dict[str, Any]
    notices: list[Notice]
    baskets: Ids | None
    anonymous: Rows
    """Those with a basket and no user. They are dropped rows, so they cause no notice or error."""
    events: list[dict[str, Any]] = field(default_factory=list)
    segment_names: tuple[str, ...] = ()
    is_sale: NDArray[np.bool_] | None = None
    """For each row of the table, where there are event types."""

    def add(self, name: str, cells: NDArray[Any]) -> None:
        """Fill a field of the rows. `cells` has an entry for each row of the table."""
        self.rows = replace(self.rows, **{name: cells[self.rows.source]})
        self.anonymous = replace(self.anonymous, **{name: cells[self.anonymous.source]})

    def drop(self, unwanted: NDArray[np.bool_], reason: Reason, code: str, **about: str) -> None:
        """Drop these rows, with a notice that has their number and the first one's place."""
        if unwanted.any():
            place = self.table.where(int(self.rows.source[unwanted].min()))
            self.notices.append(notice(code, count=int(unwanted.sum()), place=place, **about))
            self.rows = self.rows.without(unwanted, reason, self.funnel)


def parse(opened: Table, options: ReadOptions) -> Parsed:
    """An error shows how the text was decoded, since a wrong encoding may be its cause."""
    try:
        return _parse(opened, options)
    except InputError as error:
        doubt = next((n for n in opened.notices if n["code"] == "not_unicode"), None)
        if doubt is None or isinstance(error, AmbiguousInput):
            raise
        raise InputError(prefixed(f"{without_flag(error.message)} ", worded(doubt))) from error


def _parse(opened: Table, options: ReadOptions) -> Parsed:
    table, notices = to_long(opened, options)
    notices = opened.notices + notices
    if not len(table):
        raise InputError("No user in the file has any item. Check the layout and the item column.")
    roles = find_roles(table, _for_layout(table, options))
    shown = {role: name for role in ROW_ROLES if (name := roles.columns[role])}
    progress("Indexing users", 0.1)
    users = read_ids(table[shown["user"]])
    progress("Indexing items", 0.3)
    items = read_ids(table[shown["item"]])
    require_plausible(roles, {"user": users, "item": items}, options)
    tell_of_ignored_columns(roles, options)
    progress("Sorting rows", 0.5)
    funnel = Funnel(table, shown)
    rows, userless = identified_rows(users, items, funnel)
    if not len(rows):
        raise InputError(funnel.why_empty())
    notices += roles.notices + id_notices(users, "user") + id_notices(items, "item")
    read = {"rows": len(rows), **rows.counts()}
    chosen = dict(table.chosen)
    baskets = find_baskets(roles, users, items)
    userless = userless[:0] if baskets is None else userless[baskets.codes[userless] >= 0]
    anonymous = Rows(userless, users.codes[userless], items.codes[userless])
    parsed = Parsed(
        table, roles.columns, users, items, rows, funnel, read, chosen, notices, baskets, anonymous
    )
    progress("Reading values and times", 0.7)
    _keep_one_currency(parsed, roles, options)
    if "time" in shown:
        _add_times(parsed, shown["time"], roles.clock, options)
    if "event" in shown:
        events = read_events(table[shown["event"]], shown["event"], options.event_weights)
        parsed.add("weight", events.weight)
        parsed.events, parsed.is_sale = events.types, events.is_sale
        parsed.notices += events.notices
    if "value" in shown:
        _add_values(parsed, shown["value"], options)
    if parsed.rows.weight is not None:
        parsed.rows = parsed.rows.without(parsed.rows.weight == 0, Reason.WEIGHS_0, funnel)
    if name := roles.columns["status"]:
        _drop_cancelled(parsed, name, options)
    if baskets is not None:
        parsed.add("basket", baskets.codes)
    if name := roles.columns["segment"]:
        groups = read_ids(table[name])
        parsed.rows = replace(parsed.rows, segment=groups.codes[parsed.rows.source])
        parsed.segment_names = tuple(groups.texts.to_pylist())
    return parsed


def _for_layout(table: Table, options: ReadOptions) -> ReadOptions:
    if table.layout != "wide":
        return options
    if {options.price, options.revenue, options.segment, options.basket} - {None, NO_COLUMN}:
        raise InputError(
            "A table of users × items has no columns for baskets, a price, revenue or segments. "
            "Save it with one row for each interaction."
        )
    value = NO_COLUMN if options.value == NO_COLUMN else "value"
    return ReadOptions(user="user", item="item", value=value)


def _keep_one_currency(parsed: Parsed, roles: Roles, options: ReadOptions) -> None:
    money, value = roles.columns["price"] or roles.columns["revenue"], roles.profiles.get("value")
    if not money and value:
        is_named = value.named.role == "amount" and value.named.doubt >= WEAK_DOUBT
        money = value.name if is_named or value.share(CURRENCY) else None
    if not (money or options.currency):
        return
    columns = [c.name for c in profile(parsed.table)[:MOST_CHOICES] if c.is_currency]
    stated = min((name for name in columns if name != money), key=len, default=None)
    if not (money or stated):
        return
    rows = parsed.rows
    currency, found, others = one_currency(
        parsed.table, money, stated, options.currency, rows.source
    )
    parsed.chosen |= {"currency": currency, "currencies": found}
    parsed.drop(others, Reason.OTHER_CURRENCY, "other_currency", currency=str(currency))
    if found and len(anonymous := parsed.anonymous):
        both = np.concatenate([anonymous.source, rows.source])
        others = one_currency(parsed.table, money, stated, currency or found[0], both)[2]
        parsed.anonymous = anonymous.take(~others[: len(anonymous)])


def _drop_cancelled(parsed: Parsed, name: str, options: ReadOptions) -> None:
    """Where a pair has a negative row, that row takes its order back, so neither is dropped."""
    rows, table = parsed.rows, parsed.table
    negative, pair = rows.worth() < 0, np.cumsum(rows.starts_pair())
    if money := parsed.columns["price"] or parsed.columns["revenue"]:
        negative |= read_numbers(table, money, options.decimal).values[rows.source] < 0
    cancelled = cancelled_rows(table, name)[rows.source] & (np.bincount(pair, negative)[pair] == 0)
    parsed.drop(cancelled, Reason.CANCELLED, "cancelled", column=name, flag="--status none")


def _add_times(parsed: Parsed, name: str, clock: str | None, options: ReadOptions) -> None:
    table, source = parsed.table, parsed.rows.source
    times = read_times(table, name, options.date_order)
    seconds = times.seconds + read_clock(table[clock]) if clock else times.seconds
    if len(source) and np.isnan(seconds)[source].all():
        cell = table.cell(name, row := int(source.min()))
        advice = zone_advice(cell) or " Choose another time column, or none."
        raise InputError(
            f"No time in the column {name} can be read: {table.where(row)} has "
            f"{cell or 'nothing'}.{advice}"
        )
    parsed.add("time", seconds)
    parsed.chosen |= {"times": times.form, "date_order": times.date_order}


def _add_values(parsed: Parsed, name: str, options: ReadOptions) -> None:
    table, rows = parsed.table, parsed.rows
    numbers = read_numbers(table, name, options.decimal)
    if len(rows) and np.isnan(numbers.values)[rows.source].all():
        row = int(rows.source.min())
        raise InputError(
            Message(
                f"The column {name} holds no numbers: {table.where(row)} has "
                f"{table.cell(name, row) or 'nothing'}. Choose another value column, or none.",
                "--value",
            )
        )
    parsed.chosen["decimal"] = numbers.decimal
    parsed.add("value", numbers.values)
    unread = np.isnan(numbers.values) & ~numbers.blank
    parsed.rows = parsed.rows.without(unread[rows.source], Reason.NOT_A_NUMBER, parsed.funnel)
    parsed.anonymous = parsed.anonymous.take(~unread[parsed.anonymous.source])


def parse_like(test: Readable, train: Parsed, options: ReadOptions) -> Parsed:
    """A separate test file. Where it is ambiguous, the choice for the training file is used."""
    options = replace(options, member=options.test_member, skip_rows=None, title=None, genre=None)
    options = replace(options, encoding=options.test_encoding or options.encoding)
    options = replace(options, currency=train.chosen.get("currency"), basket=NO_COLUMN)
    answers = {"layout": train.table.layout} | train.chosen
    while True:
        try:
            opened = open_table(test, options)
            return parse(opened, replace(options, **_roles_like(train, opened, options)))
        except AmbiguousInput as doubt:
            answer: Any = answers.get(doubt.field)
            if doubt.field == "member" or answer is None or getattr(options, doubt.field):
                raise
            options = replace(options, **{doubt.field: answer})


def _roles_like(train: Parsed, test: Table, options: ReadOptions) -> dict[str, Any]:
    """The training file's roles, as far as the test file has the same columns."""
    if not test.layout == train.table.layout == "long":
        return dict.fromkeys((*MONEY_AND_SEGMENT, "status"), NO_COLUMN)
    names = train.table.names
    if test.has_header and train.table.has_header:
        twins = {name: name for name in names if name in test.names}
    else:
        twins = dict(zip(names, test.names, strict=True)) if len(names) == len(test.names) else {}
    if test.has_header and not train.table.has_header:
        twins = {}
    roles: dict[str, Any] = {}
    for role in ROW_ROLES:
        name = train.columns[role]
        # A test file may judge pairs by a value even where training has none.
        unused = name is None and (role != "value" or options.value == NO_COLUMN)
        roles[role] = NO_COLUMN if unused else twins.get(str(name))
    others = {
        role: twins.get(str(train.columns[role]), NO_COLUMN)
        for role in ("price", "revenue", "status")
    }
    return roles | others | {"segment": NO_COLUMN}
