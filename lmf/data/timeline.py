"""When a fold's training rows happened, for models that prefer recent ones."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.data.calendar import DAY
from lmf.data.events import Ledger, Rows, Values, pair_keys, places_among
from lmf.data.interactions import Interactions
from lmf.data.merging import FAINTEST, decay, positive_pairs

# Keeps a very old row from becoming 0, which would mean that it never happened.
SMALLEST = 1e-300


@dataclass(frozen=True, eq=False)
class Timeline:
    """The positive rows of the training pairs. Returns are not among them."""

    train: csr_matrix
    unfaded: Values
    """`train.data` without the half-life that the data was read with."""
    pair: NDArray[np.intp]
    """Each row's place in `train.data`."""
    age: Values
    """In days, back from the cut or else from the latest training row."""
    worth: Values

    @classmethod
    def of(
        cls,
        data: Interactions,
        is_train: NDArray[np.bool_],
        train: csr_matrix,
        known_rows: NDArray[np.bool_] | None,
        now: float | None,
    ) -> "Timeline":
        """`known_rows` are those of the log that training may see, if not all."""
        log = data.log
        users = data.user_ids.get_indexer(log.user_ids)
        items = data.item_ids.get_indexer(log.item_ids)
        trained = pair_keys(data.user[is_train], data.item[is_train])

        def places(rows: Rows) -> NDArray[np.intp]:
            return places_among(pair_keys(users[rows.user], items[rows.item]), trained)

        seen, unfaded = log.own_rows if known_rows is None else known_rows, train.data
        if log.rules.half_life:
            rules = replace(log.rules, half_life=None)
            pairs = positive_pairs(log.rows.take(seen), rules, Ledger())
            pair, unfaded = places(pairs), unfaded.copy()
            unfaded[pair[pair >= 0]] = pairs.columns["weight"][pair >= 0]
        rows = log.rows.take(log.is_positive & seen)
        pair = places(rows)
        rows, pair = rows.take(pair >= 0), pair[pair >= 0]
        time = rows.known_time()
        known = time[np.isfinite(time)] if np.isfinite(time).any() else np.zeros(1)
        age = ((known.max() if now is None else now) - np.maximum(time, known.min())) / DAY
        worth = np.ones(len(rows)) if log.rules.kind == "rating" else rows.worth()
        return cls(train, unfaded, pair, age, worth)

    @property
    def days(self) -> float:
        """The age of the oldest row."""
        return float(self.age.max(initial=0))

    def decayed_rows(self, half_life: float) -> csr_matrix:
        """Users × items: each pair's rows, each counting half for every half-life of its age."""
        return self._matrix(np.maximum(self._sums(decay(self.age, half_life)), SMALLEST))

    def faded(self, half_life: float) -> csr_matrix:
        """r under this half-life, which replaces any that the data was read with.

        The mean of r stays the same, so that alpha keeps its scale.
        """
        left = self._sums(self.worth * decay(self.age, half_life))
        share = left / np.maximum(self._sums(self.worth), SMALLEST)
        r = self.unfaded * np.maximum(share, FAINTEST)
        return self._matrix(r * (self.train.data.sum() / r.sum()))

    def _sums(self, per_row: Values) -> Values:
        return np.bincount(self.pair, per_row, self.train.nnz).astype(float)

    def _matrix(self, values: Values) -> csr_matrix:
        return csr_matrix((values, self.train.indices, self.train.indptr), self.train.shape)
