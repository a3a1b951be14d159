"""What every metric is computed from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lmf.data.fold import Fold
from lmf.errors import require_seed

DEPTH = 100
NO_ITEM = -1


@dataclass(frozen=True, eq=False, repr=False)
class Rankings:
    """Each user's top list, and where each held-out item stands. Rows follow `fold.audience`."""

    fold: Fold
    items: NDArray[np.int32]
    """Audience × depth codes of the data's items, best first, padded with NO_ITEM."""
    scores: NDArray[np.float32]
    """Beside `items`. NaN in the padding, and where an imported list gave only ranks."""
    candidates: NDArray[np.int32]
    """The items ranked for each user. 0 for users with no list, and for imported lists."""
    position: NDArray[np.int32]
    """For each held-out pair, its place from 1 among all candidates. 0 if it was not ranked."""
    midrank: NDArray[np.float64]
    """The same, with tied scores sharing their mean place. NaN if unknown."""
    foreign_ids: tuple[str, ...] = ()
    """Items of an imported list that the data lacks. Their codes follow the data's."""
    is_reranked: bool = False
    """Whether the top of the lists was put in another order than that of the scores."""

    @property
    def depth(self) -> int:
        return self.items.shape[1]

    def to_frame(self, k: int) -> pd.DataFrame:
        """Columns user, item, rank and score, with the original ids."""
        row, place = np.nonzero(self.items[:, :k] != NO_ITEM)
        return pd.DataFrame(
            {
                "user": self.fold.data.user_ids[self.fold.audience[row]],
                "item": self.item_ids(self.items[row, place]),
                "rank": place + 1,
                "score": self.scores[row, place],
            }
        )

    def item_ids(self, codes: NDArray[np.integer]) -> NDArray[np.object_]:
        return self._with_foreign(self.fold.data.item_ids.to_numpy(dtype=object))[codes]

    def item_labels(self, codes: NDArray[np.integer]) -> NDArray[np.object_]:
        return self._with_foreign(self.fold.data.item_labels)[codes]

    def _with_foreign(self, texts: NDArray[np.object_]) -> NDArray[np.object_]:
        return np.concatenate([texts, np.array(self.foreign_ids, dtype=object)])


def tie_order(columns: int, seed: int) -> NDArray[np.int32]:
    """The catalogue's columns in a seeded order. Of equal scores, the later in it ranks higher."""
    # A stream of its own, unlike any that a split or a model draws from the same seed.
    rng = np.random.default_rng([require_seed(seed), 0x71E5])
    return rng.permutation(columns).astype(np.int32)


def best_first(scores: NDArray[np.float32], seed: int = 0) -> NDArray[np.int32]:
    """All the columns of one row of scores."""
    ties = tie_order(len(scores), seed)[::-1]
    return ties[np.argsort(-scores[ties], kind="stable")]
