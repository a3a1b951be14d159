"""The Pareto front of two metrics, and the best run under a constraint."""

from dataclasses import dataclass

import pandas as pd

from lmf.errors import InputError, require_finite
from lmf.metrics.registry import METRICS
from lmf.metrics.scoring import Scoring
from lmf.metrics.tally import as_clause
from lmf.study.runs import Spec
from lmf.study.study import Study


@dataclass(frozen=True)
class TradeOff:
    """Every finished LMF run of a split, by a goal and by a second metric that may be bounded."""

    goal: str
    other: str
    specs: list[Spec]
    table: pd.DataFrame
    """Beside `specs`: name, y (the goal), x (the other), and whether it is on the `front`."""
    problem: str = ""
    """Why a run was left out, if one of the metrics has no value for it."""

    def within(self, bound: float | None) -> pd.DataFrame:
        """The rows whose other metric is at least this good."""
        if bound is None:
            return self.table
        margin = self.table["x"] - require_finite("The constraint", bound)
        return self.table[margin * METRICS[self.other].direction >= 0]

    def best_within(self, bound: float | None) -> int:
        """The row with the best goal."""
        goal, other = METRICS[self.goal], METRICS[self.other]
        allowed = self.within(bound).query("front")
        if allowed.empty:
            reach = (self.table["x"] * other.direction).max() * other.direction
            wanted, nearest = other.format_pair(bound, reach)
            raise InputError(
                f"No run has {other.label} of {self.relation} {wanted}: the nearest is {nearest}. "
                "Relax the constraint, or try more settings in Landscape or Search."
            )
        return int((allowed["y"] * goal.direction).idxmax())

    @property
    def relation(self) -> str:
        return "at least" if METRICS[self.other].direction > 0 else "at most"


def trade_off(study: Study, goal: str, other: str, scoring: Scoring) -> TradeOff:
    stage, specs, rows, problem = study.live_stage, [], [], ""
    for spec in study.runs.specs():
        if spec.fits_sliders and not spec.is_outdated and study.has(spec, stage):
            found = {key: study.measure(spec, stage, scoring, key) for key in (goal, other)}
            if missing := [key for key in found if found[key].value is None]:
                label, reason = METRICS[missing[0]].label, found[missing[0]].reason
                problem = f"{label} does not apply here: {as_clause(reason)}."
            else:
                specs.append(spec)
                rows.append((spec.short_name, found[other].value, found[goal].value))
    table = pd.DataFrame(rows, columns=["name", "x", "y"]).astype({"x": float, "y": float})
    signed = table[["x", "y"]] * [METRICS[other].direction, METRICS[goal].direction]
    return TradeOff(goal, other, specs, table.assign(front=pareto_front(signed)), problem)


def pareto_front(points: pd.DataFrame) -> pd.Series:
    """Which rows no other row matches on x and y and beats on one. Of equal rows, the first."""
    y = points.sort_values(["x", "y"], ascending=False, kind="stable")["y"]
    return (y > y.cummax().shift(fill_value=-float("inf"))).reindex(points.index)
