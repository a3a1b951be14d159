"""The split and the rule for repeats that everyone gets who does not choose them."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from lmf.data.fold_facts import repeat_share
from lmf.data.interactions import Interactions
from lmf.data.split import Split, divide
from lmf.data.split_options import BACKTEST, SplitOptions
from lmf.data.windows import suits_backtest
from lmf.errors import InputError

MANY_REPEATS = 0.1


def choose_split(
    data: Interactions, method: str | None = None, seed: int | None = None, **options: Any
) -> Split:
    """`options` are the other fields of SplitOptions. One that needs a method implies it."""
    needs_backtest = any(options.get(name) is not None for name in ("cut", "horizon", "windows"))
    if method is None and (needs_backtest or options.get("repeats") == "count"):
        method = BACKTEST
    elif method is None and (seed is not None or options.get("folds", 1) != 1):
        method = "holdout"
    if method is None:
        return default_split(data, options.get("repeats"), options.get("fallback"))
    return with_default_repeats(data, SplitOptions(method, seed or 0, **options))


def default_split(
    data: Interactions, repeats: str | None = None, fallback: str | None = None
) -> Split:
    """A backtest where the data suits one, and otherwise holdout."""
    backtest = SplitOptions(BACKTEST, repeats=repeats, fallback=fallback)
    if suits_backtest(data):
        with suppress(InputError):
            divided = with_default_repeats(data, backtest)
            divided.require_held_out()
            return divided
    return divide(data, SplitOptions(fallback=fallback))


def with_default_repeats(data: Interactions, options: SplitOptions) -> Split:
    """Unless the options decide it, repeats count if there are many. Test plays no part."""
    if options.repeats is None and options.is_timed and data.has_times and data.log.has_repeats:
        counting = divide(data, replace(options, repeats="count"))
        if repeat_share(counting.unchecked_folds("validation")) > MANY_REPEATS:
            return counting
    return divide(data, options)


def repeats_count_by_default(data: Interactions) -> bool:
    """For lists made from all the data: the rule that a backtest would evaluate them by."""
    with suppress(InputError):
        return with_default_repeats(data, SplitOptions(BACKTEST)).options.counts_repeats
    return False
