"""`lmf evaluate`."""

import click

from lmf.cli import flags
from lmf.cli.figures import figure_lines
from lmf.cli.fitting import fit_and_rank
from lmf.cli.inputs import read_sources, sources_of
from lmf.cli.output import print_notices, print_result
from lmf.cli.reading import reading_options
from lmf.data.notices import split_notices
from lmf.data.split import Stage, split
from lmf.ingest.options import ReadOptions
from lmf.ingest.source import Source
from lmf.metrics.scoring import Scoring
from lmf.models.base import Model
from lmf.study.evaluation import run_summary


@click.command()
@click.argument("file")
@flags.split_flags
@click.option("--validation", is_flag=True, help="Give validation figures, and leave test unseen.")
@flags.model_flags
@flags.scoring_flags
@flags.metrics_flag
@flags.scheduler_flag
@flags.json_flag
@reading_options
def evaluate(
    file: str,
    test: str | None,
    method: str,
    split_seed: int,
    validation: bool,
    model: Model,
    scoring: Scoring,
    keys: list[str],
    scheduler: str | None,
    as_json: bool,
    options: ReadOptions,
    items: Source | None,
) -> None:
    """Fit a model to FILE, and give its test figures."""
    stage: Stage = "validation" if validation else "test"
    divided = split(read_sources(sources_of(file, items, test), options).data, method, split_seed)
    fold = divided.fold(stage)
    print_notices(split_notices(divided))
    summary = run_summary(model, fit_and_rank(model, fold, scoring.k, scheduler), scoring, keys)
    print_result(summary, figure_lines(summary, stage), as_json)
