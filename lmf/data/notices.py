"""Warnings about data and splits that will spoil a result."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from lmf.data.calendar import DAY, day_of
from lmf.data.fold import Fold
from lmf.data.interactions import Interactions
from lmf.data.split import Split, Stage
from lmf.data.windows import suits_backtest
from lmf.errors import Message

FEWEST_PAIRS = 200
FEWEST_JUDGED_USERS = 30
NEARLY_EVERYONE = 0.9
BOT_FACTOR, FEWEST_BOT_ITEMS = 20, 1000


def data_notices(data: Interactions) -> list[str]:
    training = slice(None) if data.given_test is None else ~data.given_test
    per_user, per_item = np.bincount(data.user[training]), np.bincount(data.item[training])
    per_user, per_item = per_user[per_user > 0], per_item[per_item > 0]
    if not len(per_user):
        return []
    notices = []
    if (single := (per_user == 1).mean()) > 0.5:
        notices.append(
            f"{single:.0%} of users have only one item, so they cannot be evaluated. Check the "
            "user column, or set the filter for the minimum items per user."
        )
    if (single := (per_item == 1).mean()) > 0.75:
        notices.append(
            f"{single:.0%} of items have only one user, so a model can learn little about them. "
            "To remove them, set the filter for the minimum users per item."
        )
    notices += _bot_notices(data, training)
    if per_user.sum() < FEWEST_PAIRS:
        notices.append(
            f"The data has so few pairs ({per_user.sum()}) that every metric depends mostly on "
            "chance."
        )
    elif (filled := per_user.sum() / len(per_user) / len(per_item)) > 0.5:
        notices.append(
            f"Users have {filled:.0%} of all items on average, so even a random list scores well."
        )
    return notices


def _bot_notices(data: Interactions, training: slice | NDArray[np.bool_]) -> list[str]:
    counts = np.bincount(data.user[training])
    usual = int(np.quantile(counts[counts > 0], 0.95, method="lower"))
    most = max(BOT_FACTOR * usual, FEWEST_BOT_ITEMS)
    bots = int((counts > most).sum())
    if not bots:
        return []
    who = "this one" if bots == 1 else f"the {bots:,} largest"
    sentence = (
        f"The user {data.user_ids[counts.argmax()]} has {counts.max():,} items, while 95% of "
        f"users have at most {usual:,}. Such users are usually bots or shared accounts, and they "
        f"make training slower and distort the model. To leave out {who}, set the filter for the "
        f"maximum items per user to {most:,}."
    )
    return [Message(sentence, f"--max-per-user {most}")]


def all_notices(split: Split) -> list[str]:
    """Those about the data's users matter only where lists are made from users' histories."""
    return ([] if split.options.has_cases else data_notices(split.data)) + split_notices(split)


def split_notices(split: Split) -> list[str]:
    stages: tuple[Stage, ...] = ("validation", "test")
    notices = [notice for stage in stages for notice in _stage_notices(split, stage)]
    if last := split.unchecked_folds("test")[-1].window:
        latest = split.data.log.span[1]
        if last.end > latest + DAY:
            notices.append(
                f"The data ends on {day_of(latest)}, inside the last window ({last.words})."
            )
    elif not split.options.is_timed and suits_backtest(split.data):
        sentence = (
            "This data has times, and this split ignores them, so models can train on the future. "
            "To test only on later data, run a backtest."
        )
        notices.append(Message(sentence, "--split backtest"))
    return notices


def no_history(folds: Sequence[Fold]) -> list[str]:
    """A notice if so few evaluated users have training rows that all runs score alike."""
    if (share := _cold_share(folds)) < NEARLY_EVERYONE or not folds[0].train.nnz:
        return []
    users = "All" if share == 1 else f"{min(share, 0.99):.0%}"
    fate = "get the same fallback list" if folds[0].has_fallback else "score 0"
    if folds[0].has_cases:
        return [
            f"{users} of the cases are given only items that training never saw, so they {fate} "
            "in every run. Check the item column."
        ]
    sentence = (
        f"{users} of the evaluated users have no history, so they {fate} in every run. More data "
        "of the same kind will not help. If the user column names visits or orders, evaluate the "
        "visit or the cart instead of the home page."
    )
    return [Message(sentence, "--placement")]


def _cold_share(folds: Sequence[Fold]) -> float:
    cold = sum(int((fold.evaluated & ~fold.is_warm).sum()) for fold in folds)
    return cold / max(sum(int(fold.evaluated.sum()) for fold in folds), 1)


def _stage_notices(split: Split, stage: Stage) -> Iterator[str]:
    folds = split.unchecked_folds(stage)
    judged = sum(int(fold.evaluated.sum()) for fold in folds)
    if not judged:
        yield f"Nothing is held out for {stage}: too few users have enough items."
        return
    if cause := no_history(folds):
        yield from cause if stage == "test" else ()
    elif (cold := _cold_share(folds)) >= 0.1 and not split.options.has_fallback:
        yield (
            f"{cold:.0%} of {stage} users are cold-start users: they have no training data, so no "
            "model can learn their preferences."
        )
    unseen = np.concatenate([fold.train_column[fold.held_out.item] < 0 for fold in folds]).mean()
    if unseen >= 0.2:
        yield (
            f"{unseen:.0%} of {stage} pairs have an item that is not in training, "
            "so no model can recommend it."
        )
    if judged < FEWEST_JUDGED_USERS:
        few = f"Few {folds[0].noun}s have {stage} items ({judged})"
        yield f"{few}, so the {stage} metrics are noisy."
