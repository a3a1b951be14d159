"""Controls that answer at once in the browser, so that quick edits add up on any connection.

Streamlit has no list that can be reordered and no point that can be dragged. Its table editor loses
the focus on each edit, and its buttons count several quick presses as one.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from lmf.ui.learn.address import OnShow
from lmf.ui.widgets import guarded

START_AGAIN = "start again"
_JS, _CSS = (Path(__file__).with_suffix(kind).read_text("utf-8") for kind in (".js", ".css"))


def _mount(shown: OnShow, kind: str, **options: Any) -> None:
    """`kind` names an editor of editors.js."""
    key = f"editor {shown.lesson.address} {kind}"

    def latest() -> dict[str, Any]:
        return st.session_state.get(key, {}).get("edit") or {}

    def save() -> None:
        # This runs after the buttons' callbacks, also for an edit that was made before the click.
        if not st.session_state.get(START_AGAIN):
            shown.save(**latest().get("fields", {}))

    # Declared on each run: the registry belongs to a server, and this module may outlive one.
    editor = st.components.v2.component(
        "lesson_editor", html="<section></section>", js=_JS, css=_CSS
    )
    fields = {name: str(value) for name, value in shown.example.items()}
    data = {"kind": kind, "fields": fields, "options": options, "answers": latest().get("id")}
    editor(key=key, data=data, on_edit_change=guarded(save))


def edit_list(shown: OnShow, field: str, label: str, choices: Sequence[int] = ()) -> None:
    """`field` marks the items: with one of `choices`, or else with a tick."""
    _mount(shown, "list", field=field, label=label, choices=choices)


def edit_matrix(shown: OnShow, users: str, items: str) -> None:
    _mount(shown, "matrix", users=users, items=items)


def edit_held_out(shown: OnShow, items: Sequence[str], positions: Sequence[int]) -> None:
    """The fields left and positions, which have a character for each user."""
    _mount(shown, "heldOut", left=items, positions=[str(position) for position in positions])


def edit_arrows(shown: OnShow, reach: float) -> None:
    """The user's fields x1 and x2, and the item's y1 and y2."""
    _mount(shown, "arrows", reach=reach)


def edit_events(shown: OnShow, names: Mapping[str, str], most: int) -> None:
    """A button for each letter, which can be added up to `most` times."""
    _mount(shown, "events", names=list(names.items()), most=most)


def edit_updates(shown: OnShow, sides: Sequence[str], most: int) -> None:
    _mount(shown, "updates", sides=sides, most=most)
