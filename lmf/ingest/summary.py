"""What was read, guessed and dropped, as plain JSON, and the words that are made from it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from lmf.data.calendar import DAY, day_of
from lmf.data.events import EventLog, Reason, ValueKind
from lmf.data.interactions import with_currency
from lmf.ingest.assembly import Part
from lmf.ingest.clean.times import read_times
from lmf.ingest.notices import notice, worded
from lmf.ingest.options import ROLES, ROW_ROLES
from lmf.ingest.parsing import Parsed
from lmf.ingest.table import Table, place_words, shorten

Summary = dict[str, Any]
"""A workspace stores it, so its keys belong to the format. Its `test` has the keys of `account`."""

# The end of "Rows dropped because …". Blank cells get a notice only if they are many.
UNREADABLE = {
    Reason.OVERFULL: "they have more cells than columns",
    Reason.NOT_A_NUMBER: "their value is not a number",
}
BLANK = {r: f"they have {r}" for r in (Reason.NO_VALUE, Reason.NO_USER, Reason.NO_ITEM)}
# The user did not ask to drop these rows, and they may have been interactions.
UNASKED = {*UNREADABLE, *BLANK, Reason.HEADER, Reason.TOTALS, Reason.WEIGHS_0, Reason.NOT_POSITIVE}


def summarize(name: str, opened: Table, part: Part, kind: ValueKind) -> Summary:
    parsed, rows = part.parsed, part.rows
    counts = np.bincount(rows.user)
    top = int(counts.argmax())
    columns = {role: parsed.columns[role] for role in ROW_ROLES}
    if opened.layout == "wide":
        columns = dict.fromkeys(ROW_ROLES) | {parsed.chosen["key_role"]: parsed.chosen["key"]}
    labels = {role: parsed.columns[role] for role in ROLES if role not in ROW_ROLES}
    return {
        **account(name, part),
        "layout": opened.layout,
        "encoding": parsed.chosen.get("encoding"),
        "columns": columns,
        "chosen": {**parsed.chosen, **labels, "value_kind": kind},
        "values": _span(parsed.rows.value),
        "times": _span(parsed.rows.time),
        "period": None if parsed.chosen.get("times") == "numbers" else _span(rows.time),
        "money": None if rows.spend is None else float(rows.spend.sum()),
        "largest_user": {"id": str(parsed.users.texts[top]), "share": int(counts[top]) / len(rows)},
        "no_user_by_day": _no_user_by_day(parsed),
        "events": parsed.events,
        "preview": opened.preview(),
    }


def account(name: str, part: Part) -> Summary:
    """What became of the rows of one file."""
    return {
        "name": name,
        "read": part.parsed.read,
        "kept": part.pairs.counts(),
        "notices": part.parsed.notices,
        "funnel": part.parsed.funnel.to_json(),
        "chosen": part.parsed.chosen,
    }


def count_baskets(log: EventLog) -> dict[str, int] | None:
    if log.basket_ids is None:
        return None
    return {"count": len(log.basket_ids), "rows_without_user": len(log.anonymous or ())}


def understood(summary: Summary) -> dict[str, list[str]]:
    """The facts that the data's owner can check at a glance, by label."""
    facts, money = {}, summary["money"]
    if period := summary["period"]:
        ends = (np.datetime64(int(period[end]), "s") for end in ("lowest", "highest"))
        first, last = (str(end)[:16].replace("T", " ").removesuffix(" 00:00") for end in ends)
        facts["Period"] = [f"{first} to {last} (UTC)"]
    if money is not None:
        currency = summary["chosen"].get("currency")
        facts["Money"] = [f"{with_currency(f'{money:,.2f}', currency)} in total, after refunds"]
    if summary["events"]:
        facts["Events"] = [_treatment(event, money is not None) for event in summary["events"]]
    if baskets := summary.get("baskets"):
        facts["Basket ids"] = [f"{baskets['count']:,} in the column {summary['chosen']['basket']}"]
    if user := summary["largest_user"]:
        facts["Largest user"] = [f"{shorten(user['id'])}, with {user['share']:.1%} of the rows"]
    return facts


def _treatment(event: dict[str, Any], has_money: bool) -> str:
    weight = event["weight"]
    words = f"weight {weight:g}" if weight else "dropped"
    if has_money and event["money"] and weight:
        words += ", adds money" if weight > 0 else ", subtracts money"
    return f"{event['event']}: {event['rows']:,} row{'s' * (event['rows'] > 1)}, {words}"


def steps_of(summary: Summary) -> list[dict[str, Any]]:
    """The steps that dropped or merged rows of one file, each with its Reason."""
    return [step | {"reason": Reason[step["reason"]]} for step in summary["funnel"]["steps"]]


def dropped_rows(summary: Summary) -> dict[Reason, int]:
    return {s["reason"]: s["rows"] for s in steps_of(summary) if s["reason"] != Reason.MERGED}


def notices_of(summary: Summary) -> list[str]:
    return [
        worded({"file": file} | told)
        for file, one in ((None, summary), ("test", summary["test"]))
        if one
        for told in (*one["notices"], *_drop_notices(one))
    ]


def quiet_drops(summary: Summary) -> Iterator[str]:
    """The dropped rows that get no notice, for a caller that shows no table of row counts."""
    for one in filter(None, (summary, summary["test"])):
        told = {told.get("reason") for told in _drop_notices(one)}
        counts = [f"{r} ({rows:,})" for r, rows in dropped_rows(one).items() if r in UNASKED - told]
        if counts:
            yield f"Rows dropped from {one['name']}: {'; '.join(counts)}."


def _drop_notices(summary: Summary) -> Iterator[dict[str, Any]]:
    rows, baskets = summary["funnel"]["rows"], summary.get("baskets") or {}
    for step in steps_of(summary):
        reason, count, place = step["reason"], step["rows"], place_words(step["examples"][0])
        if cause := (UNREADABLE | BLANK if count > 0.05 * rows else UNREADABLE).get(reason):
            is_used = reason == Reason.NO_USER and baskets.get("rows_without_user")
            code = "only_in_baskets" if is_used else "dropped"
            yield notice(code, reason=reason, cause=cause, count=count, rows=rows, place=place)
        elif reason == Reason.IN_TRAINING:
            yield notice("in_both_files", count=count)


def _no_user_by_day(parsed: Parsed) -> dict[str, list[int]]:
    """For each day, the rows that have no user or a guest, and all rows. Empty if none has."""
    guests = [parsed.users.code_of(guest, "user") for guest in parsed.chosen["guests"]]
    is_unknown, name = np.isin(parsed.users.codes, [-1, *guests]), parsed.columns["time"]
    if name is None or not is_unknown.any():
        return {}
    seconds = read_times(parsed.table, name, parsed.chosen["date_order"]).seconds
    days = pd.Series(is_unknown).groupby(seconds // DAY).agg(["sum", "size"])
    return {
        day_of(day * DAY): row
        for day, row in zip(days.index, days.to_numpy().tolist(), strict=True)
    }


def _span(values: np.ndarray | None) -> dict[str, float] | None:
    if values is None or np.isnan(values).all():
        return None
    return {"lowest": float(np.nanmin(values)), "highest": float(np.nanmax(values))}
