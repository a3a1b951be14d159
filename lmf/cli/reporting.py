"""`lmf report`."""

from typing import Any

import click

from lmf.api.data import split
from lmf.api.evaluating import GivenLists
from lmf.api.reporting import Order, make_report
from lmf.cli import flags
from lmf.cli.command import data_command
from lmf.cli.config import is_given
from lmf.cli.output import command_began, print_notices, print_result, writable
from lmf.cli.reading import Reader
from lmf.errors import InputError
from lmf.handover.reproduce import NAMED_SETTINGS
from lmf.metrics.scoring import Scoring
from lmf.models.base import Model
from lmf.report import deciding, document
from lmf.tuning import baselines
from lmf.tuning.search import SearchPlan


@data_command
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
    type=int,
    help=f"The number of trials for each model. Default: {baselines.TRIALS}, and on large data "
    "fewer for the slow models.",
)
@click.option(
    "--seconds",
    type=float,
    help="A time limit for the whole command. Searches are cut short to keep to it.",
)
@click.option(
    "--candidate",
    metavar="MODEL",
    help="The model that the verdict is about, such as lmf. Default: the --model if you give one, "
    "and otherwise the best model on validation.",
)
@click.option(
    "--recommendations",
    metavar="FILE",
    help="Another system's lists, to use as the baseline instead of the best simple rule. That "
    "system must not have been trained on the test set.",
)
@flags.lists_flags
@click.option("--heading", default="", metavar="TEXT", help="The report's title.")
@click.option("--notes", default="", metavar="TEXT", help="Your own text, shown under the verdict.")
@flags.model_flags
@flags.split_flags
@flags.paper_only_flag
@flags.variety_flag
@flags.scoring_flags
@flags.workspace_flag
@flags.scheduler_flag
def report(
    file: str,
    out: str,
    goal: str,
    recommendations: str | None,
    lists_date: str | None,
    trust_lists: bool,
    model: Model,
    test: str | None,
    splitting: dict[str, Any],
    paper_only: bool,
    variety: float | None,
    scoring: Scoring,
    workspace: str | None,
    scheduler: str | None,
    as_json: bool,
    reader: Reader,
    **asked: Any,
) -> None:
    """Tune LMF and the baselines on FILE, and write an HTML report.

    The report compares the models on the test set, and recommends a decision. If you give --model
    hyperparameters, on the command line or in a recipe, it is evaluated with them and is not tuned.

    Finished trials are stored. If you stop the command and run it again, it continues from them.
    """
    path, has_settings = writable(out), any(map(is_given, ("others", *NAMED_SETTINGS)))
    lists = GivenLists.read(recommendations, lists_date, trust_lists) if recommendations else None
    if (lists_date or trust_lists) and not lists:
        raise InputError("--lists-date and --trust-lists describe lists. Add --recommendations.")
    order = Order(
        SearchPlan("lmf", goal, scoring, paper_only=paper_only),
        began=command_began(),
        model=model if has_settings or is_given("model") else None,
        has_settings=has_settings,
        variety=variety or 0,
        lists=lists,
        **asked,
    )
    parts = (lists.split_of if lists else split)(reader.read(file, test), **splitting)
    made, failure = make_report(order, parts, workspace or True, scheduler)
    document.save(made, path)
    if as_json:
        print_notices(made.verdict.doubts)
    print_result(made.to_json(), [*made.verdict.sentences, f"Wrote {out}."], as_json)
    if failure:
        raise failure
