"""The sliders that need no new fit, and what each does to two metrics along its range."""

from dataclasses import dataclass

import pandas as pd

from lmf.metrics.scoring import Scoring
from lmf.runtime.control import progress
from lmf.study.runs import Spec
from lmf.study.study import Study

VARIETY = "variety"


@dataclass(frozen=True)
class Weight:
    label: str
    meaning: str
    neutral: float
    highest: float
    step: float
    marks: tuple[float, ...]
    """The values at which its curve is measured."""


WEIGHTS = {
    "popularity_weight": Weight(
        "Popularity",
        "How much an item's popularity adds to its score. With a lower value, more of the "
        "catalogue is recommended. The LMF paper uses 1.",
        1.0, 1.5, 0.05, (0, 0.25, 0.5, 0.75, 1, 1.5),
    ),
    "trend_weight": Weight(
        "Trend",
        "Raises the score of items that were chosen more often than usual in recent weeks. "
        "The LMF paper uses 0.",
        0.0, 4.0, 0.25, (0, 0.5, 1, 2, 3, 4),
    ),
    "repeat_weight": Weight(
        "Repeats",
        "Raises the score of items that were chosen before, most of all if that was "
        "often and recently. The LMF paper uses 0.",
        0.0, 12.0, 0.5, (0, 1, 2, 4, 8, 12),
    ),
    VARIETY: Weight(
        "Variety",
        "Re-ranks each list's top 100 items, so that the first items are less similar to each "
        "other. At 0, the order does not change.",
        0.0, 1.0, 0.05, (0, 0.2, 0.4, 0.6, 0.8, 1),
    ),
}  # fmt: skip


def weights_for(study: Study, spec: Spec) -> list[str]:
    """Those that can change a list on this data and split, and any other that is set."""
    idle = {
        "trend_weight": not study.data.has_times,
        "repeat_weight": not study.options.counts_repeats,
    }
    return [name for name in WEIGHTS if not idle.get(name) or name in spec.params]


def weight_of(spec: Spec, name: str) -> float:
    return spec.variety if name == VARIETY else spec.params.get(name, WEIGHTS[name].neutral)


def with_weight(study: Study, spec: Spec, name: str, value: float) -> Spec:
    if name == VARIETY:
        return spec.with_variety(value)
    return study.spec(spec.model, spec.params | {name: value}).with_variety(spec.variety)


class WeightCurve:
    """One run at each mark of one slider, and at its own value."""

    def __init__(self, study: Study, spec: Spec, name: str) -> None:
        self.study, self.name, self._own = study, name, weight_of(spec, name)
        values = sorted({*WEIGHTS[name].marks, self._own})
        self.specs = {value: with_weight(study, spec, name, value) for value in values}

    def missing(self) -> list[Spec]:
        return [s for s in self.specs.values() if not self.study.has(s, self.study.live_stage)]

    def fill(self) -> None:
        for done, spec in enumerate(todo := self.missing()):
            progress("Computing the trade-off curve", done / len(todo))
            self.study.compute(spec, self.study.live_stage)

    def points(self, x: str, y: str, scoring: Scoring) -> pd.DataFrame:
        """Columns weight, x, y, and whether it is the `current` one."""
        study = self.study
        rows = [
            (value, *(study.measure(spec, study.live_stage, scoring, key).value for key in (x, y)))
            for value, spec in self.specs.items()
        ]
        table = pd.DataFrame(rows, columns=["weight", "x", "y"]).dropna()
        return table.assign(current=table["weight"] == self._own)
