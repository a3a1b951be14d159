"""The report's first screen: the verdict, and what it means for users."""

from dataclasses import dataclass

from lmf.charts.style import look_of
from lmf.metrics.certainty import FEWEST_USERS, Difference
from lmf.report.brief import Brief
from lmf.report.deciding import Naming, naming
from lmf.report.words import change_interval, counted
from lmf.study.verdict import Verdict, named


@dataclass(frozen=True)
class Bar:
    """One run's hit rate."""

    name: str
    colour: str
    share: float
    words: str


@dataclass(frozen=True)
class Opening:
    outcome: str
    headline: str
    plain: str
    """The hit rate as a count of users, which needs no metric explained."""
    bars: list[Bar]
    decision: str
    rival: str
    """How the candidate stands against the best of the other runs, if that could matter."""
    naming: Naming


def opening_of(brief: Brief) -> Opening:
    comparison = brief.comparison
    verdict = Verdict(comparison, brief.candidate, brief.reference, brief.key)
    return Opening(
        verdict.outcome,
        verdict.headline,
        *_in_users(brief),
        f"{_decision(brief, verdict.test)} {verdict.agreement}".strip(),
        _rival(brief),
        naming(comparison.study, brief.candidate.spec, brief.key, comparison.scoring),
    )


def _decision(brief: Brief, test: Difference | None) -> str:
    metric, title = brief.metric, brief.metric.title(brief.k)
    if test is None:
        reason = brief.why_undefined(brief.key) or "no user has it for both runs"
        return f"The deciding metric, {title}, does not apply here: {reason}."
    own, other = (brief.figure(run, brief.key) for run in brief.pair.runs)
    lower = ", where lower is better" if metric.direction < 0 else ""
    figures = f"The deciding metric is {title}{lower}: {own} against {other}."
    if test.verdict == "too few users":
        return f"{figures} That is from {counted(test.users, 'user')}; a test takes {FEWEST_USERS}."
    chance = (
        "could be chance" if test.verdict == "too close to call" else "is unlikely to be chance"
    )
    if test.verdict == "too close to call" and len(brief.comparison.runs) > 2:
        chance += ", given the number of runs compared" * (test.low * test.high > 0)
    return (
        f"{figures} Over {counted(test.users, 'user')} the difference is "
        f"{metric.format_change(test.value)} (95% interval {change_interval(metric, test)}), "
        f"which {chance}."
    )


def _in_users(brief: Brief) -> tuple[str, list[Bar]]:
    runs, test = brief.pair.runs, brief.difference("hr")
    rates = [brief.comparison.measured(run, "hr").value or 0.0 for run in runs]
    if test is None:
        return "", []
    scale = _scale(rates, test)
    own, other = (f"{rate * scale:,.0f}" for rate in rates)
    is_popularity = brief.reference.spec.model == "popularity"
    sentence = (
        f"{own} of {counted(scale, 'user')} {'finds' if own == '1' else 'find'} something they "
        f"went on to choose in their top {brief.k}, against {other} with "
        f"{'the most popular items' if is_popularity else named(brief.reference)}"
        f"{_margin(test, scale)}."
    )
    bars = [
        Bar(run.name, look_of(run).colour, rate, f"{count} of {scale:,}")
        for run, rate, count in zip(runs, rates, (own, other), strict=True)
    ]
    return sentence, bars


def _scale(rates: list[float], test: Difference) -> int:
    """100, unless rounding would hide the figures. A handful of users are counted as they are."""
    if test.verdict == "too few users":
        return test.users
    faint = test.verdict != "too close to call" and min(abs(test.low), abs(test.high)) <= 0.005
    return 1000 if faint or 0 < max(rates) < 0.1 else 100


def _margin(test: Difference, scale: int) -> str:
    low, high = test.low * scale, test.high * scale
    ends = f"{low:+z,.0f} and {high:+z,.0f}".replace("-", "−")
    return {
        "better": f"; the gain is between {low:,.0f} and {high:,.0f} users",
        "worse": f"; the loss is between {-high:,.0f} and {-low:,.0f} users",
        "too close to call": f"; that is too close to call, between {ends} users",
    }.get(test.verdict, "")


def _rival(brief: Brief) -> str:
    comparison, candidate = brief.comparison, brief.candidate
    rest = [run for run in comparison.runs if run != candidate]
    best = comparison.best(brief.key, rest)
    if best is None or best == brief.reference:
        return ""
    verdict = Verdict(comparison, candidate, best, brief.key)
    return (
        f"The best of the other runs is {named(best)}. {verdict.sentence}" if verdict.test else ""
    )
