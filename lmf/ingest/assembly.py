"""The rows and pairs of the training file and of the test file, under one set of ids."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lmf.data.events import EventLog, MergeRules, Reason, Rows, pair_keys, places_among
from lmf.data.interactions import Interactions
from lmf.ingest.parsing import Parsed


@dataclass(frozen=True, eq=False)
class Part:
    parsed: Parsed
    rows: Rows
    """For the event log."""
    pairs: Rows
    anonymous: Rows | None = None


def without_training_pairs(test: Part, train: Part, uncut: Rows) -> Part:
    """Drop test pairs that are also in training, or whose user or item a filter removed."""
    funnel, pairs = test.parsed.funnel, test.pairs
    user_place = _places(test.parsed.users.texts, train.parsed.users.texts)
    item_place = _places(test.parsed.items.texts, train.parsed.items.texts)
    cut_users = uncut.user[~np.isin(uncut.user, train.pairs.user)]
    cut_items = uncut.item[~np.isin(uncut.item, train.pairs.item)]
    pairs = pairs.without(np.isin(user_place[pairs.user], cut_users), Reason.USER_FILTERED, funnel)
    pairs = pairs.without(np.isin(item_place[pairs.item], cut_items), Reason.ITEM_FILTERED, funnel)
    trained = pair_keys(train.pairs.user, train.pairs.item)
    keys = pair_keys(user_place[pairs.user], item_place[pairs.item])
    pairs = pairs.without(places_among(keys, trained) >= 0, Reason.IN_TRAINING, funnel)
    rows = test.rows.take(~np.isin(user_place[test.rows.user], cut_users))
    return replace(test, rows=rows, pairs=pairs)


def assemble(parts: list[Part], rules: MergeRules) -> tuple[Interactions, EventLog]:
    user_ids, item_ids, rows, given_test = _joined(parts, [part.rows for part in parts])
    names = parts[0].parsed.segment_names
    log = EventLog(user_ids, item_ids, rows, rules, names, given_test=given_test)
    log = _with_baskets(log, parts[0])
    user_ids, item_ids, pairs, given_test = _joined(parts, [part.pairs for part in parts])
    assert pairs.weight is not None
    segments = log.segments(log.own_rows)
    data = Interactions(
        user_ids,
        item_ids,
        pairs.user,
        pairs.item,
        pairs.weight,
        rating=pairs.value,
        time=pairs.time,
        kind=rules.kind,
        given_test=given_test,
        spend=pairs.spend,
        segments=None if segments is None else segments[log.user_ids.get_indexer(user_ids)],
    )
    return data, log


def _with_baskets(log: EventLog, train: Part) -> EventLog:
    """Only the training file has baskets. The items of its anonymous rows join the log's."""
    parsed, rows, anonymous = train.parsed, log.rows, train.anonymous
    if parsed.baskets is None or rows.basket is None:
        return log
    basket, size = rows.basket, len(rows)
    if anonymous is not None and anonymous.basket is not None:
        basket = np.concatenate([basket, anonymous.basket])
        known = pa.array(log.item_ids, pa.large_string())
        item, item_ids = _shared_codes([(rows.item, known), (anonymous.item, parsed.items.texts)])
        rows, anonymous = replace(rows, item=item[:size]), replace(anonymous, item=item[size:])
        log = replace(log, item_ids=item_ids)
    is_used = np.bincount(basket + 1, minlength=len(parsed.baskets.texts) + 1)[1:] > 0
    if not is_used.any():
        return replace(log, rows=replace(rows, basket=None))
    basket = np.append(np.cumsum(is_used) - 1, -1).astype(np.int32)[basket]
    return replace(
        log,
        rows=replace(rows, basket=basket[:size]),
        anonymous=anonymous and replace(anonymous, basket=basket[size:]),
        basket_ids=pd.Index(parsed.baskets.texts.filter(is_used), dtype="str"),
        basket_column=str(parsed.columns["basket"]),
    )


def _joined(
    parts: list[Part], sides: list[Rows]
) -> tuple[pd.Index, pd.Index, Rows, NDArray[np.bool_] | None]:
    """The ids, the rows in their codes, and which rows came from the test file."""
    both = list(zip(sides, (part.parsed for part in parts), strict=True))
    user, user_ids = _shared_codes([(rows.user, parsed.users.texts) for rows, parsed in both])
    item, item_ids = _shared_codes([(rows.item, parsed.items.texts) for rows, parsed in both])
    if len(sides) == 1:
        return user_ids, item_ids, replace(sides[0], user=user, item=item), None
    train, test = sides
    order = np.argsort(pair_keys(user, item), kind="stable")
    rows = replace(train.followed_by(test), user=user, item=item).take(order)
    return user_ids, item_ids, rows, order >= len(train)


def _places(texts: pa.Array, among: pa.Array) -> NDArray[np.int32]:
    return pc.index_in(texts, among).fill_null(-1).to_numpy()


def _shared_codes(
    sides: list[tuple[NDArray[np.int32], pa.Array]],
) -> tuple[NDArray[np.int32], pd.Index]:
    used = [texts.filter(np.bincount(codes, minlength=len(texts)) > 0) for codes, texts in sides]
    ids = used[0] if len(used) == 1 else pc.unique(pa.concat_arrays(used)).sort()
    if len(sides) == 1 and len(ids) == len(sides[0][1]):
        return sides[0][0], pd.Index(ids, dtype="str")
    codes = np.concatenate([_places(texts, ids)[codes] for codes, texts in sides])
    return codes, pd.Index(ids, dtype="str")
