"""Ids, which must not change from release to release, and the names that people give."""

import hashlib
import itertools
import json
from collections.abc import Container
from dataclasses import MISSING, fields, is_dataclass
from typing import Any

from lmf.errors import InputError

LONGEST_NAME = 60


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


def identity(options: Any) -> dict[str, Any]:
    """A dataclass's fields, for a digest.

    Its FIRST_FIELDS always count. A field added later counts only when it is not at its default,
    so adding one changes no stored id.
    """
    found = {}
    for one in fields(options):
        value = getattr(options, one.name)
        default = one.default if one.default_factory is MISSING else one.default_factory()
        if one.name in options.FIRST_FIELDS or value != default:
            found[one.name] = identity(value) if is_dataclass(value) else value
    return found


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
