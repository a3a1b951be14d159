"""The scorecard: the candidate beside the run to beat, for each group of metrics."""

from dataclasses import dataclass
from math import isnan

from lmf.metrics.certainty import ROUNDING, TOO_FEW_FOR_INTERVAL
from lmf.metrics.registry import METRICS, QUESTIONS, Metric
from lmf.report.brief import Brief
from lmf.report.words import change_interval, meaning_of
from lmf.study.comparison import Estimate
from lmf.study.verdict import UNTESTED, WITHHELD

KEYS = (
    *("hr", "precision", "recall"),
    *("ndcg", "mrr", "mpr"),
    *("item_coverage", "gini"),
    *("diversity", "novelty"),
)


WHERE_THEY_APPLY = ("chr", "recall_repeat", "recall_new", "revenue")


@dataclass(frozen=True)
class Cell:
    """A figure over its interval, or the reason that there is none."""

    text: str = ""
    interval: str = ""
    reason: str = ""


@dataclass(frozen=True)
class Row:
    metric: Metric
    title: str
    meaning: str
    decides: bool
    cells: list[Cell]
    """The candidate, the run to beat, and their difference."""
    outcome: str


@dataclass(frozen=True)
class Question:
    text: str
    outcome: str
    rows: list[Row]


def cell_of(metric: Metric, found: Estimate) -> Cell:
    if found.value is None:
        return Cell(reason=found.reason)
    ends = f"{metric.format(found.low)} – {metric.format(found.high)}"
    if isnan(found.low):
        ends = TOO_FEW_FOR_INTERVAL if metric.per_user else ""
    return Cell(metric.format(found.value), ends)


def scorecard_keys(brief: Brief) -> list[str]:
    reactions = ("responsiveness", "churn") if brief.shows_reactions else ()
    extra = [key for key in WHERE_THEY_APPLY if not brief.why_undefined(key)]
    return list(dict.fromkeys((*KEYS, *reactions, *extra, brief.key)))


def scorecard_of(brief: Brief) -> list[Question]:
    rows = [_row(brief, METRICS[key].on(brief.study.data)) for key in scorecard_keys(brief)]
    asked = {
        text: [row for row in rows if row.metric.group == key] for key, text in QUESTIONS.items()
    }
    return [Question(text, _answer(found), found) for text, found in asked.items() if found]


def _row(brief: Brief, metric: Metric) -> Row:
    own, other = (brief.comparison.estimate(run, metric.key) for run in brief.pair.runs)
    outcome: str
    if test := brief.difference(metric.key):
        change = Cell(metric.format_change(test.value), change_interval(metric, test))
        outcome = test.verdict
    elif own.value is not None and other.value is not None:
        gap = own.value - other.value
        change = Cell(metric.format_change(gap), UNTESTED)
        leaning = "ahead" if gap * metric.direction > 0 else "behind"
        leaning = "equal" if abs(gap) <= ROUNDING else leaning
        outcome = leaning if metric.direction else ""
        outcome = WITHHELD if brief.is_unfair(metric.key) else outcome
    else:
        change, outcome = Cell(), ""
    cells = [cell_of(metric, own), cell_of(metric, other), change]
    meaning = f"{meaning_of(brief.study, metric.key, brief.comparison.scoring)} {metric.advice}"
    return Row(metric, metric.title(brief.k), meaning, metric.key == brief.key, cells, outcome)


def _answer(rows: list[Row]) -> str:
    """One word only where all of a question's rows agree."""
    outcomes = {row.outcome for row in rows if row.outcome and row.metric.direction}
    if WITHHELD in outcomes:
        return WITHHELD
    if len(outcomes) <= 1:
        return next(iter(outcomes), "not compared")
    clear = outcomes - {"too close to call", "too few users"}
    if not clear:
        return "too close to call"
    return f"partly {clear.pop()}" if clear in ({"better"}, {"worse"}) else "mixed"
