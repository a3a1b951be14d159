"""The names of data sets and runs."""

import itertools
from collections.abc import Container

from lmf.errors import InputError

LONGEST_NAME = 60


def checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not 1 <= len(name) <= LONGEST_NAME:
        raise InputError(f"A name must have from 1 to {LONGEST_NAME} characters.")
    return name


def free_name(name: str, taken: Container[str | None], ending: str = "") -> str:
    """With the ending, and with a number if it is taken. It is cut short to make room for them."""
    endings = (ending + f" ({number})" * (number > 1) for number in itertools.count(1))
    names = (name[: LONGEST_NAME - len(end)] + end for end in endings)
    return next(one for one in names if one not in taken)
