"""Page one's reason: the deciding metric in users, in money and over time."""

from dataclasses import dataclass, replace

import numpy as np

from lmf.charts.style import look_of
from lmf.data.calendar import Period
from lmf.data.fold_facts import period_words
from lmf.data.interactions import with_currency
from lmf.metrics.certainty import FEWEST_USERS, Difference
from lmf.metrics.registry import METRICS
from lmf.report.brief import Brief
from lmf.report.words import change_interval, counted, meaning_of, plain_name
from lmf.study.verdict import named

# Metrics that may disagree with the deciding metric. The easiest to understand come first.
SECOND_OPINIONS = ("revenue", "hr", "precision", "recall", "ndcg", "recall_new", "recall_repeat")


@dataclass(frozen=True)
class Bar:
    """One run's figure on the deciding metric."""

    name: str
    colour: str
    share: float
    """Its length, as a share of the longer bar."""
    figure: str


@dataclass(frozen=True)
class Reason:
    finding: str
    in_users: str
    bars: list[Bar]
    certainty: str
    meaning: str
    money: str
    period: str
    disagreement: str
    rival: str

    @property
    def details(self) -> list[str]:
        return list(filter(None, (self.money, self.period, self.disagreement, self.rival)))

    @property
    def sentences(self) -> list[str]:
        return list(
            filter(None, (f"{self.finding}.", self.in_users, self.certainty, *self.details))
        )


def reason_of(brief: Brief) -> Reason:
    verdict, test = brief.verdict, brief.verdict.test
    return Reason(
        f"{verdict.headline} on {plain_name(brief.study, brief.key)}",
        _in_users(brief, test) if test else "",
        _bars(brief) if test else [],
        _certainty(brief, test),
        meaning_of(brief.study, brief.key, brief.comparison.scoring),
        _money(brief),
        f"{_period(brief)} {verdict.agreement}".strip(),
        _disagreement(brief),
        _rival(brief),
    )


def _in_users(brief: Brief, test: Difference) -> str:
    """The run that the verdict favours comes first."""
    sides = [(test.wins, named(brief.candidate)), (test.losses, named(brief.reference))]
    (first, first_name), (second, second_name) = sides[:: -1 if test.verdict == "worse" else 1]
    sentence = (
        f"Of {counted(test.users, brief.user_noun)} tested, {first:,} got a better list from "
        f"{first_name} and {second:,} from {second_name}."
    )
    if test.ties:
        sentence += f" For {test.ties:,} it made no difference."
    if test.verdict in ("better", "worse") and first <= second:
        sentence += f" {first_name} is ahead because its gains are larger."
    return sentence


def _bars(brief: Brief) -> list[Bar]:
    runs, figures = list(brief.pair.runs), list(brief.verdict.figures)
    if (rule := brief.decision.simple_rule) and rule not in runs:
        runs, figures = [*runs, rule], [*figures, brief.figure(rule, brief.key)]
    values = [brief.comparison.measured(run, brief.key).value or 0.0 for run in runs]
    return [
        Bar(run.name, look_of(run).colour, max(value, 0) / (max(values) or 1), figure)
        for run, value, figure in zip(runs, values, figures, strict=True)
    ]


def _certainty(brief: Brief, test: Difference | None) -> str:
    metric, title = brief.metric, brief.metric.title(brief.k)
    if test is None:
        return (
            f"The deciding metric, {title}, cannot be tested, because {brief.verdict.why_untested}."
        )
    (own, other), reference = brief.verdict.figures, named(brief.reference)
    lower = ", where lower is better," if metric.direction < 0 else ""
    figures = f"{title}{lower} is {own} for {named(brief.candidate)} and {other} for {reference}."
    if test.verdict == "too few users":
        users = counted(test.users, brief.user_noun)
        return (
            f"{figures} These values come from {users}, and a significance test needs at least "
            f"{FEWEST_USERS}."
        )
    chance = "is unlikely to be chance"
    if test.verdict == "too close to call":
        chance = "could be chance"
        if test.low * test.high > 0:
            many = len(brief.comparison.differences(brief.key, brief.reference)) > 1
            chance += (
                ", given the number of runs compared"
                if many
                else f", since so few {brief.user_noun}s account for it"
            )
    return (
        f"{figures} The difference is {metric.format_change(test.value)} "
        f"(95% confidence interval {change_interval(metric, test)}), which {chance}."
    )


def _money(brief: Brief) -> str:
    verdict = replace(brief.verdict, key="revenue")
    if verdict.outcome not in ("better", "worse", "too close to call"):
        return ""
    own, other = (with_currency(one, brief.study.data.currency) for one in verdict.figures)
    days = brief.study.options.horizon
    span = f"In {counted(days, 'day')}" if days else "In the test data"
    chance = " That gap could be chance." * (verdict.outcome == "too close to call")
    spender = f"{span}, the average active {brief.user_noun}"
    if brief.study.options.has_cases:
        spender = f"In the average {brief.comparison.fold.noun}, the {brief.user_noun}"
    return (
        f"{spender} spent {own} on items that "
        f"{named(brief.candidate)} listed, and {other} on items that {named(brief.reference)} "
        f"listed.{chance} This is not extra revenue: most of it would have been spent anyway."
    )


def _period(brief: Brief) -> str:
    folds, days = brief.comparison.folds, brief.study.options.horizon
    if period := period_words(folds):
        windows = f", in {len(folds)} windows of {counted(days or 0, 'day')}" * (len(folds) > 1)
        return f"The period tested is {period}{windows}."
    times = [f.data.time[f.is_held_out] for f in folds if f.data.time is not None]
    known = np.concatenate([[], *times])
    known = known[~np.isnan(known)]
    if not len(known):
        return "The test data has no dates."
    return f"The test data is from {Period(known.min(), known.max() + 1).words}."


def _disagreement(brief: Brief) -> str:
    """A clear gain on another metric, where the deciding metric has none. Losses are costs."""
    others = (replace(brief.verdict, key=key) for key in SECOND_OPINIONS)
    other = next((one for one in others if one.outcome == "better"), None)
    if other is None or brief.verdict.outcome == "better":
        return ""
    title = METRICS[other.key].on(brief.study.data).title(brief.k)
    return (
        f"Another metric disagrees: {named(brief.candidate)} is ahead on "
        f"{plain_name(brief.study, other.key)} ({title}), with "
        f"{other.figures[0]} against {other.figures[1]}."
    )


def _rival(brief: Brief) -> str:
    rival = brief.verdict.rival
    if not rival or rival.outcome != "worse" or rival.reference == brief.decision.simple_rule:
        return ""
    own, other = rival.figures
    return (
        f"A third run, {named(rival.reference)}, scored better than the candidate, with {other} "
        f"against {own}. Consider it as the next candidate."
    )
