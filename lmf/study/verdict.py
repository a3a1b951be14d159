"""One run against another on one metric. Compare, the report and the commands word it here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from lmf.errors import prefixed
from lmf.metrics.certainty import ROUNDING, Difference
from lmf.metrics.registry import METRICS
from lmf.metrics.tally import as_clause
from lmf.study.comparison import Comparison
from lmf.study.fairness import split_faults
from lmf.study.runs import Run

UNTESTED, WITHHELD = "not tested", "withheld"
# An outcome is also a value in JSON, so it cannot be reworded. These are shown in its place.
_OUTCOME_WORDS = {"too close to call": "no clear difference", WITHHELD: "no fair comparison"}
_HEADLINES = {
    "better": "{0} is better than {1}",
    "worse": "{1} is better than {0}",
    "higher": "{0} is higher than {1}",
    "lower": "{1} is higher than {0}",
    "too close to call": "There is no clear difference between {0} and {1}",
    "too few users": "There are too few users to compare {0} with {1}",
    WITHHELD: "{0} cannot be compared fairly with {1}",
    UNTESTED: "{0} cannot be tested against {1}",
}


@dataclass(frozen=True)
class Verdict:
    comparison: Comparison
    candidate: Run
    reference: Run
    key: str

    @cached_property
    def test(self) -> Difference | None:
        """The candidate minus the reference."""
        return self.comparison.differences(self.key, self.reference).get(self.candidate.name)

    @property
    def outcome(self) -> str:
        return self.test.verdict if self.test else UNTESTED

    @property
    def figures(self) -> tuple[str, str]:
        """The candidate's and the reference's."""
        own, other = (
            self.comparison.measured(run, self.key).value
            for run in (self.candidate, self.reference)
        )
        return METRICS[self.key].format_pair(own, other)

    @property
    def headline(self) -> str:
        return _HEADLINES[self.outcome].format(named(self.candidate), named(self.reference))

    @property
    def why_untested(self) -> str:
        """A clause. Where both runs have a figure, it gives the two."""
        for run in (self.candidate, self.reference):
            if (found := self.comparison.measured(run, self.key)).value is None:
                return f"for {named(run)} {as_clause(found.reason)}"
        if METRICS[self.key].per_user:
            return "no user has a value for both runs"
        return "it has no value for each user: {} against {}".format(*self.figures)

    @property
    def windows_won(self) -> tuple[int, int, int]:
        """How many windows favour the candidate, how many the reference, and how many there are."""
        own, other = (
            self.comparison.measured(run, self.key).windows
            for run in (self.candidate, self.reference)
        )
        gaps = [
            (ours.value - theirs.value) * METRICS[self.key].direction
            for ours, theirs in zip(own, other, strict=False)
            if ours.value is not None and theirs.value is not None
        ]
        return sum(gap > ROUNDING for gap in gaps), sum(gap < -ROUNDING for gap in gaps), len(gaps)

    @property
    def agreement(self) -> str:
        """Empty unless there are several windows or folds."""
        won, lost, count = self.windows_won
        if count < 2 or not METRICS[self.key].direction or self.outcome == WITHHELD:
            return ""
        run, times = (self.reference, lost) if self.outcome == "worse" else (self.candidate, won)
        noun = self.comparison.study.options.part_noun
        word = "better" if self.outcome in ("better", "worse") else "ahead"
        return f"{named(run)} is {word} in {times} of {count} {noun}s."

    @property
    def sentence(self) -> str:
        """The headline, with the figures in the order in which it names the runs."""
        title = METRICS[self.key].on(self.comparison.study.data).title(self.comparison.scoring.k)
        if self.outcome == WITHHELD:
            return f"{self.headline} on {title}."
        if self.outcome == UNTESTED:
            return f"{self.headline} on {title}, because {self.why_untested}."
        first, second = self.figures[::-1] if self.outcome in ("worse", "lower") else self.figures
        return f"{self.headline} on {title}: {first} against {second}. {self.agreement}".strip()

    @cached_property
    def rival(self) -> "Verdict | None":
        """The candidate against the best of the other runs, if that is not the reference."""
        rest = [run for run in self.comparison.runs if run != self.candidate]
        best = self.comparison.best(self.key, rest)
        if best is None or best == self.reference or best.spec.model == "random":
            return None
        return replace(self, reference=best)


def warnings_of(comparison: Comparison, runs: Sequence[Run]) -> list[str]:
    """What is unfair about the evaluation of these runs, and how to correct it."""
    of_runs: list[str] = [
        prefixed(f"{r.name}: ", fault.message) for r in runs for fault in comparison.faults(r)
    ]
    return [*split_faults(comparison.study, comparison.stage), *of_runs]


def outcome_words(outcome: str) -> str:
    return _OUTCOME_WORDS.get(outcome, outcome)


def named(run: Run) -> str:
    """A name with a comma would break its sentence, so it is quoted."""
    return f"“{run.name}”" if "," in run.name else run.name
