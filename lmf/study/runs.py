"""What names a run, and what people call it."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lmf.models.base import Params
from lmf.models.registry import MODELS

IMPORTED = "imported"
LONGEST_NAME = 60
SETTING_LABELS = {"regularization": "lambda", "regularization_exponent": "lambda growth"}
_SIGNS = {"alpha": "α", "regularization": "λ"}


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


@dataclass(frozen=True)
class Spec:
    """Everything that a run's figures depend on, so the same one is never computed twice."""

    split: str
    model: str
    params: Params

    @cached_property
    def id(self) -> str:
        return digest(self.split, self.model, self.params)

    def __hash__(self) -> int:
        return hash(self.id)

    @property
    def model_label(self) -> str:
        return "Imported lists" if self.model == IMPORTED else MODELS[self.model].label

    @property
    def settings(self) -> str:
        """Every setting, in words."""
        if self.model == IMPORTED:
            return f"made from {self.params['trained_on']}"
        return ", ".join(
            f"{SETTING_LABELS.get(name, name)} {_short(value)}"
            for name, value in self.params.items()
            if value is not None
        )

    @property
    def short_name(self) -> str:
        if self.model != "lmf":
            return self.model_label
        sizes = ", ".join(f"{sign} {self.params[name]:g}" for name, sign in _SIGNS.items())
        growth = self.params["regularization_exponent"]
        sizes += f" growing by {growth:g}" if growth else ""
        return f"LMF {sizes}, {self.params['factors']} factors"


@dataclass(frozen=True)
class Run:
    spec: Spec
    name: str
    slot: int | None = None
    """Its place in the palette, for as long as it is kept. The two floors have none."""
    kept: bool = False
    note: str = ""
    trials: int = 0
    """How many settings were tried on validation to find it."""


def _short(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
