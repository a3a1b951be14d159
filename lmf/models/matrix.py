"""The checks that every model applies to its matrix and its settings."""

import numpy as np
from scipy.sparse import csr_matrix, issparse

from lmf.errors import InputError, require_positive, require_whole

MOST_FACTORS = 1024
MOST_EPOCHS = 10_000
LARGEST_REGULARIZATION = 1e18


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


def require_factors(value: object) -> int:
    return require_whole("Factors", value, 1, MOST_FACTORS)


def require_epochs(value: object) -> int:
    return require_whole("Epochs", value, 1, MOST_EPOCHS)


def optional_alpha(value: object) -> float | None:
    """Its upper limit depends on the data, and is checked with the confidences."""
    return None if value is None else require_positive("Alpha", value)


def optional_regularization(value: object, *, or_zero: bool = False) -> float | None:
    if value is None:
        return None
    number = require_positive("Regularization (lambda)", value, or_zero=or_zero)
    if number > LARGEST_REGULARIZATION:
        raise InputError(
            f"Regularization (lambda) must be at most {LARGEST_REGULARIZATION:g}, not {value}."
        )
    return number
