"""A fitted model with all that its lists need. Every list that leaves the lab is made here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.data.fold import Fold
from lmf.data.interactions import Interactions
from lmf.data.split_options import REPEATS
from lmf.data.windows import MANY_REPEATS, outlook
from lmf.errors import InputError, Message, require_choice, require_whole
from lmf.handover.frames import frame_of, texts
from lmf.handover.ids import UNKNOWN, Ids
from lmf.metrics.scoring import LARGEST_K
from lmf.models.base import Model, fit_to
from lmf.models.budget import require_affordable
from lmf.models.ownership import blamed
from lmf.ranking.fallback import fallback_order
from lmf.ranking.rank import Answer, Request, answer_by, lists_request
from lmf.ranking.rankings import NO_ITEM
from lmf.runtime.control import progress

Answering = Callable[[Request], Answer]
EXPORTED_COLUMNS = ["user", "item", "rank", "score"]


@dataclass(frozen=True)
class Lists:
    items: NDArray[np.int32]
    """A row of columns for each list, best first, padded with NO_ITEM."""
    scores: NDArray[np.float32]


def whole_fold(data: Interactions, repeats: str | None) -> Fold:
    require_choice("Repeats", repeats or REPEATS[0], REPEATS)
    return replace(Fold.whole(data), counts_repeats=repeats == "count")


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

    @classmethod
    def fitted(cls, model: Model, fold: Fold) -> "ListMaker":
        """Fits this very model to the fold's training rows."""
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
        )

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
        request = lists_request(rows[known], histories, self.repeats == "count", k)
        found = (answering or partial(answer_by, self.model))(request)
        if known.all():
            return Lists(found.top, found.scores)
        items = np.tile(self.fallback[: request.depth], (len(rows), 1))
        scores = np.full(items.shape, np.nan, np.float32)
        items[known], scores[known] = found.top, found.scores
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


def repeats_advice(data: Interactions, repeats: str | None) -> list[str]:
    """Where nobody chose, and users often come back for what they had."""
    if repeats or outlook(data).repeat_share <= MANY_REPEATS:
        return []
    sentence = (
        "Users of this data often return to the same items, and the lists leave out each user's "
        "own items. If the model was chosen with repeats counted, let them count here too."
    )
    return [Message(sentence, "--repeats count")]
