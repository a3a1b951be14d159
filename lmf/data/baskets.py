"""A log's rows, grouped into the orders or visits that placements are evaluated on."""

from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lmf.data.events import EventLog, Rows, Values, pair_keys
from lmf.errors import InputError, Message

PAUSE_MINUTES = 30
# Later rows are left out, so that a bot neither takes quadratic time nor decides a mean.
MOST_CLICKS, MOST_ROWS = 100, 2000
# Above this share, the column is taken for something else, such as a store or a counter.
MOST_SHARED = 0.1
# Below this share of clicks that are later than the one before, the rows have no real order.
FEWEST_ORDERED = 0.2

_FOUND: WeakKeyDictionary[EventLog, dict[bool, "Baskets"]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Baskets:
    ids: pd.Index
    rows: Rows
    """Sorted by `basket`, then time, then item. Returns are not among them."""
    notices: list[str]
    """How the baskets were found, and what was left out."""

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def of_row(self) -> NDArray[np.int32]:
        return self.rows.columns["basket"]

    @cached_property
    def first_row(self) -> NDArray[np.intp]:
        return np.searchsorted(self.of_row, np.arange(len(self)))

    @cached_property
    def place(self) -> NDArray[np.intp]:
        """Of each row in its basket, from 0."""
        return np.arange(len(self.rows)) - self.first_row[self.of_row]

    @property
    def start(self) -> Values:
        return self.rows.known_time()[self.first_row]

    @property
    def user(self) -> NDArray[np.int32]:
        """Of each basket, or -1."""
        return np.maximum.reduceat(self.rows.user, self.first_row)

    @cached_property
    def click_ids(self) -> pd.Index:
        """A name for each row: its basket's id, and after the first row its number too."""
        names = pd.Index(["", *(f", click {n + 1}" for n in range(1, self.place.max() + 1))])
        return self.ids[self.of_row] + names[self.place]

    def draws(self, seed: int) -> NDArray[np.uint64]:
        """A random number for each basket. It depends on no other basket."""
        return drawn(self.ids, seed)


def drawn(ids: pd.Index, seed: int) -> NDArray[np.uint64]:
    return pd.util.hash_array(ids.to_numpy(object), hash_key=f"{seed:016}"[-16:], categorize=False)


def baskets_of(log: EventLog, as_visits: bool) -> Baskets:
    """Raises InputError, with the cause, if the log has none that can be evaluated."""
    found = _FOUND.setdefault(log, {})
    if as_visits not in found:
        found[as_visits] = _checked(_cut(_grouped(log, as_visits), as_visits), log, as_visits)
    return found[as_visits]


def _grouped(log: EventLog, as_visits: bool) -> Baskets:
    if log.given_test is not None:
        raise InputError(
            "Baskets are held out whole, so they cannot use a separate test file. Put all the rows "
            "in one file."
        )
    rows = _chosen_rows(log)
    has_times = rows.time is not None and not np.isnan(rows.time).all()
    if as_visits and not has_times:
        sentence = (
            "A visit is a sequence of clicks, and this data has no times to put them in order. "
            "Choose a time column."
        )
        raise InputError(Message(sentence, "--time"))
    if log.basket_ids is not None:
        return _by_column(rows, log)
    if not has_times:
        sentence = (
            "Nothing says which rows belong to one order: the data has no basket column and no "
            "times. Choose the column that names the order or the visit."
        )
        raise InputError(Message(sentence, "--basket"))
    return _by_time(rows, log, as_visits)


def _chosen_rows(log: EventLog) -> Rows:
    rows = log.rows if log.anonymous is None else log.rows.followed_by(log.anonymous)
    chosen = replace(log, rows=rows, given_test=None).is_positive
    if log.rules.min_rating is not None and rows.value is not None:
        chosen = chosen & (rows.value >= log.rules.min_rating)
    return replace(rows, value=None, weight=None).take(chosen)


def _by_column(rows: Rows, log: EventLog) -> Baskets:
    assert log.basket_ids is not None
    column, is_named = log.basket_column, rows.columns["basket"] >= 0
    notices = [f"Each basket is one value of the column {column}."]
    if blank := int((~is_named).sum()):
        notices.append(f"Rows in which it is blank ({blank:,}) are left out.")
    rows = rows.take(is_named)
    keys = np.unique(pair_keys(rows.columns["basket"], rows.user)[rows.user >= 0])
    users = np.bincount(keys >> 32, minlength=len(log.basket_ids))
    if (shared := np.flatnonzero(users > 1)).size:
        sentence = (
            f"In the column {column}, {len(shared):,} of {np.count_nonzero(users):,} ids are "
            f"shared by several users, such as {log.basket_ids[shared[0]]}."
        )
        if len(shared) > MOST_SHARED * np.count_nonzero(users):
            sentence += " So it does not name single orders or visits. Choose another column."
            raise InputError(Message(sentence, "--basket"))
        notices.append(f"{sentence} Each user's rows count as a basket of their own.")
    own = np.where(users[rows.basket] > 1, rows.user + 1, 0)
    keys, basket = np.unique(pair_keys(rows.columns["basket"], own), return_inverse=True)
    ids = log.basket_ids[keys >> 32]
    if len(shared):
        ids += pd.Index([""]).append(", " + log.user_ids)[keys & 0xFFFFFFFF]
    return Baskets(ids, replace(rows, basket=basket.astype(np.int32)), notices)


def _by_time(rows: Rows, log: EventLog, as_visits: bool) -> Baskets:
    rows = rows.take(np.isfinite(rows.known_time()))
    rows = rows.take(np.lexsort((rows.known_time(), rows.user)))
    pause = np.diff(rows.known_time(), prepend=-np.inf)
    starts = pause >= 60 * PAUSE_MINUTES if as_visits else pause > 0
    starts |= np.diff(rows.user, prepend=-1) != 0
    user = rows.user[starts]
    number = np.arange(len(user)) - np.searchsorted(user, user) + 1
    noun = "visit" if as_visits else "order"
    ids = log.user_ids[user] + f", {noun} " + pd.Index(number, dtype="int64[pyarrow]").astype("str")
    rule = (
        f"a pause of {PAUSE_MINUTES} minutes ends a user's visit"
        if as_visits
        else "a user's rows with the same time are taken as one order"
    )
    notice = Message(f"The data has no basket column, so {rule}.", "--basket")
    return Baskets(ids, replace(rows, basket=np.cumsum(starts, dtype=np.int32) - 1), [notice])


def _cut(baskets: Baskets, as_visits: bool) -> Baskets:
    rows, most = baskets.rows, MOST_CLICKS if as_visits else MOST_ROWS
    order = np.lexsort((rows.item, rows.known_time(), baskets.of_row))
    whole = replace(baskets, rows=rows.take(order))
    if not (long := int((whole.place == most).sum())):
        return whole
    notice = f"Only the first {most:,} rows of a basket are used. That shortens {long:,} of them."
    return Baskets(baskets.ids, whole.rows.take(whole.place < most), [*baskets.notices, notice])


def _checked(baskets: Baskets, log: EventLog, as_visits: bool) -> Baskets:
    rows, follows = baskets.rows, baskets.place[1:] > 0
    if not (follows & (np.diff(rows.item) != 0)).any():
        sentence = (
            f"{baskets.notices[0]} Every basket then holds only one item, so there is nothing to "
            "predict. Choose the column that names the order or the visit."
        )
        raise InputError(Message(sentence, "--basket"))
    notices = list(baskets.notices)
    if as_visits and (ordered := (np.diff(rows.known_time())[follows] > 0).mean()) < 0.95:
        tied = f"{1 - ordered:.0%} of the rows have the same time as the one before"
        if ordered < FEWEST_ORDERED:
            sentence = f"{tied}, so they are not clicks in order. Evaluate the cart instead."
            raise InputError(Message(sentence, "--placement cart"))
        notices.append(f"{tied}. Those are put in the order of their item ids.")
    if log.rules.min_per_user or log.rules.max_per_user:
        notices.append("The filters on the number of items per user do not apply to baskets.")
    return replace(baskets, notices=notices)
