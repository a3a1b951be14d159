"""The vectors of all users, or of all items."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lmf.runtime.compiled import Floats
from lmf.runtime.parallel import blocks, map_blocks

ROWS_PER_BLOCK = 4096


@dataclass(frozen=True)
class Side:
    factors: Floats
    bias: Floats

    def __len__(self) -> int:
        return len(self.bias)

    def __getitem__(self, rows: NDArray[np.integer]) -> "Side":
        return Side(self.factors.take(rows, axis=0), self.bias.take(rows))

    def moved(self, step: "Side", length: float = 1.0) -> "Side":
        factors = np.empty_like(self.factors)

        def move(rows: slice) -> None:
            part = factors[rows]
            np.multiply(step.factors[rows], np.float32(length), out=part)
            part += self.factors[rows]
            # Under a strong λ factors shrink towards denormal numbers, which are slow.
            part[np.abs(part) < 1e-10] = 0

        map_blocks(move, blocks(len(self), ROWS_PER_BLOCK))
        return Side(factors, self.bias + np.float32(length) * step.bias)

    def squared_norms(self) -> Floats:
        return np.einsum("ij,ij->i", self.factors, self.factors)


@dataclass(frozen=True)
class Axes:
    """Coordinates in which one side's weighted factors have mean 0 and no correlation.

    There the dense term's shared curvature is diagonal. Scores and the penalty are unchanged.
    """

    centre: Floats
    rotation: Floats
    spread: Floats
    """The variance along each axis."""

    @classmethod
    def of(cls, side: Side, weights: Floats) -> "Axes":
        shares = weights.astype(np.float64) + 1e-30
        shares = (shares / shares.sum()).astype(np.float32)
        parts = blocks(len(side), ROWS_PER_BLOCK)
        centre = np.sum(map_blocks(lambda rows: shares[rows] @ side.factors[rows], parts), axis=0)

        def scatter(rows: slice) -> Floats:
            scaled = side.factors[rows] - centre
            scaled *= np.sqrt(shares[rows, None])
            return scaled.T @ scaled

        spread, rotation = np.linalg.eigh(sum(map_blocks(scatter, parts), np.float64(0)))
        return cls(centre, rotation.astype(np.float32), np.maximum(spread, 0).astype(np.float32))

    def frozen(self, side: Side) -> Side:
        """The side that the axes were taken from, in these coordinates."""
        factors = np.empty_like(side.factors)
        map_blocks(
            lambda rows: np.dot(side.factors[rows] - self.centre, self.rotation, out=factors[rows]),
            blocks(len(side), ROWS_PER_BLOCK),
        )
        return Side(factors, side.bias)
