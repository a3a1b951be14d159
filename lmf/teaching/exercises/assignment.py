"""A teacher's choice of lessons, and each student's numbers for it."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from random import Random

from lmf.errors import InputError
from lmf.teaching.exercises import audiences, lists, model, splits
from lmf.teaching.exercises.exercise import Exercise, Question

# Raise it when a change gives a student other numbers: earlier hand-ins cannot be marked then.
VERSION = 1
LONGEST_NAME, MOST_STUDENTS = 60, 1000
MAKERS: dict[str, Callable[[Random], Exercise]] = {
    "start": splits.start,
    "factors": model.factors,
    "objective": model.objective,
    "lmf": model.fitting,
    "precision": lists.precision,
    "ndcg": lists.ndcg,
    "map": lists.map_mrr_auc,
    "hr": audiences.hit_rates,
    "chr": lists.rated_hits,
    "mpr": lists.mpr,
    "coverage": audiences.variety,
    "churn": audiences.reactions,
    "backtest": splits.backtest,
    "pitfalls": splits.pitfalls,
}


def tidied(text: str, what: str) -> str:
    """A name or an id, with single spaces."""
    text = " ".join(text.split())
    if len(text) > LONGEST_NAME:
        raise InputError(f"{what} is longer than {LONGEST_NAME} characters.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in text):
        raise InputError(f"{what} holds a character that cannot be shown.")
    return text


def identity(student: str) -> str:
    """Equal for ids that differ only in capitals, which a phone's keyboard adds by itself."""
    return unicodedata.normalize("NFKC", student).casefold()


def students_in(lines: str) -> list[str]:
    """One id a line, each once."""
    ids = filter(None, (tidied(line, "An id") for line in lines.splitlines()))
    students = list({identity(student): student for student in ids}.values())
    if len(students) > MOST_STUDENTS:
        raise InputError(f"There are {len(students):,} ids, and the limit is {MOST_STUDENTS:,}.")
    return students


@dataclass(frozen=True)
class Assignment:
    name: str
    lessons: tuple[str, ...]

    @classmethod
    def of(cls, name: str, lessons: Sequence[str]) -> "Assignment":
        if unknown := [lesson for lesson in lessons if lesson not in MAKERS]:
            raise InputError(f"There is no lesson called {unknown[0][:LONGEST_NAME]!r}.")
        return cls(tidied(name, "The title"), tuple(one for one in MAKERS if one in lessons))

    @classmethod
    def read(cls, address: Mapping[str, str]) -> "Assignment":
        return cls.of(
            address.get("title", ""), list(filter(None, address.get("set", "").split(",")))
        )

    @property
    def written(self) -> dict[str, str]:
        """For an address. The lessons come last, so that a link does not end in punctuation."""
        parameters = {"title": self.name, "set": ",".join(self.lessons)}
        return {name: text for name, text in parameters.items() if text}

    @property
    def title(self) -> str:
        return self.name or "Exercises"

    def exercises(self, student: str) -> dict[str, Exercise]:
        seed = f"{self.name}\n{identity(student)}"
        return {lesson: _draw(lesson, seed) for lesson in self.lessons}

    def questions(self, student: str) -> dict[str, Question]:
        """By the key under which an answer is stored."""
        return {
            answer_key(lesson, question): question
            for lesson, exercise in self.exercises(student).items()
            for question in exercise.questions
        }


def answer_key(lesson: str, question: Question) -> str:
    return f"{lesson}.{question.name}"


@lru_cache(maxsize=4096)
def _draw(lesson: str, seed: str) -> Exercise:
    """Numbers with which no common mistake gives the right answer, or that of another mistake."""
    rng = Random(f"{lesson}\n{seed}")
    while True:
        exercise = MAKERS[lesson](rng)
        if all(question.tells_mistakes_apart for question in exercise.questions):
            return exercise
