"""What was read, guessed and dropped, as plain JSON."""

import re
from typing import Any

import numpy as np

from lmf.data.events import ValueKind
from lmf.errors import Message, without_flag
from lmf.ingest.assembly import Part
from lmf.ingest.detect.roles import MONEY_AND_SEGMENT
from lmf.ingest.parsing import ROW_ROLES
from lmf.ingest.table import Table, place_words

# By reason, the end of "Rows dropped because …". Blank cells get a notice only if they are many.
UNREADABLE = {
    "more cells than columns": "they have more cells than columns",
    "value is not a number": "their value is not a number",
}
BLANK = {reason: f"they have {reason}" for reason in ("no value", "no user", "no item")}


def summarize(name: str, opened: Table, part: Part, kind: ValueKind) -> dict[str, Any]:
    parsed = part.parsed
    columns = {role: parsed.columns[role] for role in ROW_ROLES}
    if opened.layout == "wide":
        columns = dict.fromkeys(ROW_ROLES) | {parsed.chosen["key_role"]: parsed.chosen["key"]}
    labels = {role: parsed.columns[role] for role in ("title", "genre", *MONEY_AND_SEGMENT)}
    return {
        "name": name,
        "layout": opened.layout,
        "encoding": parsed.chosen.get("encoding"),
        "columns": columns,
        **_account(part),
        "chosen": {**parsed.chosen, **labels, "value_kind": kind},
        "values": _span(parsed.rows.value),
        "times": _span(parsed.rows.time),
        "events": parsed.events,
        "preview": opened.preview(),
    }


def summarize_test(name: str, part: Part) -> dict[str, Any]:
    account = _account(part)
    if shared := account["dropped"].get("also in the training file"):
        account["notices"].append(
            "Pairs that are in both files are used only for training, and not for test: "
            f"{shared:,}."
        )
    notices = about_second_file("test", account["notices"])
    return {"name": name, **account, "notices": notices, "chosen": part.parsed.chosen}


def about_second_file(role: str, notices: list[str]) -> list[str]:
    """The test file and the items file have their own flags for the encoding and the member."""
    return [
        Message(
            f"In the {role} file: {without_flag(notice)}",
            re.sub(r"^--(?=encoding|member)", f"--{role}-", getattr(notice, "flag", "") or ""),
        )
        for notice in notices
    ]


def _account(part: Part) -> dict[str, Any]:
    funnel, notices = part.parsed.funnel, list(part.parsed.notices)
    for step in funnel.steps:
        are_many = step["rows"] > 0.05 * len(funnel.table)
        if cause := (UNREADABLE | BLANK if are_many else UNREADABLE).get(step["reason"]):
            notices.append(
                f"Rows dropped because {cause}: {step['rows']:,} of {len(funnel.table):,}, "
                f"the first on {place_words(step['examples'][0])}."
            )
    return {
        "read": part.parsed.read,
        "kept": part.pairs.counts(),
        "dropped": funnel.dropped,
        "notices": notices,
        "funnel": funnel.to_json(),
    }


def _span(values: np.ndarray | None) -> dict[str, float] | None:
    if values is None or np.isnan(values).all():
        return None
    return {"lowest": float(np.nanmin(values)), "highest": float(np.nanmax(values))}
