"""What `lmf.fit` and `lmf.load` return."""

import os
import warnings
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from lmf.errors import DataWarning, InputError, require_whole
from lmf.handover import saving
from lmf.handover.ids import UNKNOWN, Id
from lmf.handover.list_maker import ListMaker, Lists
from lmf.ingest.table import listed
from lmf.metrics.scoring import LARGEST_K
from lmf.models.ownership import blamed, original
from lmf.ranking.rank import Answer, Request, answer
from lmf.ranking.rankings import NO_ITEM
from lmf.runtime.files import atomic_write


class Recommender:
    """A fitted model that knows its ids, its titles and each user's history.

    Ids may be given as text or as numbers, and come back as text.
    """

    def __init__(self, maker: ListMaker) -> None:
        self.maker = maker

    def __repr__(self) -> str:
        sizes = f"{len(self.user_ids):,} users, {len(self.item_ids):,} items"
        return f"Recommender({self.maker.model.label}, {sizes}, repeats={self.repeats!r})"

    @property
    def model(self) -> Any:
        """The fitted model. Its rows follow `user_ids`, and its columns `item_ids`."""
        return original(self.maker.model)

    @property
    def user_ids(self) -> pd.Index:
        return self.maker.users.index

    @property
    def item_ids(self) -> pd.Index:
        return self.maker.items.index

    @property
    def repeats(self) -> str:
        """With "count", a list may hold items that its user already has."""
        return self.maker.repeats

    @property
    def last_day(self) -> str | None:
        """The last day of its training data, such as 2024-01-31, if that is known."""
        return self.maker.last_day

    def recommend(self, users: Id | Iterable[Id] | None = None, k: int = 10) -> pd.DataFrame:
        """The top `k` for these users, or for everyone.

        The columns are user, item, rank, score, title if there are titles, and fallback. An unknown
        user gets the fallback list, with no scores and with `fallback` True.
        """
        maker = self.maker
        names, rows = maker.users.find(self.user_ids if users is None else users)
        return maker.table(maker.lists(rows, k), {"user": names}, rows == UNKNOWN)

    def recommend_for(self, items: Id | Iterable[Id], k: int = 10) -> pd.DataFrame:
        """The top `k` for a new user who has these items, by fold-in.

        Each item counts as one interaction of the median strength. If the model knows none of
        them, the list is the fallback list.
        """
        maker = self.maker
        names, columns = maker.items.find(items)
        if unknown := [name for name, at in zip(names, columns, strict=True) if at == UNKNOWN]:
            sentence = f"Items that the model does not know are left out: {listed(unknown)}."
            warnings.warn(sentence, DataWarning, stacklevel=2)
        columns = np.unique(columns[columns != UNKNOWN])
        r = np.full(len(columns), self._median_r)
        history = csr_matrix((r, columns, [0, len(columns)]), (1, len(maker.items)))

        def folded_in(request: Request) -> Answer:
            with blamed(maker.model):
                return answer(lambda _: maker.model.fold_in_new_users(history), request, 1)

        rows = np.array([0 if len(columns) else UNKNOWN])
        return maker.table(maker.lists(rows, k, folded_in, history), {}, rows == UNKNOWN)

    def similar_items(self, items: Id | Iterable[Id], k: int = 10) -> pd.DataFrame:
        """The `k` most similar items to each of these items, which are in the column `query`.

        The score is the cosine between item factors, and only cosines above 0 are listed. For a
        model without item factors, it is the cosine between the sets of users of the two items.
        """
        names, columns = self.maker.items.find(items)
        if (columns == UNKNOWN).any():
            raise InputError(f"The model does not know the item {names[columns.argmin()]}.")
        shape = (len(columns), min(require_whole("K", k, 1, LARGEST_K), len(self.item_ids)))
        found = Lists(np.empty(shape, np.int32), np.empty(shape, np.float32))
        for row, column in enumerate(columns):
            own = self._item_vectors[column]
            cosines = self._item_vectors @ (own if own.ndim == 1 else own.toarray().ravel())
            cosines[column] = cosines[self.maker.blocked] = 0
            nearest = np.argsort(-cosines, kind="stable")[:k]
            found.items[row] = np.where(cosines[nearest] > 0, nearest, NO_ITEM)
            found.scores[row] = cosines[nearest]
        return self.maker.table(found, {"query": names})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, which `lmf.load` reads."""
        for notice in saving.file_notices(self.maker.model):
            warnings.warn(notice, DataWarning, stacklevel=2)
        with atomic_write(Path(path)) as file:
            saving.write(self.maker, file)

    @cached_property
    def _median_r(self) -> float:
        return float(np.median(self.maker.history.data))

    @cached_property
    def _item_vectors(self) -> Any:
        """A unit row for each item, dense or sparse."""
        model = self.maker.model
        with blamed(model):
            factors = model.item_embeddings()
        if factors is not None and factors.any():
            lengths = np.linalg.norm(factors.astype(float), axis=1, keepdims=True)
            return factors / np.maximum(lengths, 1e-300)
        return self.maker.shared_user_vectors
