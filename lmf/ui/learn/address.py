"""The address is the only record of the lesson on show and its example."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from lmf.errors import InputError
from lmf.lessons import LESSONS
from lmf.lessons.lesson import Example, Lesson
from lmf.ui.widgets import bound

GLOSSARY = "glossary"
FIRST = next(iter(LESSONS))


@dataclass(frozen=True)
class OnShow:
    lesson: Lesson
    example: Example

    @property
    def link(self) -> str:
        opening = self.lesson.opening
        edits = {name: value for name, value in self.example.items() if value != opening[name]}
        return f"{st.context.url}?{urlencode({'lesson': self.lesson.address} | edits)}"

    def save(self, **changes: Any) -> None:
        written = {name: str(value) for name, value in changes.items()}
        self.lesson.read(written)
        if read()[1]:  # Mended only now: doing it on arrival would break the Back button.
            open_lesson(self.lesson.address)
        st.query_params.update({"lesson": self.lesson.address} | written)

    def widget(self, name: str) -> dict[str, Any]:
        """Arguments for a widget that edits one field."""
        key = f"{self.lesson.address} {name}"
        return bound(key, self.example[name], lambda value: self.save(**{name: value}))


def is_presenting() -> bool:
    return st.query_params.get("present") == "1"


def present(on: bool) -> None:
    if on:
        st.query_params["present"] = "1"
    else:
        st.query_params.pop("present", None)


def open_lesson(name: str) -> None:
    """On its default example."""
    st.query_params.from_dict({"lesson": name} | ({"present": "1"} if is_presenting() else {}))


def read() -> tuple[OnShow | None, str]:
    """What the address asks for, None being the glossary, and a notice if it was mangled."""
    name = st.query_params.get("lesson", FIRST)
    if name == GLOSSARY:
        return None, ""
    lesson = LESSONS.get(name, LESSONS[FIRST])
    try:
        if name not in LESSONS:
            raise InputError("The link names no lesson, so this is the first one.")
        return OnShow(lesson, lesson.read(st.query_params.to_dict())), ""
    except InputError as mangled:
        return OnShow(lesson, lesson.opening), str(mangled)
