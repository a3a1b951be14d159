"""The teacher's side of the exercises: the link, the sheets to print, and the marks."""

from functools import partial
from typing import Any
from urllib.parse import urlsplit

import streamlit as st

from lmf.errors import InputError
from lmf.report.spreadsheet import for_spreadsheet
from lmf.report.words import counted
from lmf.teaching.exercises import sheet
from lmf.teaching.exercises.assignment import LONGEST_NAME, Assignment, students_in
from lmf.teaching.exercises.marks import Marks, described, mark
from lmf.teaching.lessons import GROUPS
from lmf.ui import jobs, session
from lmf.ui.learn import address, frame
from lmf.ui.learn.address import STUDENT, TEACHER
from lmf.ui.text import literal, show_error, show_hint, show_notice
from lmf.ui.widgets import bound

WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
MOST_NAMED = 5
_download = partial(st.download_button, icon=":material/download:", on_click="ignore")


def show_teacher() -> None:
    try:
        assignment = _assignment()
    except InputError as error:
        show_notice(f"This link is damaged. {error.message} Choose the lessons again.")
        address.set_parameters(TEACHER, {})
        assignment = _assignment()
    intro, controls, results = frame.lesson_layout()
    intro.markdown(
        "Choose lessons, and send one link to the class. Each student enters an id, gets their own "
        "numbers and downloads a hand-in file. No accounts are needed. This is **practice, and not "
        "a secure exam**: anyone who opens this page can print the answers."
    )
    with controls:
        _choose(assignment)
    with results.container(border=True):
        _show_link(assignment)
    with results.container(border=True):
        _show_marking(assignment)


def _assignment() -> Assignment:
    return Assignment.read(address.parameters_of(TEACHER))


def _choose(assignment: Assignment) -> None:
    def rename(name: str) -> None:
        address.set_parameters(TEACHER, Assignment.of(name, _assignment().lessons).written)

    def tick(lesson: str, is_chosen: bool) -> None:
        now = _assignment()
        lessons = [*now.lessons, lesson] if is_chosen else [x for x in now.lessons if x != lesson]
        address.set_parameters(TEACHER, Assignment.of(now.name, lessons).written)

    st.text_input(
        "Title",
        placeholder="Week 3",
        max_chars=LONGEST_NAME,
        help="The title determines the numbers. If you change it, every student gets new ones.",
        **bound("assignment title", assignment.name, rename),
    )
    for group, lessons in GROUPS.items():
        st.caption(group if len(lessons) > 1 else "Introduction")
        with st.container(gap=None):
            for lesson in lessons:
                name = lesson.address
                choice = bound(f"set {name}", name in assignment.lessons, partial(tick, name))
                st.checkbox(lesson.title, **choice)


def _show_link(assignment: Assignment) -> None:
    st.markdown("**1. Send the link, or print sheets**")
    if not assignment.lessons:
        show_hint("Choose at least one lesson to get the link.")
        return
    link = address.link_to(STUDENT, assignment.written)
    st.code(link, language=None, wrap_lines=True)
    if urlsplit(link).hostname in ("localhost", "127.0.0.1"):
        st.caption(
            "This link points to the computer on which it is opened, so it works only for students "
            "who run LMF Lab themselves. To get a link to your server, open this page at the "
            "address that the students use."
        )
    elif not session.is_shared():
        st.caption("Start the app with `--shared`, so that each student has their own workspace.")
    with st.container(horizontal=True):
        st.link_button("Open it as a student", link, icon=":material/open_in_new:")
        if st.button("Print sheets and answer key", icon=":material/print:"):
            jobs.hold_redraws()
            _offer_sheets(assignment)


@st.dialog("Print sheets and answer key")
def _offer_sheets(assignment: Assignment) -> None:
    with st.form("students to print for", border=False):
        lines = st.text_area(
            "Student ids, one on each line",
            help="Each id gets the numbers that it gets on the page.",
            placeholder="Leave this empty for one sheet that is the same for everyone.",
        )
        if not st.form_submit_button("Make the sheets"):
            return
    try:
        students = students_in(lines)
    except InputError as error:
        show_error(error)
        return
    st.markdown(f"{counted(len(students) or 1, 'sheet')} to print. Open each file and print it.")
    with st.container(horizontal=True):
        for label, with_answers in (("Sheets", False), ("Answer key", True)):
            html = sheet.to_html(assignment, students, with_answers=with_answers)
            _download(label, html, f"{label.lower().replace(' ', '-')}.html", "text/html")


def _show_marking(assignment: Assignment) -> None:
    st.markdown("**2. Mark the hand-in files**")
    files: Any = st.file_uploader(
        "Drop the class's files here. They are not stored.",
        accept_multiple_files=True,
        max_upload_size=1,
        key="hand-in files",
    )
    if not files:
        return
    try:
        marks = mark([(file.name, file.getvalue()) for file in files], assignment)
    except InputError as error:
        show_error(error)
        return
    if marks.skipped:
        reasons = [
            f"- **{literal(name)}** was skipped. {literal(why)}" for name, why in marks.skipped
        ]
        with st.container(height=220 if len(reasons) > MOST_NAMED else "content", border=False):
            st.warning("\n".join(reasons))
    if marks.hand_ins:
        _show_marks(marks)
    else:
        advice = " To mark the assignment that the files belong to, clear the chosen lessons."
        show_hint("None of these files could be marked." + advice * bool(assignment.lessons))


def _show_marks(marks: Marks) -> None:
    table, mistakes = marks.table(), marks.common_mistakes()
    about = f"{counted(len(table), 'student')} handed in {described(marks.assignment)}."
    st.markdown(f"{literal(about)} Each correct answer is worth one mark.")
    st.dataframe(table, hide_index=True)
    with st.container(horizontal=True):
        _download("Marks for Excel", marks.to_workbook, "marks.xlsx", WORKBOOK, type="primary")
        _download(
            "Marks as CSV",
            for_spreadsheet(table),
            "marks.csv",
            "text/csv",
            help="Excel removes the leading zeros of an id when it opens a CSV file.",
        )
    if len(mistakes):
        st.markdown("**Common mistakes in the final answers**")
        st.dataframe(mistakes, hide_index=True, column_config={"Students": {"width": "small"}})
