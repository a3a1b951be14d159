"""Which two runs a verdict is about, and what to do. The pages, commands and library share it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from lmf.errors import InputError
from lmf.metrics.registry import METRICS
from lmf.metrics.scoring import Scoring
from lmf.models.registry import FLOORS, SIMPLE_RULES
from lmf.ranking.rankings import DEPTH
from lmf.study.comparison import Comparison
from lmf.study.runs import IMPORTED, Run
from lmf.study.study import Study
from lmf.study.verdict import WITHHELD, Verdict, named

# Offline figures never justify a replacement, so the best that a run can get is a live test.
Action = Literal["keep", "test", "undecided", "withheld"]
_ACTIONS: dict[str, Action] = {"better": "test", "worse": "keep", WITHHELD: "withheld"}
# The tests allow for chance among the users. Two fits of one model can differ by this share too.
SMALLEST_GAP = 0.02
NEGLIGIBLE = "negligible"
_NOT_BETTER = ("worse", "too close to call")


def best_on_validation(study: Study, runs: Sequence[Run], scoring: Scoring, key: str) -> Run | None:
    """Of the models that have validation figures. Test plays no part in the choice."""
    stage, fair = study.live_stage, [run for run in runs if not run.is_tuned_elsewhere]
    validated = [run for run in fair if run.spec.model != IMPORTED and study.has(run.spec, stage)]
    scoring = replace(scoring, k=min(scoring.k, DEPTH))
    return Comparison(study, validated, stage, scoring).best(key)


def best_simple_rule(study: Study, runs: Sequence[Run], scoring: Scoring, key: str) -> Run | None:
    """On validation. Simple rules are cheap, so those with no figures are evaluated now."""
    rules = _rules_among(study, runs)
    if len(rules) < 2:
        return next(iter(rules), None)
    Comparison(study, rules, study.live_stage, scoring).finish()
    return best_on_validation(study, rules, scoring, key) or rules[0]


def _rules_among(study: Study, runs: Sequence[Run]) -> list[Run]:
    return [run for run in runs if study.is_simple_rule(run.spec) and not run.is_tuned_elsewhere]


def choose_pair(
    study: Study,
    runs: Sequence[Run],
    scoring: Scoring,
    key: str,
    candidate: Run | None = None,
    reference: Run | None = None,
) -> tuple[Run, Run]:
    """The candidate and the run to beat, unless they are given. Test plays no part.

    The candidate is the best model on validation. The run to beat is the user's latest import, or
    else the best simple rule.
    """

    def best(among: Sequence[Run]) -> Run | None:
        first = min(among, key=lambda run: run.is_tuned_elsewhere, default=None)
        return best_on_validation(study, among, scoring, key) or first

    rest = [run for run in runs if not reference or run.spec != reference.spec]
    models = [run for run in rest if run.spec.model not in (IMPORTED, *SIMPLE_RULES, *FLOORS)]
    candidate = candidate or best(models) or best(rest)
    rest = [run for run in runs if candidate and run.spec != candidate.spec]
    by_spec = {run.spec: run for run in rest if run.spec.model == IMPORTED}
    imports = (by_spec[spec] for spec in reversed(study.runs.specs()) if spec in by_spec)
    reference = reference or next(imports, None)
    reference = reference or best_simple_rule(study, rest, scoring, key) or best(rest)
    if not (candidate and reference):
        raise InputError("A verdict needs two different runs.")
    return candidate, reference


def practical_outcome(verdict: Verdict) -> str:
    """The verdict's outcome, unless the two runs may be one model that was fitted twice."""
    metric, test = METRICS[verdict.key], verdict.test
    has_rule = any(run.spec.model in SIMPLE_RULES for run in (verdict.candidate, verdict.reference))
    is_clear = verdict.outcome in ("better", "worse")
    if has_rule or not (test and is_clear and metric.is_accuracy and metric.cut_at_k):
        return verdict.outcome
    usual = verdict.comparison.measured(verdict.reference, verdict.key).value or 0.0
    return NEGLIGIBLE if abs(test.value) < SMALLEST_GAP * abs(usual) else verdict.outcome


@dataclass(frozen=True)
class Decision:
    """A model is advised only if it is clearly better than every simple rule."""

    verdict: Verdict

    @cached_property
    def validated_rule(self) -> Run | None:
        """The best simple rule on validation. It needs no look at test."""
        comparison, key = self.verdict.comparison, self.verdict.key
        return best_simple_rule(comparison.study, comparison.runs, comparison.scoring, key)

    @cached_property
    def simple_rule(self) -> Run | None:
        """That rule, unless the candidate is clearly better than it but not than another."""
        verdict, study, best = self.verdict, self.verdict.comparison.study, self.validated_rule
        rules = _rules_among(study, verdict.comparison.runs)
        if not best or verdict.candidate in rules:
            return best
        tests = (replace(verdict, reference=rule) for rule in (best, *rules))
        return next((test.reference for test in tests if test.outcome in _NOT_BETTER), best)

    @cached_property
    def against_rule(self) -> Verdict | None:
        """The candidate against the best simple rule, unless it is that rule."""
        verdict, rule = self.verdict, self.simple_rule
        if rule is None or rule.spec == verdict.candidate.spec:
            return None
        return verdict if rule == verdict.reference else replace(verdict, reference=rule)

    @property
    def rule_suffices(self) -> bool:
        return bool(self.against_rule and self.against_rule.outcome in _NOT_BETTER)

    @cached_property
    def rule_instead(self) -> Run | None:
        """The simple rule, if the advice is about it and not about the candidate."""
        if not (self.against_rule and self.rule_suffices) or self.verdict.outcome == WITHHELD:
            return None
        rule, reference = self.against_rule.reference, self.verdict.reference
        challenge = replace(self.verdict, candidate=rule)
        return rule if rule == reference or challenge.outcome == "better" else None

    @property
    def action(self) -> Action:
        if self.rule_instead:
            return "keep" if self.rule_instead == self.verdict.reference else "test"
        return _ACTIONS.get(practical_outcome(self.verdict), "undecided")

    @property
    def advised(self) -> Run | None:
        """The run to keep or to test."""
        usual = {"keep": self.verdict.reference, "test": self.verdict.candidate}
        return self.rule_instead or usual.get(self.action)

    @property
    def sentences(self) -> list[str]:
        """The verdict, then the same for the best simple rule and for the best other run."""
        verdict, rule = self.verdict, self.against_rule
        others = [rule, verdict.rival if verdict.outcome != WITHHELD else None]
        tested = [other.sentence for other in others if other and other.test]
        sentences = list(dict.fromkeys([verdict.sentence, *tested]))
        if practical_outcome(verdict) == NEGLIGIBLE:
            sentences.insert(1, f"That gap is under {SMALLEST_GAP:.0%}, so it decides nothing.")
        if rule and self.rule_suffices:
            name = named(rule.reference)
            sentences.append(f"{name} needs no model, so prefer it to {named(verdict.candidate)}.")
        return sentences
