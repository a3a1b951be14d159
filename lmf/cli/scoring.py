"""`lmf score`."""

import click

from lmf.cli import flags
from lmf.cli.figures import figure_lines
from lmf.cli.inputs import read_sources, sources_of
from lmf.cli.output import print_notices, print_result
from lmf.cli.reading import reading_options
from lmf.data.split import split
from lmf.ingest.lists import read_lists
from lmf.ingest.options import ReadOptions
from lmf.ingest.reading import read_test_only
from lmf.ingest.source import Source
from lmf.metrics.scoring import Scoring
from lmf.metrics.top_k import TopK
from lmf.ranking.imported import import_lists
from lmf.study.evaluation import summary


@click.command()
@click.option(
    "--recommendations", required=True, metavar="FILE", help="User, item, and a rank or a score."
)
@click.option("--test", required=True, metavar="FILE", help="What the users went on to choose.")
@click.option("--train", metavar="FILE", help="What they had before. Coverage and novelty need it.")
@flags.scoring_flags
@flags.metrics_flag
@flags.json_flag
@reading_options
def score(
    recommendations: str,
    test: str,
    train: str | None,
    scoring: Scoring,
    keys: list[str],
    as_json: bool,
    options: ReadOptions,
    items: Source | None,
) -> None:
    """Score lists that another system made. The reading flags apply to --test and --train."""
    lists = read_lists(Source.of(recommendations))
    if train is None:
        reading = read_test_only(Source.of(test), options)
        print_notices(reading.summary["notices"])
    else:
        reading = read_sources(sources_of(train, items, test), options)
    rankings, notices = import_lists(lists, split(reading.data).fold("test"), scoring.k)
    print_notices(notices)
    figures = summary(TopK(rankings, scoring), keys)
    print_result(figures, figure_lines(figures), as_json)
