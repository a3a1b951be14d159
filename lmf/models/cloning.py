"""Reading an object's settings and building another like it, by scikit-learn's convention."""

import copy
import inspect
import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from lmf.errors import require_choice

Instance = TypeVar("Instance")
_PLAIN = (bool, int, float, str, type(None))


def class_path(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def is_class_path(name: str) -> bool:
    """Whether it has the form package.module:Class. A class made in a function has <locals>."""
    module, colon, attribute = name.partition(":")
    parts = [*module.split("."), *attribute.replace(".<locals>", "").split(".")]
    return bool(colon) and all(part.isidentifier() for part in parts)


def described(kind: str, settings: dict[str, Any]) -> str:
    return f"{kind}({', '.join(f'{name}={value!r}' for name, value in settings.items())})"


def argument_names(kind: Callable[..., Any]) -> list[str]:
    """The constructor's arguments that can be given by name."""
    parameters = inspect.signature(kind).parameters.values()
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]


def settings_of(model: object) -> dict[str, Any]:
    """The constructor's arguments that the model keeps as attributes, if JSON can store them."""
    kept = _kept_arguments(model)
    kept = {name: v.item() if isinstance(v, np.generic) else v for name, v in kept.items()}
    return {name: value for name, value in kept.items() if is_plain(value)}


def is_plain(value: object) -> bool:
    """Whether JSON holds it as one value."""
    return isinstance(value, _PLAIN) and not (isinstance(value, float) and not math.isfinite(value))


def rebuilt(model: Instance, changes: dict[str, Any]) -> Instance:
    """Call the constructor if the model kept all its arguments. Otherwise, make a deep copy."""
    kept = _kept_arguments(model)
    for name in changes:
        require_choice(f"A setting of {type(model).__name__}", name, kept)
    if list(kept) == list(inspect.signature(type(model)).parameters):
        return type(model)(**{name: _copied(value) for name, value in kept.items()} | changes)
    twin = copy.deepcopy(model)
    for name, value in changes.items():
        setattr(twin, name, value)
    return twin


def _copied(argument: Any) -> Any:
    """Two fits must not share an inner model. What cannot be copied (a connection) is shared."""
    try:
        return copy.deepcopy(argument)
    except (TypeError, copy.Error):
        return argument


def _kept_arguments(model: object) -> dict[str, Any]:
    names = argument_names(type(model))
    return {name: getattr(model, name) for name in names if hasattr(model, name)}
