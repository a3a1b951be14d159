"""LMF Lab: train Logistic Matrix Factorization and evaluate recommenders.

The names in __all__ are the public interface. The modules beneath are not.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lmf.api import evaluate, read, split
    from lmf.errors import InputError
    from lmf.models.logistic.model import LogisticMF
    from lmf.models.registry import make_model

__all__ = ["InputError", "LogisticMF", "evaluate", "make_model", "read", "split"]

# Loaded on first use, so that starting the dashboard does not import numba twice.
_HOMES = {
    "InputError": "lmf.errors",
    "LogisticMF": "lmf.models.logistic.model",
    "evaluate": "lmf.api",
    "make_model": "lmf.models.registry",
    "read": "lmf.api",
    "split": "lmf.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lmf' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
