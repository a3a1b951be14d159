"""A fitted model with all that its lists need. Every exported list is made here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.data.calendar import day_of
from lmf.data.default_split import repeats_count_by_default
from lmf.data.fold import Fold
from lmf.data.interactions import Interactions
from lmf.data.item_rules import NO_RULES, ItemRules
from lmf.data.split_options import REPEATS
from lmf.errors import InputError, require_choice, require_whole
from lmf.handover.frames import frame_of, texts
from lmf.handover.ids import UNKNOWN, Ids
from lmf.metrics.scoring import LARGEST_K
from lmf.models.base import Model, fit_to
from lmf.models.budget import require_affordable
from lmf.models.matrix import with_values
from lmf.models.ownership import blamed
from lmf.ranking.fallback import fallback_order
from lmf.ranking.rank import NO_COLUMNS, Answer, Request, answer_by, lists_request
from lmf.ranking.rankings import DEPTH, NO_ITEM
from lmf.ranking.variety import require_variety, varied_order
from lmf.runtime.control import progress

Answering = Callable[[Request], Answer]
LOWEST_SCORE = np.finfo(np.float32).min
EXPORTED_COLUMNS = ["user", "item", "rank", "score"]


@dataclass(frozen=True)
class Lists:
    items: NDArray[np.int32]
    """A row of columns for each list, best first, padded with NO_ITEM."""
    scores: NDArray[np.float32]


def whole_fold(data: Interactions, repeats: str | None) -> Fold:
    require_choice("Repeats", repeats or REPEATS[0], REPEATS)
    counts_repeats = repeats == "count" if repeats else repeats_count_by_default(data)
    return replace(Fold.whole(data), counts_repeats=counts_repeats)


@dataclass(frozen=True, eq=False, repr=False)
class ListMaker:
    model: Model
    users: Ids
    items: Ids
    titles: pa.Array | None
    history: csr_matrix
    fallback: NDArray[np.int32]
    """Every column, best first."""
    repeats: str
    longest_list: int = LARGEST_K
    blocked: NDArray[np.int32] = field(default_factory=NO_COLUMNS.copy)
    """The columns that no list may hold."""
    variety: float = 0.0
    last_day: str | None = None
    """The day of the latest row that training could see, if the data has times."""

    @classmethod
    def fitted(cls, model: Model, fold: Fold) -> "ListMaker":
        """Fit the model itself, and not a copy, to the fold's training rows."""
        require_affordable(model, fold.train)
        progress(f"Fitting {model.label}")
        with blamed(model):
            fit_to(model, fold)
        return cls.of(model, fold)

    @classmethod
    def of(cls, model: Model, fold: Fold) -> "ListMaker":
        """From a model that is fitted to this fold."""
        data = fold.data
        return cls(
            model,
            Ids(fold.user_ids.tolist()),
            Ids(fold.item_ids.tolist()),
            None if data.titles is None else texts(data.item_labels[fold.catalogue]),
            fold.train,
            fallback_order(fold),
            "count" if fold.counts_repeats else "exclude",
            blocked=fold.blocked,
            last_day=_last_day(fold) if data.has_times else None,
        )

    def adjusted(self, rules: ItemRules = NO_RULES, variety: float | None = None) -> "ListMaker":
        """A copy with these item rules and this variety. What is not given stays as it is."""
        return replace(
            self,
            blocked=rules.blocked_among(self.items.index) if rules else self.blocked,
            variety=self.variety if variety is None else require_variety(variety),
        )

    @cached_property
    def shared_user_vectors(self) -> csr_matrix:
        """A unit row for each item, over the users who have it."""
        users = self.history.getnnz(axis=0)[self.history.indices]
        return with_values(self.history, 1 / np.sqrt(users)).T.tocsr()

    def lists(
        self,
        rows: NDArray[np.integer],
        k: int,
        answering: Answering | None = None,
        histories: csr_matrix | None = None,
    ) -> Lists:
        """The top `k` for these rows of the histories. An UNKNOWN row gets the fallback list.

        `answering` ranks in the model's place: on a cluster, or for other `histories`.
        """
        if require_whole("K", k, 1, LARGEST_K) > self.longest_list:
            raise InputError(f"This model file holds lists of {self.longest_list} items, not {k}.")
        known = rows != UNKNOWN
        histories = self.history if histories is None else histories
        depth = max(k, DEPTH) if self.variety else k
        request = lists_request(rows[known], histories, self.repeats == "count", depth)
        found = (answering or partial(answer_by, self.model))(
            replace(request, blocked=self.blocked)
        )
        # A model that kept only its top lists gives every other item the lowest score there is.
        top, top_scores = np.where(found.scores > LOWEST_SCORE, found.top, NO_ITEM), found.scores
        if self.variety:
            order = varied_order(top, self.shared_user_vectors, self.variety, k)
            top, top_scores = (np.take_along_axis(part, order, 1) for part in (top, top_scores))
        if known.all():
            return Lists(top, top_scores)
        fallback = self.fallback[~np.isin(self.fallback, self.blocked)][: top.shape[1]]
        items = np.full((len(rows), top.shape[1]), NO_ITEM, np.int32)
        items[:, : len(fallback)] = fallback
        scores = np.full(items.shape, np.nan, np.float32)
        items[known], scores[known] = top, top_scores
        return Lists(items, scores)

    def table(
        self,
        lists: Lists,
        owners: dict[str, Sequence[str]],
        is_fallback: NDArray[np.bool_] | None = None,
    ) -> pd.DataFrame:
        """`owners` holds the first column's name, and its value for each list."""
        row, place = np.nonzero(lists.items != NO_ITEM)
        chosen = lists.items[row, place]
        columns = {name: texts(ids).take(row) for name, ids in owners.items()}
        columns["item"] = self.items.texts.take(chosen)
        columns |= {"rank": place + 1, "score": lists.scores[row, place]}
        if self.titles is not None:
            columns["title"] = self.titles.take(chosen)
        if is_fallback is not None:
            columns["fallback"] = is_fallback[row]
        return frame_of(columns)

    def exported(self, k: int, answering: Answering | None = None) -> pd.DataFrame:
        """Every user's list, as it is written to a file."""
        progress("Ranking")
        lists = self.lists(np.arange(len(self.users)), k, answering)
        return self.table(lists, {"user": self.users.texts})[EXPORTED_COLUMNS]


def _last_day(fold: Fold) -> str | None:
    log = fold.data.log
    latest = log.rows.known_time()[
        slice(None) if fold.known_rows is None else fold.known_rows
    ].max()
    return day_of(latest) if np.isfinite(latest) else None
