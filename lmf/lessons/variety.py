"""The lesson on coverage, diversity and novelty: from most popular to random."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from lmf.explain.formulas import worked_formula
from lmf.lessons import examples
from lmf.lessons.lesson import Example, Field, Lesson, Worked
from lmf.metrics.scoring import Scoring
from lmf.metrics.top_k import TopK
from lmf.metrics.variety import exposure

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
    luck = rng.random(seen.shape)
    top_k = {}
    for blend in BLENDS:
        scores = np.where(seen, -1, (100 - blend) * by_popularity + blend * luck)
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
    accurate = figures["ndcg"] >= ACCURACY_KEPT * curves["ndcg"].iloc[0]
    covered = (figures["item_coverage"] or 0) >= COVERAGE_WANTED
    solved = bool(not LESSON.strayed(example) and covered and accurate)
    items = pd.DataFrame({"item": list(ITEMS), "lists": exposure(top_k)})
    return Worked(formulas, figures, solved, {"curves": curves, "items": items})


LESSON: Lesson = Lesson(
    "coverage",
    "Variety",
    "What do coverage, diversity and novelty cost?",
    f"{USERS} users choose among ten items, and most choose the same few. Each score blends an "
    "item's popularity with luck. **Coverage** is the share of items that anyone is shown, "
    "**diversity** how unlike a list's items are, and **novelty** how few users know them.",
    f"Keep K at 3. Reach an item coverage of {COVERAGE_WANTED:.0%}, and keep "
    f"{ACCURACY_KEPT:.0%} of the NDCG that pure popularity has.",
    "The first steps away from the bestsellers cost little. Later ones cost more and add less.",
    "Random lists win on all three, so none means anything without accuracy beside it. An item "
    "counts as covered even if one user sees it once: Gini shows how even the exposure is.",
    ("item_coverage", "diversity", "novelty"),
    {"blend": Field(20, BLENDS), "k": Field(3, range(2, 6))},
    _work,
    holds={"k": "K"},
)
