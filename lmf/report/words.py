"""Turns of phrase that the report's sections share."""

from collections.abc import Sequence
from math import isnan

from lmf.metrics.certainty import Difference
from lmf.metrics.registry import Metric
from lmf.study.runs import Run


def named(run: Run) -> str:
    """A name with a comma would break its sentence, so it is quoted."""
    return f"“{run.name}”" if "," in run.name else run.name


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def change_interval(metric: Metric, test: Difference) -> str:
    if isnan(test.low):
        return ""
    low, high = metric.format_change(test.low), metric.format_change(test.high)
    return f"{low.removesuffix(' pts')} to {high}"
