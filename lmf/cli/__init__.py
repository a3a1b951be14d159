"""The lmf command."""

import io
import os
import sys
from importlib import import_module

import click

from lmf.errors import InputError, ModelError, without_password
from lmf.version import VERSION

# Each command's module and its summary. A module takes seconds to import, so `--help` imports none.
COMMANDS = {
    "app": ("app", "Open the dashboard."),
    "inspect": ("inspecting", "Show how FILE is read, and which rows are dropped."),
    "evaluate": ("evaluating", "Train a model on FILE, and print its test metrics."),
    "score": ("evaluating", "Evaluate the recommendations of another system."),
    "fit": ("recommending", "Train a model on all of FILE, and save it."),
    "recommend": (
        "recommending",
        "Write the top K items for every user or product page to a file.",
    ),
    "tune": ("tuning", "Tune a model on FILE, and print the best trial's test metrics."),
    "report": ("reporting", "Tune LMF and the baselines on FILE, and write an HTML report."),
}
BAD_INPUT, INTERRUPTED = 2, 130


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f"lmf.cli.{COMMANDS[cmd_name][0]}"), cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_own = args and (args[0] in ("--help", "-h", "--version") or not args[0].startswith("-"))
        return super().parse_args(ctx, args if is_own else ["app", *args])


@click.group(cls=Commands, context_settings={"help_option_names": ["--help", "-h"]})
@click.version_option(VERSION)
def lmf() -> None:
    """Train Logistic Matrix Factorization, and evaluate recommenders.

    With no command, lmf opens the dashboard. `lmf COMMAND --help` lists the options of a command.

    To try a command without data of your own, give sample:movies, sample:groceries, sample:music
    or sample:shop as its FILE.
    """


def run(arguments: list[str]) -> int:
    """Run the command, and return its exit code."""
    from lmf.cli.output import printable, showing_progress

    try:
        with showing_progress():
            lmf.main(arguments, "lmf", standalone_mode=False)
    except (InputError, click.ClickException) as error:
        sentence = error.format_message() if isinstance(error, click.ClickException) else error
        if isinstance(error, ModelError):
            for line in error.trace.splitlines():
                click.echo(printable(line), err=True)
        click.echo(printable(without_password(f"Error: {sentence}")), err=True)
        return BAD_INPUT
    except MemoryError:
        click.echo("Error: The memory ran out. Use fewer factors, users or items.", err=True)
        return BAD_INPUT
    except (click.Abort, KeyboardInterrupt) as stop:
        if isinstance(stop.__cause__, EOFError):  # click treats any EOFError as Ctrl-D.
            raise stop.__cause__ from None
        click.echo("Stopped.", err=True)
        return INTERRUPTED
    return 0


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows would redirect in cp1252, without α.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    code = run(sys.argv[1:])
    if code == INTERRUPTED:
        os._exit(code)  # Python would wait for the block that each worker thread is in.
    sys.exit(code)
