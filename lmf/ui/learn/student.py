"""A student's exercises. The answers are kept in the workspace, so a restart loses none."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import pandas as pd
import streamlit as st

from lmf.errors import InputError
from lmf.teaching.exercises.assignment import (
    LONGEST_NAME,
    MAKERS,
    Assignment,
    answer_key,
    identity,
    tidied,
)
from lmf.teaching.exercises.exercise import LONGEST_ANSWER, Exercise, Question
from lmf.teaching.exercises.hand_in import HandIn
from lmf.teaching.exercises.sheet import INSTRUCTIONS
from lmf.teaching.lessons import LESSONS
from lmf.ui import jobs, session
from lmf.ui.learn import address, frame
from lmf.ui.tab import Latest
from lmf.ui.text import literal, show_error, show_hint, show_table
from lmf.ui.widgets import action, bound
from lmf.workspace.choices import Answer, Stored

_PRACTICE = Assignment.of("Practice", list(MAKERS))
_STUDENT = Latest[str | None]("student id", None)


@dataclass(frozen=True)
class _Work:
    assignment: Assignment
    student: str

    def stored(self, key: str) -> Stored[Answer]:
        return session.workspace().choices.answer(self.assignment.name, identity(self.student), key)

    def change(self, key: str, **changes: Any) -> None:
        self.stored(key).change(lambda old: old if old.final else replace(old, **changes))

    def answers(self) -> dict[str, str]:
        questions = self.assignment.questions(self.student)
        return {key: self.stored(key).get().answer for key in questions}


def show_exercises() -> None:
    try:
        assignment = Assignment.read(address.parameters_of(address.STUDENT))
    except InputError as error:
        show_error(f"This link is damaged. {error.message} Ask your teacher for it again.")
        return
    intro, controls, results = frame.lesson_layout()
    if assignment.lessons:
        session.workspace().choices.homework.set(assignment.written)
    else:
        assignment = _PRACTICE
        intro.markdown(
            "These exercises cover every lesson. For homework, open your teacher's link."
        )
    intro.subheader(literal(assignment.title), anchor=False)
    intro.markdown(
        f"{INSTRUCTIONS} You can try as often as you like. If you ask for the solution after a "
        "wrong answer, that answer becomes final."
    )
    with controls:
        typed, progress = _ask_for_id(), st.container()
        _offer_other_exercises(assignment)
    try:
        work = _Work(assignment, tidied(typed, "The id"))
    except InputError as error:
        with results:
            show_error(error)
        return
    if not work.student:
        with results:
            show_hint(
                "Type your student id and press Enter to get your own numbers. The same id always "
                "gives the same numbers, and brings back the answers that you typed in this "
                "browser."
            )
        return
    with progress:
        _show_progress(work)
    for number, (lesson, exercise) in enumerate(assignment.exercises(work.student).items(), 1):
        with results.container(border=True, gap="small", key=f"exercise-{lesson}"):
            _show_exercise(work, number, lesson, exercise)
    with results:
        _hand_in_button(work, "below")


def _ask_for_id() -> str:
    """A new tab starts with the id that was typed last. After that it keeps its own."""
    stored = session.workspace().choices.student

    def save(student: str) -> None:
        stored.set(student)
        _STUDENT.set(student)

    own = _STUDENT.get()
    _STUDENT.set(shown := stored.get() if own is None else own)
    return st.text_input("Your student id", max_chars=LONGEST_NAME, **bound("student", shown, save))


def _offer_other_exercises(on_show: Assignment) -> None:
    homework = session.workspace().choices.homework.get()
    if homework:
        is_practice = on_show is _PRACTICE
        st.button(
            "Back to the homework" if is_practice else "Practise every lesson",
            icon=":material/swap_horiz:",
            type="tertiary",
            on_click=address.set_parameters,
            args=(address.STUDENT, homework if is_practice else {}),
        )


def _show_progress(work: _Work) -> None:
    questions, answers = work.assignment.questions(work.student), work.answers()
    right = sum(question.is_right(answers[key]) for key, question in questions.items())
    st.progress(right / len(questions), f"Correct answers: {right} of {len(questions)}")
    _hand_in_button(work, "beside")


def _show_exercise(work: _Work, number: int, lesson: str, exercise: Exercise) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(f"**{number}. {LESSONS[lesson].title}**", width="stretch")
        st.button(
            "Read the lesson",
            key=f"read {lesson}",
            icon=":material/school:",
            type="tertiary",
            on_click=address.open_view,
            args=(lesson,),
        )
    st.markdown(exercise.story)
    show_table(pd.DataFrame.from_dict(exercise.cells, orient="index"), header=False)
    for question in exercise.questions:
        _show_question(work, answer_key(lesson, question), question)


def _show_question(work: _Work, key: str, question: Question) -> None:
    stored = work.stored(key)
    state = stored.get()
    asking, feedback = st.columns([2, 3], vertical_alignment="bottom")
    asking.text_input(
        question.prompt,
        max_chars=LONGEST_ANSWER,
        autocomplete="off",
        disabled=state.final,
        **bound(stored.key, state.answer, lambda text: work.change(key, answer=text)),
    )
    if not state.answer.strip():
        return
    with feedback.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if question.is_right(state.answer):
            st.success(f"**Correct.** {question.solution}", icon=":material/check_circle:")
        elif state.final:
            st.info(f"**Solution.** {question.solution}", icon=":material/calculate:")
        else:
            st.warning(question.hint(state.answer), icon=":material/lightbulb:")
            # It asks first, since Tab leads here from the answer, and a key would press a button.
            with st.popover("Show solution", icon=":material/visibility:", type="tertiary"):
                st.caption("After you have seen the solution, you cannot change this answer.")
                final = action("solution", stored.key, lambda: work.change(key, final=True))
                st.button("Make my answer final", **final)


def _hand_in_button(work: _Work, key: str) -> None:
    # A download button here would give a file without the answer that was typed just before.
    if st.button("Hand in", key=f"hand in {key}", type="primary", icon=":material/send:"):
        jobs.hold_redraws()
        _offer_file(work)


@st.dialog("Hand in")
def _offer_file(work: _Work) -> None:
    answers = work.answers()
    hand_in = HandIn(work.assignment, work.student, answers, datetime.now(UTC))
    if not (given := hand_in.answered):
        show_hint(f"There is nothing to hand in, because {work.student} has no answers yet.")
        return
    st.markdown(
        f"You have answered {given} of {len(answers)} questions as **{literal(work.student)}**. "
        "Download the file, and send it to your teacher. This page does not send it."
    )
    st.download_button(
        "Download the hand-in file",
        hand_in.to_bytes(),
        hand_in.file_name,
        "application/json",
        icon=":material/download:",
        type="primary",
        on_click="ignore",
    )
