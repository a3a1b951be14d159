"""Five small experiments on made-up users. Each gives two figures at each step of one setting."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lmf.data.fold import Fold
from lmf.metrics import accuracy
from lmf.metrics.top_k import TopK
from lmf.models.base import Model
from lmf.models.baselines.ease import EASE
from lmf.models.baselines.neighbours import ItemKNN
from lmf.models.baselines.together import BoughtTogether
from lmf.models.logistic.model import LogisticMF
from lmf.ranking.rank import rank
from lmf.teaching import examples

USERS, ITEMS, EACH, TASTES, ROUNDS, TEST_USERS = 800, 300, 12, 6, 1000, 50
TRIES, NEGATIVES = (1, 2, 4, 8, 16), (20, 30, 50, 100, 200, 280)
DRIFTS, AUDIENCES = (0, 2, 4, 6, 8), (10, 20, 50, 100, 200, 500, 1000)
GIVEN, RECIPES, INGREDIENTS, BASKETS = (1, 2, 3, 5, 8), 100, 15, 2000


@cache
def _fold() -> Fold:
    """Leave-one-out."""
    weights = examples.tastes(USERS, ITEMS, TASTES, 12, 0.5)
    chosen = examples.draw(weights, EACH, np.random.default_rng(0))
    return examples.leaving_one_out(chosen, ITEMS)


def _top_k(model: Model, fold: Fold) -> TopK:
    return TopK(rank(model.fit(fold.train), fold))


def _ndcg(model: Model) -> NDArray[np.float64]:
    return accuracy.ndcg(_top_k(model, _fold())).per_user


def _table(rows: Sequence[tuple[float, float | None, float | None]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=["step", "first", "second"])


@cache
def tuning_on_test() -> pd.DataFrame:
    """The winner's NDCG on the users that picked it, and on all the others."""
    runs = np.array([_ndcg(LogisticMF(12, epochs=2, seed=seed)) for seed in range(TRIES[-1])])
    rng = np.random.default_rng(1)
    is_test = examples.cells(examples.draw(np.ones((ROUNDS, USERS)), TEST_USERS, rng), USERS)
    on_test, on_others = is_test @ runs.T / TEST_USERS, ~is_test @ runs.T / (USERS - TEST_USERS)
    turn = rng.permuted(np.tile(np.arange(len(runs)), (ROUNDS, 1)), axis=1)
    rows = []
    for tries in TRIES:
        winner = np.arange(ROUNDS), np.where(turn < tries, on_test, -1).argmax(axis=1)
        rows.append((tries, on_test[winner].mean(), on_others[winner].mean()))
    return _table(rows)


def among_sampled(top_k: TopK, negatives: int, rng: np.random.Generator) -> TopK:
    """Under leave-one-out: each held-out item ranked against only so many random others."""
    rankings = top_k.rankings
    above = rankings.position - 1
    below = rankings.candidates[top_k.held_out.row] - rankings.position
    position = 1 + rng.hypergeometric(above, below, negatives)
    return replace(top_k, rankings=replace(rankings, position=position.astype(np.int32)))


@cache
def sampled_negatives() -> pd.DataFrame:
    """The HR of a model that ranks the top well, and of one that is roughly right throughout."""
    pair = [_top_k(model, _fold()) for model in (ItemKNN(10), LogisticMF(1))]
    rng = np.random.default_rng(2)
    rows = []
    for negatives in NEGATIVES:
        sharp, broad = (accuracy.hit_rate(among_sampled(one, negatives, rng)) for one in pair)
        rows.append((negatives, sharp.value, broad.value))
    return _table(rows)


@cache
def seeing_the_future() -> pd.DataFrame:
    """NDCG on the same late pairs, from as many training pairs: of any time, or only earlier."""
    rows = []
    for drift in DRIFTS:
        rng = np.random.default_rng(3)
        peak, time = rng.random(ITEMS), np.zeros((USERS, ITEMS))
        usual = examples.tastes(USERS, ITEMS, TASTES, 12, 0.5)
        for now in np.arange(1, EACH + 1) / EACH:
            weights = usual * np.exp(-drift * np.abs(peak - now)) * (time == 0) + 1e-30
            np.put_along_axis(time, examples.draw(weights, 1, rng), now, axis=1)
        past = (time > 0) & (time <= 0.5)
        held_out = (time > 0.5) & (rng.random(time.shape) < 1 / 3)
        any_time = np.zeros_like(past)
        any_time.flat[rng.choice(np.flatnonzero((time > 0) & ~held_out), past.sum(), False)] = True
        folds = (examples.fold_from(train, held_out) for train in (any_time, past))
        mixed, cut = (accuracy.ndcg(_top_k(LogisticMF(6, epochs=4), fold)) for fold in folds)
        rows.append((drift, mixed.value, cut.value))
    return _table(rows)


@cache
def too_few_users() -> pd.DataFrame:
    """The shares of studies in which the better model comes out ahead, and does not."""
    gap = _ndcg(LogisticMF(6)) - _ndcg(ItemKNN())
    gap *= np.sign(gap.mean())
    rng = np.random.default_rng(4)
    right = [(rng.choice(gap, (ROUNDS, users)).mean(axis=1) > 0).mean() for users in AUDIENCES]
    return _table([(n, share, 1 - share) for n, share in zip(AUDIENCES, right, strict=True)])


@cache
def by_given_items() -> pd.DataFrame:
    """The recall of Bought together and of EASE, for the rest of new baskets."""
    rng = np.random.default_rng(5)
    recipes = examples.draw(examples.tastes(RECIPES, ITEMS, 1, 1, 1), INGREDIENTS, rng)
    weights = np.where(examples.cells(recipes, ITEMS), 100, 1)
    baskets = examples.draw(weights[np.arange(2 * BASKETS) % RECIPES], EACH, rng)
    whole, rows = examples.cells(baskets, ITEMS), []
    for given in GIVEN:
        known = np.vstack([whole[:BASKETS], examples.cells(baskets[BASKETS:, :given], ITEMS)])
        fold = examples.fold_from(known, whole & ~known)
        rule, model = (accuracy.recall(_top_k(one, fold)) for one in (BoughtTogether(), EASE()))
        rows.append((given, rule.value, model.value))
    return _table(rows)
