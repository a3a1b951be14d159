"""The lesson on LMF itself: a small matrix, fitted with two factors."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.special import expit

from lmf.lessons.lesson import Example, Field, Lesson, Worked, pattern
from lmf.models.logistic.model import LogisticMF

USERS, ITEMS, EPOCHS = "12345", "ABCDEF", 40
PARTS = ("all", "biases", "factors")
# The cell that the formulas follow: user 1 and item C.
_CELL = (0, 2)


@dataclass(frozen=True)
class _Fit:
    confidence: NDArray[np.float64]
    vectors: NDArray[np.float64]
    """Epochs × (users, then items) × (two factors, then the bias)."""


def rows_of(matrix: str) -> list[list[int]]:
    return [[int(digit) for digit in row] for row in matrix.split("-")]


@lru_cache(maxsize=256)
def _fit(matrix: str, alpha: float, regularization: float) -> _Fit:
    # The paper's solver: its random start and short steps make a path that can be followed.
    model = LogisticMF(2, alpha, regularization, EPOCHS, "linear", "adagrad")
    r = np.array(rows_of(matrix), float)
    vectors = [
        np.block(
            [
                [model.user_factors, model.user_bias[:, None]],
                [model.item_factors, model.item_bias[:, None]],
            ]
        )
        for _ in model.fit_epochs(csr_matrix(r))
    ]
    return _Fit(model.confidence_of(r), np.array(vectors, float))


def _work(example: Example) -> Worked:
    r, epoch = np.array(rows_of(example["r"])), example["epoch"]
    if not r.any():
        return Worked([], {}, False, remark="Every cell is 0, so there is nothing to learn from.")
    fit = _fit(example["r"], example["alpha"], example["lambda"])
    users, items = np.split(fit.vectors[epoch - 1], [len(USERS)])
    taste = users[:, :2] @ items[:, :2].T * (example["score"] != "biases")
    user_bias, item_bias = (side[:, 2] * (example["score"] != "factors") for side in (users, items))
    score = taste + user_bias[:, None] + item_bias
    p = expit(score)
    cells = pd.DataFrame(
        {"r": r.ravel(), "confidence": fit.confidence.ravel(), "p": p.ravel()},
        index=pd.MultiIndex.from_product([list(USERS), list(ITEMS)], names=["user", "item"]),
    )
    paths = pd.DataFrame(
        fit.vectors[:epoch, :, :2].reshape(-1, 2),
        pd.MultiIndex.from_product(
            [range(1, epoch + 1), [*USERS, *ITEMS]], names=["epoch", "name"]
        ),
        ["x", "y"],
    ).reset_index()
    paths["kind"] = np.where(paths["name"].isin(list(USERS)), "User", "Item")
    every_point = fit.vectors[..., :2].reshape(-1, 2)
    terms = f"{taste[_CELL]:z.2f} {user_bias[_CELL[0]]:+z.2f} {item_bias[_CELL[1]]:+z.2f}"
    formulas = [
        rf"s_{{1C}} = x_1 \cdot y_C + \beta_1 + \beta_C = {terms} = {score[_CELL]:z.2f}",
        rf"p_{{1C}} = \sigma(s_{{1C}}) = \mathbf{{{p[_CELL]:.2f}}} \qquad c_{{1C}} = \alpha \cdot "
        rf"r_{{1C}} = {example['alpha']} \cdot {r[_CELL]} = {fit.confidence[_CELL]:g}",
    ]
    singled_out = p[_CELL] >= 0.6 and p[0, 3] <= 0.4 and not r[0, 2:4].any()
    solved = bool(not LESSON.strayed(example) and singled_out)
    tables = {
        "cells": cells.reset_index(),
        "paths": paths,
        "extent": pd.DataFrame([every_point.min(0), every_point.max(0)], columns=["x", "y"]),
    }
    return Worked(formulas, {"p": float(p[_CELL])}, solved, tables)


LESSON: Lesson = Lesson(
    "lmf",
    "LMF",
    "How does LMF fill in what it has not seen?",
    "Every cell pulls its probability p down with a weight of 1, and up with its **confidence** "
    "c = α·r. So a 0 is only a weak no: **unknown, not disliked**. Alpha strengthens what was "
    "seen. Lambda shrinks the factors, until only the **biases** are left: how active a user is, "
    "and how popular an item.",
    "User 1 has a 0 for both C and D. Leave those, and end the fit with a p of at least 0.60 "
    "for C and at most 0.40 for D.",
    "Users with like rows get like factors, so two equal zeros can mean opposite things.",
    "p ranks items, but it is no chance of a click: it rises with alpha alone. With too little "
    "lambda the factors learn the zeros by heart, and nothing is left to recommend.",
    (),
    {
        "r": pattern("430000-343000-254010-000453-100340", "[0-9]{6}(-[0-9]{6}){4}"),
        "alpha": Field(1, (0.1, 0.2, 0.5, 1, 2, 5, 10, 20)),
        "lambda": Field(1, (0.01, 0.1, 0.3, 1, 2, 3, 5, 10)),
        "epoch": Field(EPOCHS, range(1, EPOCHS + 1)),
        "score": Field("all", PARTS),
    },
    _work,
    fits_models=True,
    holds={"epoch": "the epoch", "score": "the parts of the score"},
)
