"""One run against another on one metric. Compare, the report and the commands word it here."""

from dataclasses import dataclass
from functools import cached_property

from lmf.metrics.certainty import ROUNDING, Difference
from lmf.metrics.registry import METRICS
from lmf.study.comparison import Comparison
from lmf.study.runs import Run

UNTESTED = "not tested"
_HEADLINES = {
    "better": "{0} is better than {1}",
    "worse": "{1} is better than {0}",
    "higher": "{0} is higher than {1}",
    "lower": "{1} is higher than {0}",
    "too close to call": "Too close to call between {0} and {1}",
    "too few users": "Too few users to judge {0} against {1}",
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
        if count < 2 or not METRICS[self.key].direction:
            return ""
        run, times = (self.reference, lost) if self.outcome == "worse" else (self.candidate, won)
        noun = self.comparison.study.options.part_noun
        return f"{named(run)} is better in {times} of {count} {noun}s."

    @property
    def sentence(self) -> str:
        """The headline, with the figures in the order in which it names the runs."""
        metric, pair = METRICS[self.key], [self.candidate, self.reference]
        first, second = (
            metric.format(self.comparison.measured(run, self.key).value)
            for run in (pair[::-1] if self.outcome in ("worse", "lower") else pair)
        )
        title = metric.title(self.comparison.scoring.k)
        return f"{self.headline} on {title}: {first} against {second}. {self.agreement}".strip()


def lmf_verdict(comparison: Comparison, key: str) -> Verdict | None:
    """The best LMF run against the best of the rest. None where a metric names no winner."""
    ours = [run for run in comparison.runs if run.spec.fits_sliders]
    theirs = [run for run in comparison.runs if run not in ours and run.spec.model != "random"]
    if not (METRICS[key].direction and ours and theirs):
        return None
    champion, rival = comparison.best(key, ours), comparison.best(key, theirs)
    return Verdict(comparison, champion, rival, key) if champion and rival else None


def named(run: Run) -> str:
    """A name with a comma would break its sentence, so it is quoted."""
    return f"“{run.name}”" if "," in run.name else run.name
