"""Telling users' models from ours, and naming theirs when they fail."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lmf.data.fold import Fold
from lmf.errors import ModelError
from lmf.models.adapter import Adapter
from lmf.models.base import Epoch, Model, Params
from lmf.models.builtin import BuiltInModel
from lmf.runtime.control import Stopped


def original(model: Model) -> Any:
    """The object as its user knows it."""
    return model.inner if isinstance(model, Adapter) else model


def is_own(model: Model) -> bool:
    """Whether its code, or some of it, is not this package's."""
    return not type(original(model)).__module__.startswith("lmf.")


def chosen_params(model: Model) -> Params:
    """The settings that a built-in model was given."""
    return model.chosen_params if isinstance(model, BuiltInModel) else {}


@contextmanager
def blamed(model: Model) -> Iterator[None]:
    """Inside, the failure of a user's model becomes an error that names it."""
    try:
        yield
    except (ModelError, Stopped):
        raise
    except Exception as error:
        if not is_own(model):
            raise
        raise ModelError.of(type(original(model)).__name__, error) from error


def epochs_of(model: Model, fold: Fold) -> Iterator[Epoch]:
    """Its fit. What the caller does between two epochs is not blamed on it."""
    with blamed(model):
        yield from model.fit_fold(fold)
