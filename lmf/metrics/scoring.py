"""The options that change how metrics are calculated. None of them needs a new fit."""

from dataclasses import dataclass
from typing import ClassVar

from lmf.errors import require_choice, require_finite, require_whole

LARGEST_K = 10_000
GAINS = ("binary", "linear", "exponential")
SIMILARITIES = ("co-occurrence", "genres")
NOVELTY_SCALES = ("bits", "rank")


@dataclass(frozen=True)
class Scoring:
    k: int = 10
    threshold: float = 3.0
    """The lowest rating that counts for cHR."""
    gain: str = "binary"
    """What a hit is worth to DCG: 1, its rating, or 2^rating − 1."""
    low_rated_as_misses: bool = False
    """Whether items rated below the threshold stay in cHR's denominator."""
    min_score: float | None = None
    """For user coverage, only items that score above this count."""
    similarity: str = "co-occurrence"
    novelty: str = "bits"
    # These always count in a stored search's id. See lmf.study.naming.
    FIRST_FIELDS: ClassVar = (
        "k", "threshold", "gain", "low_rated_as_misses", "min_score", "similarity", "novelty",
    )  # fmt: skip

    def __post_init__(self) -> None:
        require_whole("K", self.k, 1, LARGEST_K)
        require_finite("The cHR threshold", self.threshold)
        if self.min_score is not None:
            require_finite("The lowest score", self.min_score)
        require_choice("The gain", self.gain, GAINS)
        require_choice("The similarity", self.similarity, SIMILARITIES)
        require_choice("The novelty scale", self.novelty, NOVELTY_SCALES)
