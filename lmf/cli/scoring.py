"""`lmf score`."""

import click

from lmf.cli import flags
from lmf.cli.figures import figure_lines
from lmf.cli.help_sections import SectionedCommand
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


@click.command(cls=SectionedCommand)
@click.argument("file", required=False)
@click.option(
    "--recommendations",
    required=True,
    metavar="FILE",
    help="The lists to evaluate. The columns are user, item, rank or score, and optionally window.",
)
@click.option(
    "--train", metavar="FILE", help="The training data. This is another way to give FILE."
)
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
    """Evaluate the recommendations of another system.

    They are evaluated on the same split of FILE that `lmf evaluate` makes, or on the --test file.
    Coverage and novelty need training data, so they have no value if you give only --test.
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
        raise InputError("There is no test data. Give a FILE to split, or a test file with --test.")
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
        warnings.append("These metrics cannot be fairly compared with those of a model.")
    if as_json:
        print_notices(fault.message for fault in faults)
    print_result(figures, [*warnings, *figure_lines(figures, folds, stage)], as_json)
