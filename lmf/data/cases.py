"""Folds for the product page, the cart and the visit. They train on baskets × items.

Their `data` has training baskets and cases in the place of users. A case is one list to make: some
given items, and the items that it should find.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.data.baskets import Baskets, baskets_of, drawn
from lmf.data.calendar import Period
from lmf.data.events import EventLog, MergeRules, Rows, Values, pair_keys
from lmf.data.fold import Fold
from lmf.data.replay import fold_of_rows
from lmf.data.split_options import PRODUCT, VISIT, SplitOptions

# A click counts this much less for each later click. Below 0.5, the latest item weighs the most.
CLICK_DECAY = 0.3


@dataclass(frozen=True, eq=False, kw_only=True)
class CaseFold(Fold):
    given: csr_matrix
    """For each case, the weights of its given items. Rows and columns are codes of `data`."""
    owner: NDArray[np.int32]
    """For each basket and case, a code of `owner_ids`."""
    people: pd.Index
    """The users, and then the baskets, each of which stands for its user if it has none."""

    def histories(self, rows: NDArray[np.integer] | NDArray[np.bool_]) -> csr_matrix:
        return self.given[self.audience[rows]][:, self.catalogue]

    @property
    def owners(self) -> NDArray[np.int32]:
        return self.owner[self.audience]

    @property
    def owner_ids(self) -> pd.Index:
        return self.people

    @cached_property
    def user_activity(self) -> NDArray[np.int64]:
        """For each case, its number of given items that training has seen."""
        return self.histories(np.arange(len(self.audience))).getnnz(axis=1).astype(np.int64)

    @cached_property
    def is_warm(self) -> NDArray[np.bool_]:
        return self.user_activity > 0

    @cached_property
    def is_new(self) -> NDArray[np.bool_]:
        return ~self.is_warm

    @cached_property
    def is_repeat(self) -> NDArray[np.bool_]:
        held, given = self.held_out, self.given[self.audience].tocoo()
        return np.isin(pair_keys(held.row, held.item), pair_keys(given.row, given.col))


@dataclass(frozen=True)
class _Cases:
    wanted: Rows
    """Their `user` is the case."""
    case: NDArray[np.integer]
    item: NDArray[np.int32]
    weight: Values
    excluded_repeats: int = 0


def fold_of_baskets(
    log: EventLog,
    options: SplitOptions,
    known: NDArray[np.bool_],
    later: NDArray[np.bool_],
    window: Period | None = None,
) -> CaseFold:
    """Trains on the `known` baskets, and makes cases of the `later` ones."""
    baskets = baskets_of(log, is_visit := options.placement == VISIT)
    is_known, is_later = known[baskets.of_row], later[baskets.of_row]
    if options.is_timed:  # A basket that began earlier may go on after the cut.
        cut = window.start if window else baskets.start[later].min(initial=np.inf)
        is_known &= baskets.rows.known_time() < cut
    # Every click has a code, since it can be a case. A visit has the code of its first click.
    basket = baskets.of_row if is_visit else np.arange(len(baskets), dtype=np.int32)
    code = (baskets.first_row if is_visit else basket)[baskets.of_row].astype(np.int32)
    time = None if baskets.rows.time is None else baskets.start[baskets.of_row]
    rows = replace(baskets.rows, user=code, time=time, basket=None)
    cases = (
        _next_clicks(baskets, rows, is_later, options.counts_repeats)
        if is_visit
        else _halves(baskets, _distinct(rows.take(is_later)), log, options)
    )
    ids = baskets.click_ids if is_visit else baskets.ids
    past = _distinct(rows.take(is_known))
    both = past.followed_by(cases.wanted)
    order = np.argsort(both.user, kind="stable")
    rules = MergeRules(half_life=log.rules.half_life, min_per_item=log.rules.min_per_item)
    about = (rules, log.segment_names, log.titles, log.genres)
    own_log, is_past = EventLog(ids, log.item_ids, both.take(order), *about), order < len(past)
    plain = fold_of_rows(own_log, is_past, ~is_past, options.counts_repeats, window)
    owner = np.where(baskets.user < 0, len(log.user_ids) + np.arange(len(baskets)), baskets.user)
    fold = CaseFold(
        **{field.name: getattr(plain, field.name) for field in fields(Fold)},
        given=csr_matrix((cases.weight, (cases.case, cases.item)), (len(ids), len(log.item_ids))),
        owner=owner[basket].astype(np.int32),
        people=log.user_ids.append(baskets.ids),
    )
    return replace(
        fold,
        audience=np.unique(fold.data.user[fold.is_held_out]),
        excluded_repeats=cases.excluded_repeats,
        placement=options.placement,
        has_anonymous=log.anonymous is not None,
    )


def click_weights(clicks_since: NDArray[np.integer]) -> Values:
    return np.float_power(CLICK_DECAY, clicks_since)


def _distinct(rows: Rows) -> Rows:
    """One row for each basket and item, with the money of them all."""
    rows = rows.take(np.argsort(pair_keys(rows.user, rows.item), kind="stable"))
    first = np.flatnonzero(rows.starts_pair())
    if rows.spend is None or not len(rows):
        return rows.take(first)
    return replace(rows.take(first), spend=np.add.reduceat(rows.spend, first))


def _halves(baskets: Baskets, rows: Rows, log: EventLog, options: SplitOptions) -> _Cases:
    """One random item of each basket is given for a product page, and half of them for a cart."""
    sizes = np.bincount(rows.user, minlength=len(baskets))
    rows = rows.take(sizes[rows.user] > 1)
    mixed = baskets.draws(options.seed)[rows.user] ^ drawn(log.item_ids, 0)[rows.item]
    place = np.empty(len(rows), np.intp)
    first = np.searchsorted(rows.user, rows.user)
    place[np.lexsort((pd.util.hash_array(mixed), rows.user))] = np.arange(len(rows)) - first
    is_given = place < (1 if options.placement == PRODUCT else sizes[rows.user] // 2)
    given = rows.take(is_given)
    return _Cases(rows.take(~is_given), given.user, given.item, np.ones(len(given)))


def _next_clicks(
    baskets: Baskets, rows: Rows, is_later: NDArray[np.bool_], counts_repeats: bool
) -> _Cases:
    """Each click after a visit's first is a case, and the clicks before it are given."""
    clicks = np.flatnonzero(is_later)
    is_repeat = pd.Index(pair_keys(rows.user[clicks], rows.item[clicks])).duplicated()
    excluded = is_repeat & (not counts_repeats)
    clicks = clicks[~excluded & (baskets.place[clicks] > 0)]
    before = baskets.place[clicks]
    case = np.repeat(clicks, before)
    since = np.arange(len(case)) - np.repeat(np.cumsum(before) - before, before)
    wanted = replace(rows.take(clicks), user=clicks.astype(np.int32))
    given = (rows.item[case - 1 - since], click_weights(since))
    return _Cases(wanted, case, *given, int(excluded.sum()))
