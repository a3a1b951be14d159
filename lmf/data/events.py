"""The event log: a data set's rows, before the rows of one user and item are merged."""

import hashlib
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Values = NDArray[np.float64]
ValueKind = Literal["rating", "count", "amount", "none"]
Chosen = NDArray[np.bool_] | NDArray[np.integer]
NO_SEGMENT = "(blank)"
# What a row has in a column that its file lacks. The default is NaN.
_ABSENT = {"weight": 1, "segment": -1, "basket": -1}


class Reason(StrEnum):
    """Why rows are dropped. A workspace stores the name, and `lmf inspect --json` the words."""

    EMPTY = "empty row"
    OVERFULL = "more cells than columns"
    HEADER = "repeated header"
    TOTALS = "totals row"
    NO_USER = "no user"
    NO_ITEM = "no item"
    NO_VALUE = "no value"
    NOT_A_NUMBER = "value is not a number"
    GUEST = "user is a guest"
    CANCELLED = "order was cancelled"
    OTHER_CURRENCY = "another currency"
    NO_TIME = "no time"
    STRAY_TIME = "date far from the others"
    WEIGHS_0 = "event weighs 0"
    OUTSIDE_DATES = "outside the dates"
    MERGED = "repeat of a pair, merged"
    NOT_POSITIVE = "value not positive"
    LOW_RATING = "below the minimum rating"
    NOT_SAMPLED = "user not in the sample"
    MANY_ITEMS = "user has too many items"
    FEW_ITEMS = "user has too few items"
    FEW_USERS = "item has too few users"
    USER_FILTERED = "user filtered out"
    ITEM_FILTERED = "item filtered out"
    IN_TRAINING = "also in the training file"


class Ledger:
    """Receives the rows that are dropped. This base class does not record them."""

    def drop(self, reason: Reason, rows: NDArray[np.integer]) -> None:
        pass


@dataclass(frozen=True, eq=False)
class Rows:
    """Sorted by user and item. Rows of the file at first, and one for each pair once merged."""

    source: NDArray[np.int32]
    """The row of the table that each came from."""
    user: NDArray[np.int32]
    item: NDArray[np.int32]
    value: Values | None = None
    time: Values | None = None
    weight: Values | None = None
    """The event's weight; after merging, r."""
    spend: Values | None = None
    """Money. A return's is negative."""
    segment: NDArray[np.int32] | None = None
    """A code of the user's group as this row names it, or -1."""
    basket: NDArray[np.int32] | None = None
    """A code of the order or visit that the row belongs to, or -1."""

    def __len__(self) -> int:
        return len(self.source)

    @property
    def columns(self) -> dict[str, np.ndarray]:
        return {name: column for name, column in vars(self).items() if column is not None}

    def take(self, chosen: Chosen) -> "Rows":
        return Rows(**{name: column[chosen] for name, column in self.columns.items()})

    def followed_by(self, other: "Rows") -> "Rows":
        """Not sorted, and with only the columns that these rows have."""

        def joined(name: str, column: np.ndarray) -> np.ndarray:
            more = other.columns.get(name, np.full(len(other), _ABSENT.get(name, np.nan)))
            return np.concatenate([column, more]).astype(column.dtype)

        return Rows(**{name: joined(name, column) for name, column in self.columns.items()})

    def without(self, unwanted: NDArray[np.bool_], reason: Reason, ledger: Ledger) -> "Rows":
        if not unwanted.any():
            return self
        ledger.drop(reason, self.source[unwanted])
        return self.take(~unwanted)

    def starts_pair(self) -> NDArray[np.bool_]:
        starts = np.ones(len(self), bool)
        starts[1:] = (self.user[1:] != self.user[:-1]) | (self.item[1:] != self.item[:-1])
        return starts

    def worth(self) -> Values:
        """What each row adds to its pair's total."""
        worth = np.ones(len(self)) if self.value is None else self.value
        if self.weight is None:
            return worth
        # A return is negative if its event or its quantity is. Two minus signs do not cancel.
        return np.where(self.weight < 0, np.abs(worth), worth) * self.weight

    def known_time(self) -> Values:
        """Reading drops rows with no time. In data that was stored with them, they are earliest."""
        return np.nan_to_num(
            np.full(len(self), np.nan) if self.time is None else self.time, nan=-np.inf
        )

    def counts(self) -> dict[str, int]:
        return {
            "users": int(np.count_nonzero(np.bincount(self.user))),
            "items": int(np.count_nonzero(np.bincount(self.item))),
            "pairs": int(self.starts_pair().sum()),
        }


@dataclass(frozen=True)
class MergeRules:
    """How rows become pairs. A split in time applies them to each side of a cut alone."""

    kind: ValueKind = "none"
    low_ratings: str | None = None
    half_life: float | None = None
    min_rating: float | None = None
    min_per_user: int | None = None
    min_per_item: int | None = None
    max_per_user: int | None = field(default=None, repr=False)
    """Not in the repr, which the fingerprints of stored logs were made from."""


@dataclass(frozen=True, eq=False, repr=False)
class EventLog:
    """Its ids include the users and items that merging and the minimums leave out."""

    user_ids: pd.Index
    item_ids: pd.Index
    rows: Rows
    rules: MergeRules
    segment_names: tuple[str, ...] = ()
    titles: NDArray[np.object_] | None = None
    genres: NDArray[np.object_] | None = None
    given_test: NDArray[np.bool_] | None = None
    """Which rows came from a separate test file."""
    basket_ids: pd.Index | None = None
    """The sorted ids of the orders or visits, if a column names them."""
    basket_column: str = ""
    anonymous: Rows | None = None
    """Rows with a basket and no user. Their `user` is -1, and only placements read them."""

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def own_rows(self) -> NDArray[np.bool_]:
        """Those that did not come from a separate test file."""
        return np.ones(len(self), bool) if self.given_test is None else ~self.given_test

    @cached_property
    def has_repeats(self) -> bool:
        rows = self.rows if self.given_test is None else self.rows.take(self.own_rows)
        return not rows.starts_pair().all()

    @cached_property
    def is_positive(self) -> NDArray[np.bool_]:
        """Which rows are something that the user did, and not a return."""
        return np.ones(len(self), bool) if self.rules.kind == "rating" else self.rows.worth() > 0

    @cached_property
    def span(self) -> tuple[float, float]:
        """The earliest and the latest time. The log must have times."""
        assert self.rows.time is not None
        return float(np.nanmin(self.rows.time)), float(np.nanmax(self.rows.time))

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr((self.rules, self.segment_names)).encode())
        digest.update(str(self.rules.max_per_user or "").encode())
        for ids in (self.user_ids, self.item_ids):
            digest.update(repr(ids.tolist()).encode())
        if self.basket_ids is not None:  # They may be millions, so they stay in Arrow.
            texts = pa.table({"id": self.basket_ids})["id"].cast(pa.string()).combine_chunks()
            whole = pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), "\0")
            digest.update(whole[0].as_buffer())
        # The order of a file's rows must not matter, so their hashes are added up.
        for rows in filter(None, (self.rows, self.anonymous)):
            columns = {name: cells for name, cells in rows.columns.items() if name != "source"}
            hashes = pd.util.hash_pandas_object(pd.DataFrame(columns, copy=False), index=False)
            digest.update(hashes.to_numpy().sum().tobytes())
        return digest.hexdigest()[:20]

    def segments(
        self, before: NDArray[np.bool_], after: NDArray[np.bool_] | None = None
    ) -> NDArray[np.object_] | None:
        """Each user's group: that of their latest row `before`, or else of their first `after`."""
        rows = self.rows
        if rows.segment is None:
            return None
        codes, time = np.full(len(self.user_ids), -1), rows.known_time()
        newcomers = np.bincount(rows.user[before], minlength=len(codes))[rows.user] == 0
        for chosen, lateness in ((before, time), (after is not None and after & newcomers, -time)):
            named = np.flatnonzero(chosen & (rows.segment >= 0))
            best = np.full(len(codes), -np.inf)
            np.maximum.at(best, rows.user[named], lateness[named])
            named = named[lateness[named] == best[rows.user[named]]]
            np.maximum.at(codes, rows.user[named], rows.segment[named])
        return np.array([*self.segment_names, NO_SEGMENT], object)[codes]

    def to_frame(self, chosen: Chosen) -> pd.DataFrame:
        """These rows with their original ids, in order of time."""
        rows = self.rows.take(chosen)
        frame = pd.DataFrame({"user": self.user_ids[rows.user], "item": self.item_ids[rows.item]})
        if self.rules.kind == "rating":
            frame["rating"] = rows.value
        else:
            frame["value"] = rows.worth()
        if rows.spend is not None:
            frame["revenue"] = rows.spend
        if rows.time is not None:
            frame["time"] = pd.to_datetime(rows.time, unit="s")
            frame = frame.sort_values("time", kind="stable", na_position="first", ignore_index=True)
        return frame


def pair_keys(user: NDArray[np.integer], item: NDArray[np.integer]) -> NDArray[np.int64]:
    """One number a pair, in the pairs' order. Negative if either code is."""
    return (user.astype(np.int64) << 32) | item


def places_among(keys: NDArray[np.int64], sorted_keys: NDArray[np.int64]) -> NDArray[np.intp]:
    """The position of each key among the sorted ones, or -1."""
    places = np.searchsorted(sorted_keys, keys)
    return np.where(np.append(sorted_keys, np.iinfo(np.int64).max)[places] == keys, places, -1)
