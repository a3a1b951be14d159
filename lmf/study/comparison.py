"""Several runs on one stage of one split. Compare and the report both read their figures here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from lmf.data.split import Stage
from lmf.metrics import segments
from lmf.metrics.ceilings import ceiling
from lmf.metrics.certainty import Difference, interval, paired_tests
from lmf.metrics.reactions import reaction_details, response_curve
from lmf.metrics.registry import FOLD_IN, METRICS
from lmf.metrics.scoring import Scoring
from lmf.metrics.tally import Measured, Tally
from lmf.metrics.top_k import TopK
from lmf.runtime.cache import Cache
from lmf.runtime.control import progress
from lmf.study.runs import Run, Spec
from lmf.study.study import Study

_INTERVALS: Cache[tuple[Path, str, Stage, Scoring, str], tuple[float, float]] = Cache(
    2, lambda _: 500
)
_TESTS: Cache[tuple[Path, tuple[Spec, ...], Stage, Scoring, str], list[Difference | None]] = Cache(
    4, lambda tests: 500 * (1 + len(tests))
)


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval, or the reason that there is none. Missing ends are NaN."""

    value: float | None
    low: float = np.nan
    high: float = np.nan
    reason: str = ""


@dataclass(frozen=True)
class Comparison:
    study: Study
    runs: Sequence[Run]
    stage: Stage
    scoring: Scoring

    def __post_init__(self) -> None:
        for run in self.runs:
            self.study.require_own(run.spec)

    def unfinished(self) -> list[Run]:
        return [run for run in self.runs if not self.study.has(run.spec, self.stage)]

    def without_reactions(self) -> list[Run]:
        study = self.study
        able = [run for run in self.runs if run.spec.offers("fold_in")]
        return [run for run in able if not study.reactions(run.spec, self.stage)]

    def finish(self) -> None:
        """Fit whatever is missing. On test, that is one look for all the runs together."""
        if self.stage == "test":
            self.study.fold("test")
            self.study.run_store.look_at_test(run.spec.id for run in self.runs)
        todo = self.unfinished()
        for done, run in enumerate(todo):
            progress(f"Fitting {run.name}", done / len(todo))
            self.study.compute(run.spec, self.stage)

    def finish_reactions(self) -> None:
        todo = self.without_reactions()
        for done, run in enumerate(todo):
            progress(f"Feeding new events to {run.name}", done / len(todo))
            self.study.compute_reactions(run.spec, self.stage)

    def notices(self, run: Run) -> list[str]:
        """What must be said beside this run's figures."""
        outdated = [run.spec.outdated_words] if run.spec.is_outdated else []
        return [*outdated, *self.study.compute(run.spec, self.stage).notices]

    def top_k(self, run: Run) -> TopK:
        return self.study.top_k(run.spec, self.stage, self.scoring)

    def measured(self, run: Run, key: str) -> Measured:
        return self.study.measure(run.spec, self.stage, self.scoring, key)

    def estimate(self, run: Run, key: str) -> Estimate:
        found = self.measured(run, key)
        if found.tally is None:
            return Estimate(found.value, reason=found.reason)
        tally = found.tally
        name = (self.study.folder, run.spec.id, self.stage, self.scoring, key)
        ends = _INTERVALS.get_or_make(name, lambda: interval(tally))
        return Estimate(found.value, *ends)

    def ceiling(self, key: str) -> float | None:
        return None if METRICS[key].needs == FOLD_IN else ceiling(self.top_k(self.runs[0]), key)

    def differences(
        self, key: str, reference: Run, users: np.ndarray | None = None
    ) -> dict[str, Difference]:
        """By run name: each run minus the reference, corrected for their number.

        Random is a floor and no rival, so it is neither tested nor counted.
        """
        rivals = [r for r in self.runs if r.spec != reference.spec and r.spec.model != "random"]
        tallies = {run.name: self._tally(run, key, users) for run in rivals}
        tested = {name: tally for name, tally in tallies.items() if tally}
        if (base := self._tally(reference, key, users)) is None:
            return {}
        tests = partial(paired_tests, list(tested.values()), base, METRICS[key].direction)
        if users is None:
            specs = (reference.spec, *(run.spec for run in rivals if run.name in tested))
            name = (self.study.folder, specs, self.stage, self.scoring, key)
            found = _TESTS.get_or_make(name, tests)
        else:
            found = tests()
        return {name: test for name, test in zip(tested, found, strict=True) if test}

    def best(self, key: str, among: Sequence[Run] | None = None) -> Run | None:
        values = [(self.measured(run, key).value, run) for run in (among or self.runs)]
        signed = [(v * METRICS[key].direction, run) for v, run in values if v is not None]
        return max(signed, key=lambda pair: pair[0])[1] if signed else None

    def estimates(self, keys: Sequence[str]) -> pd.DataFrame:
        """Columns metric, run, value, low, high and reason."""
        rows = [
            {"metric": key, "run": run.name, **vars(self.estimate(run, key))}
            for key in keys
            for run in self.runs
        ]
        return pd.DataFrame(rows).astype({"value": float})

    def difference_table(self, key: str, reference: Run) -> pd.DataFrame:
        """Columns run, and those of a Difference."""
        found = self.differences(key, reference)
        return pd.DataFrame([{"run": name, **vars(test)} for name, test in found.items()])

    def breakdown(self, table: Callable[[TopK], pd.DataFrame]) -> pd.DataFrame:
        """One of lmf.metrics.breakdowns for every run, under a column `run`."""
        tables = [table(self.top_k(run)).assign(run=run.name) for run in self.runs]
        return pd.concat(tables, ignore_index=True)

    def points(self, x: str, y: str) -> pd.DataFrame:
        """Columns run, x and y, for the runs that have both figures."""
        rows = [(r.name, self.measured(r, x).value, self.measured(r, y).value) for r in self.runs]
        return pd.DataFrame(rows, columns=["run", "x", "y"]).dropna()

    def user_differences(self, key: str, run: Run, reference: Run) -> pd.DataFrame:
        """Columns user, training_items and value: the run's figure minus the reference's."""
        own, other = (self.per_user([key], [one]) for one in (run, reference))
        if key not in own or key not in other:
            return pd.DataFrame()
        return own[["user", "training_items"]].assign(value=own[key] - other[key]).dropna()

    def reactions(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """For the runs that have them: a row of figures each, and their response curves."""
        rows, curves = [], []
        for run in self.runs:
            if (top_k := self.top_k(run)).reactions:
                figures = {
                    key: self.measured(run, key).value for key in ("churn", "responsiveness")
                }
                rows.append({"run": run.name, **figures, **reaction_details(top_k)})
                curves += [(run.name, *at) for at in enumerate(response_curve(top_k), 1)]
        return pd.DataFrame(rows), pd.DataFrame(curves, columns=["run", "events", "share"])

    def by_user_segment(self, key: str) -> pd.DataFrame:
        """Columns segment, run, value, low and high."""
        parts = segments.user_segments(self.study.fold(self.stage))
        return self._by_segment(parts, lambda run, users: self._tally(run, key, users))

    def by_item_segment(self, tally: Callable[[TopK, np.ndarray], Tally]) -> pd.DataFrame:
        parts = segments.item_segments(self.study.fold(self.stage))
        return self._by_segment(parts, lambda run, items: tally(self.top_k(run), items))

    def per_user(self, keys: Sequence[str], runs: Sequence[Run] | None = None) -> pd.DataFrame:
        """Columns user, run, training_items, and one for each metric that has per-user values."""
        fold = self.study.fold(self.stage)
        about = {"user": fold.data.user_ids[fold.audience], "training_items": fold.user_activity}
        tables = []
        for run in runs or self.runs:
            tallies = {key: self.measured(run, key).tally for key in keys}
            values = {key: tally.per_user for key, tally in tallies.items() if tally}
            table = pd.DataFrame({"run": run.name, **about, **values})
            tables.append(table[fold.evaluated])
        return pd.concat(tables, ignore_index=True)

    def _tally(self, run: Run, key: str, users: np.ndarray | None) -> Tally | None:
        tally = self.measured(run, key).tally
        return tally if tally is None or users is None else tally.among(users)

    def _by_segment(
        self, parts: list[segments.Segment], tally_of: Callable[[Run, np.ndarray], Tally | None]
    ) -> pd.DataFrame:
        rows = [
            (part.label, run.name, tally.value, *interval(tally))
            for part in parts
            for run in self.runs
            if (tally := tally_of(run, part.members)) and tally.value is not None
        ]
        return pd.DataFrame(rows, columns=["segment", "run", "value", "low", "high"])
