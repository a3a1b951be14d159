"""The file that a student hands in. It holds the typed answers, and no marks."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime

from lmf.errors import InputError
from lmf.teaching.exercises.assignment import VERSION, Assignment, tidied
from lmf.teaching.exercises.exercise import LONGEST_ANSWER

FORMAT, MOST_BYTES = "LMF Lab hand-in", 50_000

# Half a surrogate pair is legal in JSON, but cannot be written to a page or a file.
_TYPED = re.compile(rf"[^\ud800-\udfff]{{0,{LONGEST_ANSWER}}}")


@dataclass(frozen=True)
class HandIn:
    assignment: Assignment
    student: str
    answers: dict[str, str]
    saved: datetime

    @property
    def file_name(self) -> str:
        return re.sub(r"\W+", "-", f"{self.assignment.title} {self.student}").strip("-") + ".json"

    @property
    def answered(self) -> int:
        return sum(bool(text.strip()) for text in self.answers.values())

    def to_bytes(self) -> bytes:
        content = {
            "format": FORMAT,
            "version": VERSION,
            "title": self.assignment.name,
            "lessons": self.assignment.lessons,
            "student": self.student,
            "saved": self.saved.isoformat(),
            "answers": self.answers,
        }
        return json.dumps(content, ensure_ascii=False, indent=1).encode()


def read_hand_in(content: bytes) -> HandIn:
    if len(content) > MOST_BYTES:
        raise InputError("It is too large to be a hand-in file.")
    try:
        found = json.loads(content)
    except (ValueError, RecursionError):
        raise InputError("It is damaged, or it is not a hand-in file.") from None
    if not isinstance(found, dict) or found.get("format") != FORMAT:
        raise InputError("It is not a hand-in file.")
    if found.get("version") != VERSION:
        raise InputError(
            "It comes from a release of LMF Lab whose exercises have different numbers."
        )
    damaged = InputError("It is damaged: a part is missing or has been changed.")
    match found:
        case {
            "title": str(title),
            "lessons": list(lessons),
            "student": str(student),
            "saved": str(saved),
            "answers": dict(answers),
        } if all(isinstance(text, str) for text in [*lessons, *answers.values()]):
            assignment, student = Assignment.of(title, lessons), tidied(student, "The id")
        case _:
            raise damaged
    try:
        time = datetime.fromisoformat(saved).astimezone(UTC)
    except (ValueError, OverflowError):
        raise damaged from None
    is_whole = student and lessons and answers.keys() == assignment.questions(student).keys()
    if not is_whole or not all(map(_TYPED.fullmatch, answers.values())):
        raise damaged
    return HandIn(assignment, student, answers, time)
