"""Results go to standard output or to --out; progress and notices go to standard error."""

import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from lmf.errors import InputError
from lmf.runtime.control import Control, active_seconds
from lmf.runtime.time_left import TimeLeft

LOG_EVERY_SECONDS = 2
# The parameters that name a file to read.
INPUTS = ("file", "saved", "test", "items", "recommendations", "only_items", "exclude_items")

_bars: list[Progress] = []


def printable(line: str) -> str:
    """Replace control characters, so that text from a file cannot control the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in line)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show a progress bar on a terminal. Elsewhere, print a line every few seconds."""
    console, last = Console(stderr=True), time.monotonic()
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn())
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False)
    task, time_left = bar.add_task(""), TimeLeft()

    def show(label: str, fraction: float | None) -> None:
        nonlocal last
        label = time_left.told(label, fraction)
        if console.is_terminal:
            bar.start()
            bar.update(task, description=printable(label), total=1, completed=fraction or 0)
        elif time.monotonic() - last > LOG_EVERY_SECONDS:
            click.echo(printable(label), err=True)
            last = time.monotonic()

    _bars.append(bar)
    try:
        with Control(on_progress=show).active():
            yield
    finally:
        end_progress()
        _bars.pop()


def command_began() -> float:
    """A time of `active_seconds`, from before the command's own code was imported."""
    return active_seconds() - ((_bars[-1].tasks[0].elapsed or 0) if _bars else 0)


def end_progress() -> None:
    """Clear the bar, so that nothing is printed across it."""
    if _bars and _bars[-1].live.is_started:
        _bars[-1].stop()


def print_notices(notices: Iterable[str]) -> None:
    end_progress()
    for notice in notices:
        click.echo(printable(f"Notice: {notice}"), err=True)


def print_result(result: dict[str, Any], lines: Iterable[str], as_json: bool) -> None:
    end_progress()
    click.echo(json.dumps(result, allow_nan=False) if as_json else "\n".join(map(printable, lines)))


def writable(out: str) -> Path:
    """Check that --out can be written, before the work starts."""
    inputs = map(click.get_current_context().params.get, INPUTS)
    path = Path(out)
    if os.path.isdir(path):  # noqa: PTH112  (Path.is_dir raises on a name that is too long)
        raise InputError(f"--out must name a file, and {out} is a folder.")
    # A pipe is written directly. A file is replaced in its folder, and the dot rules out a file.
    is_stream = os.path.exists(path) and not path.is_file()  # noqa: PTH110
    if not os.access(path if is_stream else f"{Path(os.path.realpath(path)).parent}/.", os.W_OK):
        raise InputError(f"{out} cannot be written: its folder is missing or read-only.")
    if any(given and os.path.realpath(given) == os.path.realpath(path) for given in inputs):
        raise InputError(f"--out would overwrite the input file {out}.")
    return path
