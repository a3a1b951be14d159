"""Made-up data, small enough to work out at once."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lmf.data.fold import Fold
from lmf.data.interactions import Interactions
from lmf.explain.formulas import worked_formula
from lmf.metrics.registry import measure
from lmf.metrics.scoring import Scoring
from lmf.metrics.top_k import TopK
from lmf.ranking.imported import import_lists

Ratings = Mapping[str, float]


def fold_from(train: NDArray[Any], held_out: NDArray[Any], items: Sequence[str] = ()) -> Fold:
    """From two users × items arrays of r, with no cell in both."""
    r = train.astype(float) + held_out
    user, item = (codes.astype(np.int32) for codes in np.nonzero(r))
    user_ids, numbers = (pd.Index([f"{n:04}" for n in range(size)]) for size in r.shape)
    item_ids = pd.Index(list(items)) if items else numbers
    data = Interactions(user_ids, item_ids, user, item, r[user, item], r[user, item], kind="rating")
    is_held_out = held_out[user, item] > 0
    return Fold.of(data, ~is_held_out, is_held_out)


def judge(fold: Fold, orders: Sequence[Sequence[str]], **scoring: Any) -> TopK:
    """Each user's order of all their candidates, so that MPR applies too."""
    users = zip(fold.data.user_ids, orders, strict=True)
    rows = [(user, item, place) for user, items in users for place, item in enumerate(items)]
    rankings, _ = import_lists(pd.DataFrame(rows, columns=["user", "item", "rank"]), fold)
    lengths = np.array([len(items) for items in orders], np.int32)
    whole = replace(rankings, candidates=lengths, midrank=rankings.position.astype(float))
    return TopK(whole, Scoring(**scoring))


def judge_letters(
    orders: Sequence[str], held_out: Sequence[Ratings], train: Sequence[Ratings], **scoring: Any
) -> TopK:
    items = sorted(set().union(*orders, *held_out, *train))
    seen, hidden = (
        np.array([[own.get(item, 0) for item in items] for own in part])
        for part in (train, held_out)
    )
    return judge(fold_from(seen, hidden, items), [list(one) for one in orders], **scoring)


def judge_one(order: str, held_out: Ratings, **scoring: Any) -> TopK:
    # One training item keeps the user in the data when nothing is held out.
    return judge_letters([order], [held_out], [{"seen": 1}], **scoring)


def figures_of(top_k: TopK, keys: Sequence[str]) -> dict[str, float | None]:
    return {key: measure(top_k, key).value for key in keys}


def formulas_of(top_k: TopK, keys: Sequence[str]) -> list[str]:
    """For the first user."""
    return [line for key in keys if (line := worked_formula(top_k, 0, key))]


def draw(weights: NDArray[np.float64], each: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """For each row, `each` distinct columns by their weights, in a random order."""
    chosen = np.argsort(rng.exponential(size=weights.shape) / weights, axis=1)[:, :each]
    return rng.permuted(chosen, axis=1)


def cells(columns: NDArray[np.int64], width: int) -> NDArray[np.bool_]:
    """A row of marks for each row of columns."""
    marked = np.zeros((len(columns), width), bool)
    np.put_along_axis(marked, columns, True, axis=1)
    return marked


def leaving_one_out(chosen: NDArray[np.int64], width: int, items: Sequence[str] = ()) -> Fold:
    """Each row's first column is held out."""
    return fold_from(cells(chosen[:, 1:], width), cells(chosen[:, :1], width), items)


def tastes(users: int, items: int, kinds: int, pull: float, tail: float) -> NDArray[np.float64]:
    """Weights: popularity falls as rank^−tail, and a user's own kind weighs `pull` times more."""
    own = np.arange(users)[:, None] % kinds == np.arange(items) % kinds
    return np.where(own, pull, 1) / np.arange(1, items + 1) ** tail
