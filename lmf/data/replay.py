"""A fold from rows that were split first: each side is merged and filtered alone."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lmf.data.calendar import Period
from lmf.data.events import EventLog, Ledger, pair_keys, places_among
from lmf.data.fold import Fold
from lmf.data.interactions import Interactions
from lmf.data.merging import active_enough, positive_pairs


def fold_of_rows(
    log: EventLog,
    known: NDArray[np.bool_],
    later: NDArray[np.bool_],
    counts_repeats: bool,
    window: Period | None = None,
) -> Fold:
    """Trains on the `known` rows, and holds out what users did in the `later` ones."""
    past = log.rows.take(known)
    unfiltered = positive_pairs(past, log.rules, Ledger(), now=window.start if window else None)
    train = active_enough(unfiltered, log.rules, Ledger())
    held = positive_pairs(log.rows.take(later), replace(log.rules, half_life=None), Ledger(), past)
    if window is None and train is not unfiltered:
        # A backtest evaluates every user, as in production. Other splits apply the filters.
        cut_users = np.setdiff1d(unfiltered.user, train.user)
        cut_items = np.setdiff1d(unfiltered.item, train.item)
        held = held.take(~np.isin(held.user, cut_users) & ~np.isin(held.item, cut_items))
    elif most := log.rules.max_per_user:  # Those past the maximum are taken for bots.
        held = held.take(~np.isin(held.user, np.flatnonzero(np.bincount(unfiltered.user) > most)))
    trained = pair_keys(train.user, train.item)
    is_repeat = places_among(pair_keys(held.user, held.item), trained) >= 0
    held = held if counts_repeats else held.take(~is_repeat)

    places = np.searchsorted(trained, pair_keys(held.user, held.item), side="right")
    is_train = np.insert(np.ones(len(train), bool), places, False)

    def joined(name: str) -> Any:
        column = getattr(train, name)
        return None if column is None else np.insert(column, places, getattr(held, name))

    data = Interactions(
        log.user_ids,
        log.item_ids,
        joined("user"),
        joined("item"),
        r=joined("weight"),
        rating=joined("value"),
        time=joined("time"),
        kind=log.rules.kind,
        titles=log.titles,
        genres=log.genres,
        spend=joined("spend"),
        segments=log.segments(known, later),
        events=log,
    )
    return replace(
        Fold.of(data, is_train, ~is_train),
        counts_repeats=counts_repeats,
        window=window,
        known_rows=known,
        excluded_repeats=0 if counts_repeats else int(is_repeat.sum()),
    )
