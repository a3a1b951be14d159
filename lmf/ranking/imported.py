"""Lists from another system, as Rankings."""

import numpy as np
import pandas as pd

from lmf.data.fold import Fold
from lmf.errors import InputError
from lmf.ranking.fallback import with_fallback
from lmf.ranking.rankings import DEPTH, NO_ITEM, Rankings


def import_lists(lists: pd.DataFrame, fold: Fold, depth: int = DEPTH) -> tuple[Rankings, list[str]]:
    """From columns user, item, and rank or score. Also says what had to be left out."""
    data, notices = fold.data, []
    row = data.user_ids[fold.audience].get_indexer(pd.Index(lists["user"]))
    if (row < 0).all():
        raise InputError("None of the users in the lists is in the data. Check the user column.")
    if strangers := lists["user"][~lists["user"].isin(data.user_ids)].nunique():
        notices.append(f"Users in the lists but not in the data were skipped: {strangers:,}.")
    kept = row >= 0
    if fold.has_fallback or fold.window:
        cold = kept & (fold.train_row[row] < 0)
        if cold.any():
            fate = "get the fallback list" if fold.has_fallback else "score 0"
            notices.append(
                f"Users with no history {fate}, as in every run. The lists of "
                f"{lists['user'][cold].nunique():,} of them were set aside."
            )
        kept &= ~cold
    lists, row = lists[kept], row[kept]

    item = data.item_ids.get_indexer(pd.Index(lists["item"]))
    if len(item) and (item < 0).all():
        notices.append("None of the items in the lists is in the data. Check the item column.")
    foreign, foreign_ids = pd.factorize(lists["item"][item < 0], sort=True)
    item[item < 0] = data.n_items + foreign
    width = data.n_items + len(foreign_ids)

    score = lists["score"].to_numpy(float) if "score" in lists else np.full(len(lists), np.nan)
    lateness = lists["rank"].to_numpy(float) if "rank" in lists else -score
    # Ties fall by a hash of the id, which knows nothing of the labels or of the file's order.
    tie_break = pd.util.hash_pandas_object(lists["item"], index=False).to_numpy()
    order = np.lexsort((tie_break, lateness, row))
    row, item, score = row[order], item[order], score[order]

    pair = fold.audience[row].astype(np.int64) * width + item
    data_pairs = data.user.astype(np.int64) * width + data.item
    repeated = pd.Index(pair).duplicated()
    trained = np.isin(pair, data_pairs[fold.is_train]) & ~repeated & (not fold.counts_repeats)
    if repeated.any():
        notices.append(f"Repeated rows count once, at their best place: {repeated.sum():,}.")
    if trained.any():
        notices.append(
            f"The lists contain training items ({trained.sum():,} of {len(pair):,} rows). "
            "They were removed, as for every model, and the rest moved up."
        )
    row, item, score, pair = (part[~(repeated | trained)] for part in (row, item, score, pair))

    place = np.arange(len(row)) - np.searchsorted(row, row)
    shown = place < depth
    shape = (len(fold.audience), min(depth, int(place.max(initial=0)) + 1))
    items, scores = np.full(shape, NO_ITEM, np.int32), np.full(shape, np.nan, np.float32)
    items[row[shown], place[shown]] = item[shown]
    with np.errstate(over="ignore"):
        scores[row[shown], place[shown]] = score[shown]

    found = pd.Index(pair).get_indexer(pd.Index(data_pairs[fold.is_held_out]))
    position = np.append(place + 1, 0)[found].astype(np.int32)
    rankings = Rankings(
        fold,
        items,
        scores,
        candidates=np.zeros(len(fold.audience), np.int32),
        position=position,
        midrank=np.full(len(position), np.nan),
        foreign_ids=tuple(foreign_ids),
    )
    rankings = with_fallback(rankings, depth, whole=False)
    if unserved := int(((rankings.items[:, 0] == NO_ITEM) & fold.evaluated).sum()):
        notices.append(f"Users with held-out items and no list score 0: {unserved:,}.")
    return rankings, notices
