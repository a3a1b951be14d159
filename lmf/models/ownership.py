"""Distinguishing users' models from built-in models, and naming a user's model when it fails."""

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
    """The object that the user gave, without our adapter."""
    return model.inner if isinstance(model, Adapter) else model


def is_own(model: Model) -> bool:
    """Whether it is a user's own model: some or all of its code is not from this package."""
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
    """Fit the model. An error in the caller's code between two epochs is not a ModelError."""
    with blamed(model):
        yield from model.fit_fold(fold)
