"""Lists from another system, as Rankings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lmf.data.csv_text import without_apostrophes
from lmf.data.events import pair_keys
from lmf.data.fold import Fold
from lmf.errors import InputError
from lmf.ranking.fallback import with_fallback, within_rules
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

    place = _places(row)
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
            "Users who have held-out items but no list get a score of 0. "
            f"Users with no list: {unserved:,}."
        )
    return rankings, notices


def list_facts(entries: Entries, fold: Fold) -> ListFacts:
    judged = fold.evaluated
    if fold.has_fallback or fold.window:
        judged = judged & (fold.train_row >= 0)
    own = judged[entries.row]
    row, item, is_trained = entries.row[own], entries.item[own], entries.is_trained[own]
    given, kept = (np.bincount(rows, minlength=len(judged)) for rows in (row, row[~is_trained]))
    # With a test file alone there is no catalogue, and an item outside that file is no mistake.
    catalogue = len(fold.catalogue)
    is_unknown = (item[~is_trained] >= fold.data.n_items) & bool(catalogue)
    room = float(catalogue or np.inf) - fold.user_activity * (not fold.counts_repeats)
    # No model gives a cold user a list either.
    judged = judged & ((fold.train_row >= 0) | (given > 0) | (not catalogue))
    return ListFacts(
        given[judged],
        kept[judged],
        room[judged],
        np.bincount(_places(row)[is_trained]),
        np.bincount(_places(row[~is_trained])[is_unknown]),
    )


def _places(row: NDArray[np.intp]) -> NDArray[np.intp]:
    return np.arange(len(row)) - np.searchsorted(row, row)


def _pairs(fold: Fold, chosen: NDArray[np.bool_]) -> NDArray[np.int64]:
    return pair_keys(fold.data.user[chosen], fold.data.item[chosen])


def entries_of(lists: pd.DataFrame, fold: Fold) -> Entries:
    data, notices = fold.data, []
    lists = lists.assign(
        user=without_apostrophes(pd.Index(lists["user"]), data.user_ids),
        item=without_apostrophes(pd.Index(lists["item"]), data.item_ids),
    )
    row = data.user_ids[fold.audience].get_indexer(pd.Index(lists["user"]))
    if (row < 0).all():
        raise InputError("None of the users in the lists is in the data. Check the user column.")
    if unknown := lists["user"][~lists["user"].isin(data.user_ids)].nunique():
        notices.append(f"Some users in the lists are not in the data. Users skipped: {unknown:,}.")
    kept = row >= 0
    if fold.has_fallback or fold.window:
        cold = kept & (fold.train_row[row] < 0)
        if cold.any():
            fate = "get the fallback list" if fold.has_fallback else "score 0"
            notices.append(
                f"Users with no history {fate}, as in every run. The lists of "
                f"{lists['user'][cold].nunique():,} of them were not used."
            )
        kept &= ~cold
    lists, row = lists[kept], row[kept]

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

    pair = pair_keys(fold.audience[row], item)
    repeated = pd.Index(pair).duplicated()
    trained = np.isin(pair, _pairs(fold, fold.is_train)) & ~repeated & (not fold.counts_repeats)
    if repeated.any():
        notices.append(
            "An item that is repeated in a list counts once, at its best rank. "
            f"Repeated rows: {repeated.sum():,}."
        )
    if trained.any():
        notices.append(
            f"The lists contain training items ({trained.sum():,} of {len(pair):,} rows). "
            "They were removed, as for every model, and the rest moved up."
        )
    row, item, score, pair, trained = (a[~repeated] for a in (row, item, score, pair, trained))
    return Entries(row, item, score, pair, trained, tuple(foreign_ids), notices)
