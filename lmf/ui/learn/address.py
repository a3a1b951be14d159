"""The address says which view of Learn is shown, and with which example.

On a slow connection a click arrives with an address that lacks the latest edits. So every callback
changes the tab's own record, and then writes the whole address from that.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from lmf.errors import InputError
from lmf.teaching.lessons import LESSONS
from lmf.teaching.lessons.lesson import Example, Lesson
from lmf.ui.widgets import bound

GLOSSARY, TEACHER, STUDENT = "glossary", "teacher", "exercises"
OTHER_VIEWS = {TEACHER: "For teachers", STUDENT: "For students", GLOSSARY: "Glossary"}
FIRST = next(iter(LESSONS))


@dataclass
class _Record:
    view: str = FIRST
    is_presenting: bool = False
    parameters: dict[str, dict[str, str]] = field(default_factory=dict)
    """Of each view that was visited, the latest view last."""
    starts: dict[str, Example] = field(default_factory=dict)
    """The example with which each lesson was first opened."""


def _record() -> _Record:
    return st.session_state.setdefault("learn", _Record())


def write() -> None:
    """The callback of a control that changes nothing in the address."""
    record = _record()
    present = {"present": "1"} if record.is_presenting else {}
    st.query_params.from_dict({"lesson": record.view} | parameters_of(record.view) | present)


def parameters_of(view: str) -> dict[str, str]:
    return _record().parameters.get(view, {})


def set_parameters(view: str, parameters: dict[str, str]) -> None:
    _record().parameters[view] = parameters
    write()


def link_to(view: str, parameters: Mapping[str, str]) -> str:
    return f"{st.context.url}?{urlencode({'lesson': view, **parameters}, safe=',')}"


def open_view(view: str) -> None:
    """Open a view with the parameters that it last had."""
    _record().view = view
    write()


def open_latest(views: list[str]) -> None:
    """The one that was visited last, or else the first."""
    open_view(next((one for one in reversed(_record().parameters) if one in views), views[0]))


def is_presenting() -> bool:
    return _record().is_presenting


def present(on: bool) -> None:
    _record().is_presenting = on
    write()


def read() -> tuple[str, str]:
    """The view that the address names, and a notice if the address could not be read."""
    record, given, notice = _record(), st.query_params.to_dict(), ""
    record.is_presenting = given.pop("present", "") == "1"
    view = given.pop("lesson", None)
    if view not in LESSONS and view not in OTHER_VIEWS:
        notice = "" if view is None else "The link's lesson does not exist, so this is the first."
        view, given = FIRST, parameters_of(FIRST)
    if lesson := LESSONS.get(view):
        try:
            example = lesson.read(given)
        except InputError as error:
            example, notice = lesson.opening, str(error)
        record.starts.setdefault(view, example)
        given = lesson.written(example)
    record.parameters.pop(view, None)
    record.view, record.parameters[view] = view, given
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
        return _record().starts[self.lesson.address]

    @property
    def link(self) -> str:
        return link_to(self.lesson.address, parameters_of(self.lesson.address))

    def save(self, **changes: Any) -> None:
        lesson, texts = self.lesson, {name: str(value) for name, value in changes.items()}
        example = lesson.read(parameters_of(lesson.address) | texts)
        set_parameters(lesson.address, lesson.written(example))

    def start_from_here(self) -> None:
        _record().starts[self.lesson.address] = self.example
        write()

    def widget(self, name: str) -> dict[str, Any]:
        """Arguments for a widget that edits one field."""
        key = f"{self.lesson.address} {name}"
        return bound(key, self.example[name], lambda value: self.save(**{name: value}))
