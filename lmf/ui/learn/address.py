"""The address says which view of Learn is shown, and with which example."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from lmf.errors import InputError
from lmf.teaching.lessons import LESSONS
from lmf.teaching.lessons.lesson import Example, Lesson
from lmf.ui import session, tab
from lmf.ui.tab import Latest
from lmf.ui.widgets import bound

GLOSSARY, TEACHER, STUDENT = "glossary", "teacher", "exercises"
OTHER_VIEWS = {TEACHER: "For teachers", STUDENT: "For students", GLOSSARY: "Glossary"}
FIRST = next(iter(LESSONS))
# The parameters of each view that was visited. The view on show is the last.
_VISITED = Latest[dict[str, dict[str, str]]]("views visited", {})
_START = Latest[Example]("first example of", {})


def parameters_of(view: str) -> dict[str, str]:
    return _VISITED.get().get(view, {})


def set_parameters(view: str, parameters: dict[str, str]) -> None:
    _VISITED.set(_VISITED.get() | {view: parameters})
    open_view(list(_VISITED.get())[-1])


def _visit(view: str, parameters: dict[str, str]) -> None:
    others = {one: kept for one, kept in _VISITED.get().items() if one != view}
    _VISITED.set(others | {view: parameters})


def link_to(view: str, parameters: Mapping[str, str]) -> str:
    return f"{st.context.url}?{urlencode({'lesson': view, **parameters}, safe=',')}"


def open_view(view: str) -> None:
    """Open a view with the parameters that it last had."""
    _visit(view, parameters_of(view))
    present = {"present": "1"} if is_presenting() else {}
    tab.set_address({"lesson": view} | parameters_of(view) | present)


def open_latest(views: list[str]) -> None:
    """The one that was visited last, or else the first."""
    open_view(next((one for one in reversed(_VISITED.get()) if one in views), views[0]))


def is_presenting() -> bool:
    return tab.address().get("present") == "1"


def present(on: bool) -> None:
    tab.change_address(present="1" if on else "")


def read() -> tuple[str, str]:
    """The view that the address names, and a notice if the address could not be read."""
    tab.follow_address("learn")
    if not _VISITED.get() and (homework := session.workspace().choices.homework.get()):
        _visit(STUDENT, homework)  # The way back to it, after a reload of a lesson.
    given, notice = {name: text for name, text in tab.address().items() if name != "present"}, ""
    view = given.pop("lesson", None)
    if view not in LESSONS and view not in OTHER_VIEWS:
        notice = "" if view is None else "The link's lesson does not exist, so this is the first."
        view, given = FIRST, parameters_of(FIRST)
    if lesson := LESSONS.get(view):
        try:
            example = lesson.read(given)
        except InputError as error:
            example, notice = lesson.opening, str(error)
        _START.set(_START.get(view) or example, view)
        given = lesson.written(example)
    _visit(view, given)
    return view, notice


@dataclass(frozen=True)
class OnShow:
    lesson: Lesson

    @property
    def example(self) -> Example:
        return self.lesson.read(parameters_of(self.lesson.address))

    @property
    def start(self) -> Example:
        """What the challenge starts from, and what Start again returns to."""
        return _START.get(self.lesson.address)

    @property
    def link(self) -> str:
        return link_to(self.lesson.address, parameters_of(self.lesson.address))

    def save(self, **changes: Any) -> None:
        lesson, texts = self.lesson, {name: str(value) for name, value in changes.items()}
        example = lesson.read(parameters_of(lesson.address) | texts)
        set_parameters(lesson.address, lesson.written(example))

    def start_from_here(self) -> None:
        _START.set(self.example, self.lesson.address)

    def widget(self, name: str) -> dict[str, Any]:
        """Arguments for a widget that edits one field."""
        key = f"{self.lesson.address} {name}"
        return bound(key, self.example[name], lambda value: self.save(**{name: value}))
