"""`lmf score`."""

import click

from lmf.cli import flags
from lmf.cli.figures import figure_lines
from lmf.cli.inputs import read_sources, rules_for, sources_of, split_with_notices
from lmf.cli.output import print_notices, print_result
from lmf.cli.reading import reading_options
from lmf.data.split import Stage, divide
from lmf.data.split_options import SplitOptions
from lmf.errors import InputError
from lmf.ingest.lists import read_lists
from lmf.ingest.options import ReadOptions
from lmf.ingest.reading import read_test_only
from lmf.ingest.source import Source
from lmf.metrics.scoring import Scoring
from lmf.metrics.top_k import TopK
from lmf.ranking.list_windows import checked_lists, has_validation_lists
from lmf.ranking.rankings import DEPTH
from lmf.study.evaluation import summary
from lmf.study.fairness import list_faults
from lmf.study.imports import facts_of_lists, rank_lists, require_known_items
from lmf.study.training import varied


@click.command()
@click.argument("file", required=False)
@click.option(
    "--recommendations",
    required=True,
    metavar="FILE",
    help="User, item, a rank or a score, and perhaps a window.",
)
@click.option("--train", metavar="FILE", help="The same as FILE.")
@flags.split_flags
@flags.validation_flag
@flags.variety_flag
@flags.rule_flags
@flags.scoring_flags
@flags.metrics_flag
@flags.json_flag
@reading_options
def score(
    file: str | None,
    recommendations: str,
    train: str | None,
    test: str | None,
    splitting: SplitOptions,
    validation: bool,
    variety: float | None,
    only_items: str | None,
    exclude_items: str | None,
    scoring: Scoring,
    keys: list[str],
    as_json: bool,
    options: ReadOptions,
    items: Source | None,
) -> None:
    """Score lists that another system made.

    They are judged on a split of FILE, as `lmf evaluate` makes it, or on the --test file. With
    --test alone there is no training data, which coverage and novelty need.
    """
    lists = read_lists(Source.of(recommendations))
    stage: Stage = "validation" if validation else "test"
    if file and train:
        raise InputError("FILE and --train name the same thing. Give just one.")
    if history := file or train:
        data = read_sources(sources_of(history, items, test, options.query), options).data
    elif options.query is not None:
        raise InputError("--query needs a database's address as FILE.")
    elif test:
        reading = read_test_only(Source.of(test), options)
        print_notices(reading.summary["notices"])
        data = reading.data
    else:
        raise InputError("Say what the users went on to choose: give FILE to split, or --test.")
    divided = divide(data, splitting) if test else split_with_notices(data, splitting, stage)
    divided = divided.with_rules(rules_for(data, only_items, exclude_items))
    lists, folds = checked_lists(lists, divided)[0], divided.folds(stage)
    if validation and "window" in lists and not has_validation_lists(lists, divided):
        raise InputError("The lists have no rows whose window is validation.")
    depth = max(scoring.k, DEPTH)
    results = [
        varied(rank_lists(lists, divided, stage, n, depth), variety or 0) for n in range(len(folds))
    ]
    require_known_items(lists, divided)
    print_notices(notice for result in results for notice in result.notices)
    faults = list_faults(facts_of_lists(lists, divided, stage), divided, scoring.k)
    figures = summary([TopK(result.rankings, scoring) for result in results], keys)
    figures["warnings"] = [fault.to_json() for fault in faults]
    warnings = [f"Warning: {fault.message}" for fault in faults]
    if any(fault.is_serious for fault in faults):
        warnings.append("These figures cannot be fairly compared with those of a model.")
    if as_json:
        print_notices(fault.message for fault in faults)
    print_result(figures, [*warnings, *figure_lines(figures, folds, stage)], as_json)
