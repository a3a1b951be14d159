"""From r to confidence, the weight that a model gives an observed pair."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_matrix

from lmf.errors import InputError, require_choice
from lmf.models.matrix import trainable, with_values
from lmf.models.settings import SearchSpace
from lmf.runtime.compiled import Doubles

CONFIDENCES = ("linear", "log", "binary")
LARGEST_CONFIDENCE = 1e15
HEAVY_TAIL = 100


def optional_confidence(value: str | None) -> str | None:
    if value is not None:
        require_choice("Confidence", value, CONFIDENCES)
    return value


def confidence_values(r: ArrayLike, confidence: str, alpha: float) -> Doubles:
    """c for each r: α·r, α·log(1 + r) or α, and 0 where r is 0."""
    with np.errstate(over="ignore"):
        return alpha * _shaped(r, confidence)


def confidence_matrix(matrix: csr_matrix, confidence: str, alpha: float) -> csr_matrix:
    values = confidence_values(matrix.data, confidence, alpha)
    if values.max(initial=0) > LARGEST_CONFIDENCE:
        raise InputError(
            f"Alpha {alpha:g} gives a confidence of {values.max():.3g}, and the limit is "
            f"{LARGEST_CONFIDENCE:g}. Lower alpha, or use log confidence."
        )
    return with_values(matrix, values)


def default_confidence(matrix: csr_matrix) -> str:
    r = trainable(matrix).data
    return "log" if r.max() / HEAVY_TAIL > np.quantile(r, 0.5, method="lower") else "linear"


def unit_alpha(matrix: csr_matrix, confidence: str) -> float:
    """The α at which the mean confidence is 1."""
    shaped = _shaped(matrix.data, confidence)
    return 1 / max(float(shaped.max() * np.mean(shaped / shaped.max())), 1e-300)


def _shaped(r: ArrayLike, confidence: str) -> Doubles:
    require_choice("Confidence", confidence, CONFIDENCES)
    values = np.asarray(r, np.float64)
    if confidence == "binary":
        return (values > 0).astype(np.float64)
    return np.log1p(values) if confidence == "log" else values


def confidences_to_try(user_items: csr_matrix) -> SearchSpace:
    """Every search tries the same three forms. If all r are equal, the forms do not differ."""
    return {"confidence": CONFIDENCES} if np.ptp(trainable(user_items).data) else {}
