"""`lmf report`."""

import shlex
from dataclasses import asdict

import click
import pandas as pd

from lmf.cli import flags
from lmf.cli.inputs import open_study, writable
from lmf.cli.output import print_notices, print_result
from lmf.cli.reading import reading_options
from lmf.cluster.runner import runner_for
from lmf.data.split_options import SplitOptions
from lmf.errors import InputError, require_choice
from lmf.ingest.lists import read_lists
from lmf.ingest.options import ReadOptions
from lmf.ingest.source import Source
from lmf.metrics.scoring import Scoring
from lmf.ranking.rank import warm_up
from lmf.report import deciding, document
from lmf.report.brief import Brief
from lmf.study import reproduce
from lmf.study.comparison import Comparison
from lmf.study.runs import SAW_VALIDATION, Run
from lmf.study.study import Study
from lmf.study.verdict import best_on_validation
from lmf.tuning import baselines
from lmf.tuning.search import Search, SearchPlan, require_budget


@click.command()
@click.argument("file")
@click.option("--out", required=True, metavar="FILE", help="The HTML file to write.")
@click.option(
    "--goal",
    default=deciding.USUAL,
    show_default=True,
    metavar="METRIC",
    help="What every model is tuned for, and what decides the verdict.",
)
@click.option("--trials", default=baselines.TRIALS, show_default=True, help="For each model.")
@click.option(
    "--candidate",
    metavar="MODEL",
    help="The model to judge, such as lmf. By default, the best one on validation.",
)
@click.option(
    "--recommendations",
    metavar="FILE",
    help="Another system's lists, to beat instead of popularity. It must not have seen test.",
)
@click.option("--heading", default="", metavar="TEXT", help="The report's title.")
@click.option("--notes", default="", metavar="TEXT", help="Shown under the verdict.")
@flags.split_flags
@flags.scoring_flags
@flags.workspace_flag
@flags.scheduler_flag
@flags.json_flag
@reading_options
def report(
    file: str,
    out: str,
    goal: str,
    trials: int,
    candidate: str | None,
    recommendations: str | None,
    heading: str,
    notes: str,
    test: str | None,
    splitting: SplitOptions,
    scoring: Scoring,
    workspace: str | None,
    scheduler: str | None,
    as_json: bool,
    options: ReadOptions,
    items: Source | None,
) -> None:
    """Tune LMF and the baselines on FILE, and write what to do as one HTML file.

    Finished trials are kept, so the same command goes on from where it was stopped.
    """
    items_file = click.get_current_context().params["items"]
    path = writable(out, file, test, recommendations, items_file)
    require_choice("The goal", goal, deciding.DECIDERS)
    plan = SearchPlan("lmf", goal, scoring)
    require_budget(trials, None)
    source = None if recommendations is None else Source.of(recommendations)
    lists = source and read_lists(source)
    study = open_study(file, options, items, test, splitting, workspace)
    if candidate is not None:
        require_choice("The candidate", candidate, [plan.model, *baselines.opponents(study)])
    popularity = study.floors()[0]
    reference = popularity if lists is None else _imported(study, lists)
    tuned = _tuned(study, plan, trials, scheduler)
    chosen = best_on_validation(
        study, [run for run in tuned if candidate in (None, run.spec.model)], scoring, goal
    )
    if chosen is None:
        raise InputError(f"The candidate, {candidate}, could not be fitted to this data.")
    runs = [*tuned, *([] if lists is None else [reference]), popularity]

    comparison = Comparison(study, runs, "test", scoring)
    deciding.look_at_test(comparison, goal)
    command = _command(study, plan, trials, source, candidate)
    brief = Brief(comparison, chosen, reference, goal, heading, notes, command=command)
    made = document.compose(brief)
    document.save(made, path)
    _print(made, out, as_json)


def _imported(study: Study, lists: pd.DataFrame) -> Run:
    spec, notices = study.import_lists(lists, SAW_VALIDATION)
    print_notices(notices)
    return study.runs.keep(spec, study.runs.run_for(spec, "Production").name)


def _tuned(study: Study, plan: SearchPlan, trials: int, scheduler: str | None) -> list[Run]:
    """A baseline that cannot run is left out. If LMF cannot, there is nothing to report."""
    with runner_for(study, scheduler) as runner:
        warm_up()
        search = Search(study, plan)
        tuned = baselines.keep_winner(search, search.run(runner, trials))
        opponents, refusals = baselines.tune_all(
            runner, plan.scoring, plan.goal, baselines.opponents(study), trials
        )
    print_notices(refusals)
    return [tuned, *opponents]


def _command(
    study: Study, plan: SearchPlan, trials: int, lists: Source | None, candidate: str | None
) -> str:
    """With files' names alone, since the report travels and their folders do not."""
    words = ["lmf", "report", *reproduce.data_arguments(study), "--out", "report.html"]
    words += ["--goal", plan.goal, "--trials", str(trials)]
    words += ["--candidate", candidate] if candidate else []
    words += ["--recommendations", lists.name] if lists else []
    return shlex.join([*words, *reproduce.scoring_arguments(plan.scoring)])


def _print(made: document.Report, out: str, as_json: bool) -> None:
    brief, verdict = made.brief, made.verdict
    if as_json:
        print_notices(verdict.doubts)
    runs = brief.comparison.runs
    result = {
        "decision": verdict.decision,
        "verdict": verdict.outcome,
        "goal": brief.key,
        "k": brief.k,
        "candidate": brief.candidate.name,
        "reference": brief.reference.name,
        "runs": {run.name: brief.comparison.measured(run, brief.key).value for run in runs},
        "warnings": [str(doubt) for doubt in verdict.doubts],
        "live_test": verdict.live_test and asdict(verdict.live_test),
    }
    print_result(result, [*verdict.sentences, f"Wrote {out}."], as_json)
