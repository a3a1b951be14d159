"""`lmf tune`."""

from collections.abc import Iterator
from typing import Any

import click

from lmf.api.data import split
from lmf.api.studies import stored_study
from lmf.api.tuning import tune_and_test
from lmf.cli import flags
from lmf.cli.command import data_command
from lmf.cli.figures import figure_lines
from lmf.cli.output import print_result
from lmf.cli.reading import Reader
from lmf.data.split import Split
from lmf.metrics.registry import METRICS
from lmf.metrics.scoring import Scoring
from lmf.models.importing import named_model
from lmf.tuning.search import USUAL_TRIALS, Search, SearchPlan, require_budget


@data_command
@click.argument("file")
@click.option("--trials", type=int, help=f"The number of trials. Default: {USUAL_TRIALS}.")
@click.option(
    "--seconds",
    type=float,
    help="A time limit. With --trials too, the search stops at the first limit that it reaches.",
)
@click.option(
    "--goal", default="ndcg", show_default=True, metavar="METRIC", help="The metric to optimize."
)
@flags.paper_only_flag
@flags.model_flag
@flags.seed_flag
@flags.split_flags
@flags.scoring_flags
@flags.metrics_flag
@flags.workspace_flag
@flags.scheduler_flag
def tune(
    file: str,
    trials: int | None,
    seconds: float | None,
    goal: str,
    paper_only: bool,
    model: str,
    seed: int,
    test: str | None,
    splitting: dict[str, Any],
    scoring: Scoring,
    keys: list[str],
    workspace: str | None,
    scheduler: str | None,
    as_json: bool,
    reader: Reader,
) -> None:
    """Tune a model on FILE, and print the best trial's test metrics.

    The search for hyperparameters uses only the validation set.

    Finished trials are stored. If you stop the command and run it again, it continues from them.
    """
    plan = SearchPlan(named_model(model).name, goal, scoring, seed, paper_only=paper_only)
    require_budget(USUAL_TRIALS if trials is None else trials, seconds)
    parts = split(reader.read(file, test), **splitting)
    search = Search(stored_study(parts, workspace or True), plan)
    figures = tune_and_test(search, trials, seconds, keys, scheduler)
    print_result(figures, [*_search_lines(figures, parts), *figure_lines(figures, parts)], as_json)


def _search_lines(figures: dict[str, Any], parts: Split) -> Iterator[str]:
    metric, trials = METRICS[figures["goal"]].on(parts.data), figures["trials"]
    best = next(t for t in trials if t["params"] == figures["params"] and t["value"] is not None)
    yield (
        f"Validation {metric.title(figures['k'])}: {metric.format(best['value'])} for the best of "
        f"{len(trials)} trials, and {metric.format(trials[0]['value'])} for the defaults."
    )
    if shares := figures["importance"]:
        yield "Hyperparameter importance: " + ", ".join(
            f"{name} {share:.0%}" for name, share in shares.items()
        )
    yield ""
