"""The checks that every model applies to its matrix."""

import numpy as np
from scipy.sparse import csr_matrix, issparse

from lmf.errors import InputError


def checked(user_items: csr_matrix, n_items: int | None = None) -> csr_matrix:
    """A float64 copy with sorted columns, repeated pairs summed and zeros removed."""
    if not issparse(user_items) or user_items.ndim != 2 or user_items.dtype.kind == "c":
        raise InputError("The interactions must be a scipy sparse matrix of users × items.")
    if n_items is not None and user_items.shape[1] != n_items:
        raise InputError(
            f"The histories have {user_items.shape[1]:,} columns, "
            f"but the model was fitted to {n_items:,} items."
        )
    matrix = csr_matrix(user_items.astype(np.float64))
    matrix.sum_duplicates()
    if not np.isfinite(matrix.data).all():
        raise InputError("The interactions hold a value that is NaN or infinite.")
    if (matrix.data < 0).any():
        raise InputError("The interactions hold a negative value; each must be 0 or more.")
    matrix.eliminate_zeros()
    return matrix


def trainable(user_items: csr_matrix) -> csr_matrix:
    matrix = checked(user_items)
    if not matrix.nnz:
        raise InputError("There are no interactions to train on: every value is 0.")
    return matrix


def with_values(matrix: csr_matrix, values: np.ndarray) -> csr_matrix:
    """The same pairs with other values."""
    return csr_matrix((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def row_of_each_pair(matrix: csr_matrix) -> np.ndarray:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def places_in_rows(row: np.ndarray) -> np.ndarray:
    """For sorted row numbers, each one's place from 0 among those of the same row."""
    return np.arange(len(row)) - np.searchsorted(row, row)


def rising_pairs(matrix: csr_matrix, *ties: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each pair's row, column and place from 1 by rising value. `ties` have one for each pair."""
    row = row_of_each_pair(matrix)
    return row, matrix.indices[np.lexsort((*ties, matrix.data, row))], places_in_rows(row) + 1
