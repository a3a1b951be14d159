"""LMF Lab: train Logistic Matrix Factorization and evaluate recommenders.

The names in __all__ are the public interface. The modules beneath are not.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lmf.version import VERSION as _VERSION

if TYPE_CHECKING:
    from lmf.api.comparing import compare
    from lmf.api.data import read, split
    from lmf.api.evaluating import evaluate
    from lmf.api.fitting import fit, load
    from lmf.api.tuning import tune
    from lmf.errors import DataWarning, InputError, ModelError
    from lmf.handover.recommender import Recommender
    from lmf.models.logistic.model import LogisticMF
    from lmf.models.registry import make_model
    from lmf.models.settings import Range

__version__ = _VERSION

__all__ = [
    "DataWarning",
    "InputError",
    "LogisticMF",
    "ModelError",
    "Range",
    "Recommender",
    "compare",
    "evaluate",
    "fit",
    "load",
    "make_model",
    "read",
    "split",
    "tune",
]

# Loaded on first use, so that starting the dashboard does not import numba twice.
_HOMES = {
    "DataWarning": "lmf.errors",
    "InputError": "lmf.errors",
    "LogisticMF": "lmf.models.logistic.model",
    "ModelError": "lmf.errors",
    "Range": "lmf.models.settings",
    "Recommender": "lmf.handover.recommender",
    "compare": "lmf.api.comparing",
    "evaluate": "lmf.api.evaluating",
    "fit": "lmf.api.fitting",
    "load": "lmf.api.fitting",
    "make_model": "lmf.models.registry",
    "read": "lmf.api.data",
    "split": "lmf.api.data",
    "tune": "lmf.api.tuning",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lmf' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
