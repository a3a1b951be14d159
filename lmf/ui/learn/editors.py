"""Streamlit has no list that can be reordered, and its table editor loses focus on each edit."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from lmf.lessons import factors
from lmf.lessons.lesson import values_of
from lmf.ui.learn.address import OnShow
from lmf.ui.widgets import guarded

_JS, _CSS = (Path(__file__).with_suffix(kind).read_text("utf-8") for kind in (".js", ".css"))


def _mount(shown: OnShow, data: dict[str, Any]) -> None:
    key = f"editor {shown.lesson.address}"
    # Declared on each run: the registry belongs to a server, and this module may outlive one.
    editor = st.components.v2.component(
        "lesson_editor", html="<section></section>", js=_JS, css=_CSS
    )
    save = guarded(lambda: shown.save(**st.session_state[key]["edit"] or {}))
    editor(key=key, data=data, on_edit_change=save)


def edit_list(shown: OnShow, field: str, label: str, choices: Sequence[int] = ()) -> None:
    """`field` marks the items: with one of `choices`, or else with a tick."""
    example = shown.example
    marks = {
        "field": field,
        "label": label,
        "choices": choices,
        "values": values_of(example[field]),
    }
    _mount(shown, {"order": example["list"], "k": example["k"], **marks})


def edit_matrix(shown: OnShow) -> None:
    rows = factors.rows_of(shown.example["r"])
    _mount(shown, {"rows": rows, "users": factors.USERS, "items": factors.ITEMS})
