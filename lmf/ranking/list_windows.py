"""Which of another system's lists were made for which window or fold."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lmf.data.calendar import checked_day, day_of
from lmf.data.split import Split, Stage
from lmf.data.split_options import BACKTEST
from lmf.data.windows import periods
from lmf.errors import InputError, Message

VALIDATION_WINDOW = "validation"


def lists_for(lists: pd.DataFrame, split: Split, stage: Stage, window: int = 0) -> pd.DataFrame:
    """The lists for one fold of a stage. Lists with no window or date serve every fold."""
    if "window" in lists:
        return lists[_numbers(lists, split) == (window + 1 if stage == "test" else 0)]
    if "date" not in lists:
        return lists
    start = periods(split.options)[window + 1 if stage == "test" else 0].start
    # If all the lists are later, the earliest are measured, and they get no verdict.
    return _latest(lists[lists["date"] <= max(day_of(start), lists["date"].min())])


def dated(lists: pd.DataFrame, day: object) -> pd.DataFrame:
    """With the day on which the user says that they were made, if any."""
    if day is None:
        return lists
    if "window" in lists:
        raise InputError("The lists have a window column, so they cannot also have one date.")
    return lists.assign(date=checked_day("The date of the lists", day))


def require_backtest_for(lists_date: object, split: Split) -> None:
    if lists_date is not None and split.method != BACKTEST:
        sentence = (
            f"A {split.method} split has no calendar, so its lists must be made from its training "
            "rows, and a date does not apply. To evaluate lists from a past day, choose a backtest."
        )
        raise InputError(Message(sentence, "--split backtest"))


def split_for(lists: pd.DataFrame, split: Split) -> Split:
    """Unless the user chose the cut, a backtest's windows move to where these lists are fair.

    Lists of a single day get the one window after it. In later windows they would be older than
    the models, which are fitted again.
    """
    if split.method != BACKTEST or "date" not in (lists := _with_dates(lists, split)):
        return split
    first, is_one_day = lists["date"].min(), lists["date"].nunique() == 1
    return split.from_day(first, 1) if is_one_day else split.not_before(first, None)


def checked_lists(lists: pd.DataFrame, split: Split) -> pd.DataFrame:
    """Raises InputError unless the lists cover every test part."""
    lists = _with_dates(lists, split)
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
    elif count > 1 and split.method != BACKTEST:
        raise InputError(
            "Each fold is tested on rows that the other folds train on, so each needs its own "
            f"lists. Add a column named window. {_how_to_name(split)}"
        )
    return lists


def has_validation_lists(lists: pd.DataFrame, split: Split) -> bool:
    if "window" in lists:
        return bool((_numbers(lists, split) == 0).any())
    return lists["date"].min() <= day_of(periods(split.options)[0].start)


def _with_dates(lists: pd.DataFrame, split: Split) -> pd.DataFrame:
    """A column `date` is left only in a backtest, and only where it says which lists to use."""
    if "date" in lists and ("window" in lists or split.method != BACKTEST):
        return (lists if "window" in lists else _latest(lists)).drop(columns="date")
    if "window" in lists and split.method == BACKTEST:
        labels = pd.Series(lists["window"].unique())
        starts = {day_of(window.start) for window in periods(split.options)}
        if labels.str.fullmatch(r"\d{4}-\d\d-\d\d").all() and not set(labels) <= starts:
            return lists.rename(columns={"window": "date"})
    return lists


def _latest(lists: pd.DataFrame) -> pd.DataFrame:
    """Each user's."""
    order = pd.Series(pd.factorize(lists["date"], sort=True)[0], lists.index)
    return lists[order == order.groupby(lists["user"]).transform("max")]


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
