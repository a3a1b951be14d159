"""From a split to a whole report, with every model tuned alike."""

import math
import shlex
from contextlib import suppress
from dataclasses import dataclass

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
from lmf.report.doubts import cut_words
from lmf.runtime.control import active_seconds
from lmf.runtime.time_left import duration_words
from lmf.study.comparison import Comparison
from lmf.study.decision import best_on_validation, choose_pair
from lmf.study.kept_runs import varied_name
from lmf.study.naming import LONGEST_NAME
from lmf.study.runs import Run
from lmf.study.study import Study
from lmf.tuning import baselines
from lmf.tuning.plan import Plan, Tuned
from lmf.tuning.search import SearchPlan, require_budget

# The budget that a refusal suggests is this much larger, so that it is not refused again.
SPARE = 1.2


@dataclass
class Order:
    """What a report is asked to compare. A mistake in it is found before the data is read."""

    plan: SearchPlan
    trials: int | None
    seconds: float | None
    began: float
    """When the command started, as a time of `active_seconds`. The budget counts from there."""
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
        require_budget(baselines.TRIALS if self.trials is None else self.trials, self.seconds)
        if self.model and stored_name(self.model) in FLOORS:  # They are in every report.
            self.model = None

    @property
    def tuned_model(self) -> str:
        """The name of that model if it is to be tuned, and otherwise empty."""
        is_tuned = self.model and not self.has_settings and self.model.offers("search_space")
        return stored_name(self.model) if self.model and is_tuned else ""


def make_report(
    order: Order, split: Split, workspace: str | bool, scheduler: str | None
) -> tuple[Report, ModelError | None]:
    """Also returns the failure of a user's model, which the report then leaves out."""
    study, aim = stored_study(split, workspace), order.plan
    own = [stored_name(order.model)] if order.model else []
    if order.candidate is not None:
        models = dict.fromkeys([aim.model, *baselines.opponents(study), *own])
        require_choice("The candidate", order.candidate, models)
    imported = [] if order.lists is None else [_imported(study, order.lists)]
    warm_up()
    plan = _planned(study, order)
    with plan.schedule.shown():
        tuned, given, failure = _fitted(study, order, plan, scheduler)
        others = [run for run in tuned.winners if not given or run.spec != given.spec]
        chosen, fitted = given, [*filter(None, [given]), *others]
        if order.candidate and not (given and given.spec.model == order.candidate):
            eligible = [run for run in fitted if run.spec.model == order.candidate]
            if not (chosen := best_on_validation(study, eligible, aim.scoring, aim.goal)):
                unfit = f"The candidate, {order.candidate}, could not be fitted to this data."
                raise failure or InputError(unfit)
        runs = [*fitted, *imported, *study.simple_rules(fitted)]
        chosen, reference = choose_pair(study, runs, aim.scoring, aim.goal, chosen)
        if order.variety:
            spec, name = chosen.spec.with_variety(order.variety), varied_name(chosen, order.variety)
            runs.insert(0, chosen := study.runs.keep(spec, name, trials=chosen.trials))
        comparison = Comparison(study, runs, "test", aim.scoring)
        deciding.look_at_test(comparison, aim.goal)
        left_out = f"{failure} It is left out of this report." if failure else ""
        brief = Brief(
            comparison,
            chosen,
            reference,
            aim.goal,
            order.heading,
            "\n\n".join(filter(None, [order.notes, left_out])),
            command=_command(study, order, given),
            cuts=tuned.cuts,
            refusals=tuned.refusals,
        )
        plan.schedule.begin(comparison.seconds_left(), plan.writing)
        brief.finish()
        plan.schedule.begin(plan.writing, 0)
        return compose(brief), failure


def _planned(study: Study, order: Order) -> Plan:
    """Says how long the report will take, or refuses a budget that is too small."""
    chosen, untuned = (
        [*filter(None, [order.tuned_model, order.candidate])],
        [study.floors()[0].spec],
    )
    if order.model and not order.tuned_model:
        with suppress(ModelError):  # It fails again when it is fitted, and the report says so.
            untuned.append(study.spec(stored_name(order.model), chosen_params(order.model)))
        chosen = [name for name in chosen if name != stored_name(order.model)]
    deadline = order.seconds and order.began + order.seconds
    plan = Plan(study, order.plan, order.trials, deadline, chosen, untuned)
    spent = active_seconds() - order.began
    if order.seconds and (needed := spent + plan.least_seconds) > order.seconds:
        raise InputError(
            f"A budget of {order.seconds:g} seconds is too small for this data. The simple rules "
            f"and one run of LMF need about {needed:.0f} seconds, so give --seconds "
            f"{math.ceil(SPARE * needed)} or more."
        )
    expected = duration_words(spent + plan.schedule.pace * plan.work_left())
    warn([f"The report will take about {expected} in all. {cut_words(plan.cuts)}".strip()])
    return plan


def _fitted(
    study: Study, order: Order, plan: Plan, scheduler: str | None
) -> tuple[Tuned, Run | None, ModelError | None]:
    """Also the run of the model that the user named, or its failure.

    A baseline that cannot run is left out. If LMF cannot, there is nothing to report.
    """
    given, failure = None, None
    try:
        given = (
            _as_given(study, order.model, plan) if order.model and not order.tuned_model else None
        )
    except ModelError as error:
        failure = error
    with runner_for(study, scheduler) as runner:
        tuned = plan.tune(runner)
    if refusal := tuned.errors.pop(order.tuned_model, None):
        if not isinstance(refusal, ModelError):
            raise refusal
        failure = refusal
    if order.plan.model in tuned.errors:
        raise InputError(tuned.refusals[order.plan.model])
    winners = {run.spec.model: run for run in tuned.winners}
    return tuned, winners.get(order.tuned_model, given), failure


def _as_given(study: Study, model: Model, plan: Plan) -> Run:
    spec = study.spec(stored_name(model), chosen_params(model))
    work = study.seconds_left(spec, study.live_stage)
    plan.schedule.begin(work, plan.work_left() - work)
    study.compute(spec, study.live_stage)
    usual = spec.model_label if spec.is_own else f"{model.short_label or model.label} as given"
    return study.runs.keep(spec, study.runs.run_for(spec, usual[:LONGEST_NAME]).name)


def _imported(study: Study, lists: GivenLists) -> Run:
    spec = lists.imported(study, "test")
    return study.runs.keep(spec, study.runs.run_for(spec, "Production").name)


def _command(study: Study, order: Order, given: Run | None) -> str:
    """The command that repeats the report. It omits folders, which differ on other machines."""
    words = ["lmf", "report", *reproduce.data_arguments(study), "--out", "report.html"]
    words += ["--goal", order.plan.goal]
    words += ["--trials", str(order.trials)] if order.trials else []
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
