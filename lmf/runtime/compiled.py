"""How hot loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from inspect import getfile
from os.path import getmtime
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core.caching import FunctionCache
from numba.extending import intrinsic, is_jitted
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]

_OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _ExpendableCache(FunctionCache):
    """A cache that is damaged, or cannot be written, costs a compilation and nothing more."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        """numba watches only a kernel's own file, and not those of the kernels that it calls."""
        named = map(self._py_func.__globals__.get, self._py_func.__code__.co_names)
        files = {getfile(one.py_func) for one in named if is_jitted(one)}
        return super()._index_key(sig, codegen), *sorted(map(getmtime, files))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # Unpickling a damaged file can raise anything.
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            try:
                super().save_overload(sig, data)
            except Exception:  # Saving reads the index, which may be the damaged file.
                self.flush()
                super().save_overload(sig, data)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Serial and free of the GIL: the thread pool supplies the parallelism."""
    compiled: Any = njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # Neither the install nor the home folder is writable.
        compiled._cache = _ExpendableCache(function)
    return compiled


def helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """Part of a kernel. Keep it in the kernel's file, so that the cache sees a change to it."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
    return njit(function, forceinline=True, **options)


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """In a kernel, ask the cache for `array.flat[index]`. A hint, so any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        word, pointer = ir.IntType(32), ir.PointerType()
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        address = builder.bitcast(builder.gep(data, [arguments[1]]), pointer)
        hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(hint, [address, word(0), word(3), word(1)])  # Read, keep, data.

    return types.void(array, types.intp), generate


prefetch: Any = intrinsic(_prefetch)
