"""The placement, split and rule for repeats that everyone gets who does not choose them."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from lmf.data.baskets import baskets_of
from lmf.data.fold_facts import repeat_share
from lmf.data.interactions import Interactions
from lmf.data.split import Split, divide
from lmf.data.split_options import BACKTEST, HOME, PLACEMENTS, VISIT, SplitOptions
from lmf.data.windows import returning_share, suits_backtest
from lmf.errors import InputError

MANY_REPEATS = 0.1
FEW_RETURN = 0.05
# The fewest cases in each part of a default split, and the clicks that give validation as many.
FEWEST_CASES, FEWEST_CLICKS = 30, 300


def choose_split(
    data: Interactions,
    method: str | None = None,
    seed: int | None = None,
    placement: str | None = None,
    **options: Any,
) -> Split:
    """`options` are the other fields of SplitOptions. One that needs a method implies it."""
    needs_backtest = any(options.get(name) is not None for name in ("cut", "horizon", "windows"))
    has_folds = options.get("folds", 1) != 1
    if placement is None:
        placement = HOME if method or has_folds or seed is not None else default_placement(data)
    is_home = placement == HOME
    if method is None and (needs_backtest or (is_home and options.get("repeats") == "count")):
        method = BACKTEST
    elif method is None and (has_folds or (is_home and seed is not None)):
        method = "holdout"
    if method is None:
        rules = (options.get("repeats"), options.get("fallback"))
        return default_split(data, *rules, placement, seed or 0)
    wanted = SplitOptions(method, seed or 0, placement=placement, **options)
    return with_default_repeats(data, wanted)


def default_split(
    data: Interactions,
    repeats: str | None = None,
    fallback: str | None = None,
    placement: str | None = None,
    seed: int = 0,
) -> Split:
    """A backtest where the data suits one. Otherwise holdout, or for baskets a time split."""
    placement = placement or default_placement(data)
    wanted = SplitOptions(BACKTEST, seed, repeats=repeats, fallback=fallback, placement=placement)
    if placement == HOME:
        if suits_backtest(data) and (divided := _with_enough(data, wanted, 1)):
            return divided
        return divide(data, SplitOptions(fallback=fallback))
    for method in (BACKTEST, "time"):
        if divided := _with_enough(data, replace(wanted, method=method), FEWEST_CASES):
            return divided
    return with_default_repeats(data, replace(wanted, method="holdout"))


def default_placement(data: Interactions) -> str:
    """The visit for clicks by users who almost never return, and otherwise the home page."""
    if data.kind != "rating" and returning_share(data) < FEW_RETURN:
        with suppress(InputError):
            if np.count_nonzero(baskets_of(data.log, as_visits=True).place) >= FEWEST_CLICKS:
                return VISIT
    return HOME


def why_unsupported(data: Interactions) -> dict[str, InputError]:
    """The placements that this data cannot be evaluated for, each with the cause."""
    causes = {}
    for placement in PLACEMENTS.keys() - {HOME}:
        try:
            baskets_of(data.log, placement == VISIT)
        except InputError as cause:
            causes[placement] = cause
    return causes


def with_default_repeats(data: Interactions, options: SplitOptions) -> Split:
    """Unless the options decide it, repeats count if there are many. Test plays no part."""
    is_open = options.repeats is None and options.may_count_repeats and data.has_times
    if is_open and (options.has_cases or data.log.has_repeats):
        counting = divide(data, replace(options, repeats="count"))
        if repeat_share(counting.unchecked_folds("validation")) > MANY_REPEATS:
            return counting
    return divide(data, options)


def repeats_count_by_default(data: Interactions) -> bool:
    """For lists made from all the data: the rule that a backtest would evaluate them by."""
    with suppress(InputError):
        return with_default_repeats(data, SplitOptions(BACKTEST)).options.counts_repeats
    return False


def _with_enough(data: Interactions, options: SplitOptions, least: int) -> Split | None:
    """The split, if each of its parts has at least this many lists to evaluate."""
    with suppress(InputError):
        divided = with_default_repeats(data, options)
        folds = (*divided.folds("validation"), *divided.folds("test"))
        if min(fold.evaluated.sum() for fold in folds) >= least:
            return divided
    return None
