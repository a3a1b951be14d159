"""What a switch to the candidate would cost: the main thing that gets worse, and who loses."""

from dataclasses import replace

from lmf.metrics.certainty import ROUNDING
from lmf.metrics.registry import METRICS
from lmf.report.brief import Brief
from lmf.report.words import counted, joined, plain_name
from lmf.study.verdict import UNTESTED

WATCHED = (
    *("revenue", "hr", "recall_new", "recall_repeat", "ndcg"),
    *("item_coverage", "diversity", "novelty"),
)
# A figure with no test, such as item coverage, must fall by this share to count as worse.
CLEAR_FALL = 0.05


def costs_of(brief: Brief) -> list[str]:
    if brief.verdict.outcome in (UNTESTED, "too few users"):
        return []
    return [_main_cost(brief), _losing_segments(brief)]


def largest_loss(brief: Brief) -> str | None:
    """The key of the metric, other than the deciding one, that falls by the largest share."""
    falls = {key: fall for key in WATCHED if key != brief.key and (fall := _fall(brief, key))}
    return max(falls, key=falls.__getitem__, default=None)


def _main_cost(brief: Brief) -> str:
    if not (key := largest_loss(brief)):
        return "No other metric of accuracy, variety or catalogue coverage is clearly worse."
    own, other = replace(brief.verdict, key=key).figures
    return (
        f"The largest {'other ' * (brief.verdict.outcome == 'worse')}loss is in "
        f"{plain_name(brief.study, key)} ({METRICS[key].title(brief.k)}), which falls from {other} "
        f"to {own}."
    )


def _fall(brief: Brief, key: str) -> float:
    """As a share of the reference's figure. 0 unless it is clear."""
    own, other = (brief.comparison.measured(run, key).value for run in brief.pair.runs)
    if own is None or not other:
        return 0.0
    fall = (other - own) / abs(other)
    if METRICS[key].per_user:
        return fall * (replace(brief.verdict, key=key).outcome == "worse")
    return fall * (fall >= CLEAR_FALL and not brief.is_unfair(key))


def _losing_segments(brief: Brief) -> str:
    clear, unclear, noun = [], [], brief.user_noun
    for name, test in (found for group in brief.segment_tests for found in group.items()):
        if test.verdict == "worse":
            clear.append(f"{name} ({counted(test.users, noun)})")
        elif test.value * brief.metric.direction < -ROUNDING:
            unclear.append(name)
    measure = plain_name(brief.study, brief.key)
    sentence = (
        f"These groups get a worse result on {measure}: {joined(clear)}."
        if clear
        else f"No group of {noun}s gets a clearly worse result on {measure}."
    )
    if unclear and brief.verdict.outcome != "worse":
        sentence += f" The result is worse for {joined(unclear)}, but that could be chance."
    if any(name in sentence for name in brief.segment_tests[0] if not name.startswith("new")):
        sentence += f" Light {noun}s had chosen the fewest items before, and heavy ones the most."
    return sentence
