"""Judged lists from a few letters."""

import numpy as np
import pandas as pd

from lmf.metrics.registry import measure
from lmf.metrics.scoring import Scoring
from lmf.metrics.top_k import TopK
from lmf.models.base import Model
from lmf.ranking.imported import import_lists
from lmf.ranking.rank import rank
from tests.tables import fold_of


def rows_of(items_by_user):
    """From {user: "abc"} or {user: {"a": rating}}."""
    return [
        (user, item, items[item]) if isinstance(items, dict) else (user, item)
        for user, items in items_by_user.items()
        for item in items
    ]


def judge(lists, held_out, train=None, genres=None, **scoring):
    fold = fold_of(rows_of(train or {}), rows_of(held_out), genres=genres)
    ranked = [(u, i, n) for u, items in lists.items() for n, i in enumerate(items)]
    rankings, _ = import_lists(pd.DataFrame(ranked, columns=["user", "item", "rank"]), fold)
    return TopK(rankings, Scoring(**scoring))


class FixedScores(Model):
    params = None

    def __init__(self, scores):
        self.scores = np.asarray(scores, np.float32)

    def fit(self, user_items):
        pass

    def score(self, users):
        return self.scores[users]


def judge_scores(fold, scores, **scoring):
    return TopK(rank(FixedScores(scores), fold), Scoring(**scoring))


def figures(top_k, *keys):
    values = [measure(top_k, key).value for key in keys]
    return values if len(values) > 1 else values[0]
