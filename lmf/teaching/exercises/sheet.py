"""Exercise sheets and their answer key, as one HTML file to print."""

from collections.abc import Sequence
from pathlib import Path

import jinja2

from lmf.teaching.exercises.assignment import Assignment
from lmf.teaching.exercises.exercise import TOLERANCE, rounded
from lmf.teaching.lessons import LESSONS

# The id whose numbers are on the sheet for a whole class.
COMMON_ID = "class"
INSTRUCTIONS = (
    f"Give each answer with three decimals, or as a fraction. An answer within {TOLERANCE} of the "
    f"exact value is correct, or within {10 * TOLERANCE} for a percentile or an MPR."
)


def to_html(assignment: Assignment, students: Sequence[str], *, with_answers: bool) -> str:
    """Each student starts a new page. With no students, there is one sheet for everyone."""
    source = Path(__file__).with_suffix(".html").read_text("utf-8")
    return jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined).render(
        title=assignment.title + ": answer key" * with_answers,
        sheets=[(one, assignment.exercises(one or COMMON_ID)) for one in students or [""]],
        lessons=LESSONS,
        instructions=INSTRUCTIONS,
        with_answers=with_answers,
        rounded=rounded,
    )
