"""Rankings as a table with the original ids."""

import numpy as np
import pandas as pd

from lmf.ranking.rankings import NO_ITEM, Rankings


def recommendations(rankings: Rankings, k: int) -> pd.DataFrame:
    """Columns user, item, rank and score."""
    row, place = np.nonzero(rankings.items[:, :k] != NO_ITEM)
    fold = rankings.fold
    return pd.DataFrame(
        {
            "user": fold.data.user_ids[fold.audience[row]],
            "item": rankings.item_ids(rankings.items[row, place]),
            "rank": place + 1,
            "score": rankings.scores[row, place],
        }
    )
