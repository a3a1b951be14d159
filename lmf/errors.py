"""The errors that are shown to users, and the checks that raise them."""

import math
import re
import traceback
from collections.abc import Collection
from numbers import Integral, Real


class Message(str):
    """A sentence that ends by naming the flag that helps. A page shows it without the flag."""

    sentence: str
    flag: str | None

    def __new__(cls, sentence: str, flag: str | None = None) -> "Message":
        message = super().__new__(cls, f"{sentence[:-1]} ({flag})." if flag else sentence)
        message.sentence, message.flag = sentence, flag
        return message


def without_flag(text: str) -> str:
    return text.sentence if isinstance(text, Message) else text


def prefixed(opening: str, text: str) -> Message:
    return Message(opening + without_flag(text), getattr(text, "flag", None))


def without_password(text: str) -> str:
    """For a sentence that repeats what was typed, which may be a database's address."""
    # With an @ among the settings, nobody can tell which part is the host and which the password.
    text = re.sub(r"://(?=[^\s?]*\?[^\s=]*=\S*@)\S+", "://***", text)
    text = re.sub(r"(://[^\s:/]*:)\S+(?=@)", r"\1***", text)
    secret = r"password|passwd|pwd|[?&;]\w*(?:secret|token|key)"
    return re.sub(rf"""(?i)((?:{secret})\s*=\s*)(?:'[^']*'|{{[^}}]*}}|[^\s&]+)""", r"\1***", text)


def abridged(value: object, most: int = 200) -> str:
    """For a sentence that repeats something from a file, which may be of any length."""
    text = str(value)
    return text if len(text) <= most else f"{text[: most - 1]}…"


class InputError(ValueError):
    """Bad input. The message is a plain-text sentence that names the cause."""

    @property
    def message(self) -> str:
        """A Message, if the error names a flag."""
        return self.args[0]


class Damaged(InputError):
    """A stored file that cannot be read back."""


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


class DataWarning(UserWarning):
    """Something about the data that can change a result."""


class ModelError(InputError):
    """A user's model failed. Its own exception, with the traceback, is the `__cause__`."""

    @classmethod
    def of(cls, culprit: str, error: Exception) -> "ModelError":
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        failure = cls(f"{culprit} failed. {cause.rstrip(' :.')}.")
        failure.__cause__ = error
        return failure

    @property
    def trace(self) -> str:
        """The model's traceback. It is empty if one of our checks failed and the model did not."""
        cause = self.__cause__
        if cause is None or isinstance(cause, InputError):
            return ""
        return "".join(traceback.format_exception(cause))
