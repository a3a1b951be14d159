"""Warnings about data and splits that will spoil a result."""

import numpy as np

from lmf.data.interactions import Interactions
from lmf.data.split import TEST, VALIDATION, Split

FEWEST_PAIRS = 200
FEWEST_JUDGED_USERS = 30


def data_notices(data: Interactions) -> list[str]:
    training = slice(None) if data.given_test is None else ~data.given_test
    per_user, per_item = np.bincount(data.user[training]), np.bincount(data.item[training])
    per_user, per_item = per_user[per_user > 0], per_item[per_item > 0]
    if not len(per_user):
        return []
    notices = []
    if (single := (per_user == 1).mean()) > 0.5:
        notices.append(
            f"{single:.0%} of users have only one item, so they cannot be evaluated. "
            "Check the user column, or set a minimum per user."
        )
    if (single := (per_item == 1).mean()) > 0.75:
        notices.append(
            f"{single:.0%} of items have only one user, so little can be learnt about them. "
            "A minimum per item would leave them out."
        )
    if per_user.sum() < FEWEST_PAIRS:
        notices.append(f"With so few pairs ({per_user.sum()}), every metric is mostly chance.")
    elif (filled := per_user.sum() / len(per_user) / len(per_item)) > 0.5:
        notices.append(
            f"Users have {filled:.0%} of all items on average, so even a random list scores well."
        )
    return notices


def split_notices(split: Split) -> list[str]:
    data, notices = split.data, []
    for part, name in ((VALIDATION, "validation"), (TEST, "test")):
        held, seen = split.part == part, split.part < part
        if not held.any():
            notices.append(f"Nothing is held out for {name}: too few users have enough items.")
            continue
        judged = np.bincount(data.user[held], minlength=data.n_users) > 0
        known_users = np.bincount(data.user[seen], minlength=data.n_users) > 0
        known_items = np.bincount(data.item[seen], minlength=data.n_items) > 0
        if (cold := (~known_users[judged]).mean()) >= 0.1:
            notices.append(
                f"{cold:.0%} of {name} users are cold: they have nothing to train on, "
                "so no model can know their taste."
            )
        if (cold := (~known_items[data.item[held]]).mean()) >= 0.2:
            notices.append(
                f"{cold:.0%} of {name} pairs have an item that is not in training, "
                "so no model can recommend it."
            )
        if judged.sum() < FEWEST_JUDGED_USERS:
            notices.append(
                f"Few users have {name} items ({judged.sum()}), so its figures are noisy."
            )
    return notices
