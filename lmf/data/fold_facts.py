"""Facts about all the windows or folds of a stage together."""

from collections.abc import Mapping, Sequence

import numpy as np

from lmf.data.calendar import Period, day_of
from lmf.data.fold import Fold


def judged_users(folds: Sequence[Fold]) -> int:
    """How many different users have something held out."""
    return len(np.unique(np.concatenate([fold.audience[fold.evaluated] for fold in folds])))


def repeat_share(folds: Sequence[Fold]) -> float:
    """The share of the relevant pairs that are repeats, whether or not those count."""
    repeats = sum(fold.excluded_repeats + int(fold.is_repeat.sum()) for fold in folds)
    return repeats / max(sum(fold.excluded_repeats + len(fold.held_out) for fold in folds), 1)


def new_user_share(folds: Sequence[Fold]) -> float:
    """The share of the judged users who have no earlier row."""
    new = sum(int((fold.is_new & fold.evaluated).sum()) for fold in folds)
    return new / max(sum(int(fold.evaluated.sum()) for fold in folds), 1)


def beyond_models(fold: Fold, no_user: Mapping[str, Sequence[int]]) -> dict[str, float]:
    """The shares that no model can change: of evaluated users, of held-out pairs and of rows.

    `no_user` is a data set's `rows_without_user`. Without a window or days, all its rows count.
    """
    counts = list(no_user.values())
    if fold.window and "" not in no_user:
        start, end = day_of(fold.window.start), day_of(fold.window.end)
        counts = [rows for day, rows in no_user.items() if start <= day < end]
    blank, rows = np.sum([[0, 0], *counts], axis=0)
    return {
        "new_users": new_user_share([fold]),
        "new_items": float((fold.train_column[fold.held_out.item] < 0).mean()),
        "no_user": 0.0 if fold.has_anonymous else float(blank / max(rows, 1)),
    }


def window_words(fold: Fold, number: int) -> str:
    """What to call one test part. `number` counts from 0."""
    return fold.window.words if fold.window else f"Fold {number + 1}"


def period_words(folds: Sequence[Fold]) -> str:
    """The days that these folds hold out. Empty unless they are a backtest's."""
    first, last = folds[0].window, folds[-1].window
    return Period(first.start, last.end).words if first and last else ""
