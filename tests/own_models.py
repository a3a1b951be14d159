"""Models as users write them, in a module that --model can name."""

import threading
from typing import ClassVar

import numpy as np

import lmf


class Counting:
    """Popularity, or with a sign of -1 its reverse."""

    search_space: ClassVar = {"sign": [-1, 1]}

    def __init__(self, sign=1, note=None):
        self.sign, self.note = sign, note

    def fit(self, user_items):
        self.counts = self.sign * user_items.getnnz(axis=0)

    def score(self, users):
        return np.tile(self.counts, (len(users), 1))


class Raising(Counting):
    def fit(self, user_items):
        return {}["no such key"]


class Misshapen(Counting):
    def score(self, users):
        return self.counts


class NotANumber(Counting):
    def score(self, users):
        return super().score(users) * np.nan


class RaisingSubclass(lmf.LogisticMF):
    def score(self, users):
        return 1 / 0


class BoundToAThread(Counting):
    """Like one that holds a database connection."""

    def fit(self, user_items):
        super().fit(user_items)
        self.thread = threading.get_ident()

    def score(self, users):
        assert threading.get_ident() == self.thread
        return super().score(users)
