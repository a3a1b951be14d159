"""Every model, by name."""

import inspect

from lmf.errors import InputError, require_choice
from lmf.models.als import ALS
from lmf.models.base import Model, Params
from lmf.models.bpr import BPR
from lmf.models.ease import EASE
from lmf.models.logistic import LogisticMF
from lmf.models.neighbours import ItemKNN
from lmf.models.simple import Popularity, Random

_ALL: tuple[type[Model], ...] = (LogisticMF, Popularity, Random, ItemKNN, EASE, ALS, BPR)
MODELS: dict[str, type[Model]] = {model.name: model for model in _ALL}


def make_model(name: str, params: Params | None = None) -> Model:
    """A setting of None takes its default."""
    params = params or {}
    require_choice("The model", name, MODELS)
    model = MODELS[name]
    known = inspect.signature(model).parameters
    for setting in params:
        if setting not in known:
            raise InputError(f"{model.label} has no setting {setting}. It has {', '.join(known)}.")
    return model(**{setting: value for setting, value in params.items() if value is not None})
