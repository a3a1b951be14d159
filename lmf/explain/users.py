"""Picking one user to look at, by a stated rule. Users are rows of a fold's audience."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from lmf.data.fold import Fold
from lmf.errors import InputError
from lmf.explain.dataset import train_noun
from lmf.metrics.top_k import TopK


def row_of(fold: Fold, user_id: str) -> int:
    ids = fold.data.user_ids[fold.audience]
    for spelling in (user_id, user_id.strip()):
        if spelling in ids:
            return int(ids.get_indexer([spelling])[0])
    if fold.has_cases:
        if (clicks := np.flatnonzero(ids.str.startswith(f"{user_id.strip()}, click "))).size:
            return int(clicks[-1])  # A visit's own id stands for its last click.
    elif user_id.strip() in fold.data.user_ids and fold.window:
        raise InputError(
            f"User {user_id} has nothing in training or in the window {fold.window.words}. "
            "Choose a later window."
        )
    noun = f"evaluated {fold.noun}" if fold.has_cases else fold.noun
    raise InputError(f"No {noun} here has the id {user_id}. Ids look like {ids[0]}.")


def window_of(folds: Sequence[Fold], user_id: str) -> int:
    """The latest window or fold in which this user is evaluated, or else the last."""
    for number in reversed(range(len(folds))):
        with suppress(InputError):
            if folds[number].evaluated[row_of(folds[number], user_id)]:
                return number
    return len(folds) - 1


def usual_user(top_k: TopK, per_user: NDArray[np.float64]) -> str:
    """The default user's id. New users are avoided, because every run gives them the same list."""
    return id_of(top_k.fold, typical_with_hit(per_user, top_k.hits * top_k.fold.is_warm))


def id_of(fold: Fold, row: int) -> str:
    return str(fold.data.user_ids[fold.audience[row]])


def title_of(fold: Fold, row: int) -> str:
    return f"{train_noun(fold.placement).capitalize()} {id_of(fold, row)}"


def typical(per_user: NDArray[np.float64]) -> int:
    """The user whose figure is nearest the mean. NaN marks users who have none."""
    return int(np.nanargmin(np.abs(per_user - np.nanmean(per_user))))


def best(per_user: NDArray[np.float64], direction: int) -> int:
    """`direction` is the metric's. If it has none, the highest counts as best."""
    return int(np.nanargmin(per_user) if direction < 0 else np.nanargmax(per_user))


def worst(per_user: NDArray[np.float64], direction: int) -> int:
    return best(-per_user, direction)


def most_changed(per_user: NDArray[np.float64], other: NDArray[np.float64]) -> int:
    return int(np.nan_to_num(np.abs(per_user - other), nan=-1).argmax())


def typical_with_hit(per_user: NDArray[np.float64], hits: NDArray[np.float64]) -> int:
    """The typical user among those with a hit. The formulas of the others contain only zeros."""
    with_hit = np.where(hits > 0, per_user, np.nan)
    return typical(per_user if np.isnan(with_hit).all() else with_hit)
