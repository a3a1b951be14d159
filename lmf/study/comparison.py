"""Several runs on one stage of one split. Compare and the report both read their figures here."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeVar

import numpy as np
import pandas as pd

from lmf.data.fold import Fold
from lmf.data.fold_facts import window_words
from lmf.data.split import Stage
from lmf.errors import Message
from lmf.metrics import segments
from lmf.metrics.ceilings import ceiling
from lmf.metrics.certainty import Difference, interval, paired_tests
from lmf.metrics.pooling import pooled_among, pooled_tally, pooled_users
from lmf.metrics.reactions import reaction_details, response_curve
from lmf.metrics.registry import FOLD_IN, METRICS
from lmf.metrics.scoring import Scoring
from lmf.metrics.segments import Segment
from lmf.metrics.tally import Measured, Tally
from lmf.metrics.top_k import TopK
from lmf.models.budget import SECONDS_PER_RUN
from lmf.ranking.reactions import ALL_REACTIONS, REACTIONS
from lmf.runtime.cache import Cache
from lmf.runtime.control import progress, step
from lmf.study.fairness import Fault, run_faults, split_faults
from lmf.study.runs import TUNED_ELSEWHERE, Run, Spec
from lmf.study.study import Study

Window = TypeVar("Window")
_Key = tuple[Hashable, str, tuple[Spec, ...], Stage, int | None, Scoring, Hashable]
_INTERVALS: Cache[_Key, tuple[float, float]] = Cache(2, lambda _: 500)
_TESTS: Cache[_Key, list[Difference | None]] = Cache(4, lambda tests: 500 * (1 + len(tests)))
_BREAKDOWNS: Cache[_Key, pd.DataFrame] = Cache(4, lambda table: 4000 + 8 * table.size)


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
    window: int | None = None
    """One of the stage's windows or folds. None pools them all."""

    def __post_init__(self) -> None:
        for run in self.runs:
            self.study.require_own(run.spec)

    def unfinished(self, reacting: Sequence[Run] = ()) -> list[Run]:
        """The `reacting` runs need their churn and responsiveness too."""
        waiting = replace(self, runs=reacting).without_reactions(REACTIONS)
        return [r for r in self.runs if r in waiting or not self.study.has(r.spec, self.stage)]

    def without_reactions(self, keys: Collection[str] = ALL_REACTIONS) -> list[Run]:
        study = self.study
        able = [run for run in self.runs if study.can_react(run.spec)]
        return [run for run in able if not study.has_reactions(run.spec, self.stage, keys)]

    def seconds_left(self) -> float:
        """The estimated time of `finish`, at the usual rates."""
        return sum(self.study.seconds_left(run.spec, self.stage) for run in self.runs)

    def finish(self, reacting: Sequence[Run] = ()) -> None:
        """Fit whatever is missing. On test, that is one look for all the runs together."""
        if self.stage == "test":
            self.study.fold("test")
            self.study.store.look_at_test(run.spec.id for run in self.runs)
        todo = self.unfinished(reacting)
        sizes = [self.study.seconds_left(run.spec, self.stage) + SECONDS_PER_RUN for run in todo]
        for done, run in enumerate(todo):
            with step("Run", done, len(todo), sizes):
                progress(f"Fitting {run.name}")
                self.study.results(run.spec, self.stage, REACTIONS if run in reacting else ())

    def finish_reactions(self) -> None:
        todo = self.without_reactions()
        for done, run in enumerate(todo):
            progress(f"Measuring churn and responsiveness of {run.name}", done / len(todo))
            self.study.results(run.spec, self.stage, ALL_REACTIONS, is_seen=False)

    def notices(self, run: Run) -> list[str]:
        """The notices to show beside this run's results."""
        results = self.study.results(run.spec, self.stage)
        outdated = [run.spec.outdated_words] if run.spec.is_outdated else []
        return [*outdated, *dict.fromkeys(text for result in results for text in result.notices)]

    @property
    def folds(self) -> Sequence[Fold]:
        return self._chosen(self.study.folds(self.stage))

    @property
    def fold(self) -> Fold:
        """The chosen window, or else the last. Views of one user or item need a single one."""
        return self.folds[-1]

    def in_window(self, window: int = -1) -> "Comparison":
        """The same runs in one window alone, where a tally's rows are those of `fold.audience`."""
        return replace(self, window=range(len(self.study.folds(self.stage)))[window])

    @property
    def without_random(self) -> "Comparison":
        return replace(self, runs=[run for run in self.runs if run.spec.model != "random"])

    def top_ks(self, run: Run) -> Sequence[TopK]:
        return self._chosen(self.study.top_ks(run.spec, self.stage, self.scoring))

    def top_k(self, run: Run) -> TopK:
        """On `fold`."""
        return self.top_ks(run)[-1]

    def measured(self, run: Run, key: str) -> Measured:
        found = self.study.measure(run.spec, self.stage, self.scoring, key)
        return found.windows[self.window] if found.windows and self.window is not None else found

    def estimate(self, run: Run, key: str) -> Estimate:
        found = self.measured(run, key)
        if found.tally is None:
            return Estimate(found.value, reason=found.reason)
        tally = found.tally
        ends = _INTERVALS.get_or_make(self._cache_key(key, run.spec), lambda: interval(tally))
        return Estimate(found.value, *ends)

    def ceiling(self, key: str) -> float | None:
        return None if METRICS[key].needs == FOLD_IN else ceiling(self.top_ks(self.runs[0]), key)

    def differences(
        self, key: str, reference: Run, users: Segment | None = None
    ) -> dict[str, Difference]:
        """By run name: each run minus the reference, corrected for their number.

        Random is only a lower bound, so it is neither tested nor counted. A verdict that a fault
        could reverse is withheld.
        """
        others = [r for r in self.runs if r.spec != reference.spec and r.spec.model != "random"]
        tallies = {run.name: self._tally(run, key, users) for run in others}
        tested = {name: tally for name, tally in tallies.items() if tally}
        if (base := self._tally(reference, key, users)) is None:
            return {}
        tests = partial(paired_tests, list(tested.values()), base, METRICS[key].direction)
        if users is None:
            specs = (reference.spec, *(run.spec for run in others if run.name in tested))
            found = _TESTS.get_or_make(self._cache_key(key, *specs), tests)
        else:
            found = tests()
        tests_by_name = dict(zip(tested, found, strict=True))
        return {
            run.name: replace(test, verdict="withheld")
            if self.is_unfair(key, run, reference, test)
            else test
            for run in others
            if (test := tests_by_name.get(run.name))
        }

    def faults(self, run: Run) -> list[Fault]:
        """What is unfair about the evaluation of this run."""
        if run.is_tuned_elsewhere and self.stage == "test":
            return [Fault("tuned elsewhere", 1.0, Message(TUNED_ELSEWHERE))]
        return run_faults(self.study, run.spec, self.stage, self.scoring.k)

    def is_unfair(self, key: str, run: Run, reference: Run, test: Difference | None = None) -> bool:
        """Whether a fault could reverse `test`, which is `run` minus `reference`."""
        return self._split_is_unfair or any(
            fault.could_reverse(METRICS[key], self.measured(one, key).value or 0.0, test, sign)
            for one, other, sign in ((run, reference, 1), (reference, run, -1))
            for fault in self.faults(one)
            if not fault.is_matched_by(self.faults(other))
        )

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

    def breakdown(self, table: Callable[..., pd.DataFrame]) -> pd.DataFrame:
        """One of lmf.metrics.breakdowns for every run, under a column `run`."""
        return self._stacked(lambda run: table(*self.top_ks(run)))

    def cached_breakdown(self, table: Callable[..., pd.DataFrame], **options: str) -> pd.DataFrame:
        """For a small table that is drawn often. `table` must be a module's own function."""

        def of(run: Run) -> pd.DataFrame:
            key = self._cache_key((table, *options.items()), run.spec)
            return _BREAKDOWNS.get_or_make(key, lambda: table(*self.top_ks(run), **options))

        return self._stacked(of)

    def _stacked(self, of: Callable[[Run], pd.DataFrame]) -> pd.DataFrame:
        return pd.concat([of(run).assign(run=run.name) for run in self.runs], ignore_index=True)

    def points(self, x: str, y: str) -> pd.DataFrame:
        """Columns run, x and y, for the runs that have both figures."""
        rows = [(r.name, self.measured(r, x).value, self.measured(r, y).value) for r in self.runs]
        return pd.DataFrame(rows, columns=["run", "x", "y"]).dropna()

    def user_differences(self, key: str, run: Run, reference: Run) -> pd.DataFrame:
        """Columns user, training_items and value: the run's figure minus the reference's.

        A user's figure is their mean over the windows, and their training items are the latest.
        For a placement, a row is one case, with its given items.
        """
        if self.fold.has_cases and len(self.folds) > 1:
            windows = (replace(self, window=number) for number in range(len(self.folds)))
            tables = [one.user_differences(key, run, reference) for one in windows]
            return pd.concat(tables, ignore_index=True)
        own, other = (self.measured(one, key).tally for one in (run, reference))
        if not (own and other):
            return pd.DataFrame()
        users = self.fold.audience if self.fold.has_cases else pooled_users(self.folds)
        activity = np.full(self.fold.data.n_users, np.nan)
        for fold in self.folds:
            activity[fold.audience[fold.evaluated]] = fold.user_activity[fold.evaluated]
        table = pd.DataFrame(
            {"user": self.fold.data.user_ids[users], "training_items": activity[users]}
        )
        return (
            table.assign(value=own.per_user - other.per_user)
            .dropna()
            .astype({"training_items": int})
        )

    def by_window(self, key: str) -> pd.DataFrame:
        """Columns window (from 1), period (in words), run, value, low and high."""
        rows = [
            (number + 1, window_words(fold, number), run.name, found.value, found.low, found.high)
            for number, fold in enumerate(self.study.folds(self.stage))
            for run in self.runs
            if (found := self.in_window(number).estimate(run, key)).value is not None
        ]
        return pd.DataFrame(rows, columns=["window", "period", "run", "value", "low", "high"])

    def reactions(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """For the runs that have them: a row of figures each, and their response curves."""
        rows, curves = [], []
        for run in self.runs:
            if self.study.has_reactions(run.spec, self.stage):
                windows = self.top_ks(run)
                figures = {
                    key: self.measured(run, key).value for key in ("churn", "responsiveness")
                }
                rows.append({"run": run.name, **figures, **reaction_details(*windows)})
                curves += [(run.name, *at) for at in enumerate(response_curve(*windows), 1)]
        return pd.DataFrame(rows), pd.DataFrame(curves, columns=["run", "events", "share"])

    def by_user_segment(self, key: str, parts: Sequence[Segment] | None = None) -> pd.DataFrame:
        """Columns segment, run, value, low and high. By default, users are grouped by activity."""
        parts = segments.user_segments(*self.folds) if parts is None else parts
        return self._by_segment(parts, lambda run, part: self._tally(run, key, part))

    def by_item_segment(self, tally: Callable[[TopK, np.ndarray], Tally]) -> pd.DataFrame:
        def tally_of(run: Run, part: Segment) -> Tally | None:
            return pooled_tally(self.folds, list(map(tally, self.top_ks(run), part.members)))

        return self._by_segment(segments.item_segments(*self.folds), tally_of)

    def per_user(self, keys: Sequence[str]) -> pd.DataFrame:
        """Columns run, user, training_items, and one for each metric that has per-user values.

        A metric that is a weighted mean of those values also has a column KEY_weight. With several
        windows, a user has a row for each, under a column `window`.
        """
        if len(self.folds) > 1:
            return self.each_window(lambda one: one.per_user(keys))
        fold, tables = self.fold, []
        about = {"user": fold.data.user_ids[fold.audience], "training_items": fold.user_activity}
        for run in self.runs:
            tallies = {key: self.measured(run, key).tally for key in keys}
            values = {key: tally.per_user for key, tally in tallies.items() if tally}
            values |= {
                f"{key}_weight": tally.denominator
                for key, tally in tallies.items()
                if tally and (key in ("chr", "rhr") or not np.isin(tally.denominator, (0, 1)).all())
            }
            tables.append(pd.DataFrame({"run": run.name, **about, **values})[fold.evaluated])
        return pd.concat(tables, ignore_index=True)

    def each_window(self, table: Callable[["Comparison"], pd.DataFrame]) -> pd.DataFrame:
        """The table of every window, numbered in a column `window` if there are several."""
        if len(self.folds) == 1:
            return table(self)
        tables = [table(self.in_window(n)).assign(window=n + 1) for n in range(len(self.folds))]
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def _split_is_unfair(self) -> bool:
        return bool(split_faults(self.study, self.stage))

    def _cache_key(self, key: Hashable, *specs: Spec) -> _Key:
        study = self.study
        return study.store.key, study.rules_id, specs, self.stage, self.window, self.scoring, key

    def _chosen(self, windows: Sequence[Window]) -> Sequence[Window]:
        return windows if self.window is None else [windows[self.window]]

    def _tally(self, run: Run, key: str, users: Segment | None) -> Tally | None:
        found = self.measured(run, key)
        return found.tally if users is None else pooled_among(self.folds, found, users.members)

    def _by_segment(
        self, parts: Sequence[Segment], tally_of: Callable[[Run, Segment], Tally | None]
    ) -> pd.DataFrame:
        rows = [
            (part.label, run.name, tally.value, *interval(tally))
            for part in parts
            for run in self.runs
            if (tally := tally_of(run, part)) and tally.value is not None
        ]
        return pd.DataFrame(rows, columns=["segment", "run", "value", "low", "high"])
