"""Landscapes and sweeps. A grid is only a list of specs, so resuming one is asking for it again."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from lmf.errors import InputError, require_positive, require_whole
from lmf.metrics.certainty import paired_tests
from lmf.metrics.registry import METRICS
from lmf.metrics.scoring import Scoring
from lmf.models.base import Params
from lmf.models.budget import estimate_cost
from lmf.models.cost import Size
from lmf.models.settings import rounded
from lmf.runtime.control import progress
from lmf.study.comparison import Comparison
from lmf.study.naming import digest
from lmf.study.runs import SETTING_LABELS, Run, Spec
from lmf.study.study import Study
from lmf.tuning.runner import Runner, Task
from lmf.tuning.sliders import slider_ranges, usual_lambda

MOST_STEPS = 15
# An axis of lambda as a multiple of its default at each cell's alpha. The good cells lie near 1.
RIDGE = "lambda_ratio"


@dataclass(frozen=True)
class Axis:
    """Steps of one setting, evenly spaced on a log scale."""

    setting: str
    low: float
    high: float
    steps: int = 7
    stops: tuple[float, ...] = ()
    """A slider's. Each step moves to the nearest, so that a sweep and Train's curve share runs."""

    def __post_init__(self) -> None:
        for end in (self.low, self.high):
            require_positive(f"Each end of the range of {self.label}", end)
        require_whole("The number of steps", self.steps, 2, MOST_STEPS)
        if self.low >= self.high or len(self.values) < 2:
            raise InputError(
                f"The range of {self.label} is empty: it runs from {self.low:g} to {self.high:g}. "
                "Make the second number larger than the first."
            )

    @classmethod
    def around(cls, setting: str, middle: float, reach: float, steps: int = 7) -> "Axis":
        if setting == "factors":
            return cls(
                setting, max(1, round(middle / reach)), min(round(middle * reach), 256), steps
            )
        return cls(setting, middle / reach, middle * reach, steps)

    @property
    def label(self) -> str:
        return (SETTING_LABELS | {RIDGE: "lambda ÷ its default"}).get(self.setting, self.setting)

    @property
    def values(self) -> list[float]:
        spaced = np.geomspace(self.low, self.high, self.steps).tolist()
        exact = {round(v) if self.setting == "factors" else rounded(v) for v in spaced}
        moved = {self._on_a_stop(value) for value in exact}
        return sorted(moved if len(moved) == len(exact) else exact)

    @property
    def stored(self) -> list[Any]:
        return [self.setting, self.low, self.high, self.steps]

    def _on_a_stop(self, value: float) -> float:
        if not (self.stops and self.stops[0] <= value <= self.stops[-1]):
            return value
        return min(self.stops, key=lambda stop: abs(np.log(stop / value)))

    def centred_on(self, value: float) -> "Axis":
        return Axis.around(self.setting, value, (self.high / self.low) ** 0.5, self.steps)

    def nearest(self, value: float) -> float | None:
        """The step nearest to the value, unless the value is more than half a step outside."""
        distances = np.abs(np.log(self.values) - np.log(max(value, 1e-300)))
        step = np.log(self.high / self.low) / (len(self.values) - 1)
        return self.values[int(distances.argmin())] if distances.min() <= 0.51 * step else None


@dataclass(frozen=True)
class Edge:
    """The best result is at an end of a range, so there may be a better one outside the range."""

    evidence: str
    axes: tuple[Axis, ...]


class Grid:
    def __init__(
        self, study: Study, params: Params, axes: tuple[Axis, ...], follows: bool = False
    ) -> None:
        """If lambda `follows` alpha, then a sweep of alpha lies along the ridge."""
        if len(axes) == 1:
            ranges = slider_ranges(study, params["confidence"], params.get("half_life"))
            axes = (replace(axes[0], stops=tuple(ranges.steps(axes[0].setting))),)
        self.study, self.params, self.axes = study, params, axes
        self.settings = [axis.setting for axis in axes]
        self.follows = follows and self.settings == ["alpha"]
        places = sorted(product(*(range(len(axis.values)) for axis in axes)), key=self._fineness)
        values = [axis.values for axis in axes]
        cells = [
            {s: v[n] for s, v, n in zip(self.settings, values, at, strict=True)} for at in places
        ]
        self._cells = {self.spec_at(cell): cell for cell in cells}
        self.specs = list(self._cells)
        """From coarse to fine."""
        self.id = digest([spec.id for spec in self.specs])

    def spec_at(self, cell: Params) -> Spec:
        """The run for a value on each axis."""
        params = self.params | cell
        if ratio := params.pop(RIDGE, int(self.follows)):
            params["regularization"] = rounded(ratio * usual_lambda(self.study, params))
        return self.study.spec("lmf", params)

    def nearest_cell(self) -> list[float | None]:
        """On each axis, the step that is nearest to `params`."""
        ratio = self.params["regularization"] / usual_lambda(self.study, self.params)
        return [axis.nearest((self.params | {RIDGE: ratio})[axis.setting]) for axis in self.axes]

    def fill(self, runner: Runner) -> None:
        def tasks() -> Iterator[Task]:
            for number, spec in enumerate(self.specs):
                progress(f"Fit {number + 1} of {len(self.specs)}", number / len(self.specs))
                yield Task(spec, traced=False)

        refusals = [end for _, end in runner.run_any_order(tasks()) if isinstance(end, InputError)]
        if refusals:
            raise InputError(
                f"{len(refusals)} of {len(self.specs)} fits could not run. {refusals[0]}"
            )

    def finished(self) -> list[Spec]:
        return [spec for spec in self.specs if self.study.has(spec, self.study.live_stage)]

    def seconds_left(self) -> float:
        """An estimate for the cells that have no result yet."""
        size, finished = Size.of(self.study.fold("validation").train), self.finished()
        missing = [spec for spec in self.specs if spec not in finished]
        return sum(estimate_cost(spec.make_model(), size).seconds for spec in missing)

    def figures(self, key: str, scoring: Scoring, ties: bool = True) -> pd.DataFrame:
        """The settings, `value` and `mark` (best, tied or empty) of each finished cell."""
        study, direction = self.study, METRICS[key].direction
        cells = {
            spec: study.measure(spec, study.live_stage, scoring, key) for spec in self.finished()
        }
        cells = {spec: found for spec, found in cells.items() if found.value is not None}
        table = self._settings_of(list(cells))
        table["value"] = pd.Series([found.value for found in cells.values()], dtype=float)
        table["mark"] = ""
        if len(cells) > 1 and direction:
            best = int((table["value"] * direction).idxmax())
            tallies = [found.tally for found in cells.values() if found.tally]
            if tallies and ties:
                tests = paired_tests(tallies[:best] + tallies[best + 1 :], tallies[best], direction)
                tied = [test is not None and test.verdict != "worse" for test in tests]
                table.loc[np.insert(tied, best, False).astype(bool), "mark"] = "tied"
            table.loc[best, "mark"] = "best"
        return table

    def estimates(self, key: str, scoring: Scoring) -> pd.DataFrame:
        """The settings, `value`, `low` and `high` of each finished cell."""
        specs = self.finished()
        runs = [Run(spec, spec.id) for spec in specs]
        comparison = Comparison(self.study, runs, self.study.live_stage, scoring)
        found = [comparison.estimate(run, key) for run in runs]
        ends = pd.DataFrame(
            [(e.value, e.low, e.high) for e in found], columns=["value", "low", "high"], dtype=float
        )
        return self._settings_of(specs).join(ends)

    def fits(self) -> pd.DataFrame:
        """The settings, `seconds`, and NDCG on `training` and on `validation`."""
        specs = self.finished()
        results = [self.study.compute(spec, self.study.live_stage) for spec in specs]
        rows = [(r.fit_seconds, r.training_ndcg, r.curve[-1]["ndcg"]) for r in results]
        facts = pd.DataFrame(rows, columns=["seconds", "training", "validation"], dtype=float)
        return self._settings_of(specs).join(facts)

    def edge(self, figures: pd.DataFrame) -> Edge | None:
        """Only for a full grid whose best cell is strictly better than every inner one."""
        best = figures[figures["mark"] == "best"]
        if len(figures) < len(self.specs) or best.empty:
            return None
        equals = figures[figures["value"] == best["value"].iloc[0]]
        at = {axis.setting: best[axis.setting].iloc[0].item() for axis in self.axes}
        outer = [
            axis
            for axis in self.axes
            if equals[axis.setting].isin(_ends(axis)).all()
            # A range cannot be extended below one factor, or above the most factors allowed.
            and at[axis.setting] not in _ends(axis.centred_on(at[axis.setting]))
        ]
        if not outer:
            return None
        where = " and ".join(f"{axis.label} {at[axis.setting]:g}" for axis in outer)
        moved = tuple(a.centred_on(at[a.setting]) if a in outer else a for a in self.axes)
        return Edge(
            f"The best result is at {where}, which is the end of the range. A value outside the "
            "range may be better.",
            moved,
        )

    def _settings_of(self, specs: list[Spec]) -> pd.DataFrame:
        columns = self.settings + ["regularization"] * (RIDGE in self.settings)
        return pd.DataFrame([spec.params | self._cells[spec] for spec in specs], columns=columns)

    def _fineness(self, place: tuple[int, ...]) -> tuple[int, float]:
        """The middle first, then the ends, then every second step, then the rest."""
        levels, distance = [], 0.0
        for index, axis in zip(place, self.axes, strict=True):
            last = len(axis.values) - 1
            levels.append(0 if index in (0, last // 2, last) else 1 if index % 2 == 0 else 2)
            distance += abs(index - last // 2)
        return max(levels), distance


def _ends(axis: Axis) -> tuple[float, float]:
    return axis.values[0], axis.values[-1]
