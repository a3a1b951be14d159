"""The pairs of the training file and of the test file, under one set of ids."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lmf.data.interactions import Interactions, ValueKind
from lmf.ingest.clean.rows import Rows, Values
from lmf.ingest.parsing import Parsed


@dataclass(frozen=True, eq=False)
class Part:
    parsed: Parsed
    pairs: Rows
    is_test: bool = False


def without_training_pairs(test: Part, train: Part, uncut: Rows) -> Part:
    """Test pairs that training has too are dropped, and so are users and items it filtered out."""
    funnel, pairs = test.parsed.funnel, test.pairs
    user_place = _places(test.parsed.users.texts, train.parsed.users.texts)
    item_place = _places(test.parsed.items.texts, train.parsed.items.texts)
    cut_users = uncut.user[~np.isin(uncut.user, train.pairs.user)]
    cut_items = uncut.item[~np.isin(uncut.item, train.pairs.item)]
    pairs = pairs.without(np.isin(user_place[pairs.user], cut_users), "user filtered out", funnel)
    pairs = pairs.without(np.isin(item_place[pairs.item], cut_items), "item filtered out", funnel)
    trained = _keys(train.pairs.user, train.pairs.item)
    keys = _keys(user_place[pairs.user], item_place[pairs.item])
    shared = trained[np.minimum(np.searchsorted(trained, keys), len(trained) - 1)] == keys
    return replace(test, pairs=pairs.without(shared, "also in the training file", funnel))


def assemble(parts: list[Part], kind: ValueKind) -> Interactions:
    user, user_ids = _shared_codes([(part.pairs.user, part.parsed.users.texts) for part in parts])
    item, item_ids = _shared_codes([(part.pairs.item, part.parsed.items.texts) for part in parts])
    order = slice(None) if len(parts) == 1 else np.argsort(_keys(user, item), kind="stable")

    def joined(name: str) -> Values | None:
        columns = [getattr(part.pairs, name) for part in parts]
        if columns[0] is None or len(parts) == 1:
            return columns[0]
        filled = [
            np.full(len(part.pairs), np.nan) if column is None else column
            for part, column in zip(parts, columns, strict=True)
        ]
        return np.concatenate(filled)[order]

    r, given_test = joined("weight"), None
    assert r is not None
    if parts[-1].is_test:
        given_test = np.repeat([p.is_test for p in parts], [len(p.pairs) for p in parts])[order]
    return Interactions(
        user_ids,
        item_ids,
        user[order],
        item[order],
        r,
        rating=joined("value"),
        time=joined("time"),
        kind=kind,
        given_test=given_test,
    )


def _keys(user: NDArray[np.int32], item: NDArray[np.int32]) -> NDArray[np.int64]:
    """One number a pair, in the pairs' order. Negative if either code is."""
    return (user.astype(np.int64) << 32) | item


def _places(texts: pa.Array, among: pa.Array) -> NDArray[np.int32]:
    return pc.index_in(texts, among).fill_null(-1).to_numpy()


def _shared_codes(
    sides: list[tuple[NDArray[np.int32], pa.Array]],
) -> tuple[NDArray[np.int32], pd.Index]:
    used = [texts.filter(np.bincount(codes, minlength=len(texts)) > 0) for codes, texts in sides]
    ids = used[0] if len(used) == 1 else pc.unique(pa.concat_arrays(used)).sort()
    codes = np.concatenate([_places(texts, ids)[codes] for codes, texts in sides])
    return codes, pd.Index(ids, dtype="str")
