"""A fold: the pairs that a model is trained on, and the pairs that it is evaluated on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.data.calendar import Period
from lmf.data.events import pair_keys, places_among
from lmf.data.interactions import Interactions
from lmf.data.item_rules import NO_RULES, ItemRules
from lmf.data.split_options import HOME, VISIT
from lmf.data.timeline import Timeline
from lmf.errors import InputError, Message

# If the data exceeds both sizes, live results use a sample of LIVE_USERS users.
LIVE_USERS, LIVE_CELLS = 2000, 5 * 10**7


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Held-out pairs, sorted by user. `row` indexes the fold's audience."""

    row: NDArray[np.int32]
    item: NDArray[np.int32]
    r: NDArray[np.float64]
    rating: NDArray[np.float64] | None
    spend: NDArray[np.float64] | None

    def __len__(self) -> int:
        return len(self.row)


@dataclass(frozen=True, eq=False)
class Fold:
    """Models see only `train`, whose rows and columns are the users and items seen in training.

    Everything else is in the codes of `data`.
    """

    data: Interactions
    is_train: NDArray[np.bool_]
    is_held_out: NDArray[np.bool_]
    train: csr_matrix
    users: NDArray[np.int32]
    """The user of each row of `train`."""
    catalogue: NDArray[np.int32]
    """The item of each column of `train`."""
    audience: NDArray[np.int32]
    """The users who should get a list, cold ones included, in rising order."""
    counts_repeats: bool = False
    """Whether lists may hold a user's training items. If so, a pair can be on both sides."""
    has_fallback: bool = False
    """Whether cold users get the recent bestsellers."""
    window: Period | None = None
    """What a backtest holds out. Training is everything before it."""
    known_rows: NDArray[np.bool_] | None = None
    """Where rows were split before they were merged: those of the log that training came from."""
    excluded_repeats: int = 0
    """How many relevant pairs are not held out, because the user has the item in training."""
    rules: ItemRules = NO_RULES
    placement: str = HOME
    has_anonymous: bool = False
    """Whether rows with no user take part."""

    @classmethod
    def of(
        cls, data: Interactions, is_train: NDArray[np.bool_], is_held_out: NDArray[np.bool_]
    ) -> "Fold":
        user, item = data.user[is_train], data.item[is_train]
        users, catalogue = _present(user, data.n_users), _present(item, data.n_items)
        starts = np.append(np.searchsorted(user, users), len(user))
        train = csr_matrix(
            (data.r[is_train], _inverse(catalogue, data.n_items)[item], starts),
            shape=(len(users), len(catalogue)),
        )
        audience = _present(data.user[is_train | is_held_out], data.n_users)
        return cls(data, is_train, is_held_out, train, users, catalogue, audience)

    @classmethod
    def whole(cls, data: Interactions) -> "Fold":
        """Trains on everything, and holds nothing out."""
        return cls.of(data, np.ones(len(data), bool), np.zeros(len(data), bool))

    def for_users(self, audience: NDArray[np.integer]) -> "Fold":
        """The same training data, evaluated on these users only."""
        chosen = np.unique(audience).astype(np.int32)
        is_held_out = self.is_held_out & np.isin(self.data.user, chosen)
        return replace(self, is_held_out=is_held_out, audience=chosen)

    def sample(self, size: int) -> "Fold":
        """A fixed sample of the users who have something held out, or this fold if it is small."""
        judged = self.audience[self.evaluated]
        if len(judged) <= size:
            return self
        return self.for_users(np.random.default_rng(0).choice(judged, size, replace=False))

    def live_sample(self) -> "Fold":
        """The fold for sliders and searches: this one, or a sample if it is large."""
        large = len(self.users) * len(self.catalogue) > LIVE_CELLS
        return self.sample(LIVE_USERS) if large else self

    @property
    def user_ids(self) -> pd.Index:
        """The id of each row of `train`."""
        return self.data.user_ids[self.users]

    @property
    def item_ids(self) -> pd.Index:
        """The id of each column of `train`."""
        return self.data.item_ids[self.catalogue]

    @cached_property
    def held_out(self) -> HeldOut:
        data, chosen = self.data, self.is_held_out
        return HeldOut(
            row=_inverse(self.audience, data.n_users)[data.user[chosen]],
            item=data.item[chosen],
            r=data.r[chosen],
            rating=None if data.rating is None else data.rating[chosen],
            spend=None if data.spend is None else data.spend[chosen],
        )

    @cached_property
    def held_out_counts(self) -> NDArray[np.int64]:
        """How many items each user of the audience has held out."""
        return np.bincount(self.held_out.row, minlength=len(self.audience))

    @cached_property
    def evaluated(self) -> NDArray[np.bool_]:
        """Which users of the audience have something held out."""
        return self.held_out_counts > 0

    @cached_property
    def train_row(self) -> NDArray[np.int32]:
        """For each user of the audience, their row of `train`, or -1 if they are cold."""
        return _inverse(self.users, self.data.n_users)[self.audience]

    @property
    def has_cases(self) -> bool:
        """Whether lists are made from given items, and not for users. See lmf.data.cases."""
        return self.placement != HOME

    @property
    def noun(self) -> str:
        """What one row of the audience is."""
        return {HOME: "user", VISIT: "click"}.get(self.placement, "basket")

    @cached_property
    def is_warm(self) -> NDArray[np.bool_]:
        """Which users of the audience a model can make a list for."""
        return self.train_row >= 0

    def histories(self, rows: NDArray[np.integer] | NDArray[np.bool_]) -> csr_matrix:
        """What the lists of these rows of the audience are made from, in the columns of `train`."""
        own = self.train_row[rows]
        warm = self.train[own[own >= 0]]
        starts = warm.indptr[np.append(0, np.cumsum(own >= 0))]
        return csr_matrix((warm.data, warm.indices, starts), (len(own), len(self.catalogue)))

    @property
    def owners(self) -> NDArray[np.int32]:
        """For each row of the audience, the person whom intervals and tests count it under."""
        return self.audience

    @property
    def owner_ids(self) -> pd.Index:
        return self.data.user_ids

    @cached_property
    def train_column(self) -> NDArray[np.int32]:
        """For each item of the data, its column of `train`, or -1 if it is cold."""
        return _inverse(self.catalogue, self.data.n_items)

    @cached_property
    def item_popularity(self) -> NDArray[np.int64]:
        """For each item of the data, its number of training users."""
        return np.bincount(self.data.item[self.is_train], minlength=self.data.n_items)

    @cached_property
    def user_activity(self) -> NDArray[np.int64]:
        """For each user of the audience, their number of training items."""
        counts = np.bincount(self.data.user[self.is_train], minlength=self.data.n_users)
        return counts[self.audience]

    @cached_property
    def is_served(self) -> NDArray[np.bool_]:
        """Which users of the audience get a list, from a model or from the fallback."""
        return self.is_warm | self.has_fallback

    @cached_property
    def blocked(self) -> NDArray[np.int32]:
        """The columns of `train` that the rules keep out of every list."""
        return self.rules.blocked_among(self.item_ids)

    @cached_property
    def is_new(self) -> NDArray[np.bool_]:
        """Which users of the audience have no row at all on the training side."""
        if self.known_rows is None:
            return ~self.is_warm
        rows = np.bincount(self.data.log.rows.user[self.known_rows], minlength=self.data.n_users)
        return rows[self.audience] == 0

    @cached_property
    def is_repeat(self) -> NDArray[np.bool_]:
        """For each held-out pair, whether the user has its item in training."""
        keys = pair_keys(self.data.user, self.data.item)
        return places_among(keys[self.is_held_out], keys[self.is_train]) >= 0

    @cached_property
    def timeline(self) -> Timeline:
        now = self.window.start if self.window else None
        return Timeline.of(self.data, self.is_train, self.train, self.known_rows, now)

    def require_times(self, what: str) -> Timeline:
        if not self.data.has_times:
            sentence = f"{what} needs times, and this data has none. Choose a time column."
            raise InputError(Message(sentence, "--time"))
        return self.timeline

    def hidden(self, histories: csr_matrix) -> csr_matrix:
        """The items that the lists of users with these histories must leave out."""
        return csr_matrix(histories.shape) if self.counts_repeats else histories

    @property
    def cold_users(self) -> int:
        return int((~self.is_warm).sum())

    @property
    def cold_items(self) -> int:
        return int((self.train_column[np.unique(self.held_out.item)] < 0).sum())

    @property
    def cold_pairs(self) -> int:
        """Held-out pairs that no run can rank: their item is cold, or their user gets no list."""
        held = self.held_out
        return int((~self.is_served[held.row] | (self.train_column[held.item] < 0)).sum())


def _present(codes: NDArray[np.int32], count: int) -> NDArray[np.int32]:
    return np.flatnonzero(np.bincount(codes, minlength=count)).astype(np.int32)


def _inverse(codes: NDArray[np.int32], count: int) -> NDArray[np.int32]:
    places = np.full(count, -1, np.int32)
    places[codes] = np.arange(len(codes))
    return places
