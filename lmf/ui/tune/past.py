"""Searches and grids that were run with other choices, so that they can be opened again."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from lmf.ui.text import literal
from lmf.ui.widgets import action
from lmf.workspace.stored_study import StoredStudy


def note(study: StoredStudy, kind: str, work_id: str, words: str, choices: dict[str, Any]) -> None:
    """`choices` are the entries that put this work on show again."""
    entry = {"words": words, "choices": choices, "rules": study.rules_id}
    study.choices.past(kind).change(lambda past: past | {work_id: entry})


def show_past(
    study: StoredStudy,
    kind: str,
    label: str,
    on_show: str | None,
    outcome: Callable[[str, dict[str, Any]], str] = lambda *_: "",
) -> None:
    """`outcome` adds words about an entry, from its id and its choices."""
    past, reopen = study.choices.past(kind).get(), study.workspace.choices.restore
    others = {work_id: one for work_id, one in past.items() if work_id != on_show}
    if not others:
        return
    with st.expander(label, expanded=True):
        for work_id, one in reversed(others.items()):
            has_same_rules = one["rules"] == study.rules_id
            words = one["words"] + outcome(work_id, one["choices"])
            words += "" if has_same_rules else " To open it, restore its item rules."
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                st.caption(literal(words), width="stretch")
                opening = action("reopen", work_id, partial(reopen, one["choices"]))
                st.button("Open", size="small", disabled=not has_same_rules, **opening)
