"""Widgets that change a reading option, and so read the files again."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from lmf.ingest.options import CHOICES
from lmf.ui import session
from lmf.ui.data import drafts
from lmf.ui.data.drafts import Draft
from lmf.ui.widgets import bound


def change(draft: Draft, edit: Callable[[Draft], Draft]) -> None:
    drafts.change(session.workspace(), draft, edit)


def option(
    draft: Draft, name: str, shown: Any, labels: dict[Any, str] | None = None
) -> dict[str, Any]:
    """Arguments for a widget that shows `shown` and sets the option `name`."""

    def save(value: Any) -> None:
        change(draft, lambda latest: latest.with_option(name, value))

    return bound(f"option {name} of {draft.lineage.key}", shown, save, labels)


def choice_box(
    draft: Draft,
    label: str,
    name: str,
    guess: Any,
    choices: dict[Any, str] | None = None,
    **extra: Any,
) -> None:
    """Shows the user's choice, or else the guess. `choices` maps each value to its label."""
    labels = dict(choices or CHOICES[name])
    given = getattr(draft.options, name)
    shown = given if given in labels else guess
    if shown is not None:
        labels.setdefault(shown, str(shown))
    st.selectbox(
        label,
        index=None,
        placeholder="Detect automatically",
        **option(draft, name, shown, labels),
        **extra,
    )


def number_box(draft: Draft, label: str, name: str, **extra: Any) -> None:
    """Empty means off."""
    shown = getattr(draft.options, name)
    st.number_input(label, value=None, placeholder="Off", **option(draft, name, shown), **extra)
