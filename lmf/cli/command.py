"""What the commands that read data share: flags, notices, and help under headings."""

from dataclasses import fields

import click

from lmf.api.feedback import notices_to
from lmf.cli.config import config_option
from lmf.cli.flags import Command
from lmf.cli.output import print_notices
from lmf.cli.reading import reading_options
from lmf.data.split_options import SplitOptions
from lmf.handover.reproduce import NAMED_SETTINGS
from lmf.ingest.options import ReadOptions
from lmf.metrics.scoring import Scoring

GENERAL = "Options"
# The parameters under each heading. All other parameters are listed first, under GENERAL.
SECTIONS = {
    "Model": {"model", "others", *NAMED_SETTINGS},
    "Split": {"test", "split_seed", *(field.name for field in fields(SplitOptions))},
    "Lists and metrics": {"variety", "only_items", "exclude_items", "keys"}
    | {field.name for field in fields(Scoring)},
    "Reading the data (columns and format are detected unless you give them)": {"items"}
    | {field.name for field in fields(ReadOptions)},
}


def data_command(function: Command) -> click.Command:
    """The function receives `reader` and `as_json`, beside its own flags."""
    command = click.command(cls=SectionedCommand)(reading_options(function))
    text = "Print the result as one JSON object."
    command.params += [
        click.Option(["--json", "as_json"], is_flag=True, help=text),
        config_option(),
    ]
    return command


class SectionedCommand(click.Command):
    def invoke(self, ctx: click.Context) -> object:
        with notices_to(print_notices):
            return super().invoke(ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows: dict[str, list[tuple[str, str]]] = {title: [] for title in (GENERAL, *SECTIONS)}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (row := option.get_help_record(ctx)):
                titles = (title for title, names in SECTIONS.items() if option.name in names)
                rows[next(titles, GENERAL)].append(row)
        for title, listed in rows.items():
            if listed:
                with formatter.section(title):
                    formatter.write_dl(listed)
