"""What a call says while it works: a progress bar, and warnings."""

import re
import shlex
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from inspect import currentframe
from itertools import takewhile
from traceback import walk_stack

from tqdm import tqdm

from lmf.errors import DataWarning, Message
from lmf.runtime.control import Control, current_control

# Optuna and implicit import this, and in a notebook without widgets it would print a warning.
with warnings.catch_warnings(action="ignore"):
    import_module("tqdm.auto")

_LISTENER: ContextVar[Callable[[Iterable[str]], None] | None] = ContextVar("notices", default=None)
QUIET_SECONDS = 2
FLAGS_WITH_VALUES = re.compile(r"(--[a-z-]+ ('[^']*'|[^\s'\"\\]+)( |$))+")


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show a bar on standard error once the work has taken a while. TQDM_DISABLE=1 hides it."""
    if current_control().on_progress:
        yield
        return
    layout = "{percentage:3.0f}%|{bar:20}| {elapsed} {desc}"
    with tqdm(total=1, delay=QUIET_SECONDS, leave=False, miniters=0, bar_format=layout) as bar:

        def show(label: str, fraction: float | None) -> None:
            bar.set_description_str(label, refresh=False)
            bar.update(0 if fraction is None else min(fraction, 1) - bar.n)

        with Control(on_progress=show, stop=current_control().stop).active():
            yield


@contextmanager
def notices_to(listener: Callable[[Iterable[str]], None]) -> Iterator[None]:
    """Inside, notices are not warnings, and they name flags instead of keywords."""
    token = _LISTENER.set(listener)
    try:
        yield
    finally:
        _LISTENER.reset(token)


def warn(notices: Iterable[str]) -> None:
    if listener := _LISTENER.get():
        listener(notices)
        return
    callers = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(currentframe()))
    ours = len(list(takewhile(lambda module: module.startswith("lmf."), callers)))
    for notice in notices:
        warnings.warn(_with_keywords(notice), DataWarning, stacklevel=ours + 1)


def _with_keywords(notice: str) -> str:
    """If a notice suggests flags, such as --repeats count, give them as Python keywords."""
    if not (
        isinstance(notice, Message) and notice.flag and FLAGS_WITH_VALUES.fullmatch(notice.flag)
    ):
        return notice
    words, keywords = shlex.split(notice.flag), []
    for flag, value in zip(words[::2], words[1::2], strict=True):
        name = "method" if flag == "--split" else flag[2:].replace("-", "_")
        keywords.append(f"{name}={value if value.isdecimal() else repr(value)}")
    return Message(notice.sentence, ", ".join(keywords))
