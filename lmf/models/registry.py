"""Every model, by name."""

import hashlib
import re
from typing import Any

from lmf.errors import InputError, require_choice
from lmf.models.adapter import as_model
from lmf.models.base import Model, Params
from lmf.models.baselines.als import ALS
from lmf.models.baselines.bpr import BPR
from lmf.models.baselines.ease import EASE
from lmf.models.baselines.neighbours import ItemKNN
from lmf.models.baselines.recent import BuyAgain, RecentBestsellers
from lmf.models.baselines.simple import Popularity, Random
from lmf.models.baselines.together import BoughtTogether, Viewed
from lmf.models.cloning import argument_names, class_path
from lmf.models.logistic.model import LogisticMF
from lmf.models.ownership import blamed, original

_ALL: tuple[type[Model], ...] = (
    LogisticMF,
    Popularity,
    Random,
    RecentBestsellers,
    BuyAgain,
    BoughtTogether,
    Viewed,
    ItemKNN,
    EASE,
    ALS,
    BPR,
)
MODELS: dict[str, type[Model]] = {model.name: model for model in _ALL}


# The users' models that this process was given, unfitted, by name and version. The last is current.
_OWN: dict[str, dict[int, Model]] = {}


def make_model(name: str, params: Params | None = None, **settings: Any) -> Model:
    """Make an unfitted model, such as make_model("als", factors=8).

    docs/model.md lists the names and their hyperparameters. A value of None takes the default.
    """
    params = (params or {}) | settings
    if name in _OWN:
        return remake(name, params, current_version(name))
    require_choice("The model", name, MODELS)
    model = MODELS[name]
    known = argument_names(model)
    for setting in params:
        if setting not in known:
            raise InputError(f"{model.label} has no setting {setting}. It has {', '.join(known)}.")
    return model(**{setting: value for setting, value in params.items() if value is not None})


def model_of(given: object) -> Model:
    """From a built-in model's name, or from any object with `fit` and `score`."""
    if not isinstance(given, str):
        return as_model(given)
    require_choice("The model", given, MODELS)
    return make_model(given)


def stored_name(model: Model) -> str:
    """A subclass of a built-in model inherits its `name`, but must never be taken for it."""
    return (
        model.name if MODELS.get(model.name) is type(model) else class_path(type(original(model)))
    )


def version_for(edition: str) -> int:
    """The version of a user's model, from any text that changes when its scores may."""
    return 2 + int(hashlib.sha256(edition.encode()).hexdigest()[:12], 16)


def register(model: Model, edition: str) -> Model:
    """Let runs be made of a user's model. Returns a copy with the name and version that they get.

    This takes a model object. A name alone never causes an import.
    """
    name, version = stored_name(model), version_for(edition)
    with blamed(model):
        template = model.with_params()
    others = {number: one for number, one in _OWN.get(name, {}).items() if number != version}
    _OWN[name] = others | {version: template}
    return remake(name, {}, version)


def current_version(name: str) -> int:
    return MODELS[name].version if name in MODELS else next(reversed(_OWN[name]))


def can_remake(name: str, version: int) -> bool:
    return MODELS[name].version == version if name in MODELS else version in _OWN.get(name, {})


def remake(name: str, params: Params, version: int) -> Model:
    """The model of a run, if `can_remake`."""
    if name in MODELS:
        return make_model(name, params)
    template = _OWN[name][version]
    with blamed(template):
        model = template.with_params(**params)
    model.name, model.version = name, version
    return model


def label_of(name: str) -> str:
    """A model's label. It also works for a user's model that this process has not imported."""
    return MODELS[name].label if name in MODELS else re.split("[:.]", name)[-1]


# The model that the dashboard's sliders, grids and diagnosis work on.
SLIDER_MODEL = LogisticMF.name
# Every comparison includes these two.
FLOORS = (Popularity.name, Random.name)
# They need no model, so a model has to beat the best of them.
SIMPLE_RULES = tuple(
    rule.name for rule in (Popularity, RecentBestsellers, BuyAgain, BoughtTogether, Viewed)
)
