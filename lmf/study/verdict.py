"""One run against another on one metric. Compare, the report and the commands word it here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from lmf.errors import InputError, prefixed
from lmf.metrics.certainty import ROUNDING, Difference
from lmf.metrics.registry import METRICS
from lmf.metrics.scoring import Scoring
from lmf.models.registry import FLOORS, SIMPLE_RULES
from lmf.ranking.rankings import DEPTH
from lmf.study.comparison import Comparison
from lmf.study.fairness import LEAK
from lmf.study.runs import IMPORTED, Run
from lmf.study.study import Study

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
        title = METRICS[self.key].title(self.comparison.scoring.k)
        if self.outcome == WITHHELD:
            return f"{self.headline} on {title}."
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
    return [
        f"{LEAK} Run the models again on the corrected split."
    ] * comparison.study.leaks + of_runs


def best_on_validation(study: Study, runs: Sequence[Run], scoring: Scoring, key: str) -> Run | None:
    """Of the models that have validation figures. Test plays no part in the choice."""
    stage = study.live_stage
    validated = [run for run in runs if run.spec.model != IMPORTED and study.has(run.spec, stage)]
    scoring = replace(scoring, k=min(scoring.k, DEPTH))
    return Comparison(study, validated, stage, scoring).best(key)


def choose_pair(
    study: Study,
    runs: Sequence[Run],
    scoring: Scoring,
    key: str,
    candidate: Run | None = None,
    reference: Run | None = None,
) -> tuple[Run, Run]:
    """The verdict's candidate and its run to beat, unless they are given. Test plays no part.

    The candidate is the best model on validation. The run to beat is the user's latest import, or
    else the best simple rule on validation.
    """

    def best(among: Sequence[Run]) -> Run | None:
        return best_on_validation(study, among, scoring, key) or next(iter(among), None)

    runs = sorted(runs, key=lambda run: run.spec.model == "random")
    rest = [run for run in runs if not reference or run.spec != reference.spec]
    models = [run for run in rest if run.spec.model not in (IMPORTED, *SIMPLE_RULES, *FLOORS)]
    candidate = candidate or best(models) or best(rest)
    rest = [run for run in runs if candidate and run.spec != candidate.spec]
    by_spec = {run.spec: run for run in rest if run.spec.model == IMPORTED}
    imports = [by_spec[spec] for spec in reversed(study.runs.specs()) if spec in by_spec]
    rules = [run for run in rest if run.spec.model in SIMPLE_RULES]
    reference = reference or next(iter(imports), None) or best(rules) or best(rest)
    if not (candidate and reference):
        raise InputError("A verdict needs two different runs.")
    return candidate, reference


def outcome_words(outcome: str) -> str:
    return _OUTCOME_WORDS.get(outcome, outcome)


def named(run: Run) -> str:
    """A name with a comma would break its sentence, so it is quoted."""
    return f"“{run.name}”" if "," in run.name else run.name
