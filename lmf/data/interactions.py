"""Cleaned interactions: one row for each pair of a user and an item."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lmf.data.events import EventLog, MergeRules, Rows, ValueKind


@dataclass(frozen=True, eq=False, repr=False)
class Interactions:
    """Pairs sorted by user, then item. Users and items are codes into the sorted text ids.

    The order is canonical, so a file's row order changes no result.
    """

    user_ids: pd.Index
    item_ids: pd.Index
    user: NDArray[np.int32]
    item: NDArray[np.int32]
    r: NDArray[np.float64]
    """How much the user did with the item: finite and above 0."""
    rating: NDArray[np.float64] | None = None
    """The value as the file gave it: the latest rating, or the net total. NaN where unrated."""
    time: NDArray[np.float64] | None = None
    """The pair's latest time, in seconds since 1970 (UTC). NaN where unknown."""
    kind: ValueKind = "none"
    titles: NDArray[np.object_] | None = None
    """One for each item; empty text where unknown."""
    genres: NDArray[np.object_] | None = None
    """One for each item, joined by `|`; empty text where unknown."""
    given_test: NDArray[np.bool_] | None = None
    """Which pairs came from a separate test file."""
    spend: NDArray[np.float64] | None = None
    """The money that each pair's rows add up to."""
    segments: NDArray[np.object_] | None = None
    """Each user's group."""
    events: EventLog | Callable[[], EventLog] | None = None
    """The rows that the pairs were merged from, or a way to load them. See `log`."""
    currency: str | None = None
    """Of `spend`, as the file writes it."""

    def __len__(self) -> int:
        return len(self.user)

    def __repr__(self) -> str:
        return f"Interactions({self.n_users:,} users, {self.n_items:,} items, {len(self):,} pairs)"

    @property
    def n_users(self) -> int:
        return len(self.user_ids)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)

    @property
    def has_times(self) -> bool:
        return self.time is not None and not np.isnan(self.time).all()

    @cached_property
    def log(self) -> EventLog:
        """Data that was made from pairs alone has one row for each."""
        if self.events is not None:
            return self.events() if callable(self.events) else self.events
        value = self.rating if self.kind == "rating" else self.r
        source = np.arange(len(self), dtype=np.int32)
        rows = Rows(source, self.user, self.item, value, self.time, spend=self.spend)
        about = (MergeRules(self.kind), (), self.titles, self.genres, self.given_test)
        return EventLog(self.user_ids, self.item_ids, rows, *about)

    @cached_property
    def item_labels(self) -> NDArray[np.object_]:
        """Each item's title where one is known, and its id otherwise."""
        ids = self.item_ids.to_numpy(dtype=object)
        return ids if self.titles is None else np.where(self.titles != "", self.titles, ids)

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(self.kind.encode())
        for texts in (self.user_ids, self.item_ids, self.titles, self.genres):
            digest.update(repr(None if texts is None else texts.tolist()).encode())
        for column in (self.user, self.item, self.r, self.rating, self.time, self.given_test):
            digest.update(b"none" if column is None else np.ascontiguousarray(column).data)
        if self.spend is not None:
            digest.update(np.ascontiguousarray(self.spend).data)
        if self.segments is not None:
            digest.update(repr(self.segments.tolist()).encode())
        return digest.hexdigest()[:20]

    def to_frame(self) -> pd.DataFrame:
        """The pairs with their original ids."""
        frame = pd.DataFrame(
            {"user": self.user_ids[self.user], "item": self.item_ids[self.item], "r": self.r}
        )
        if self.rating is not None:
            frame["rating"] = self.rating
        if self.time is not None:
            frame["time"] = pd.to_datetime(self.time, unit="s")
        if self.spend is not None:
            frame["revenue"] = self.spend
        return frame


def with_currency(amount: str, currency: str | None) -> str:
    """Such as $12.50 or 12.50 CHF."""
    if not currency:
        return amount
    if currency[0].isalpha() and not currency.endswith("$"):
        return f"{amount} {currency}"
    return f"-{currency}{amount[1:]}" if amount.startswith("-") else currency + amount
