"""Which columns stand for the whole catalogue in an estimate of the dense term."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lmf.models.compiled import Doubles, Floats


@dataclass(frozen=True)
class ColumnSampler:
    """Systematic sampling. Weights are inverse inclusion probabilities, so sums are unbiased."""

    ends: Doubles
    """The running total of the inclusion probabilities."""
    weights: Floats

    @classmethod
    def by_mass(cls, mass: Doubles, size: int) -> "ColumnSampler":
        """Include `size` columns, each with a probability in proportion to its mass, at most 1."""
        # Every column needs a chance, or the estimate would leave out the empty ones.
        mass = mass + 0.01 * mass.mean() + 1e-30
        falling = np.sort(mass)[::-1]
        # With the heaviest k certain, the rest share size − k. Take the first k that fits.
        scales = (size - np.arange(size)) / np.cumsum(falling[::-1])[::-1][:size]
        scale = scales[np.argmax(scales * falling[:size] <= 1)]
        chance = np.minimum(scale * mass, 1)
        return cls(np.cumsum(chance), (1 / chance).astype(np.float32))

    def draw(self, rng: np.random.Generator) -> NDArray[np.intp]:
        points = np.arange(round(self.ends[-1])) + rng.random()
        return np.searchsorted(self.ends[:-1], points, side="right")
