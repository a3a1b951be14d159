"""What a switch to the candidate would cost: what gets worse, and who loses."""

from dataclasses import replace

from lmf.metrics.certainty import ROUNDING
from lmf.metrics.registry import METRICS
from lmf.report.brief import Brief
from lmf.report.scorecard import scorecard_keys
from lmf.report.words import counted, joined, plain_name
from lmf.study.verdict import UNTESTED

# A figure with no test, such as item coverage, must fall by this share to count as worse.
CLEAR_FALL = 0.05


def costs_of(brief: Brief) -> list[str]:
    if brief.verdict.outcome in (UNTESTED, "too few users"):
        return []
    return [_losses(brief), _losing_segments(brief)]


def _losses(brief: Brief) -> str:
    """Every metric that the scorecard marks as worse, with the figures of the largest loss."""
    others = [key for key in scorecard_keys(brief) if key != brief.key]
    falls = {key: fall for key in others if (fall := _fall(brief, key))}
    if not falls:
        return "No other metric of accuracy, variety or catalogue coverage is clearly worse."
    key, *rest = sorted(falls, key=falls.__getitem__, reverse=True)
    own, other = replace(brief.verdict, key=key).figures
    name, title = plain_name(brief.study, key), METRICS[key].title(brief.k)
    named = title if name == METRICS[key].label else f"{name} ({title})"
    also = joined([METRICS[one].title(brief.k) for one in rest])
    return (
        f"The largest {'other ' * (brief.verdict.outcome == 'worse')}loss is in {named}, which "
        f"{'falls' if METRICS[key].direction > 0 else 'rises'} from {other} to {own}."
    ) + f" {also} {'are' if len(rest) > 1 else 'is'} clearly worse too." * bool(rest)


def _fall(brief: Brief, key: str) -> float:
    """As a share of the reference's figure. 0 unless it is clear."""
    own, other = (brief.comparison.measured(run, key).value for run in brief.pair.runs)
    if own is None or other is None:
        return 0.0
    fall = (other - own) * METRICS[key].direction / max(abs(other), ROUNDING)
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
    if any(f"{third} {noun}s" in sentence for third in ("light", "medium", "heavy")):
        sentence += f" Light {noun}s had chosen the fewest items before, and heavy ones the most."
    return sentence
