"""A fitted model with all that its lists need. Every exported list is made here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.api.internals import create_dataframe_from_blocks
from scipy.sparse import csr_matrix, identity

from lmf.data.baskets import baskets_of
from lmf.data.calendar import day_of
from lmf.data.cases import fold_of_baskets
from lmf.data.default_split import default_split, repeats_count_by_default
from lmf.data.fold import Fold
from lmf.data.interactions import Interactions
from lmf.data.item_rules import NO_RULES, ItemRules
from lmf.data.split_options import HOME, PRODUCT, REPEATS, VISIT, SplitOptions
from lmf.errors import InputError, require_choice, require_whole
from lmf.handover.ids import UNKNOWN, Ids, texts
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
# The placements whose lists can all be made in advance, with the first column of their table.
KEY_COLUMNS = {HOME: "user", PRODUCT: "query"}
_TEXT = pd.StringDtype("pyarrow", np.nan)


@dataclass(frozen=True)
class Lists:
    items: NDArray[np.int32]
    """A row of columns for each list, best first, padded with NO_ITEM."""
    scores: NDArray[np.float32]


def whole_fold(data: Interactions, repeats: str | None, placement: str) -> Fold:
    if placement == HOME:
        require_choice("Repeats", repeats or REPEATS[0], REPEATS)
        counts_repeats = repeats == "count" if repeats else repeats_count_by_default(data)
        return replace(Fold.whole(data), counts_repeats=counts_repeats)
    if placement == VISIT and not repeats:
        repeats = default_split(data, placement=VISIT).options.repeats
    options = SplitOptions(repeats=repeats, placement=placement)
    known = np.ones(len(baskets_of(data.log, placement == VISIT)), bool)
    return fold_of_baskets(data.log, options, known, ~known)


def require_table(placement: str) -> None:
    if placement not in KEY_COLUMNS:
        raise InputError(
            f"The list for a {placement} depends on the items in it, so there is no table of "
            "lists. Save the model with lmf fit, and call its recommend_for for each list. For a "
            "table, fit a model with the placement product or home."
        )


@dataclass(frozen=True, eq=False, repr=False)
class ListMaker:
    model: Model
    users: Ids
    items: Ids
    titles: pa.Array | None
    history: csr_matrix
    """Each user's items. For a placement other than the home page, each basket's."""
    fallback: NDArray[np.int32]
    """Every column, best first."""
    repeats: str
    longest_list: int = LARGEST_K
    blocked: NDArray[np.int32] = field(default_factory=NO_COLUMNS.copy)
    """The columns that no list may hold."""
    variety: float = 0.0
    last_day: str | None = None
    """The day of the latest row that training could see, if the data has times."""
    placement: str = HOME

    @classmethod
    def fitted(cls, model: Model, fold: Fold) -> "ListMaker":
        """Fit the model itself, and not a copy, to the fold's training rows."""
        model.require_placement(fold)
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
            Ids([] if fold.has_cases else fold.user_ids.tolist()),
            Ids(fold.item_ids.tolist()),
            None if data.titles is None else texts(data.item_labels[fold.catalogue]),
            fold.train,
            fallback_order(fold),
            "count" if fold.counts_repeats else "exclude",
            blocked=fold.blocked,
            last_day=_last_day(fold) if data.has_times else None,
            placement=fold.placement,
        )

    def adjusted(self, rules: ItemRules = NO_RULES, variety: float | None = None) -> "ListMaker":
        """A copy with these item rules and this variety. What is not given stays as it is."""
        return replace(
            self,
            blocked=rules.blocked_among(self.items.index) if rules else self.blocked,
            variety=self.variety if variety is None else require_variety(variety),
        )

    @property
    def has_table(self) -> bool:
        return self.placement in KEY_COLUMNS

    @property
    def keys(self) -> tuple[str, Ids]:
        """The first column of its table, and the ids that have a list."""
        require_table(self.placement)
        return KEY_COLUMNS[self.placement], self.users if self.placement == HOME else self.items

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
        include_own: bool | None = None,
    ) -> Lists:
        """The top `k` for these `keys`, or rows of `histories`. An UNKNOWN row gets the fallback.

        `answering` ranks in the model's place: on a cluster, or for the histories of new users.
        """
        if require_whole("K", k, 1, LARGEST_K) > self.longest_list:
            raise InputError(f"This model file holds lists of {self.longest_list} items, not {k}.")
        known = rows != UNKNOWN
        is_home = self.placement == HOME
        if histories is None:
            histories = self.history if is_home else identity(len(self.items), format="csr")
        include_own = self.repeats == "count" if include_own is None else include_own
        depth = max(k, DEPTH) if self.variety else k
        request = lists_request(rows[known], histories, include_own, depth)
        found = (answering or partial(answer_by, self.model))(
            replace(request, blocked=self.blocked, given=None if is_home else histories)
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
        return _frame_of(columns)

    def exported(self, k: int, answering: Answering | None = None) -> pd.DataFrame:
        """Every user's or product's list, as it is written to a file."""
        progress("Ranking")
        column, keys = self.keys
        lists = self.lists(np.arange(len(keys)), k, answering)
        return self.table(lists, {column: keys.texts})[[column, "item", "rank", "score"]]


def _last_day(fold: Fold) -> str | None:
    times = fold.data.log.rows.known_time()
    latest = (times if fold.known_rows is None else times[fold.known_rows]).max()
    return day_of(latest) if np.isfinite(latest) else None


def _frame_of(columns: dict[str, Any]) -> pd.DataFrame:
    """From arrays and `texts`. pandas' constructor takes longer than ranking for one user."""
    blocks = []
    for place, cells in enumerate(columns.values()):
        is_text = not isinstance(cells, np.ndarray)
        block = pd.arrays.ArrowStringArray(cells, dtype=_TEXT) if is_text else cells[None]
        blocks.append((block, np.array([place])))
    rows = pd.RangeIndex(len(columns["item"]))
    return create_dataframe_from_blocks(blocks, rows, _names(*columns).view())


@cache
def _names(*names: str) -> pd.Index:
    return pd.Index(names)
