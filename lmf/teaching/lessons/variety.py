"""The lesson on coverage, diversity and novelty: from most popular to random."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from lmf.explain.formulas import worked_formula
from lmf.metrics.scoring import Scoring
from lmf.metrics.top_k import TopK
from lmf.metrics.variety import exposure
from lmf.teaching import examples
from lmf.teaching.fields import Field
from lmf.teaching.lessons.lesson import Challenge, Example, Figures, Lesson, Worked

ITEMS, USERS, BLENDS = "ABCDEFGHIJ", 200, range(0, 101, 10)
KEYS = ("ndcg", "item_coverage", "diversity", "novelty")
COVERAGE_WANTED, ACCURACY_KEPT = 0.8, 0.9


@cache
def _blends() -> dict[int, TopK]:
    rng = np.random.default_rng(0)
    chosen = examples.draw(examples.tastes(USERS, len(ITEMS), 1, 1, 1.8), 3, rng)
    fold = examples.leaving_one_out(chosen, len(ITEMS), ITEMS)
    seen = examples.cells(chosen[:, 1:], len(ITEMS))
    by_popularity = np.argsort(np.argsort(fold.item_popularity)) / (len(ITEMS) - 1)
    noise = rng.random(seen.shape)
    top_k = {}
    for blend in BLENDS:
        scores = np.where(seen, -1, (100 - blend) * by_popularity + blend * noise)
        orders = np.argsort(-scores, axis=1)[:, :-2]
        top_k[blend] = examples.judge(fold, np.array(list(ITEMS))[orders].tolist())
    return top_k


def _top_k(blend: int, k: int) -> TopK:
    return replace(_blends()[blend], scoring=Scoring(k))


@cache
def _curves(k: int) -> pd.DataFrame:
    rows = [{"blend": blend, **examples.figures_of(_top_k(blend, k), KEYS)} for blend in BLENDS]
    return pd.DataFrame(rows)


def _work(example: Example) -> Worked:
    top_k, curves = _top_k(example["blend"], example["k"]), _curves(example["k"])
    figures = examples.figures_of(top_k, KEYS)
    formulas = [
        *examples.formulas_of(top_k, ["item_coverage"]),
        *(
            rf"\text{{User 1's }}{worked_formula(top_k, 0, key)}"
            for key in ("diversity", "novelty")
        ),
    ]
    items = pd.DataFrame({"item": list(ITEMS), "lists": exposure(top_k)})
    return Worked(formulas, figures, {"curves": curves, "items": items})


def _challenges(start: Example, was: Figures) -> Iterator[Challenge]:
    curves, edits = _curves(start["k"]), [{"blend": blend} for blend in BLENDS]
    enough = ACCURACY_KEPT * curves["ndcg"].iloc[0]
    yield Challenge(
        f"Reach an item coverage of {COVERAGE_WANTED:.0%}, and keep {ACCURACY_KEPT:.0%} of the "
        "NDCG that the lists have with no randomness.",
        "A little randomness raises coverage a lot, and lowers accuracy only a little. More "
        "randomness lowers accuracy further, and adds less coverage.",
        lambda _, now: (now["item_coverage"] or 0) >= COVERAGE_WANTED and now["ndcg"] >= enough,
        edits,
    )
    explanation = "Randomness raises coverage and novelty, but it lowers accuracy."
    least = curves["blend"][curves["item_coverage"] == 1].min()
    yield Challenge(
        "Find the least randomness at which item coverage is 100%.",
        explanation,
        lambda example, _: example["blend"] == least,
        edits,
    )
    yield Challenge(
        "Find the randomness that gives the highest NDCG.",
        explanation,
        lambda _, now: now["ndcg"] == curves["ndcg"].max(),
        edits,
    )


LESSON: Lesson = Lesson(
    address="coverage",
    title="Coverage, variety",
    question="What do coverage, diversity and novelty cost in accuracy?",
    idea=f"{USERS} users choose among ten items, and most of them choose the same few. Each score "
    "mixes an item's popularity with a random number. **Coverage** is the share of the items that "
    "are shown to anyone. **Diversity** measures how different the items of one list are. "
    "**Novelty** is high when few users know the listed items.",
    misleads="Random lists score highest on all three, so always read them beside an accuracy "
    "metric. An item counts as covered even if only one user sees it. Gini shows how evenly the "
    "items are shown.",
    metrics=("item_coverage", "diversity", "novelty"),
    fields={"blend": Field(20, BLENDS), "k": Field(3, range(2, 6))},
    work=_work,
    challenges=_challenges,
    holds={"k": "K"},
)
