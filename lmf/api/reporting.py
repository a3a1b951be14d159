"""From a split to a whole report, with every model tuned alike."""

import shlex
from dataclasses import dataclass, replace

from lmf.api.evaluating import GivenLists
from lmf.api.feedback import warn
from lmf.api.studies import stored_study
from lmf.cluster.runner import runner_for
from lmf.data.split import Split
from lmf.errors import InputError, ModelError, require_choice
from lmf.handover import reproduce
from lmf.models.base import Model
from lmf.models.ownership import chosen_params
from lmf.models.registry import FLOORS, stored_name
from lmf.ranking.rank import warm_up
from lmf.report import deciding
from lmf.report.brief import Brief
from lmf.report.document import Report, compose
from lmf.study.comparison import Comparison
from lmf.study.decision import best_on_validation, choose_pair
from lmf.study.kept_runs import varied_name
from lmf.study.naming import LONGEST_NAME
from lmf.study.runs import Run
from lmf.study.study import Study
from lmf.tuning import baselines
from lmf.tuning.runner import Runner
from lmf.tuning.search import Search, SearchPlan, require_budget


@dataclass
class Order:
    """What a report is asked to compare. A mistake in it is found before the data is read."""

    plan: SearchPlan
    trials: int
    seconds: float | None
    model: Model | None
    """One that the user named. It is the candidate by default."""
    has_settings: bool
    """Whether that model is evaluated as it is, and not tuned."""
    candidate: str | None
    variety: float
    lists: GivenLists | None
    heading: str
    notes: str

    def __post_init__(self) -> None:
        require_choice("The goal", self.plan.goal, deciding.DECIDERS)
        require_budget(self.trials, self.seconds)
        if self.model and stored_name(self.model) in FLOORS:  # They are in every report.
            self.model = None


def make_report(
    order: Order, split: Split, workspace: str | bool, scheduler: str | None
) -> tuple[Report, ModelError | None]:
    """Also returns the failure of a user's model, which the report then leaves out."""
    study, plan, notes = stored_study(split, workspace), order.plan, order.notes
    if order.candidate is not None:
        own = [stored_name(order.model)] if order.model else []
        models = dict.fromkeys([plan.model, *baselines.opponents(study), *own])
        require_choice("The candidate", order.candidate, models)
    imported = [] if order.lists is None else [_imported(study, order.lists)]
    warm_up()
    given, failure = None, None
    try:
        given = _given(study, order, order.model) if order.model else None
    except ModelError as error:
        failure, notes = error, f"{notes}\n\n{error} It is left out of this report.".strip()
    tuned = [*filter(None, [given]), *_tuned(study, order, scheduler, besides=given)]
    chosen = given
    if order.candidate and not (given and given.spec.model == order.candidate):
        eligible = [run for run in tuned if run.spec.model == order.candidate]
        if not (chosen := best_on_validation(study, eligible, plan.scoring, plan.goal)):
            unfit = f"The candidate, {order.candidate}, could not be fitted to this data."
            raise failure or InputError(unfit)
    runs = [*tuned, *imported, *study.simple_rules(tuned)]
    chosen, reference = choose_pair(study, runs, plan.scoring, plan.goal, chosen)
    if order.variety:
        spec, name = chosen.spec.with_variety(order.variety), varied_name(chosen, order.variety)
        runs.insert(0, chosen := study.runs.keep(spec, name, trials=chosen.trials))
    comparison, command = (
        Comparison(study, runs, "test", plan.scoring),
        _command(study, order, given),
    )
    deciding.look_at_test(comparison, plan.goal)
    brief = Brief(comparison, chosen, reference, plan.goal, order.heading, notes, command=command)
    return compose(brief), failure


def _given(study: Study, order: Order, model: Model) -> Run:
    name = stored_name(model)
    if not order.has_settings and model.offers("search_space"):
        search = Search(study, replace(order.plan, model=name))
        return baselines.keep_winner(search, search.run(Runner(study), order.trials))
    spec = study.spec(name, chosen_params(model))
    study.compute(spec, study.live_stage)
    usual = spec.model_label if spec.is_own else f"{model.short_label or model.label} as given"
    return study.runs.keep(spec, study.runs.run_for(spec, usual[:LONGEST_NAME]).name)


def _imported(study: Study, lists: GivenLists) -> Run:
    spec = lists.imported(study, "test")
    return study.runs.keep(spec, study.runs.run_for(spec, "Production").name)


def _tuned(study: Study, order: Order, scheduler: str | None, besides: Run | None) -> list[Run]:
    """A baseline that cannot run is left out. If LMF cannot, there is nothing to report."""
    plan = order.plan
    with runner_for(study, scheduler) as runner:
        tuned, refusals = baselines.tune_all(
            runner,
            plan.scoring,
            plan.goal,
            trials=order.trials,
            seconds=order.seconds,
            paper_only=plan.paper_only,
        )
    if not any(run.spec.model == plan.model for run in tuned):
        raise InputError(refusals[0])
    warn(refusals)
    return [run for run in tuned if not besides or run.spec != besides.spec]


def _command(study: Study, order: Order, given: Run | None) -> str:
    """The command that repeats the report. It omits folders, which differ on other machines."""
    words = ["lmf", "report", *reproduce.data_arguments(study), "--out", "report.html"]
    words += ["--goal", order.plan.goal, "--trials", str(order.trials)]
    words += ["--candidate", order.candidate] if order.candidate else []
    if given:
        named = ["--model", given.spec.model]
        words += reproduce.model_arguments(given.spec) if order.has_settings else named
    words += ["--variety", f"{order.variety:g}"] if order.variety else []
    words += ["--paper-only"] * order.plan.paper_only
    words += ["--seconds", f"{order.seconds:g}"] if order.seconds else []
    if lists := order.lists:
        words += ["--recommendations", lists.name, *["--trust-lists"] * lists.is_trusted]
        words += ["--lists-date", lists.day] if lists.day else []
    return shlex.join([*words, *reproduce.scoring_arguments(order.plan.scoring)])
