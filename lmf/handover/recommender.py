"""What `lmf.fit` and `lmf.load` return."""

import os
import warnings
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.data.cases import click_weights
from lmf.data.split_options import HOME, VISIT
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
        users = f"{len(self.user_ids):,} users"
        whom = users if self.placement == HOME else f"placement={self.placement!r}"
        sizes = f"{whom}, {len(self.item_ids):,} items"
        return f"Recommender({self.maker.model.label}, {sizes}, repeats={self.repeats!r})"

    @property
    def model(self) -> Any:
        """The fitted model. Its rows follow `user_ids`, and its columns `item_ids`."""
        return original(self.maker.model)

    @property
    def placement(self) -> str:
        return self.maker.placement

    @property
    def user_ids(self) -> pd.Index:
        """Only a model for the home page has users."""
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
        user gets the fallback list, with no scores and with `fallback` True. A model for the
        product page takes items in place of users, and its first column is `query`.
        """
        maker, (column, keys) = self.maker, self.maker.keys
        names, rows = keys.find(keys.index if users is None else users)
        return maker.table(maker.lists(rows, k), {column: names}, rows == UNKNOWN)

    def recommend_for(
        self, items: Id | Iterable[Id], k: int = 10, *, include_given: bool | None = None
    ) -> pd.DataFrame:
        """The top `k` for a product, a cart, a visit's clicks in order, or a new user's items.

        The list holds these items only with `include_given`. That is the default only for a visit
        with repeats counted. If the model knows none of them, the list is the fallback list.
        """
        maker = self.maker
        names, columns = maker.items.find(items)
        if unknown := [name for name, at in zip(names, columns, strict=True) if at == UNKNOWN]:
            sentence = f"Items that the model does not know are left out: {listed(unknown)}."
            warnings.warn(sentence, DataWarning, stacklevel=2)
        history = self._weighted(columns)

        def folded_in(request: Request) -> Answer:
            with blamed(maker.model):
                return answer(lambda _: maker.model.fold_in_new_users(history), request, 1)

        if include_given is None:
            include_given = self.placement == VISIT and self.repeats == "count"
        rows = np.array([0 if history.nnz else UNKNOWN])
        answering = folded_in if self.placement == HOME else None
        lists = maker.lists(rows, k, answering, history, include_given)
        return maker.table(lists, {}, rows == UNKNOWN)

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
        for notice in saving.file_notices(self.maker):
            warnings.warn(notice, DataWarning, stacklevel=2)
        with atomic_write(Path(path)) as file:
            saving.write(self.maker, file)

    def _weighted(self, columns: NDArray[np.intp]) -> csr_matrix:
        """One row. A click on an unknown item still makes the clicks before it older."""
        places = np.flatnonzero(columns != UNKNOWN)
        distinct, item = np.unique(columns[places], return_inverse=True)
        if self.placement == VISIT:
            weights = np.bincount(item, click_weights(len(columns) - 1 - places)).astype(float)
        else:
            weights = np.full(len(distinct), self._median_r if self.placement == HOME else 1.0)
        return csr_matrix((weights, distinct, [0, len(distinct)]), (1, len(self.maker.items)))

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
