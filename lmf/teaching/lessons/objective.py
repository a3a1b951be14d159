"""The lesson on LMF's objective: each of its terms, and plain gradient steps on it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from lmf.teaching.fields import Field, matrix, rows_of
from lmf.teaching.lessons.factors import bracketed
from lmf.teaching.lessons.lesson import Challenge, Example, Figures, Lesson, Worked

Array = NDArray[np.float64]
USERS, ITEMS, MOST_UPDATES = "12", "ABC", 12
RATES = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1)
SIDES = ("users", "items")
# A row for each user or item: two factors, then the bias.
FIRST_USERS = np.array([[1, 0, 0], [0, 1, 0]], float)
FIRST_ITEMS = np.array([[0.5, -1, 0], [-1, 0.5, 0], [-0.5, -0.5, 0]])


@dataclass(frozen=True)
class _Point:
    confidence: Array
    regularization: float
    users: Array
    items: Array

    @cached_property
    def scores(self) -> Array:
        return self.users[:, :2] @ self.items[:, :2].T + self.users[:, 2:] + self.items[:, 2]

    @property
    def terms(self) -> Array:
        return self.confidence * self.scores - (1 + self.confidence) * np.logaddexp(0, self.scores)

    @property
    def residuals(self) -> Array:
        return self.confidence - (1 + self.confidence) * expit(self.scores)

    @property
    def squares(self) -> tuple[float, float]:
        return (self.users[:, :2] ** 2).sum(), (self.items[:, :2] ** 2).sum()

    @property
    def prior(self) -> float:
        return -self.regularization / 2 * sum(self.squares)

    @property
    def objective(self) -> float:
        return float(self.terms.sum() + self.prior)

    def seen_from(self, side: str) -> tuple[Array, Array, Array]:
        """Its own vectors, those of the other side, and the residuals with a row for each own."""
        if side == "users":
            return self.users, self.items, self.residuals
        return self.items, self.users, self.residuals.T

    def gradient(self, side: str) -> Array:
        own, other, g = self.seen_from(side)
        return np.column_stack([g @ other[:, :2] - self.regularization * own[:, :2], g.sum(axis=1)])

    def updated(self, side: str, rate: float) -> "_Point":
        moved = self.seen_from(side)[0] + rate * self.gradient(side)
        return replace(self, users=moved) if side == "users" else replace(self, items=moved)


def _path(example: Example) -> list[_Point]:
    confidence = example["alpha"] * np.array(rows_of(example["r"]), float)
    points = [_Point(confidence, example["lambda"], FIRST_USERS, FIRST_ITEMS)]
    for update in range(example["updates"]):
        points.append(points[-1].updated(SIDES[update % 2], example["rate"]))
    return points


def _vector(factors: Array) -> str:
    return rf"\begin{{pmatrix}} {factors[0]:z.2f} \\ {factors[1]:z.2f} \end{{pmatrix}}"


def _objective_formulas(point: _Point, example: Example) -> list[str]:
    c, s = point.confidence[0, 0], bracketed(point.scores[0, 0], ".2f")
    likelihood = point.terms.sum()
    squares = " + ".join(f"{square:.2f}" for square in point.squares)
    return [
        rf"c_{{1A}} = \alpha \cdot r_{{1A}} = {example['alpha']} \cdot {example['r'][0]} = {c:g}",
        rf"\ell_{{1A}} = c s - (1 + c) \ln(1 + e^s) = {c:g} \cdot {s} - {1 + c:g} \ln(1 + "
        rf"e^{{{point.scores[0, 0]:z.2f}}}) = {point.terms[0, 0]:z.2f}",
        rf"\text{{Log likelihood}} = \textstyle\sum \ell = "
        rf"{' '.join(f'{term:+z.2f}' for term in point.terms.flat)} = {likelihood:z.2f}",
        rf"\text{{Log prior}} = -\tfrac{{\lambda}}{{2}} \left(\textstyle\sum \lVert x_u \rVert^2 + "
        rf"\sum \lVert y_i \rVert^2\right) = -\tfrac{{{point.regularization}}}{{2}} ({squares}) = "
        rf"{point.prior:z.2f}",
        rf"J = {likelihood:z.2f} {point.prior:+z.2f} = \mathbf{{{point.objective:z.2f}}}",
    ]


def _update_formulas(point: _Point, side: str, rate: float) -> list[str]:
    """For the first user or the first item."""
    own, other, g = point.seen_from(side)
    name, bias, general = {
        "users": ("x_1", r"\beta_1", r"\sum_i g_{1i} \, y_i"),
        "items": ("y_A", r"\beta_A", r"\sum_u g_{uA} \, x_u"),
    }[side]
    gradient, after = point.gradient(side)[0], point.updated(side, rate).seen_from(side)[0][0]
    pulls = " ".join(
        f"{weight:+z.2f} {_vector(row)}" for weight, row in zip(g[0], other, strict=True)
    )
    return [
        rf"\frac{{\partial J}}{{\partial {name}}} = \textstyle{general} - \lambda {name} = "
        rf"{pulls.lstrip('+')} - {point.regularization} {_vector(own[0])} = {_vector(gradient)}",
        rf"{name} \leftarrow {name} + \eta \frac{{\partial J}}{{\partial {name}}} = "
        rf"{_vector(own[0])} + {rate} {_vector(gradient)} = {_vector(after)}",
        rf"{bias} \leftarrow {bias} + \eta \textstyle\sum g = {own[0, 2]:z.2f} + {rate} \cdot "
        rf"{bracketed(gradient[2], '.2f')} = {after[2]:z.2f}",
    ]


def _work(example: Example) -> Worked:
    path, side, rate = _path(example), SIDES[example["updates"] % 2], example["rate"]
    point, following = path[-1], path[-1].updated(side, rate)
    columns = {
        "r": np.array(rows_of(example["r"])),
        "c": point.confidence,
        "s": point.scores,
        "p": expit(point.scores),
        "ℓ": point.terms,
        "g": point.residuals,
    }
    cells = pd.DataFrame(
        {name: values.ravel() for name, values in columns.items()},
        [user + item for user in USERS for item in ITEMS],
    )
    now, then = (np.vstack([one.users, one.items])[:, :2] for one in (point, following))
    vectors = pd.DataFrame(np.hstack([now, then]), columns=["x", "y", "next_x", "next_y"]).assign(
        name=[*USERS, *ITEMS], kind=["User"] * len(USERS) + ["Item"] * len(ITEMS)
    )
    values = [one.objective for one in path]
    tables = {
        "cells": cells,
        "vectors": vectors,
        "progress": pd.DataFrame(
            enumerate([*values, following.objective]), columns=["updates", "J"]
        ),
        "update": pd.DataFrame({"side": side, "formula": _update_formulas(point, side, rate)}),
    }
    figures: Figures = {
        "likelihood": point.terms.sum(),
        "prior": point.prior,
        "objective": point.objective,
        "change": values[-1] - values[-2:][0],
    }
    return Worked(_objective_formulas(point, example), figures, tables)


def _challenges(start: Example, was: Figures) -> Iterator[Challenge]:
    edits = [{"rate": rate, "updates": 2} for rate in RATES]
    target = np.floor(10 * max(_path(start | edit)[-1].objective for edit in edits)) / 10
    first = _path(start)[0].objective
    yield Challenge(
        "Find a learning rate at which one update of the users and one of the items raise J to "
        f"{target:.1f} or more.".replace("-", "−"),
        "Each update moves in the direction of the gradient. With a low learning rate J rises "
        "slowly. With too high a rate, a step goes past the maximum.",
        lambda example, now: example["updates"] == 2 and now["objective"] >= target > first,
        edits,
    )
    yield Challenge(
        "Find a learning rate at which an update lowers J.",
        "The gradient gives the best direction only for a short step. A long step can go past "
        "the maximum.",
        lambda _, now: (now["change"] or 0) < 0,
        [{"rate": RATES[-1], "updates": updates} for updates in range(1, MOST_UPDATES + 1)],
    )


LESSON: Lesson = Lesson(
    address="objective",
    title="Objective",
    question="What does LMF maximise, and how?",
    idea="LMF looks for the factors with the highest **objective** J, which has two parts. The "
    "**log likelihood** rewards a high p in the cells with plays, in proportion to their "
    "**confidence**, and a low p in every cell with a weight of 1. The **log prior** penalises "
    "long factor vectors. Training updates the users and the items in turn, in the direction "
    "of the **gradient**.",
    terms={
        r"$r$, $\alpha$, $c$": r"The number of plays, the weight of one play (alpha), and the "
        r"confidence $c = \alpha r$. Cell 1A belongs to user 1 and item A.",
        "$s$, $p$": r"The score $x_u \cdot y_i + \beta_u + \beta_i$ from the factors and the "
        "biases, and its sigmoid.",
        r"$\ell$": r"One cell's part of the log likelihood. It equals $c \ln p + \ln(1 - p)$, "
        "where ln is the natural logarithm.",
        r"$\lambda$, $\lVert x \rVert^2$": "The strength of the prior (lambda), also called "
        "regularization, and the sum of a vector's squared factors. The biases have no prior.",
        "$g$": "The value $c - (1 + c) p$. It is positive when the cell's score should rise, and "
        "negative when it should fall.",
        r"$\partial J / \partial x$, $\eta$": "The gradient, which is the direction in which J "
        "rises fastest, and the learning rate (eta), which sets the length of a step.",
    },
    misleads="J measures the fit to the training data, so a higher J does not always give better "
    "lists. This lesson takes plain gradient steps. The paper adapts the step length with AdaGrad, "
    "and the Train page takes Newton steps by default. All three maximise the same J.",
    fields={
        "r": matrix("310-012"),
        "alpha": Field(2, (0.5, 1, 2, 5)),
        "lambda": Field(1, (0, 0.5, 1, 2)),
        "rate": Field(0.1, RATES),
        "updates": Field(0, range(MOST_UPDATES + 1)),
    },
    work=_work,
    challenges=_challenges,
    holds={"r": "the plays", "alpha": "alpha", "lambda": "lambda"},
)
