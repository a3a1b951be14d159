"""A class's hand-in files become a table of marks, each worked out again from the answers."""

import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from lmf.errors import InputError
from lmf.teaching.exercises.assignment import MOST_STUDENTS, Assignment, answer_key, identity
from lmf.teaching.exercises.exercise import NO_HINT
from lmf.teaching.exercises.hand_in import HandIn, read_hand_in
from lmf.teaching.lessons import LESSONS


@dataclass(frozen=True)
class Marks:
    assignment: Assignment
    hand_ins: list[HandIn]
    """One for each student, in the order of their ids."""
    skipped: list[tuple[str, str]]
    """Each file's name, and the reason."""

    @cached_property
    def answers(self) -> pd.DataFrame:
        """A row for each student and question."""
        rows = []
        for one in self.hand_ins:
            for lesson, exercise in self.assignment.exercises(one.student).items():
                for question in exercise.questions:
                    text = one.answers[answer_key(lesson, question)]
                    is_right = question.is_right(text)
                    hint = "" if is_right or not text else question.hint(text)
                    about = (one.student, LESSONS[lesson].title, question.prompt)
                    result = (text, round(question.answer, 3), int(is_right))
                    rows.append((*about, *result, "" if hint == NO_HINT else hint))
        columns = ["Student", "Lesson", "Question", "Answer", "Correct answer", "Mark", "Mistake"]
        return pd.DataFrame(rows, columns=columns)

    def table(self) -> pd.DataFrame:
        """A row for each student, with one mark for each right answer."""
        answers = self.answers
        possible = answers.groupby("Lesson", sort=False).size() // len(self.hand_ins)
        marks = answers.pivot_table("Mark", "Student", "Lesson", "sum", sort=False)
        marks.columns = [f"{lesson} (of {possible[lesson]})" for lesson in marks.columns]
        total = marks.sum(axis=1)
        marks.insert(0, f"Total (of {possible.sum()})", total)
        marks.insert(1, "Percent", (100 * total / possible.sum()).round(1))
        return marks.reset_index()

    def common_mistakes(self) -> pd.DataFrame:
        answers = self.answers
        students = answers[answers["Mistake"] != ""].groupby(["Lesson", "Mistake"])["Student"]
        counts = students.nunique().sort_values(ascending=False, kind="stable")
        return counts.reset_index(name="Students")[["Students", "Lesson", "Mistake"]]

    def to_workbook(self) -> bytes:
        """In a workbook an id such as 007 or =A1 stays text, which a CSV file cannot promise."""
        file = io.BytesIO()
        options = {"in_memory": True}
        with pd.ExcelWriter(file, "xlsxwriter", engine_kwargs={"options": options}) as workbook:
            for name, table in (("Marks", self.table()), ("Answers", self.answers)):
                sheet = workbook.book.add_worksheet(name)
                # By default, text that looks like a formula or a link would become one.
                sheet.add_write_handler(str, type(sheet).write_string)
                table.to_excel(workbook, sheet_name=name, index=False)
                sheet.autofit()
        return file.getvalue()


def mark(files: Sequence[tuple[str, bytes]], assignment: Assignment) -> Marks:
    """If the assignment has no lessons, the one that most of the files belong to is marked."""
    if len(files) > MOST_STUDENTS:
        raise InputError(f"There are {len(files):,} files, and the limit is {MOST_STUDENTS:,}.")
    readable, skipped = [], []
    for name, content in files:
        try:
            readable.append((name, read_hand_in(content)))
        except InputError as error:
            skipped.append((name, error.message))
    if readable and not assignment.lessons:
        ((assignment, _),) = Counter(one.assignment for _, one in readable).most_common(1)
    latest: dict[str, tuple[str, HandIn]] = {}
    readable.sort(key=lambda file: (file[1].answered > 0, file[1].saved), reverse=True)
    for name, one in readable:
        if one.assignment != assignment:
            skipped.append(
                (name, f"It belongs to another assignment: {described(one.assignment)}.")
            )
        elif kept := latest.get(identity(one.student)):
            which = "latest file" if one.answered else "latest file with answers"
            skipped.append((name, f"Only the {which} of {one.student} is marked: {kept[0]}."))
        else:
            latest[identity(one.student)] = (name, one)
    return Marks(assignment, [latest[student][1] for student in sorted(latest)], skipped)


def described(assignment: Assignment) -> str:
    return f"“{assignment.title}” ({'; '.join(LESSONS[one].title for one in assignment.lessons)})"
