"""Which of another system's lists were made for which window or fold."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lmf.data.calendar import day_of
from lmf.data.split import Split, Stage
from lmf.data.split_options import BACKTEST
from lmf.data.windows import periods
from lmf.errors import InputError

VALIDATION_WINDOW = "validation"


def lists_for(lists: pd.DataFrame, split: Split, stage: Stage, window: int = 0) -> pd.DataFrame:
    """The lists for one fold of a stage. Lists with no window column serve every fold."""
    if "window" not in lists:
        return lists
    return lists[_numbers(lists, split) == (window + 1 if stage == "test" else 0)]


def checked_lists(lists: pd.DataFrame, split: Split) -> tuple[pd.DataFrame, list[str]]:
    """Return the lists and notices. Raises InputError unless the lists cover every test part."""
    count, noun = split.options.test_parts, split.options.part_noun
    if "window" in lists and count == 1 and split.method != BACKTEST:
        labels = set(lists["window"])
        lists = lists.drop(columns="window") if len(labels) == 1 else lists
    if "window" in lists:
        if missing := sorted(set(range(1, count + 1)) - set(_numbers(lists, split))):
            raise InputError(
                f"The lists have no rows for {noun} {missing[0]}. Add them, or use a split with "
                f"fewer {noun}s. {_how_to_name(split)}"
            )
        return lists, []
    if count == 1:
        return lists, []
    if split.method != BACKTEST:
        raise InputError(
            "Each fold is tested on rows that the other folds train on, so each needs its own "
            f"lists. Add a column named window. {_how_to_name(split)}"
        )
    return lists, [
        f"The lists have no window column, so the same lists are evaluated in all {count} "
        f"windows. That is fair only if they were made before {split.options.cut}."
    ]


def has_validation_lists(lists: pd.DataFrame, split: Split) -> bool:
    return bool((_numbers(lists, split) == 0).any())


def _numbers(lists: pd.DataFrame, split: Split) -> NDArray[np.int64]:
    """For each row, 0 for validation or the number of its test part."""
    known = {VALIDATION_WINDOW: 0} | {str(n + 1): n + 1 for n in range(split.options.test_parts)}
    if split.options.test_parts == 1:
        known["test"] = 1
    if split.method == BACKTEST:
        known |= {day_of(window.start): n for n, window in enumerate(periods(split.options))}
    codes, labels = pd.factorize(lists["window"])
    for label in labels:
        if label.lower() not in known:
            raise InputError(
                f"The window column of the lists holds {label[:40] or 'a blank'}, which matches no "
                f"{split.options.part_noun} of this split. {_how_to_name(split)}"
            )
    return np.array([known[label.lower()] for label in labels], np.int64)[codes]


def _how_to_name(split: Split) -> str:
    options = split.options
    names = [str(number + 1) for number in range(options.test_parts)]
    if split.method == BACKTEST:
        starts = (day_of(window.start) for window in periods(options)[1:])
        names = [f"{name} or {start}" for name, start in zip(names, starts, strict=True)]
    return f"The window column may hold {', '.join(names)}, and {VALIDATION_WINDOW}."
