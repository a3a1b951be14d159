"""Which of another system's lists were made for which window or fold."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lmf.data.calendar import checked_day, day_of
from lmf.data.split import Split, Stage
from lmf.data.split_options import BACKTEST, HOME, PRODUCT
from lmf.data.windows import periods
from lmf.errors import InputError, Message

VALIDATION_WINDOW = "validation"


def key_of(lists: pd.DataFrame) -> str:
    """The column that says whose list a row is in. Only a recommender's lists name cases."""
    return next(name for name in ("query", "case", "user") if name in lists)


def why_no_import(placement: str) -> str | None:
    if placement in (HOME, PRODUCT):
        return None
    return (
        f"The list for a {placement} depends on all the items in it, so it cannot come from a "
        "table. Wrap your system as a model with fold_in, or evaluate the table for the product "
        "page or the home page."
    )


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
    """Raises InputError unless the lists suit the placement, and cover every test part."""
    lists = _with_dates(_for_placement(lists, split), split)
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


def _for_placement(lists: pd.DataFrame, split: Split) -> pd.DataFrame:
    """For the product page, the first column is renamed to query."""
    if key_of(lists) != "user":
        return lists
    if cause := why_no_import(split.options.placement):
        raise InputError(Message(cause, "--placement"))
    is_product, named = split.options.placement == PRODUCT, lists.attrs.get("keys")
    are_items = named == "item"
    if named == "query" or (is_product and not named):
        keys, log = lists["user"].drop_duplicates(), split.data.log
        lead = keys.isin(log.item_ids).sum() - keys.isin(log.user_ids).sum()
        are_items = lead > 0 if lead else is_product
    if are_items and not is_product:
        sentence = (
            "The table has a list for each item, and the home page needs one for each user. "
            "Evaluate it for the product page."
        )
        raise InputError(Message(sentence, "--placement product"))
    if is_product and not are_items:
        sentence = (
            "The table has a list for each user, and the product page needs one for each item, in "
            "the columns query, item and rank. Evaluate this table for the home page."
        )
        raise InputError(Message(sentence, "--placement home"))
    return lists.rename(columns={"user": "query"}) if is_product else lists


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
    """Each user's or query's."""
    order = pd.Series(pd.factorize(lists["date"], sort=True)[0], lists.index)
    return lists[order == order.groupby(lists[key_of(lists)]).transform("max")]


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
