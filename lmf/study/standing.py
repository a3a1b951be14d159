"""Where LMF stands among the runs compared, in a sentence."""

from dataclasses import dataclass

from lmf.metrics.registry import METRICS
from lmf.study.comparison import Comparison


@dataclass(frozen=True)
class Standing:
    verdict: str
    sentence: str


def lmf_standing(comparison: Comparison, key: str) -> Standing | None:
    """The best LMF run against the best of the rest. None where a metric names no winner."""
    metric = METRICS[key]
    ours = [run for run in comparison.runs if run.spec.model == "lmf"]
    theirs = [run for run in comparison.runs if run.spec.model not in ("lmf", "random")]
    if not (metric.direction and ours and theirs):
        return None
    champion, rival = comparison.best(key, ours), comparison.best(key, theirs)
    if champion is None or rival is None:
        return None
    test = comparison.differences(key, rival).get(champion.name)
    own, other = (metric.format(comparison.measured(run, key).value) for run in (champion, rival))
    figures = f"{champion.name} has {own}, against {other} for {rival.name}"
    title = metric.title(comparison.scoring.k)
    if test is None:
        return Standing("untested", f"On {title}, {figures}. This figure cannot be tested.")
    opening = {
        "better": f"LMF wins on {title}",
        "worse": f"LMF loses on {title}",
        "too few users": f"Too few users ({test.users}) to judge {title}",
    }.get(test.verdict, f"Too close to call on {title}")
    rest = ", the best of the rest" if len(theirs) > 1 else ""
    return Standing(test.verdict, f"{opening}: {figures}{rest}.")
