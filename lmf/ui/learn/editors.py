"""Controls that answer at once in the browser, so that quick edits add up on any connection.

Streamlit has no list that can be reordered and no point that can be dragged. Its table editor loses
the focus on each edit, and its buttons count several quick presses as one.
"""

from pathlib import Path
from typing import Any

import streamlit as st

from lmf.ui.learn.address import OnShow
from lmf.ui.widgets import guarded

START_AGAIN = "start again"
_JS, _CSS = (Path(__file__).with_suffix(kind).read_text("utf-8") for kind in (".js", ".css"))


def edit(shown: OnShow, kind: str, **options: Any) -> None:
    """`kind` names an editor of editors.js, and `options` are what that editor reads."""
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
