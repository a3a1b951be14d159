"""`lmf tune`."""

from collections.abc import Iterator
from typing import Any

import click

from lmf.cli import flags
from lmf.cli.figures import figure_lines
from lmf.cli.help_sections import SectionedCommand
from lmf.cli.inputs import open_study
from lmf.cli.output import print_result
from lmf.cli.reading import reading_options
from lmf.cluster.runner import runner_for
from lmf.data.split_options import SplitOptions
from lmf.ingest.options import ReadOptions
from lmf.ingest.source import Source
from lmf.metrics.registry import FOLD_IN, METRICS
from lmf.metrics.scoring import Scoring
from lmf.models.importing import named_model
from lmf.ranking.rank import warm_up
from lmf.runtime.control import progress
from lmf.study.evaluation import about_fit, summary
from lmf.tuning.baselines import keep_winner
from lmf.tuning.search import USUAL_TRIALS, Search, SearchPlan, require_budget


@click.command(cls=SectionedCommand)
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
@click.option("--growing-lambda", is_flag=True, hidden=True)  # Every search tries it now.
@flags.paper_only_flag
@flags.model_flag
@flags.seed_flag
@flags.split_flags
@flags.rule_flags
@flags.scoring_flags
@flags.metrics_flag
@flags.workspace_flag
@flags.scheduler_flag
@flags.json_flag
@reading_options
def tune(
    file: str,
    trials: int | None,
    seconds: float | None,
    goal: str,
    growing_lambda: bool,
    paper_only: bool,
    model: str,
    seed: int,
    test: str | None,
    splitting: SplitOptions,
    only_items: str | None,
    exclude_items: str | None,
    scoring: Scoring,
    keys: list[str],
    workspace: str | None,
    scheduler: str | None,
    as_json: bool,
    options: ReadOptions,
    items: Source | None,
) -> None:
    """Tune a model on FILE, and print the best trial's test metrics.

    The search for hyperparameters uses only the validation set.

    Finished trials are stored. If you stop the command and run it again, it continues from them.
    """
    trials = USUAL_TRIALS if trials is None and seconds is None else trials
    model = named_model(model).name
    plan = SearchPlan(
        model, goal, scoring, seed, growing_lambda=growing_lambda, paper_only=paper_only
    )
    require_budget(trials, seconds)
    study = open_study(file, options, items, test, splitting, workspace, only_items, exclude_items)
    search = Search(study, plan)
    with runner_for(study, scheduler) as runner:
        warm_up()
        done = search.run(runner, trials, seconds)
    winner = keep_winner(search, done).spec
    progress("Refitting the best trial for the test set")
    results = study.results(winner, "test")
    if any(METRICS[key].needs == FOLD_IN for key in keys):
        study.compute_reactions(winner, "test", keys)
    figures = {
        **about_fit(model, winner.params, results),
        **summary(study.top_ks(winner, "test", scoring), keys),
        "goal": goal,
        "trials": [{"params": t.params, "state": t.state, "value": t.value} for t in done],
        "importance": search.importance(done),
    }
    print_result(
        figures, [*_search_lines(figures), *figure_lines(figures, study.folds("test"))], as_json
    )


def _search_lines(figures: dict[str, Any]) -> Iterator[str]:
    metric, trials = METRICS[figures["goal"]], figures["trials"]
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
