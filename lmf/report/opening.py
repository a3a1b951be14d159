"""Page one: what to do, why, what it costs, and how large a live test must be."""

from dataclasses import dataclass

import pandas as pd

from lmf.charts.style import look_of
from lmf.data.notices import no_history
from lmf.errors import Message, without_flag
from lmf.metrics import breakdowns
from lmf.models.base import Model
from lmf.models.registry import FLOORS, MODELS, SIMPLE_RULES
from lmf.report.brief import Brief
from lmf.report.costs import costs_of
from lmf.report.deciding import Naming, naming
from lmf.report.doubts import doubts_of
from lmf.report.live_test import LiveTest, live_test_of, live_test_words
from lmf.report.reason import Reason, reason_of
from lmf.report.words import beyond_models_words, counted, joined, placement_words, shortened
from lmf.study.decision import NEGLIGIBLE, SMALLEST_GAP, Action, practical_outcome
from lmf.study.runs import IMPORTED, Run
from lmf.study.verdict import named, outcome_words

SHEET_LETTERS = 1700
# A share that no model can change is on page one from this size.
LARGE_SHARE = 0.1
MOST_LISTED = 3

_ACTIONS: dict[Action, tuple[str, str]] = {
    "test": (
        "Run a live test of {candidate}{on}",
        "It did better than {reference} on past data. Do not switch until {proof}.",
    ),
    "keep": ("Keep {reference}", "{candidate} did worse on past data, so do not switch to it."),
    "undecided": (
        "Gather more data before you decide",
        "This data cannot show whether {candidate} or {reference} is better. Change nothing for "
        "now.",
    ),
    "withheld": (
        "Make the comparison fair before you decide",
        "The problems below could reverse the result, so this report does not choose between "
        "{candidate} and {reference}. Change nothing for now.",
    ),
}
# Where the best simple rule does as well as the candidate.
_RULE_ACTIONS: dict[Action, tuple[str, str]] = {
    "keep": ("Use {rule}", "This simple rule needs no model, and {candidate} {result} it."),
    "test": (
        "Run a live test of {rule}{on}",
        "This simple rule did better than {reference} on past data. It needs no model, and "
        "{candidate} {result} it. Do not switch until {proof}.",
    ),
}
_USUAL_TEST = {"on": "", "proof": "a live test confirms the gain"}
# Where there are too few users to measure a change in spend or activity.
_CLICK_TEST = {"on": ", and count clicks", "proof": "its lists get more clicks in that test"}
_NEGLIGIBLE = (
    "Change nothing",
    f"{{candidate}} is within {SMALLEST_GAP:.0%} of {{reference}}. Training the same model again "
    "can make that much difference.",
)
_NO_HISTORY = (
    "Do not choose a model from this test",
    "Nearly every {new} is new, so it cannot show whether {candidate} or {reference} is better.",
)


@dataclass(frozen=True)
class Contender:
    name: str
    colour: str
    role: str
    description: str


@dataclass(frozen=True)
class Opening:
    decision: Action
    action: str
    advice: str
    placement: str
    outcome: str
    headline: str
    """The verdict on the deciding metric."""
    doubts: list[str]
    contenders: list[Contender]
    against_rule: str
    """The candidate against the best simple rule, if that is not the run to beat."""
    reason: Reason | None
    """None if the verdict is withheld."""
    scope: list[str]
    """What no model can change, and the items that the advised run would show most."""
    costs: list[str]
    live_test: LiveTest | None
    live_test_words: list[str]
    """The size, and then its assumptions."""
    naming: Naming

    @property
    def badge(self) -> str:
        is_clear = self.outcome in ("better", "worse")
        return f"the candidate is {self.outcome}" if is_clear else outcome_words(self.outcome)

    @property
    def print_fit(self) -> float:
        """A factor for the font size, so that a longer text still prints on one sheet."""
        return round(min(1, (SHEET_LETTERS / len(" ".join(self.sentences))) ** 0.5), 2)

    @property
    def sentences(self) -> list[str]:
        """Page one as plain text."""
        return [
            f"{self.action}.",
            f"{self.advice} {self.placement}",
            *(f"Warning: {doubt}" for doubt in self.doubts),
            *(f"{one.name}, {one.role}: {one.description}" for one in self.contenders),
            *filter(None, [self.against_rule]),
            *(self.reason.sentences if self.reason else []),
            *self.scope,
            *self.costs,
            *self.live_test_words,
        ]


def opening_of(brief: Brief) -> Opening:
    comparison, verdict = brief.comparison, brief.verdict
    decision, rule = brief.decision.action, brief.decision.against_rule
    contenders = [
        _contender(brief, brief.candidate, "the candidate"),
        _contender(
            brief, brief.reference, "the best simple rule" if rule is verdict else "the baseline"
        ),
    ]
    if third := None if rule is verdict else rule:
        contenders.append(_contender(brief, third.reference, "the best simple rule"))
    named_in_time = naming(comparison.study, brief.candidate.spec, brief.key, comparison.scoring)
    is_fair, live_test = decision != "withheld", live_test_of(brief)
    return Opening(
        decision,
        *_advice(brief, live_test),
        placement_words(brief.study),
        verdict.outcome,
        verdict.headline,
        doubts_of(brief, named_in_time),
        contenders,
        third.sentence if third else "",
        reason_of(brief) if is_fair else None,
        _scope(brief) if is_fair else [],
        costs_of(brief) if is_fair else [],
        live_test,
        live_test_words(brief, live_test) if is_fair else [],
        named_in_time,
    )


def _advice(brief: Brief, live_test: LiveTest | None) -> tuple[str, str]:
    """The action, and the reason for it."""
    decision, rule = brief.decision, brief.decision.against_rule
    words = {"candidate": f"“{brief.candidate.name}”", "reference": f"“{brief.reference.name}”"}
    words |= _CLICK_TEST if live_test and live_test.is_too_small else _USUAL_TEST
    is_negligible = practical_outcome(brief.verdict) == NEGLIGIBLE
    action, advice = _NEGLIGIBLE if is_negligible else _ACTIONS[decision.action]
    if no_history(brief.comparison.folds):
        action, advice = _NO_HISTORY
    elif rule and decision.rule_suffices:
        result = "did worse than" if rule.outcome == "worse" else "is not clearly better than"
        words |= {"rule": f"“{rule.reference.name}”", "result": result}
        if decision.rule_instead:
            action, advice = _RULE_ACTIONS[decision.action]
        elif decision.action == "test":
            advice += " Test {rule} beside it: that needs no model, and {candidate} {result} it."
    new = "given item" if brief.study.options.has_cases else brief.user_noun
    return action.format(**words), advice.format(**words, new=new)


def most_listed(brief: Brief, count: int = MOST_LISTED) -> pd.DataFrame:
    """In the last window, by the proposed run."""
    return breakdowns.most_listed(brief.comparison.top_k(brief.proposed), count)


def _scope(brief: Brief) -> list[str]:
    shares = beyond_models_words(brief.study, brief.comparison.folds, LARGE_SHARE)
    items = [
        f"“{shortened(title)}” (in {counted(lists, 'list')}, and first in {first:,})"
        for title, lists, first in most_listed(brief)[["title", "lists", "first"]].to_numpy()
    ]
    listed = (
        f"{named(brief.proposed)} most often starts with {joined(items)}. If one should never be "
        "recommended, block it."
    )
    baskets = brief.study.split.baskets.notices if brief.study.options.has_cases else []
    return [
        *[" ".join(map(without_flag, baskets))] * bool(baskets),
        *[f"No model can change this: {shares}."] * bool(shares),
        *[Message(listed, "--exclude-items FILE")] * bool(items),
    ]


def _contender(brief: Brief, run: Run, role: str) -> Contender:
    model = run.spec.model
    description = MODELS.get(model, Model).description.replace("user", brief.user_noun)
    if model == IMPORTED:
        description = "It is a separate system, whose lists were imported from a file."
    elif brief.study.options.has_cases and model in MODELS.keys() - {*FLOORS, *SIMPLE_RULES}:
        description = "It learns which items go together, and knows nothing about who is looking."
    return Contender(run.name, look_of(run).colour, role, description)
