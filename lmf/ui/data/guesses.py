"""The detected format and columns, with the file's first rows. Each guess can be changed."""

from typing import Any

import pandas as pd
import streamlit as st

from lmf.ingest.options import DELIMITERS, ENCODINGS, MONEY_AND_SEGMENT, NO_COLUMN, ROW_ROLES
from lmf.ui.data.drafts import Draft
from lmf.ui.data.editing import choice_box, option
from lmf.ui.text import literal

ENCODING_LABELS = {
    name: name.upper() if script == "Unicode" else f"{script} ({name})"
    for name, script in ENCODINGS.items()
}
LAYOUTS = {
    "long": "one row per interaction",
    "wide": "a table of users × items",
    "lists": "one line per user",
}
ROLE_HELP = {
    "value": (
        "The column with a rating, a count or an amount. If you choose no column, each row counts "
        "as one interaction."
    ),
    "event": (
        "The column with the event type, such as view, cart or purchase. Each type has its own "
        "weight."
    ),
    "basket": (
        "The column with the id of the order or the visit. It is used to evaluate the product "
        "page, the cart and the visit."
    ),
    "price": (
        "The column with the price of one unit, for the metric matched revenue. If the value is a "
        "count or an amount, the price is multiplied by it."
    ),
    "revenue": (
        "The column with each row's total in money, for the metric matched revenue. Choose either "
        "a price or a revenue column."
    ),
    "segment": (
        "The column that groups the users, for example by country. The Compare page shows the "
        "metrics for each group."
    ),
}
SHOWN_ROWS, ROW_HEIGHT = 5, 28


def show_guesses(draft: Draft) -> None:
    summary = draft.summary or {}
    if summary.get("preview"):
        st.markdown(f"**{literal(draft.sources['data'].name)}** :gray[· {_format_words(summary)}]")
        _roles(draft, summary)
        preview = summary["preview"]
        st.dataframe(
            pd.DataFrame(preview["rows"][:SHOWN_ROWS], columns=preview["names"]),
            hide_index=True,
            row_height=ROW_HEIGHT,
            height="content",
        )
    _decoded_lines(draft, summary)
    with st.expander("Advanced: file format, titles and genres", key="opening", type="compact"):
        _opening(draft, summary)


def _encoding(chosen: dict[str, Any]) -> str:
    return str(chosen.get("encoding") or "").replace("_", "-")


def _decoded_lines(draft: Draft, summary: dict[str, Any]) -> None:
    """Only a person can tell whether text that is not Unicode was decoded correctly."""
    for label, name, chosen in (
        ("Encoding", "encoding", summary.get("chosen")),
        ("Encoding of the titles", "items_encoding", summary.get("items")),
        ("Encoding of the test file", "test_encoding", (summary.get("test") or {}).get("chosen")),
    ):
        if chosen and (
            chosen.get("decoded_line") or (name != "encoding" and getattr(draft.options, name))
        ):
            box, line = st.columns([1, 2], vertical_alignment="bottom")
            with box:
                choice_box(draft, label, name, _encoding(chosen) or None, ENCODING_LABELS)
            if chosen.get("decoded_line"):
                with line.container(gap=None):
                    st.caption("If this line of the file looks wrong, choose another encoding.")
                    st.text(chosen["decoded_line"])


def _format_words(summary: dict[str, Any]) -> str:
    chosen = summary["chosen"]
    words = [
        f"{chosen['files']:,} files" if chosen.get("files", 1) > 1 else chosen.get("member"),
        f"{chosen['delimiter']}-separated" if "delimiter" in chosen else chosen["format"],
        ENCODING_LABELS.get(_encoding(chosen), _encoding(chosen)),
        "no header" if chosen.get("header") is False else None,
        LAYOUTS[summary["layout"]],
        f"times as {chosen['date_order'] + ' ' if chosen['date_order'] else ''}{chosen['times']}"
        if "times" in chosen
        else None,
    ]
    return " · ".join(literal(word) for word in words if word)


def _column_choices(names: list[str], optional: bool) -> dict[str, str]:
    return ({NO_COLUMN: "(none)"} if optional else {}) | {name: name for name in names}


def _roles(draft: Draft, summary: dict[str, Any]) -> None:
    names, columns = summary["preview"]["choices"], summary.get("columns")
    if summary["layout"] == "wide" or (summary["layout"] == "lists" and len(names) == 2):
        return
    roles = [*ROW_ROLES, "basket", *(MONEY_AND_SEGMENT if summary["layout"] == "long" else ())]
    for slot, role in zip(st.container(key="roles").columns(len(roles)), roles, strict=True):
        guess = columns and ((summary["chosen"] | columns).get(role) or NO_COLUMN)
        with slot:
            choices = _column_choices(names, role not in ("user", "item"))
            choice_box(draft, role.capitalize(), role, guess, choices, help=ROLE_HELP.get(role))


def _opening(draft: Draft, summary: dict[str, Any]) -> None:
    chosen, items = summary.get("chosen", {}), summary.get("items")
    boxes: list[tuple[str, str, Any, dict[Any, str] | None]] = [
        ("Layout", "layout", summary.get("layout"), None)
    ]
    if len(members := chosen.get("members", [])) > 1:
        boxes.append(("File or sheet", "member", chosen["member"], {m: m for m in members}))
    if chosen.get("format", "text") in ("text", "JSON") and not chosen.get("decoded_line"):
        boxes.append(("Encoding", "encoding", _encoding(chosen) or None, ENCODING_LABELS))
    if chosen.get("format", "text") == "text":
        delimiters = {name: name.capitalize() for name in DELIMITERS}
        boxes.append(("Delimiter", "delimiter", chosen.get("delimiter"), delimiters))
    has_lines = chosen.get("format", "text") in ("text", "Excel")
    if has_lines:
        headers = {True: "Column names", False: "Data"}
        boxes.append(("First row", "header", chosen.get("header"), headers))
    for label, name in (("Decimal mark", "decimal"), ("Dates", "date_order")):
        if chosen.get(name):
            boxes.append((label, name, chosen[name], None))
    if len(currencies := chosen.get("currencies", [])) > 1:
        boxes.append(("Currency", "currency", chosen["currency"], {c: c for c in currencies}))
    if summary.get("columns") and summary["layout"] == "long":
        names = _column_choices(summary["preview"]["choices"], True)
        boxes.append(("Order status", "status", chosen.get("status") or NO_COLUMN, names))
    if user := summary.get("largest_user"):
        guests = chosen.get("guests") or [NO_COLUMN]
        ids = _column_choices([*chosen.get("guests", []), user["id"]], True)
        boxes.append(("User id of all guests", "guest", guests[0], ids))
    if summary.get("layout") == "wide":
        names = _column_choices(summary["preview"]["choices"], False)
        boxes.append(("User", "user", summary.get("columns", {}).get("user"), names))
    if items or (summary.get("columns") and summary["layout"] == "long"):
        names = _column_choices(items["names"] if items else summary["preview"]["choices"], True)
        for role in ("title", "genre"):
            boxes.append((role.capitalize(), role, (items or chosen)[role] or NO_COLUMN, names))

    slots = [slot for _ in range(len(boxes) // 3 + 1) for slot in st.columns(3)]
    for slot, box in zip(slots, boxes, strict=False):
        with slot:
            choice_box(draft, *box)
    if has_lines:
        skipped = chosen.get("skip_rows", draft.options.skip_rows) or 0
        slots[len(boxes)].number_input(
            "Lines to skip above the table", min_value=0, **option(draft, "skip_rows", skipped)
        )
