"""How hot loops are compiled."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]

_OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Serial and free of the GIL: the thread pool supplies the parallelism."""
    try:
        return njit(cache=True, nogil=True, **_OPTIONS)(function)
    except RuntimeError:  # Neither the install nor the home folder is writable.
        return njit(nogil=True, **_OPTIONS)(function)


def helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """Part of a kernel. Keep it in the kernel's file, the only one that numba's cache watches."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
    return njit(function, forceinline=True, **options)
