"""Turns of phrase that the report's sections share."""

from collections.abc import Sequence
from math import isnan

from lmf.metrics.certainty import Difference
from lmf.metrics.registry import Metric
from lmf.study.study import Study


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def looks_words(study: Study) -> str:
    times = study.run_store.times_test_was_seen()
    often = {1: "once", 2: "twice"}.get(times, f"{times} times")
    return f"Test has been looked at {often}." if times else "Test has not been looked at."


def described(study: Study) -> str:
    """The data and its split, as every page and the report name them."""
    data = study.data
    parts = [
        study.dataset.name + " (synthetic)" * study.dataset.is_synthetic,
        counted(data.n_users, "user"),
        counted(data.n_items, "item"),
        f"{study.method} split" + ", own test file" * (data.given_test is not None),
    ]
    return " · ".join(parts)


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def change_interval(metric: Metric, test: Difference) -> str:
    if isnan(test.low):
        return ""
    low, high = metric.format_change(test.low), metric.format_change(test.high)
    return f"{low.removesuffix(' pts')} to {high}"
