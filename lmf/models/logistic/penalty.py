"""λ for each row."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lmf.runtime.compiled import Doubles


@dataclass(frozen=True)
class Penalty:
    """λ·(the row's pairs ÷ its side's mean)^exponent. An exponent of 0 is the paper's objective."""

    regularization: float
    exponent: float
    mean_pairs: float

    def of_rows(self, starts: NDArray[np.integer]) -> Doubles:
        """`starts` is a csr matrix's indptr, or a stretch of it."""
        pairs = np.maximum(np.diff(starts), 1)
        return self.regularization * (pairs / self.mean_pairs) ** self.exponent
