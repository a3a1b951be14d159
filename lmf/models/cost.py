"""The size of a fit, and the rates that turn it into time and memory.

Rates are for one core of an ordinary server, so the times are only estimates.
"""

from dataclasses import dataclass

from scipy.sparse import csr_matrix

SECONDS_PER_FLOP = 1 / 60e9
SECONDS_PER_SIGMOID = 0.8e-9
SECONDS_PER_RANKED_CELL = 1.2e-9
SECONDS_PER_SPARSE_PRODUCT = 3e-9


@dataclass(frozen=True)
class Cost:
    seconds: float
    bytes: int
    scoring_seconds: float = 0.0
    """To score every user, for a model that needs more than a product of factors."""
    is_serial: bool = False
    """Whether the fit uses one core, however many there are."""


@dataclass(frozen=True)
class Size:
    users: int
    items: int
    pairs: int

    @classmethod
    def of(cls, user_items: csr_matrix) -> "Size":
        return cls(user_items.shape[0], user_items.shape[1], user_items.nnz)

    @property
    def rows(self) -> int:
        return self.users + self.items

    @property
    def cells(self) -> int:
        return self.users * self.items

    @property
    def co_occurrence_seconds(self) -> float:
        """Activity is uneven, which makes about four times the co-occurrences of an even spread."""
        return 4 * self.pairs**2 / max(self.users, 1) * SECONDS_PER_SPARSE_PRODUCT

    def factor_bytes(self, factors: int) -> int:
        return 4 * self.rows * (factors + 2)

    def visit_seconds(self, factors: int) -> float:
        """The time to read the factors of every observed pair once."""
        return self.pairs * (10 + 0.15 * factors) * 1e-9
