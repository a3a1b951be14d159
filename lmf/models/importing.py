"""Importing package.module:Class. Call this only with a name that the user typed."""

import os
import pkgutil
import sys
from inspect import isfunction
from typing import Any

from lmf.errors import InputError, ModelError
from lmf.models.adapter import as_model
from lmf.models.base import Model, Params
from lmf.models.cloning import argument_names, is_class_path
from lmf.models.code_digest import code_digest
from lmf.models.ownership import is_own, original
from lmf.models.registry import MODELS, make_model, register


def named_model(name: str, settings: Params | None = None) -> Model:
    """A built-in model, or one that is imported. Runs can then be made with its `name`."""
    if ":" not in name:
        if name not in MODELS:
            raise InputError(
                f"The model must be one of {', '.join(MODELS)}, or package.module:Class, "
                f"not {name}."
            )
        return make_model(name, settings)
    build, settings = _imported(name), settings or {}
    taken = {key: value for key, value in settings.items() if key in argument_names(build)}
    try:
        built = build(**taken)
    except Exception as error:
        raise ModelError.of(name, error) from error
    model = as_model(built)
    if others := {key: value for key, value in settings.items() if key not in taken}:
        model = model.with_params(**others)
    if not is_own(model):
        return model
    # Stored results depend on the model's code, and also on settings that `params` cannot show.
    hidden = sorted((key, value) for key, value in taken.items() if key not in model.params)
    modules = [name.partition(":")[0], *(kind.__module__ for kind in type(original(model)).__mro__)]
    return register(model, code_digest(modules) + repr(hidden))


def _imported(name: str) -> Any:
    if not is_class_path(name):
        raise InputError(f"A model of your own is named package.module:Class, not {name}.")
    if os.getcwd() not in sys.path:  # noqa: PTH109  As `python -m` does.
        sys.path.append(os.getcwd())  # noqa: PTH109
    module, _, attribute = name.partition(":")
    try:
        found = pkgutil.resolve_name(f"{module}:")
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
            raise InputError(
                f"The module {module} is neither installed nor in the current folder."
            ) from None
        raise ModelError.of(f"Importing {module}", error) from error
    for part in attribute.split("."):
        found = getattr(found, part, None)
    if not callable(found):
        raise InputError(f"The module {module} has no class {attribute}.")
    if not _makes_models(found):
        raise InputError(f"{name} is not a model: a class with the methods fit and score.")
    return found


def _makes_models(found: object) -> bool:
    """Judged without calling it. The library implicit names its models with factory functions."""
    if str(getattr(found, "__module__", "")).startswith("implicit.") and isfunction(found):
        return found.__name__[0].isupper()
    if not isinstance(found, type):
        return False
    is_implicit = any(kind.__module__.startswith("implicit.") for kind in found.__mro__)
    return hasattr(found, "fit") and (is_implicit or hasattr(found, "score"))
