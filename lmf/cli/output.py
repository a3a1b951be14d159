"""Results go to standard output; progress and notices go to standard error."""

import json
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from lmf.runtime.control import Control, active_seconds
from lmf.runtime.time_left import TimeLeft

LOG_EVERY_SECONDS = 2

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
