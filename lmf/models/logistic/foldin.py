"""Each user's optimum against frozen items, in float64, by BFGS from an approximate Hessian."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.models.logistic.foldin_kernels import evaluate, observed_hessians
from lmf.models.logistic.penalty import Penalty
from lmf.models.logistic.side import Side
from lmf.runtime.blas import single_threaded_blas
from lmf.runtime.compiled import Doubles
from lmf.runtime.control import checkpoint
from lmf.runtime.parallel import blocks, map_blocks

TOLERANCE = 2e-5
MOST_PASSES = 300
MANY_ITEMS = 50_000
# Steps are measured by how far they move the scores, as a root mean square.
TRUST_RADIUS = 2.0
# The Hessian is rebuilt after a step longer than this, and only corrected after a shorter one.
FAR = 0.3
# A pull on the bias, too weak to show elsewhere, that gives an empty history a finite optimum.
FAINT = 1e-9

Inverses = Callable[[NDArray[np.intp]], Doubles]


class FoldIn:
    """A vector is a user's factors followed by their bias."""

    @single_threaded_blas()
    def __init__(self, items: Side, penalty: Penalty) -> None:
        self.features = np.column_stack([items.factors, np.ones(len(items))])
        self.offsets = items.bias.astype(np.float64)
        self.penalty = penalty
        self.odds = np.exp(np.clip(self.offsets, -40, 40))
        self.moments = (self.features.T * (self.odds / self.odds.sum())) @ self.features

    def solve(self, confidence: csr_matrix, start: Doubles | None) -> Doubles:
        (rows, columns), width = confidence.shape, len(self.moments)
        if start is None:
            start = np.zeros((rows, width))
            mass = np.minimum(np.asarray(confidence.sum(axis=1)).ravel(), columns)
            start[:, -1] = np.log((mass + FAINT) / self.odds.sum())
        size = max(4, min(50, 2**25 // (width * max(columns, width**2 // 4))))
        if columns > MANY_ITEMS:  # They overflow the caches, so more users share each pass.
            size = max(size, min(32, -(-rows // 2)))
        parts = map_blocks(lambda b: self._descend(confidence[b], start[b]), blocks(rows, size))
        return np.vstack([np.empty((0, width)), *parts])

    def _descend(self, confidence: csr_matrix, start: Doubles) -> Doubles:
        vectors, length = start.copy(), np.ones(len(start))
        loss, gradient, inverses_here = self._evaluate(confidence, vectors)
        live = np.arange(len(vectors))
        inverse = inverses_here(live)
        for _ in range(MOST_PASSES):
            checkpoint()
            step = -length[live, None] * np.matvec(inverse[live], gradient[live])
            unsettled = np.abs(step).max(axis=1) > TOLERANCE
            vectors[live[~unsettled]] += step[~unsettled]
            live, step = live[unsettled], step[unsettled]
            if not len(live):
                break
            reach = np.sqrt(np.abs(np.vecdot(step @ self.moments, step)))
            shortening = TRUST_RADIUS / np.maximum(reach, TRUST_RADIUS)
            step *= shortening[:, None]

            reached, slope, inverses_here = self._evaluate(confidence[live], vectors[live] + step)
            better = reached <= loss[live] + 1e-11 * (1 + np.abs(reached))
            length[live] = np.where(better, 1, length[live] * shortening / 3)
            far = np.flatnonzero(better & (reach > FAR))
            inverse[live[far]] = inverses_here(far)
            near, change = better & (reach <= FAR), slope - gradient[live]
            inverse[live[near]] = _corrected(inverse[live[near]], step[near], change[near])
            moved = live[better]
            vectors[moved] += step[better]
            loss[moved], gradient[moved] = reached[better], slope[better]
        return vectors

    def _evaluate(
        self, confidence: csr_matrix, vectors: Doubles
    ) -> tuple[Doubles, Doubles, Inverses]:
        """The loss, its gradient, and a way to get approximate inverse Hessians for some rows."""
        pairs = (confidence.indptr.astype(np.int64), confidence.indices.astype(np.int64))
        penalty = np.zeros_like(vectors)
        penalty[:, :-1] = self.penalty.of_rows(confidence.indptr)[:, None] + FAINT
        gradient = vectors * penalty
        loss = np.vecdot(gradient, vectors) / 2 - FAINT * vectors[:, -1]
        gradient[:, -1] -= FAINT
        curvature, stiffness = np.zeros(len(vectors)), np.empty(confidence.nnz)
        items = (self.features, self.offsets)
        evaluate(*pairs, confidence.data, vectors, *items, loss, gradient, curvature, stiffness)

        def inverses(rows: NDArray[np.intp]) -> Doubles:
            hessians = np.zeros((len(rows), *self.moments.shape))
            observed_hessians(*pairs, stiffness, self.features, rows, hessians)
            hessians += curvature[rows, None, None] * self.moments
            diagonal = np.einsum("nii->ni", hessians)
            diagonal += penalty[rows] + 1e-12 * diagonal
            return np.linalg.inv(hessians)

        return loss, gradient, inverses


def _corrected(inverse: Doubles, step: Doubles, change: Doubles) -> Doubles:
    """BFGS: make each inverse Hessian map the gradient's change to the step that caused it."""
    bend = np.vecdot(step, change)[:, None]
    scale = np.divide(1, bend, out=np.zeros_like(bend), where=bend > 1e-100)
    mapped = scale * np.matvec(inverse, change)
    half = scale * (1 + np.vecdot(change, mapped)[:, None]) / 2 * step - mapped
    return inverse + np.stack([step, half], axis=2) @ np.stack([half, step], axis=1)
