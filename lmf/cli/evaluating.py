"""`lmf evaluate` and `lmf score`."""

from dataclasses import asdict
from typing import Any

import click

from lmf.api import evaluating
from lmf.api.data import read_held_out, split
from lmf.cli import flags
from lmf.cli.command import data_command
from lmf.cli.figures import figure_lines
from lmf.cli.output import print_result
from lmf.cli.reading import Reader
from lmf.data.split import Stage
from lmf.errors import InputError
from lmf.metrics.scoring import Scoring
from lmf.models.base import Model


@data_command
@click.argument("file")
@flags.split_flags
@flags.validation_flag
@click.option(
    "--validation-sample",
    is_flag=True,
    help="The same as --validation, but on the fixed sample of users that the dashboard's sliders "
    "and searches use for large data.",
)
@flags.model_flags
@flags.variety_flag
@flags.scoring_flags
@flags.metrics_flag
@flags.scheduler_flag
def evaluate(
    file: str,
    test: str | None,
    splitting: dict[str, Any],
    validation: bool,
    validation_sample: bool,
    model: Model,
    variety: float | None,
    scoring: Scoring,
    keys: list[str],
    scheduler: str | None,
    as_json: bool,
    reader: Reader,
) -> None:
    """Train a model on FILE, and print its test metrics."""
    stage: Stage = "sample" if validation_sample else "validation" if validation else "test"
    parts = split(reader.read(file, test), **splitting)
    choices = {"stage": stage, "metrics": keys, "variety": variety or 0, **asdict(scoring)}
    figures = evaluating.evaluate(model, parts, scheduler=scheduler, **choices)
    print_result(figures, figure_lines(figures, parts, stage), as_json)


@data_command
@click.argument("file", required=False)
@click.option(
    "--recommendations",
    required=True,
    metavar="FILE",
    help="The lists to evaluate. The columns are user, item, rank or score, and optionally "
    "window or date.",
)
@flags.lists_flags
@click.option(
    "--train", metavar="FILE", help="The training data. This is another way to give FILE."
)
@flags.split_flags
@flags.validation_flag
@flags.variety_flag
@flags.scoring_flags
@flags.metrics_flag
def score(
    file: str | None,
    recommendations: str,
    lists_date: str | None,
    trust_lists: bool,
    train: str | None,
    test: str | None,
    splitting: dict[str, Any],
    validation: bool,
    variety: float | None,
    scoring: Scoring,
    keys: list[str],
    as_json: bool,
    reader: Reader,
) -> None:
    """Evaluate the recommendations of another system.

    They are evaluated on the same split of FILE that `lmf evaluate` makes, or on the --test file.
    Coverage and novelty need training data, so they have no value if you give only --test.
    """
    lists = evaluating.GivenLists.read(recommendations, lists_date, trust_lists)
    stage: Stage = "validation" if validation else "test"
    if file and train:
        raise InputError("FILE and --train name the same thing. Give just one.")
    if history := file or train:
        data = reader.read(history, test)
    elif reader.options.query is not None:
        raise InputError("--query needs a database's address as FILE.")
    elif test:
        data = read_held_out(test, reader.options)
    else:
        raise InputError("There is no test data. Give a FILE to split, or a test file with --test.")
    parts = lists.split_of(data, **splitting)
    figures = evaluating.score(lists, parts, stage, scoring, keys, variety or 0)
    print_result(figures, figure_lines(figures, parts, stage), as_json)
