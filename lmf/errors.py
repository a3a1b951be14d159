"""The one error that users are meant to read, and the checks that raise it."""

import math
from collections.abc import Collection
from numbers import Integral, Real


class InputError(ValueError):
    """Bad input. The message is a plain-text sentence that names the cause."""


def require_whole(name: str, value: object, low: int, high: int) -> int:
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, not {value}.")
    return int(value)


def require_finite(name: str, value: object) -> float:
    if not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value}.")
    return float(value)


def require_positive(name: str, value: object, *, or_zero: bool = False) -> float:
    number = require_finite(name, value)
    if number < 0 or (number == 0 and not or_zero):
        raise InputError(f"{name} must be {'0 or more' if or_zero else 'above 0'}, not {value}.")
    return number


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value}.")


def require_seed(value: object) -> int:
    return require_whole("The seed", value, 0, 2**32 - 1)
