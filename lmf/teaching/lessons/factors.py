"""The lesson on one score: two factors, the dot product, the biases and the sigmoid."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit

from lmf.teaching.fields import Field
from lmf.teaching.lessons.lesson import Challenge, Example, Figures, Lesson, Worked

REACH = 2
TENTHS = tuple(tenths / 10 for tenths in range(-10 * REACH, 10 * REACH + 1))
LARGEST_SCORE = 2 * REACH**2 + 2 * REACH
_SCORES = np.linspace(-LARGEST_SCORE, LARGEST_SCORE, 97)


def bracketed(number: float, style: str = "g") -> str:
    """For a product or a sum, in which a minus sign needs brackets."""
    text = format(number, f"z{style}")
    return f"({text})" if text.startswith("-") else text


def _work(example: Example) -> Worked:
    x1, x2, y1, y2, user_bias, item_bias = (example[name] for name in LESSON.fields)
    dot = x1 * y1 + x2 * y2
    score = dot + user_bias + item_bias
    p = float(expit(score))
    products = " + ".join(rf"{bracketed(x)} \cdot {bracketed(y)}" for x, y in ((x1, y1), (x2, y2)))
    terms = f"{dot:z.2f} {user_bias:+z.1f} {item_bias:+z.1f}"
    formulas = [
        rf"x_u \cdot y_i = {products} = \mathbf{{{dot:z.2f}}}",
        rf"s = x_u \cdot y_i + \beta_u + \beta_i = {terms} = \mathbf{{{score:z.2f}}}",
        rf"p = \sigma(s) = \frac{{1}}{{1 + e^{{{-score:z.2f}}}}} = \mathbf{{{p:.3f}}}",
    ]
    parts = {
        "Factor 1": x1 * y1,
        "Factor 2": x2 * y2,
        "User bias": user_bias,
        "Item bias": item_bias,
    }
    tables = {
        "parts": pd.DataFrame([*parts.items(), ("Score s", score)], columns=["part", "value"]),
        "curve": pd.DataFrame({"s": [*_SCORES, score], "p": expit([*_SCORES, score])}),
    }
    return Worked(formulas, {"dot": dot, "score": score, "p": p}, tables)


def _challenges(start: Example, was: Figures) -> Iterator[Challenge]:
    corners = [{"x1": x1, "x2": x2} for x1, x2 in product((-REACH, REACH), repeat=2)]
    yield Challenge(
        "Move the user until p is at least 0.90.",
        "The dot product is large when both arrows are long and point in the same direction.",
        lambda _, now: (now["p"] or 0) >= 0.9,
        corners,
    )
    yield Challenge(
        "Move the user until p is at most 0.10.",
        "The dot product is negative when the arrows point in opposite directions.",
        lambda _, now: (now["p"] or 0) <= 0.1,
        corners,
    )
    yield Challenge(
        "Move the user so that the dot product is 0.",
        "When the arrows are at a right angle, or one has no length, only the biases are left.",
        lambda _, now: round(now["dot"] or 0, 2) == 0,
        [{"x1": 0.0, "x2": 0.0}],
    )


LESSON: Lesson = Lesson(
    address="factors",
    title="Factors",
    question="How do factors become a score?",
    idea="Logistic matrix factorization (LMF) describes each user and each item by a few numbers, "
    "called **factors**. Here there are two, so each user and item is an arrow. Their **dot "
    "product** measures how well they match. Two **biases** are added to give the score s, and the "
    "**sigmoid** turns s into a number p between 0 and 1.",
    terms={
        "$u$, $i$": "One user and one item.",
        "$x_u$, $y_i$": "The user's factors and the item's factors. The model learns them. A "
        "factor could stand for calm against loud music, but nobody gives it a meaning.",
        r"$x_u \cdot y_i$": "The dot product: multiply the two first factors, multiply the two "
        "second factors, and add the results.",
        r"$\beta_u$, $\beta_i$": "The biases (beta). They say how active the user is with any "
        "item, and how popular the item is with any user.",
        "$s$": "The score. A user's list is sorted by it.",
        r"$\sigma$, $e$, $p$": "The sigmoid function (sigma), the constant 2.718…, and the "
        "sigmoid's result. A score of 0 gives a p of 0.5.",
    },
    misleads="The user's bias adds the same amount to every item, so it changes p but never the "
    "order of that user's list. The sigmoid does not change the order either.",
    fields={
        "x1": Field(1.0, TENTHS),
        "x2": Field(-0.5, TENTHS),
        "y1": Field(1.2, TENTHS),
        "y2": Field(1.0, TENTHS),
        "user_bias": Field(-0.5, TENTHS),
        "item_bias": Field(0.3, TENTHS),
    },
    work=_work,
    challenges=_challenges,
    holds={
        "y1": "the item's factors",
        "y2": "the item's factors",
        "user_bias": "the biases",
        "item_bias": "the biases",
    },
)
