"""The choices behind a report: the candidate, the run to beat and the deciding metric."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from lmf.data.split_options import VISIT
from lmf.errors import InputError, require_choice
from lmf.metrics.certainty import Difference
from lmf.metrics.registry import METRICS, Metric
from lmf.metrics.segments import Segment, column_segments, user_segments
from lmf.report.deciding import DECIDERS
from lmf.report.words import user_noun
from lmf.study.comparison import Comparison
from lmf.study.decision import Decision
from lmf.study.runs import Run
from lmf.study.study import Study
from lmf.study.verdict import Verdict

SECTIONS = {
    "scorecard": "Scorecard",
    "charts": "Charts",
    "people": "Results by user",
    "method": "Limits and method",
}


@dataclass(frozen=True)
class Brief:
    comparison: Comparison
    candidate: Run
    reference: Run
    """The run to beat."""
    key: str = "ndcg"
    """The deciding metric."""
    title: str = ""
    notes: str = ""
    sections: Collection[str] = tuple(SECTIONS)
    user_ids: bool = False
    command: str = ""
    """The command that made the whole report, if one did."""
    cuts: Mapping[str, int] = field(default_factory=dict)
    """The trials of each model whose search was cut short to save time. With 0 it was left out."""
    refusals: Mapping[str, str] = field(default_factory=dict)
    """A sentence for each model that could not run on this data."""

    def __post_init__(self) -> None:
        require_choice("The deciding metric", self.key, DECIDERS)
        for run in (self.candidate, self.reference):
            self.comparison.study.require_own(run.spec)
            if run not in self.comparison.runs:
                raise InputError(f"{run.name} is not among the runs compared.")
        if self.candidate.spec == self.reference.spec:
            raise InputError("The candidate and the run to beat must be two different runs.")
        if self.comparison.stage != "test":
            raise InputError("A report needs test figures, and not validation figures.")

    @property
    def study(self) -> Study:
        return self.comparison.study

    @cached_property
    def verdict(self) -> Verdict:
        return Verdict(self.comparison, self.candidate, self.reference, self.key)

    @cached_property
    def decision(self) -> Decision:
        return Decision(self.verdict)

    @property
    def proposed(self) -> Run:
        """The run to hand over: the candidate, unless a simple rule is advised in its place."""
        return self.decision.rule_instead or self.candidate

    @property
    def shows_reactions(self) -> bool:
        """A list that is the same for everyone never reacts, so beating it would mean nothing."""
        is_constant = any(run.spec.offers("shared_scores") for run in self.pair.runs)
        return "scorecard" in self.sections and not (is_constant or self.study.options.has_cases)

    @property
    def user_noun(self) -> str:
        return user_noun(self.study)

    @cached_property
    def segment_tests(self) -> tuple[dict[str, Difference], dict[str, Difference]]:
        """The deciding metric's test for each named group: by activity, then by a column."""
        folds, noun = self.comparison.folds, self.user_noun
        if folds[0].has_cases:
            noun = "visit" if folds[0].placement == VISIT else "basket"
        by_activity = {f"{part.name.lower()} {noun}s": part for part in user_segments(*folds)}
        by_column = {
            f"{self.segment_column} “{part.name}”": part for part in column_segments(*folds)
        }
        return self._tests_among(by_activity), self._tests_among(by_column)

    @property
    def segment_column(self) -> str:
        dataset = self.study.dataset
        name = dataset.summary["chosen"].get("segment") or dataset.options.segment
        return str(name or "segment").replace("_", " ")

    def _tests_among(self, parts: dict[str, Segment]) -> dict[str, Difference]:
        return {
            name: test for name, part in parts.items() if (test := self.difference(self.key, part))
        }

    @property
    def metric(self) -> Metric:
        return METRICS[self.key].on(self.study.data)

    @property
    def k(self) -> int:
        return self.comparison.scoring.k

    @property
    def pair(self) -> Comparison:
        """The two runs alone, for charts. Tests come from `comparison`, which counts all runs."""
        return replace(self.comparison, runs=[self.candidate, self.reference])

    def difference(self, key: str, users: Segment | None = None) -> Difference | None:
        return self.comparison.differences(key, self.reference, users).get(self.candidate.name)

    def is_unfair(self, key: str) -> bool:
        """For a metric that has no significance test."""
        return self.comparison.is_unfair(key, self.candidate, self.reference)

    def figure(self, run: Run, key: str) -> str:
        return METRICS[key].format(self.comparison.measured(run, key).value)

    def why_undefined(self, key: str) -> str:
        """Empty where both runs have the figure."""
        found = (self.comparison.measured(run, key) for run in self.pair.runs)
        return next((one.reason for one in found if one.value is None), "")

    @property
    def reacting(self) -> list[Run]:
        """The runs whose churn and responsiveness the report shows."""
        return [self.candidate, self.reference] if self.shows_reactions else []

    def finish(self) -> None:
        """Compute what the report needs. That is one look at test."""
        self.comparison.finish(self.reacting)
