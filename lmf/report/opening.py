"""Page one: what to do, why, what it costs, and how large a live test must be."""

from dataclasses import dataclass
from typing import Literal

from lmf.charts.style import look_of
from lmf.models.base import Model
from lmf.models.registry import MODELS
from lmf.report.brief import Brief
from lmf.report.costs import costs_of
from lmf.report.deciding import Naming, naming
from lmf.report.doubts import doubts_of
from lmf.report.live_test import LiveTest, live_test_of, live_test_words
from lmf.report.reason import Reason, reason_of
from lmf.study.runs import IMPORTED, Run
from lmf.study.verdict import WITHHELD, outcome_words

SHEET_LETTERS = 1700

Decision = Literal["keep", "test", "undecided", "withheld"]
# Offline figures never justify a replacement, so the best decision for a candidate is a live test.
_DECISIONS: dict[str, Decision] = {"better": "test", "worse": "keep", WITHHELD: "withheld"}
_ACTIONS: dict[Decision, tuple[str, str]] = {
    "test": (
        "Run a live test of {candidate}",
        "It did better than {reference} on past data. Do not switch until a live test confirms "
        "the gain.",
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


@dataclass(frozen=True)
class Contender:
    name: str
    colour: str
    role: str
    description: str


@dataclass(frozen=True)
class Opening:
    decision: Decision
    action: str
    advice: str
    outcome: str
    headline: str
    """The verdict on the deciding metric."""
    doubts: list[str]
    contenders: list[Contender]
    reason: Reason | None
    """None if the verdict is withheld."""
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
            self.advice,
            *(f"Warning: {doubt}" for doubt in self.doubts),
            *(f"{one.name}, {one.role}: {one.description}" for one in self.contenders),
            *(self.reason.sentences if self.reason else []),
            *self.costs,
            *self.live_test_words,
        ]


def opening_of(brief: Brief) -> Opening:
    comparison, verdict = brief.comparison, brief.verdict
    decision = _DECISIONS.get(verdict.outcome, "undecided")
    names = {"candidate": f"“{brief.candidate.name}”", "reference": f"“{brief.reference.name}”"}
    action, advice = (text.format(**names) for text in _ACTIONS[decision])
    named_in_time = naming(comparison.study, brief.candidate.spec, brief.key, comparison.scoring)
    is_fair, live_test = decision != "withheld", live_test_of(brief)
    return Opening(
        decision,
        action,
        advice,
        verdict.outcome,
        verdict.headline,
        doubts_of(brief, named_in_time),
        [
            _contender(brief, brief.candidate, "the candidate"),
            _contender(brief, brief.reference, "the baseline"),
        ],
        reason_of(brief) if is_fair else None,
        costs_of(brief) if is_fair else [],
        live_test,
        live_test_words(brief, live_test) if is_fair else [],
        named_in_time,
    )


def _contender(brief: Brief, run: Run, role: str) -> Contender:
    description = (
        "It is a separate system, whose lists were imported from a file."
        if run.spec.model == IMPORTED
        else MODELS.get(run.spec.model, Model).description.replace("user", brief.user_noun)
    )
    return Contender(run.name, look_of(run).colour, role, description)
