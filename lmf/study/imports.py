"""Another system's lists, evaluated like any run."""

from collections.abc import Callable, Hashable
from functools import cache, partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lmf.data.calendar import day_of
from lmf.data.cases import CaseFold
from lmf.data.csv_text import without_apostrophes
from lmf.data.fold import Fold
from lmf.data.split import Split, Stage
from lmf.data.split_options import BACKTEST
from lmf.errors import InputError, prefixed, require_choice
from lmf.ranking.imported import ListFacts, entries_of, list_facts, rank_entries
from lmf.ranking.list_windows import VALIDATION_WINDOW, lists_for
from lmf.runtime.cache import Cache
from lmf.study.naming import digest
from lmf.study.results import Result
from lmf.study.runs import IMPORTED, MADE_FROM, Spec

_FACTS: Cache[tuple[Hashable, Stage, int], ListFacts] = Cache(
    16, lambda facts: sum(array.nbytes for array in vars(facts).values())
)


def split_files(split: Split) -> dict[str, Callable[[], pd.DataFrame]]:
    """By name, the files that another system is given, each made when it is asked for."""
    (validation,), tests = split.unchecked_folds("validation"), split.unchecked_folds("test")
    if split.method != BACKTEST and len(tests) == 1:
        return {
            "train-and-validation": partial(_training_table, tests[0]),
            "train": partial(_training_table, validation),
            "validation": partial(_held_out_table, validation),
            "test": partial(_held_out_table, tests[0]),
        }
    files: dict[str, Callable[[], pd.DataFrame]] = {}
    for number, fold in enumerate([validation, *tests]):
        name = f"{split.options.part_noun}-{number}" if number else VALIDATION_WINDOW
        name += f"-from-{day_of(fold.window.start)}" if fold.window else ""
        files[f"train-for-{name}"] = partial(_training_table, fold)
        files[f"held-out-in-{name}"] = partial(_held_out_table, fold)
    return files


def _training_table(fold: Fold) -> pd.DataFrame:
    """Where rows were split, the rows themselves, so that a system can use their times."""
    if fold.has_cases:
        return _with_baskets(fold, fold.is_train)
    if fold.known_rows is not None:
        return fold.data.log.to_frame(fold.known_rows)
    return fold.data.to_frame()[fold.is_train]


def _held_out_table(fold: Fold) -> pd.DataFrame:
    if fold.has_cases:
        return _with_baskets(fold, fold.is_held_out)
    return fold.data.to_frame()[fold.is_held_out]


def _with_baskets(fold: Fold, chosen: NDArray[np.bool_]) -> pd.DataFrame:
    """A row for each basket and item. A basket with no user stands for its user."""
    assert isinstance(fold, CaseFold)
    table = fold.data.to_frame()[chosen].rename(columns={"user": "basket", "r": "value"})
    table.insert(1, "user", fold.owner_ids[fold.owner[fold.data.user[chosen]]])
    return table


def rank_lists(
    lists: pd.DataFrame, key: Hashable, split: Split, stage: Stage, window: int, depth: int
) -> Result:
    """On one fold of a stage. With several, each notice names its own.

    `key` names these lists on this split. Their facts are kept under it, for `facts_of_lists`.
    """
    fold = split.fold(stage, window)
    entries = entries_of(lists_for(lists, split, stage, window), fold)
    rankings, notices = rank_entries(entries, fold, depth)
    _FACTS.put((key, stage, window), list_facts(entries, fold))
    if len(split.folds(stage)) > 1:
        opening = f"{split.options.part_noun.capitalize()} {window + 1}: "
        notices = [prefixed(opening, notice) for notice in notices]
    about_the_file = lists.attrs.get("notices", []) if window == 0 else []
    return Result(rankings, notices=[*about_the_file, *notices])


def require_known_items(lists: pd.DataFrame, split: Split) -> None:
    """With a test file alone, the data names too few items to tell a wrong id from a miss."""
    fold = split.fold("test")
    items = without_apostrophes(pd.Index(lists["item"]), fold.data.item_ids)
    if len(fold.catalogue) and not items.isin(fold.data.item_ids).any():
        theirs, ours = str(lists["item"].iloc[0])[:40], str(fold.data.item_ids[0])[:40]
        raise InputError(
            f"None of the items in the lists is in the data. The lists have ids such as {theirs}, "
            f"and the data has ids such as {ours}. Check the item column."
        )


def facts_of_lists(
    load: Callable[[], pd.DataFrame], key: Hashable, split: Split, stage: Stage
) -> list[ListFacts]:
    """For each window or fold of the stage."""
    lists = cache(load)

    def make(window: int) -> ListFacts:
        fold = split.fold(stage, window)
        return list_facts(entries_of(lists_for(lists(), split, stage, window), fold), fold)

    windows = range(len(split.folds(stage)))
    return [_FACTS.get_or_make((key, stage, n), partial(make, n)) for n in windows]


def lists_spec(split_id: str, lists: pd.DataFrame, trained_on: str) -> Spec:
    require_choice("What the lists were made from", trained_on, MADE_FROM)
    content = digest(list(lists.columns), int(pd.util.hash_pandas_object(lists).sum()))
    dated = {"made_on": [lists["date"].min(), lists["date"].max()]} if "date" in lists else {}
    return Spec(split_id, IMPORTED, {"lists": content, "trained_on": trained_on, **dated})
