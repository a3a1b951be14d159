"""Deleting a data set or a run, and undoing the deletion."""

import math
from collections.abc import Callable, Iterable
from functools import partial

import streamlit as st

from lmf.report.words import counted
from lmf.ui import session
from lmf.ui.text import literal
from lmf.ui.widgets import action
from lmf.workspace.trash import Deleted


def show_delete(noun: str, subject: str, question: str, delete: Callable[[], None]) -> None:
    """`subject` is the id of what is deleted."""
    with st.popover("Delete", icon=":material/delete:", key=f"ask {subject}"):
        st.markdown(literal(question))
        st.caption("You can undo this for an hour.")
        st.button(f"Delete this {noun}", type="primary", **action("delete", subject, delete))


def show_undo(deleted: Iterable[Deleted], then: Callable[[Deleted], None] | None = None) -> None:
    """`then` is called with what has been restored."""
    trash = session.workspace().trash

    def restore(one: Deleted) -> None:
        trash.restore(one.token)
        if then:
            then(one)

    for one in deleted:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            minutes = counted(math.ceil(one.seconds_left / 60), "minute")
            st.markdown(
                f":material/delete: **{literal(one.name)}** was deleted. "
                f":gray[You can undo this for {minutes}.]",
                width="stretch",
            )
            undo = action("undo", one.token, partial(restore, one))
            st.button("Undo", icon=":material/undo:", size="small", **undo)
            purge = action("purge", one.token, partial(trash.purge, one.token))
            st.button("Delete permanently", type="tertiary", size="small", **purge)
