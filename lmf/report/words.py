"""Turns of phrase that the report's sections share."""

from collections.abc import Sequence
from math import isnan

from lmf.data.fold import Fold
from lmf.data.fold_facts import new_user_share, period_words, repeat_share
from lmf.data.split_options import BACKTEST
from lmf.metrics.certainty import Difference
from lmf.metrics.registry import Metric
from lmf.study.study import Study

LEAK = (
    "This split was made by version 1.0, which merged a user's rows for one item before it cut in "
    "time. Items that were bought before the cut can count as new discoveries, so these figures "
    "are too optimistic."
)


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
        split_words(study) + ", own test file" * (data.given_test is not None),
    ]
    return " · ".join(parts)


def split_words(study: Study) -> str:
    options = study.options
    words = f"{options.method} split" + f", {options.folds} folds" * (options.folds > 1)
    if options.method == BACKTEST:
        words = f"backtest of {period_words(study.folds('test'))}"
    if options.by_rows:
        words += ", repeats count" if options.counts_repeats else ", repeats excluded"
    return words + " from version 1.0, which leaks" * study.leaks


def repeats_words(folds: Sequence[Fold]) -> str:
    fate = "they count" if folds[0].counts_repeats else "they are excluded"
    return f"Repeats are {repeat_share(folds):.0%} of the relevant pairs, and {fate}."


def new_users_words(folds: Sequence[Fold]) -> str:
    fate = "get the recent bestsellers" if folds[0].has_fallback else "score 0"
    return f"New users are {new_user_share(folds):.0%} of those judged, and they {fate}."


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def change_interval(metric: Metric, test: Difference) -> str:
    if isnan(test.low):
        return ""
    low, high = metric.format_change(test.low), metric.format_change(test.high)
    return f"{low.removesuffix(' pts')} to {high}"
