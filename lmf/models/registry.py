"""Every model, by name."""

from lmf.errors import InputError, require_choice
from lmf.models.base import Model, Params
from lmf.models.baselines.als import ALS
from lmf.models.baselines.bpr import BPR
from lmf.models.baselines.ease import EASE
from lmf.models.baselines.neighbours import ItemKNN
from lmf.models.baselines.recent import BuyAgain, RecentBestsellers
from lmf.models.baselines.simple import Popularity, Random
from lmf.models.cloning import argument_names
from lmf.models.logistic.model import LogisticMF

_ALL: tuple[type[Model], ...] = (
    LogisticMF,
    Popularity,
    Random,
    RecentBestsellers,
    BuyAgain,
    ItemKNN,
    EASE,
    ALS,
    BPR,
)
MODELS: dict[str, type[Model]] = {model.name: model for model in _ALL}


def make_model(name: str, params: Params | None = None) -> Model:
    """A setting of None takes its default."""
    params = params or {}
    require_choice("The model", name, MODELS)
    model = MODELS[name]
    known = argument_names(model)
    for setting in params:
        if setting not in known:
            raise InputError(f"{model.label} has no setting {setting}. It has {', '.join(known)}.")
    return model(**{setting: value for setting, value in params.items() if value is not None})


# The model that the dashboard's sliders, grids and diagnosis work on.
SLIDER_MODEL = LogisticMF.name
# Every comparison includes these two.
FLOORS = (Popularity.name, Random.name)
