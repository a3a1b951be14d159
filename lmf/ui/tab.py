"""What one browser tab has shown and done lately, which its next click may not know yet.

On a slow connection a click is sent from a page, and with an address, that lack the latest edits.
So a callback reads and changes the values here. They last until the tab is reloaded.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

import streamlit as st

from lmf.ui import leftovers

T = TypeVar("T")


@dataclass(frozen=True)
class Latest(Generic[T]):
    """One value for each `subject`, such as the id of a study."""

    name: str
    default: T

    def get(self, subject: str = "") -> T:
        return st.session_state.get(f"{self.name} {subject}", self.default)

    def set(self, value: T, subject: str = "") -> None:
        st.session_state[f"{self.name} {subject}"] = value

    def take(self, subject: str = "") -> T:
        """Afterwards it has its default again."""
        return st.session_state.pop(f"{self.name} {subject}", self.default)


_PAGE, _SUBJECT = Latest("page", ""), Latest("subject of the address", "")
_ADDRESS = Latest[Mapping[str, str]]("address", {})


def open_page(title: str) -> None:
    if title != _PAGE.get():
        _PAGE.set(title)
        _SUBJECT.take()


def follow_address(subject: str) -> None:
    """A page that keeps choices in its address calls this first. Its controls need no callback.

    The browser's address counts after a link, a reload or Back, and not when it came with an edit.
    A return from another page, with nothing in the address, finds the choices as they were left.
    """
    given, has_stayed = st.query_params.to_dict(), subject == _SUBJECT.get()
    _SUBJECT.set(subject)
    if leftovers.came_with_edit() if has_stayed else not given:
        set_address(address())
    else:
        _ADDRESS.set(given, subject)


def address() -> Mapping[str, str]:
    return _ADDRESS.get(_SUBJECT.get())


def set_address(parameters: Mapping[str, str]) -> None:
    _ADDRESS.set(parameters, _SUBJECT.get())
    st.query_params.from_dict(parameters)


def change_address(**changes: str) -> None:
    """An empty value removes its parameter."""
    kept = {name: value for name, value in address().items() if changes.get(name) != ""}
    set_address(kept | {name: value for name, value in changes.items() if value})
