"""The lists that users get after new events, from which churn and responsiveness come."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

REACTIONS = ("churn", "responsiveness")
# The churn from another seed needs a second fit, so a report, which does not show it, skips it.
RESEEDING = "churn_reseeded"
ALL_REACTIONS = (*REACTIONS, RESEEDING)


@dataclass(frozen=True, eq=False)
class Reactions:
    """Deep lists from lmf.study.reactions, so that K can change with no refit."""

    churn_rows: NDArray[np.int32]
    """The sampled users, as rows of the audience."""
    before: NDArray[np.int32]
    after: NDArray[np.int32]
    """Their lists before and after one held-out event, which both lists leave out."""
    reseeded: NDArray[np.int32]
    """The whole fit repeated with another seed: their lists, in the data's item codes."""
    response_rows: NDArray[np.int32]
    interest_lists: NDArray[np.int32]
    """Users × (1 + events) × depth: lists that keep only the new interest's remaining items."""
    response_ms: NDArray[np.float64]
    """Times to fold one user in and rank again."""
    skipped: str = ""
    """The first of ALL_REACTIONS that was not asked for, whose arrays are empty."""
