"""A Spec identifies a run. A Run adds the name and note that people see."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from lmf.errors import InputError
from lmf.models.base import Model, Params
from lmf.models.ownership import blamed
from lmf.models.registry import MODELS, SIMPLE_RULES, SLIDER_MODEL, can_remake, label_of, remake
from lmf.ranking.variety import require_variety
from lmf.study.naming import digest

IMPORTED = "imported"
# What imported lists were made from: the stored key, and the words for it.
SAW_VALIDATION, SAW_TRAIN = "train and validation", "train alone"
BY_WINDOW, BY_TEST_WINDOW = "each window", "each test window"
TRAINED_ON = {SAW_VALIDATION: "train and validation", SAW_TRAIN: "train alone"}
MADE_FROM = TRAINED_ON | {
    BY_WINDOW: "each window's training rows",
    BY_TEST_WINDOW: "each test window's training rows",
}
# It marks a run in its stored note, so it cannot be reworded.
TUNED_ELSEWHERE = (
    "Its settings were tuned on another split, whose validation rows may be test rows here. "
    "Tune it again to get a fair test result."
)
SETTING_LABELS = {
    **{
        name: name.replace("_", " ")
        for name in ("popularity_weight", "activity_exponent", "trend_weight", "repeat_weight")
    },
    "regularization": "lambda",
    "regularization_exponent": "lambda growth",
    "half_life": "half-life",
    "recent_half_life": "bestsellers' half-life",
}


@dataclass(frozen=True)
class Spec:
    """Everything that a run's results depend on, so that no run is computed twice."""

    split: str
    model: str
    params: Params
    version: int = 1
    """The version of the model's algorithm."""
    variety: float = 0.0
    """Above 0, the top of the model's lists is re-ranked."""
    template: Model | None = field(default=None, compare=False, repr=False)
    """The object to copy, for a run that is never stored and whose model need not be registered."""

    @cached_property
    def id(self) -> str:
        later: list[object] = [self.version] if self.version > 1 else []
        later += [{"variety": self.variety}] if self.variety else []
        return digest(self.split, self.model, self.params, *later)

    def __hash__(self) -> int:
        return hash(self.id)

    def with_variety(self, variety: float) -> "Spec":
        return replace(self, variety=require_variety(variety))

    @property
    def model_label(self) -> str:
        return "Imported lists" if self.model == IMPORTED else label_of(self.model)

    @property
    def settings(self) -> str:
        """Every setting, in words."""
        if self.variety:
            return f"{self.with_variety(0).settings}, variety {self.variety:g}"
        if days := self.params.get("made_on") if self.model == IMPORTED else None:
            return (
                f"made on {days[0]}" if days[0] == days[1] else "made from {} to {}".format(*days)
            )
        if self.model == IMPORTED:
            return f"made from {MADE_FROM[self.params['trained_on']]}"
        shown = self.shown_params.items()
        words = (f"{SETTING_LABELS.get(name, name)} {_short(value)}" for name, value in shown)
        return ", ".join(words) or "no settings"

    @property
    def shown_params(self) -> Params:
        """A simple rule's seed only breaks ties, so it is left out at its default."""
        idle = {"seed": 0} if self.model in SIMPLE_RULES else {}
        return {
            n: v for n, v in self.params.items() if v is not None and (n, v) not in idle.items()
        }

    @property
    def short_name(self) -> str:
        can_build = self.model != IMPORTED and not self.is_outdated
        name = self.make_model().short_name if can_build else self.model_label
        return f"{name}, variety {self.variety:g}" if self.variety else name

    @property
    def is_outdated(self) -> bool:
        """Whether the code that made it has changed or is absent, so that it cannot be refitted."""
        return not (self.model == IMPORTED or self.template or can_remake(self.model, self.version))

    @property
    def is_own(self) -> bool:
        """Whether its model is a user's."""
        return self.model != IMPORTED and self.model not in MODELS

    @property
    def is_baseline(self) -> bool:
        return self.model in MODELS and MODELS[self.model].is_baseline

    @property
    def fits_sliders(self) -> bool:
        return self.model == SLIDER_MODEL

    def offers(self, method: str) -> bool:
        """Whether its model can be fitted again, and has this optional method."""
        if self.variety and method == "fold_in":  # Fold-in gives scores, and not re-ranked lists.
            return False
        can_build = self.model != IMPORTED and not self.is_outdated
        return can_build and (self.template or self.make_model()).offers(method)

    def make_model(self) -> Model:
        if self.model == IMPORTED:
            raise InputError("Imported lists have no model, so they cannot be fitted.")
        if self.is_outdated:
            raise InputError(self.outdated_words)
        if self.template:
            with blamed(self.template):
                return self.template.with_params(**self.params)
        return remake(self.model, self.params, self.version)

    @property
    def outdated_words(self) -> str:
        if self.is_own:
            return (
                f"The code that made this run ({self.model_label}) is not loaded here. Its stored "
                "figures are kept, but it cannot be fitted again."
            )
        return (
            f"This run was made by an earlier version of {self.model_label}. Its stored figures "
            "are kept, but it cannot be fitted again."
        )


@dataclass(frozen=True)
class Run:
    spec: Spec
    name: str
    slot: int | None = None
    """Its number among the runs, which sets its colour. Popularity and random have none."""
    kept: bool = False
    note: str = ""
    trials: int = 0
    """How many settings were tried on validation to find it."""

    @property
    def is_tuned_elsewhere(self) -> bool:
        """Whether its settings were chosen on rows that may be test rows here."""
        return TUNED_ELSEWHERE in self.note


def _short(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def names_by_id(runs: Iterable[Run]) -> dict[str, str]:
    return {run.spec.id: run.name for run in runs}
