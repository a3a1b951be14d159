"""The first lesson: implicit feedback, the three parts of a split, and a top-K list."""

from collections.abc import Iterator

import pandas as pd

from lmf.teaching.examples import figures_of, formulas_of, judge_one
from lmf.teaching.fields import Field, matrix, rows_of
from lmf.teaching.lessons.fitting import ITEMS, USERS
from lmf.teaching.lessons.lesson import Challenge, Example, Figures, Lesson, Worked

TRAIN, VALIDATION, TEST, UNKNOWN = PARTS = ("train", "validation", "test", "unknown")
# Each user's held-out item. They are fixed, so that an edit does not draw another split.
HELD_OUT = {VALIDATION: "EFABD", TEST: "CABFF"}


def _part(row: int, item: str, r: int) -> str:
    held = (stage for stage, items in HELD_OUT.items() if items[row] == item)
    return next(held, TRAIN) if r else UNKNOWN


def _work(example: Example) -> Worked:
    stage, k = example["stage"], example["k"]
    cells = pd.DataFrame(
        [
            (USERS[row], item, r, _part(row, item, r))
            for row, plays in enumerate(rows_of(example["r"]))
            for item, r in zip(ITEMS, plays, strict=True)
        ],
        columns=["user", "item", "r", "part"],
    )
    cells["seen"] = cells["part"].isin([TRAIN, VALIDATION] if stage == TEST else [TRAIN])
    own = cells[cells["user"] == USERS[0]]
    own = own.assign(score=own["item"].map(cells.groupby("item")["seen"].sum()))
    ranked = own[~own["seen"]].sort_values("score", ascending=False, kind="stable")
    ranked = ranked.assign(position=range(1, len(ranked) + 1), held_out=ranked["part"] == stage)
    held_out = dict.fromkeys(ranked["item"][ranked["held_out"]], 1)
    top_k = judge_one("".join(ranked["item"]), held_out, k=k)
    top = ", ".join(ranked["item"][:k])
    formulas = [rf"\text{{User 1's top {k}}} = \text{{{top}}}", *formulas_of(top_k, ["recall"])]
    remark = (
        f"User 1 has no plays of {HELD_OUT[stage][0]}, so nothing is held out for {stage}, and the "
        "list cannot be evaluated."
    )
    tables = {"cells": cells, "ranked": ranked}
    return Worked(formulas, figures_of(top_k, ["recall"]), tables, "" if held_out else remark)


def _challenges(start: Example, was: Figures) -> Iterator[Challenge]:
    stage, own = start["stage"], start["r"][: len(ITEMS)]
    wanted = HELD_OUT[stage][0]

    def challenge(verb: str, recall: int) -> Challenge:
        others = "".join(str(int((item == wanted) == recall)) for item in ITEMS)
        return Challenge(
            f"Change only the plays of users 2 to 5, so that user 1's {stage} item {wanted} {verb} "
            "the top K.",
            f"The model never saw that user 1 played {wanted}. It made the list from the cells "
            "that it trains on, and the held-out cell was used only to check the list.",
            lambda example, now: example["r"].startswith(own) and now["recall"] == recall,
            [{"r": "-".join([own, *[others] * (len(USERS) - 1)])}],
        )

    yield challenge("enters", 1)
    yield challenge("leaves", 0)


LESSON: Lesson = Lesson(
    address="start",
    title="Start here",
    question="What does a recommender learn from, and how is it tested?",
    idea="Five users have played six songs. Such a record of what people did is **implicit "
    "feedback**. A 0 means **unknown**, and not disliked: the user may never have seen the song. "
    "We hide some of the plays, let a model learn from the rest, and check whether its **top-K "
    "list** finds the hidden ones. The model here is the simplest: it ranks songs by popularity.",
    terms={
        "Implicit feedback": "What users did, such as plays, clicks or purchases. Unlike a "
        "rating, it never says that a user disliked an item.",
        "Top-K list": "The K items with the highest scores for one user. Items that the model "
        "knows the user already has are left out.",
        "Train": "The part of the data that the model learns from.",
        "Validation": "A hidden part that is used to compare models and to choose their settings. "
        "You may use it many times.",
        "Test": "A second hidden part, which is used once for the final figure. For it, the model "
        "learns from train and validation together.",
        "Held-out item, hit": "A held-out item is one that is hidden from the model. It is a hit "
        "if it is in the user's top K. Recall is the share of the held-out items that are hits.",
    },
    misleads="A listed item that the user has not played counts as wrong, though the user might "
    "like it. If you choose settings by their test figure, that figure will be too high.",
    fields={
        "r": matrix("521030-402301-134020-210502-302104"),
        "k": Field(2, range(1, 4)),
        "stage": Field(VALIDATION, tuple(HELD_OUT)),
    },
    work=_work,
    challenges=_challenges,
    holds={"k": "K"},
    modes=("stage",),
)
