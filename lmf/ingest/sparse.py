"""A mostly empty column, of which only the filled cells are stored."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lmf.ingest.table import Cells


@dataclass(frozen=True, eq=False)
class SparseColumn:
    rows: NDArray[np.int64]
    """The rows that have a cell, in order."""
    cells: Cells
    length: int

    @property
    def type(self) -> pa.DataType:
        return self.cells.type

    @property
    def absent(self) -> int:
        return self.length - len(self.rows)

    def __len__(self) -> int:
        return self.length

    def slice(self, offset: int, length: int) -> Cells:
        length = min(length, self.length - offset)
        first, end = np.searchsorted(self.rows, [offset, offset + length])
        places = np.full(length, -1)
        places[self.rows[first:end] - offset] = np.arange(end - first)
        return self.cells[first:end].take(pa.array(places, mask=places < 0))

    def load(self) -> Cells:
        return self.slice(0, self.length)
