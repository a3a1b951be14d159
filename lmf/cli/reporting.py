"""`lmf report`."""

import shlex
from dataclasses import asdict, replace

import click
import pandas as pd

from lmf.cli import flags
from lmf.cli.config import is_given
from lmf.cli.help_sections import SectionedCommand
from lmf.cli.inputs import open_study, writable
from lmf.cli.output import print_notices, print_result
from lmf.cli.reading import reading_options
from lmf.cluster.runner import runner_for
from lmf.data.split_options import SplitOptions
from lmf.errors import InputError, ModelError, require_choice
from lmf.handover import reproduce
from lmf.ingest.lists import read_lists
from lmf.ingest.options import ReadOptions
from lmf.ingest.source import Source
from lmf.metrics.scoring import Scoring
from lmf.models.base import Model
from lmf.models.ownership import chosen_params
from lmf.models.registry import FLOORS, stored_name
from lmf.ranking.rank import warm_up
from lmf.report import deciding, document
from lmf.report.brief import Brief
from lmf.study.comparison import Comparison
from lmf.study.kept_runs import varied_name
from lmf.study.naming import LONGEST_NAME
from lmf.study.runs import SAW_VALIDATION, Run
from lmf.study.study import Study
from lmf.study.verdict import best_on_validation
from lmf.tuning import baselines
from lmf.tuning.runner import Runner
from lmf.tuning.search import Search, SearchPlan, require_budget


@click.command(cls=SectionedCommand)
@click.argument("file")
@click.option(
    "--out", default="report.html", show_default=True, metavar="FILE", help="The file to write."
)
@click.option(
    "--goal",
    default=deciding.USUAL,
    show_default=True,
    metavar="METRIC",
    help="The metric that every model is tuned for. It also decides the verdict.",
)
@click.option(
    "--trials",
    default=baselines.TRIALS,
    show_default=True,
    help="The number of trials for each model.",
)
@click.option("--seconds", type=float, help="A time limit for all the searches together.")
@click.option(
    "--candidate",
    metavar="MODEL",
    help="The model that the verdict is about, such as lmf. Default: the --model if you give one, "
    "and otherwise the best model on validation.",
)
@click.option(
    "--recommendations",
    metavar="FILE",
    help="Another system's lists, to use as the baseline instead of popularity. That system must "
    "not have been trained on the test set.",
)
@click.option("--heading", default="", metavar="TEXT", help="The report's title.")
@click.option("--notes", default="", metavar="TEXT", help="Your own text, shown under the verdict.")
@flags.model_flags
@flags.split_flags
@flags.paper_only_flag
@flags.variety_flag
@flags.rule_flags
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
    seconds: float | None,
    candidate: str | None,
    recommendations: str | None,
    heading: str,
    notes: str,
    model: Model,
    test: str | None,
    splitting: SplitOptions,
    paper_only: bool,
    variety: float | None,
    only_items: str | None,
    exclude_items: str | None,
    scoring: Scoring,
    workspace: str | None,
    scheduler: str | None,
    as_json: bool,
    options: ReadOptions,
    items: Source | None,
) -> None:
    """Tune LMF and the baselines on FILE, and write an HTML report.

    The report compares the models on the test set, and recommends a decision. If you give --model
    hyperparameters, on the command line or in a recipe, it is evaluated with them and is not tuned.

    Finished trials are stored. If you stop the command and run it again, it continues from them.
    """
    items_file = click.get_current_context().params["items"]
    path = writable(out, file, test, recommendations, items_file, only_items, exclude_items)
    require_choice("The goal", goal, deciding.DECIDERS)
    plan = SearchPlan("lmf", goal, scoring, paper_only=paper_only)
    require_budget(trials, seconds)
    source = None if recommendations is None else Source.of(recommendations)
    lists = source and read_lists(source)
    study = open_study(file, options, items, test, splitting, workspace, only_items, exclude_items)
    has_settings = any(map(is_given, ("others", *reproduce.NAMED_SETTINGS)))
    has_model = (has_settings or is_given("model")) and stored_name(model) not in FLOORS
    if candidate is not None:
        models = [plan.model, *baselines.opponents(study), *[stored_name(model)] * has_model]
        require_choice("The candidate", candidate, dict.fromkeys(models))
    popularity = study.floors()[0]
    reference = popularity if lists is None else _imported(study, lists)
    given, failure = None, None
    try:
        given = _given(study, model, plan, None if has_settings else trials) if has_model else None
    except ModelError as error:
        failure, notes = error, f"{notes}\n\n{error} It is left out of this report.".strip()
    tuned = _tuned(study, plan, trials, seconds, scheduler)
    tuned = [*filter(None, [given]), *(run for run in tuned if not given or run.spec != given.spec)]
    eligible = [run for run in tuned if candidate in (None, run.spec.model)]
    chosen = given if given in eligible else best_on_validation(study, eligible, scoring, goal)
    if chosen is None:
        raise failure or InputError(
            f"The candidate, {candidate}, could not be fitted to this data."
        )
    if variety:
        name = varied_name(chosen, variety)
        chosen = study.runs.keep(chosen.spec.with_variety(variety), name, trials=chosen.trials)
        tuned.insert(0, chosen)
    runs = [*tuned, *([] if lists is None else [reference]), popularity]

    comparison = Comparison(study, runs, "test", scoring)
    deciding.look_at_test(comparison, goal)
    choice = ["--candidate", candidate] if candidate else []
    if given:
        named = ["--model", given.spec.model]
        choice += reproduce.model_arguments(given.spec) if has_settings else named
    choice += ["--variety", f"{variety:g}"] if variety else []
    choice += ["--paper-only"] * paper_only + (["--seconds", f"{seconds:g}"] if seconds else [])
    command = _command(study, plan, trials, source, choice)
    brief = Brief(comparison, chosen, reference, goal, heading, notes, command=command)
    made = document.compose(brief)
    document.save(made, path)
    _print(made, out, as_json)
    if failure:
        raise failure


def _given(study: Study, model: Model, plan: SearchPlan, trials: int | None) -> Run:
    """The run of the --model. It is tuned like the others, unless `trials` is None."""
    name = stored_name(model)
    warm_up()
    if trials and model.offers("search_space"):
        search = Search(study, replace(plan, model=name))
        return baselines.keep_winner(search, search.run(Runner(study), trials))
    spec = study.spec(name, chosen_params(model))
    study.compute(spec, study.live_stage)
    usual = spec.model_label if spec.is_own else f"{model.short_label or model.label} as given"
    return study.runs.keep(spec, study.runs.run_for(spec, usual[:LONGEST_NAME]).name)


def _imported(study: Study, lists: pd.DataFrame) -> Run:
    spec, notices = study.import_lists(lists, SAW_VALIDATION)
    print_notices(notices)
    return study.runs.keep(spec, study.runs.run_for(spec, "Production").name)


def _tuned(
    study: Study, plan: SearchPlan, trials: int, seconds: float | None, scheduler: str | None
) -> list[Run]:
    """A baseline that cannot run is left out. If LMF cannot, there is nothing to report."""
    with runner_for(study, scheduler) as runner:
        warm_up()
        tuned, refusals = baselines.tune_all(
            runner,
            plan.scoring,
            plan.goal,
            trials=trials,
            seconds=seconds,
            paper_only=plan.paper_only,
        )
    if not any(run.spec.model == plan.model for run in tuned):
        raise InputError(refusals[0])
    print_notices(refusals)
    return tuned


def _command(
    study: Study, plan: SearchPlan, trials: int, lists: Source | None, choice: list[str]
) -> str:
    """The command that repeats the report. It omits folders, which differ on other machines."""
    words = ["lmf", "report", *reproduce.data_arguments(study), "--out", "report.html"]
    words += ["--goal", plan.goal, "--trials", str(trials), *choice]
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
