"""The lesson on LMF itself: a small matrix, fitted with two factors."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.special import expit

from lmf.models.logistic.model import LogisticMF
from lmf.teaching.fields import Field, matrix, rows_of
from lmf.teaching.lessons.lesson import Challenge, Example, Figures, Lesson, Worked

USERS, ITEMS, EPOCHS = "12345", "ABCDEF", 40
PARTS = ("all", "biases", "factors")
# The cell that the formulas follow: user 1 and item C.
_CELL = (0, 2)


@dataclass(frozen=True)
class _Fit:
    confidence: NDArray[np.float64]
    vectors: NDArray[np.float64]
    """Epochs × (users, then items) × (two factors, then the bias)."""


@lru_cache(maxsize=256)
def _fit(cells: str, alpha: float, regularization: float) -> _Fit:
    # The paper's solver: its random start and short steps make a path that can be followed.
    model = LogisticMF(2, alpha, regularization, EPOCHS, "linear", "adagrad")
    r = np.array(rows_of(cells), float)
    vectors = []
    for _ in model.fit_epochs(csr_matrix(r)):
        users = np.column_stack([model.user_factors, model.user_bias])
        items = np.column_stack([model.item_factors, model.item_bias])
        vectors.append(np.vstack([users, items]))
    return _Fit(model.confidence_of(r), np.array(vectors, float))


def _work(example: Example) -> Worked:
    r, epoch = np.array(rows_of(example["r"])), example["epoch"]
    if not r.any():
        return Worked([], {}, remark="Every cell is 0, so there is nothing to learn from.")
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
    cells["target"] = cells["confidence"] / (1 + cells["confidence"])
    paths = pd.DataFrame(
        fit.vectors[:epoch, :, :2].reshape(-1, 2),
        pd.MultiIndex.from_product(
            [range(1, epoch + 1), [*USERS, *ITEMS]], names=["epoch", "name"]
        ),
        ["x", "y"],
    ).reset_index()
    paths["kind"] = np.where(paths["name"].isin(list(USERS)), "User", "Item")
    terms = f"{taste[_CELL]:z.2f} {user_bias[_CELL[0]]:+z.2f} {item_bias[_CELL[1]]:+z.2f}"
    formulas = [
        rf"s_{{1C}} = x_1 \cdot y_C + \beta_1 + \beta_C = {terms} = {score[_CELL]:z.2f}",
        rf"p_{{1C}} = \sigma(s_{{1C}}) = \mathbf{{{p[_CELL]:.2f}}}",
        rf"c_{{1C}} = \alpha \cdot r_{{1C}} = "
        rf"{example['alpha']} \cdot {r[_CELL]} = {fit.confidence[_CELL]:g}",
    ]
    reach = pd.DataFrame({"reach": [np.abs(fit.vectors[epoch - 1 :, :, :2]).max()]})
    tables = {"cells": cells.reset_index(), "paths": paths, "reach": reach}
    return Worked(formulas, {item: float(p[0, ITEMS.index(item)]) for item in "CD"}, tables)


def _telling_apart(high: str, low: str) -> Challenge:
    def is_met(example: Example, p: Figures) -> bool:
        is_whole_fit = example["epoch"] == EPOCHS and example["score"] == "all"
        apart = (p.get(high) or 0) >= 0.6 and (p.get(low) or 0) <= 0.4
        return is_whole_fit and example["r"][2:4] == "00" and apart

    matrices = (LESSON.opening["r"], "430000-340300-250410-004053-103040")
    return Challenge(
        f"Keep user 1's plays of C and D at 0. At epoch {EPOCHS}, with factors and biases, reach "
        f"a p of at least 0.60 for {high} and at most 0.40 for {low}.",
        "Users with similar rows get similar factors. So two cells that are both 0 can get very "
        "different scores.",
        is_met,
        [LESSON.opening | {"r": r, "alpha": 2, "lambda": 2} for r in matrices],
    )


LESSON: Lesson = Lesson(
    address="lmf",
    title="Fitting LMF",
    question="How does LMF score the cells that are 0?",
    idea="LMF gives each cell a number p between 0 and 1. Training moves p towards 0 with a weight "
    "of 1, and towards 1 with a weight of c = α·r, the **confidence** in the cell's r plays. The "
    "two balance at the cell's **target**, c / (1 + c). "
    "So a 0 is only weak evidence: it means **unknown, not disliked**. A "
    "higher alpha gives the observed cells more weight. A higher lambda shrinks the factors, until "
    "only the **biases** are left: how active a user is, and how popular an item is.",
    misleads="p is a ranking score. It is not the probability of a click: a higher alpha raises "
    "it with no new data. With too low a lambda the model overfits. It memorises which cells are "
    "empty, gives them all a p near 0, and has nothing left to recommend.",
    fields={
        "r": matrix("430000-343000-254010-000453-100340"),
        "alpha": Field(1, (0.1, 0.2, 0.5, 1, 2, 5, 10, 20)),
        "lambda": Field(1, (0.01, 0.1, 0.3, 1, 2, 3, 5, 10)),
        "epoch": Field(EPOCHS, range(1, EPOCHS + 1)),
        "score": Field("all", PARTS),
    },
    work=_work,
    challenges=lambda *_: (_telling_apart("C", "D"), _telling_apart("D", "C")),
    fits_models=True,
)
