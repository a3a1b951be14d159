"""`lmf evaluate`."""

from functools import partial

import click

from lmf.cli import flags
from lmf.cli.figures import figure_lines
from lmf.cli.fitting import fit_and_rank
from lmf.cli.help_sections import SectionedCommand
from lmf.cli.inputs import read_sources, rules_for, sources_of, split_with_notices
from lmf.cli.output import print_notices, print_result
from lmf.cli.reading import reading_options
from lmf.data.split import Stage
from lmf.data.split_options import SplitOptions
from lmf.ingest.options import ReadOptions
from lmf.ingest.source import Source
from lmf.metrics.scoring import Scoring
from lmf.models.base import Model
from lmf.ranking.rankings import DEPTH
from lmf.study.evaluation import fit_and_summarize


@click.command(cls=SectionedCommand)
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
@flags.rule_flags
@flags.scoring_flags
@flags.metrics_flag
@flags.scheduler_flag
@flags.json_flag
@reading_options
def evaluate(
    file: str,
    test: str | None,
    splitting: SplitOptions,
    validation: bool,
    validation_sample: bool,
    model: Model,
    variety: float | None,
    only_items: str | None,
    exclude_items: str | None,
    scoring: Scoring,
    keys: list[str],
    scheduler: str | None,
    as_json: bool,
    options: ReadOptions,
    items: Source | None,
) -> None:
    """Train a model on FILE, and print its test metrics."""
    stage: Stage = "sample" if validation_sample else "validation" if validation else "test"
    data = read_sources(sources_of(file, items, test, options.query), options).data
    divided = split_with_notices(data, splitting, stage)
    folds = divided.with_rules(rules_for(data, only_items, exclude_items)).folds(stage)
    print_notices(model.notices(folds[0]))
    fit = partial(
        fit_and_rank, depth=max(scoring.k, DEPTH) if variety else scoring.k, scheduler=scheduler
    )
    summary = fit_and_summarize(model, folds, scoring, keys, fit, variety or 0)
    print_result(summary, figure_lines(summary, folds, stage), as_json)
