"""Lists from another system, as Rankings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lmf.data.csv_text import without_apostrophes
from lmf.data.events import pair_keys
from lmf.data.fold import Fold
from lmf.errors import InputError
from lmf.models.matrix import places_in_rows
from lmf.ranking.fallback import with_fallback, within_rules
from lmf.ranking.list_windows import key_of
from lmf.ranking.rankings import DEPTH, NO_ITEM, Rankings


@dataclass(frozen=True, eq=False)
class ListFacts:
    """What was given to the users whom these lists are evaluated on. Places count from 0."""

    given: NDArray[np.int64]
    """The length of each user's list in the file."""
    kept: NDArray[np.int64]
    """Its length once the user's training items are removed."""
    room: NDArray[np.floating]
    """The longest list that a model could give each user."""
    training_places: NDArray[np.int64]
    """For each place in the file, how many lists have a training item there."""
    unknown_places: NDArray[np.int64]
    """For each place as it is evaluated, how many lists have an id there that the data lacks."""


@dataclass(frozen=True, eq=False)
class Entries:
    """The lists' rows, by user and then best first, each pair once."""

    row: NDArray[np.intp]
    item: NDArray[np.intp]
    score: NDArray[np.float64]
    pair: NDArray[np.int64]
    is_trained: NDArray[np.bool_]
    foreign_ids: tuple[str, ...]
    notices: list[str]


def import_lists(lists: pd.DataFrame, fold: Fold, depth: int = DEPTH) -> tuple[Rankings, list[str]]:
    """Rankings from the columns user, item, and rank or score, and notices of what was left out."""
    return rank_entries(entries_of(lists, fold), fold, depth)


def rank_entries(entries: Entries, fold: Fold, depth: int) -> tuple[Rankings, list[str]]:
    notices, kept = list(entries.notices), ~entries.is_trained
    row, item = entries.row[kept], entries.item[kept]
    score, pair = entries.score[kept], entries.pair[kept]

    place = places_in_rows(row)
    shown = place < depth
    shape = (len(fold.audience), min(depth, int(place.max(initial=0)) + 1))
    items, scores = np.full(shape, NO_ITEM, np.int32), np.full(shape, np.nan, np.float32)
    items[row[shown], place[shown]] = item[shown]
    with np.errstate(over="ignore"):
        scores[row[shown], place[shown]] = score[shown]

    found = pd.Index(pair).get_indexer(pd.Index(_pairs(fold, fold.is_held_out)))
    position = np.append(place + 1, 0)[found].astype(np.int32)
    rankings = Rankings(
        fold,
        items,
        scores,
        candidates=np.zeros(len(fold.audience), np.int32),
        position=position,
        midrank=np.full(len(position), np.nan),
        foreign_ids=entries.foreign_ids,
    )
    if fold.rules:
        rankings, removed = within_rules(rankings)
        if removed:
            notices.append(
                f"The item rules took {removed:,} items out of these lists. The rest moved up, and "
                "bestsellers fill the last places."
            )
    rankings = with_fallback(rankings, depth, whole=False)
    if unserved := int(((rankings.items[:, 0] == NO_ITEM) & fold.evaluated).sum()):
        notices.append(
            f"{fold.noun.capitalize()}s whose given item has no list get a score of 0: "
            f"{unserved:,} of {fold.evaluated.sum():,}."
            if fold.has_cases
            else "Users who have held-out items but no list get a score of 0. "
            f"Users with no list: {unserved:,}."
        )
    return rankings, notices


def list_facts(entries: Entries, fold: Fold) -> ListFacts:
    judged = fold.evaluated
    if fold.has_fallback or fold.window:
        judged = judged & fold.is_warm
    own = judged[entries.row]
    row, item, is_trained = entries.row[own], entries.item[own], entries.is_trained[own]
    given, kept = (np.bincount(rows, minlength=len(judged)) for rows in (row, row[~is_trained]))
    # With a test file alone there is no catalogue, and an item outside that file is no mistake.
    catalogue = len(fold.catalogue)
    is_unknown = (item[~is_trained] >= fold.data.n_items) & bool(catalogue)
    room = float(catalogue or np.inf) - fold.user_activity * (not fold.counts_repeats)
    # No model gives a cold user a list either.
    judged = judged & (fold.is_warm | (given > 0) | (not catalogue))
    return ListFacts(
        given[judged],
        kept[judged],
        room[judged],
        np.bincount(places_in_rows(row)[is_trained]),
        np.bincount(places_in_rows(row[~is_trained])[is_unknown]),
    )


def given_pairs(fold: Fold) -> NDArray[np.int64]:
    """The sorted pairs that lists are made from: the users' training items, or the given ones."""
    if not fold.has_cases:
        return _pairs(fold, fold.is_train)
    given = fold.histories(np.arange(len(fold.audience))).tocoo()
    return np.sort(pair_keys(fold.audience[given.row], fold.catalogue[given.col]))


def _pairs(fold: Fold, chosen: NDArray[np.bool_]) -> NDArray[np.int64]:
    return pair_keys(fold.data.user[chosen], fold.data.item[chosen])


def _rows_of_users(users: pd.Index, fold: Fold) -> tuple[NDArray[np.intp], list[str]]:
    """Each one's row of the audience, or -1 if their list is not used. Also gives notices."""
    data, notices = fold.data, []
    users = without_apostrophes(users, data.user_ids)
    row = data.user_ids[fold.audience].get_indexer(users)
    if (row < 0).all():
        raise InputError("None of the users in the lists is in the data. Check the user column.")
    if unknown := users[~users.isin(data.user_ids)].nunique():
        notices.append(f"Some users in the lists are not in the data. Users skipped: {unknown:,}.")
    if fold.has_fallback or fold.window:
        cold = (row >= 0) & ~fold.is_warm[row]
        if cold.any() and not fold.has_cases:
            fate = "get the fallback list" if fold.has_fallback else "score 0"
            notices.append(
                f"Users with no history {fate}, as in every run. The lists of "
                f"{users[cold].nunique():,} of them were not used."
            )
        row[cold] = -1
    return row, notices


def _columns_of_queries(queries: pd.Index, fold: Fold) -> tuple[NDArray[np.intp], list[str]]:
    """The same for the items of product pages, as columns of `train`."""
    queries = without_apostrophes(queries, fold.data.item_ids)
    column = fold.item_ids.get_indexer(queries)
    if (column < 0).all():
        raise InputError(
            "None of the queries in the table is an item of the training data. Check the first "
            "column."
        )
    unused = queries[column < 0].nunique()
    notice = f"The lists of queries that are not in the training data were not used: {unused:,}."
    return column, [notice] * bool(unused)


def _of_each_case(column: NDArray[np.intp], fold: Fold) -> tuple[NDArray[np.intp], ...]:
    """Copies each query's entries to its cases. Gives each copy's case, and the entry it is of."""
    given = fold.histories(np.arange(len(fold.audience))).tocoo()
    first, end = (np.searchsorted(column, given.col + step) for step in (0, 1))
    row = np.repeat(given.row.astype(np.intp), end - first)
    return row, np.repeat(first, end - first) + places_in_rows(row)


def entries_of(lists: pd.DataFrame, fold: Fold) -> Entries:
    data, key = fold.data, key_of(lists)
    find = _columns_of_queries if key == "query" else _rows_of_users
    row, notices = find(pd.Index(lists[key]), fold)
    lists, row = lists[row >= 0], row[row >= 0]
    lists = lists.assign(item=without_apostrophes(pd.Index(lists["item"]), data.item_ids))

    item = data.item_ids.get_indexer(pd.Index(lists["item"]))
    if len(item) and (item < 0).all():
        notices.append("None of the items in the lists is in the data. Check the item column.")
    foreign, foreign_ids = pd.factorize(lists["item"][item < 0], sort=True)
    if 0 < len(foreign) < len(item) and len(fold.catalogue):
        notices.append(
            "Items in the lists but not in the data count as misses, and novelty leaves them out: "
            f"{len(foreign_ids):,}, in {len(foreign):,} of {len(item):,} rows."
        )
    item[item < 0] = data.n_items + foreign

    score = lists["score"].to_numpy(float) if "score" in lists else np.full(len(lists), np.nan)
    sort_key = lists["rank"].to_numpy(float) if "rank" in lists else -score
    # Ties are broken by a hash of the id, so they depend on neither the labels nor the row order.
    tie_break = pd.util.hash_pandas_object(lists["item"], index=False).to_numpy()
    order = np.lexsort((tie_break, sort_key, row))
    row, item, score = row[order], item[order], score[order]

    repeated = pd.Index(pair_keys(row, item)).duplicated()
    row, item, score = row[~repeated], item[~repeated], score[~repeated]
    if key == "query":
        row, entry = _of_each_case(row, fold)
        item, score = item[entry], score[entry]
    pair = pair_keys(fold.audience[row], item)
    trained = np.isin(pair, given_pairs(fold)) & (not fold.counts_repeats)
    if repeated.any():
        notices.append(
            "An item that is repeated in a list counts once, at its best rank. "
            f"Repeated rows: {repeated.sum():,}."
        )
    if trained.any():
        counted = f"training items ({trained.sum():,} of {len(lists):,} rows)"
        notices.append(
            f"The lists contain {'the items that they were given' if fold.has_cases else counted}. "
            "They were removed, as for every model, and the rest moved up."
        )
    return Entries(row, item, score, pair, trained, tuple(foreign_ids), notices)
