"""What enters, leaves and moves between two lists."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lmf.explain.formulas import equation, fraction
from lmf.metrics.registry import METRICS

ENTERS, LEAVES, STAYS = "enters", "leaves", "stays"


def moves(
    before: Sequence[int], after: Sequence[int], labels: Sequence[str] | np.ndarray
) -> pd.DataFrame:
    """Columns title, before, after and change. A position is NaN where the list lacks the item."""
    places = {
        name: pd.Series(range(1, len(items) + 1), index=list(items), dtype=float)
        for name, items in (("before", before), ("after", after))
    }
    table = pd.DataFrame(places).sort_values(["after", "before"])
    table["title"] = [labels[item] for item in table.index]
    table["change"] = STAYS
    table.loc[table["before"].isna(), "change"] = ENTERS
    table.loc[table["after"].isna(), "change"] = LEAVES
    return table.reset_index(drop=True)


def churn_formula(table: pd.DataFrame, k: int) -> str:
    entered = int((table["change"] == ENTERS).sum())
    return equation("churn", k, f"{METRICS['churn'].formula} = {fraction(entered, k)}", entered / k)
