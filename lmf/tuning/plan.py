"""How many trials each model gets when there is too little time for a full search of them all.

Work is in seconds at the usual rates of lmf.models.cost. This machine's pace turns it into time.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from lmf.data.split import Stage
from lmf.errors import InputError
from lmf.models.base import Model
from lmf.models.budget import machine_pace, run_seconds
from lmf.models.cost import Size
from lmf.models.registry import SIMPLE_RULES, SLIDER_MODEL, label_of, make_model
from lmf.runtime.control import active_seconds
from lmf.runtime.files import StorageError
from lmf.runtime.parallel import thread_count
from lmf.runtime.time_left import Schedule
from lmf.study.runs import Run, Spec
from lmf.study.study import Study
from lmf.tuning.baselines import TRIALS, keep_winner, opponents
from lmf.tuning.runner import Runner
from lmf.tuning.search import Search, SearchPlan, Trial

# With no budget, the plan is made for this many cores, so that it is the same on every machine.
USUAL_CORES = 2
# It allows the work of this many runs of LMF on each test window, and never less than LEAST_WORK.
LMF_RUNS, LEAST_WINDOWS, LEAST_WORK = 9, 3, 120
# Item-KNN and EASE are the usual winners, and LMF already stands for the models with factors.
LAST_TO_JOIN = ("als", "bpr")
# The second trial is a model's own guess at better settings, which often gains the most.
FIRST_TRIALS = 2
# The work of a report's metrics, tests and charts: a fixed part, and a part for each test list.
WRITING, WRITING_PER_LIST = 2.0, 6e-5
# A budget of seconds is planned up to this share, since the estimates are rough.
PLANNED_SHARE = 0.9


@dataclass(frozen=True)
class Work:
    """One model's. Each list has a value for each trial."""

    trials: Sequence[float]
    tests: Sequence[float]
    """Evaluating the winner on test, if the search ends with this trial."""

    def searching(self, count: int) -> float:
        return sum(self.trials[:count])

    def whole(self, count: int) -> float:
        return self.searching(count) + self.tests[count - 1] if count else 0.0


def allot(works: Mapping[str, Work], required: Collection[str], allowed: float) -> dict[str, int]:
    """Each model's trials. The required models get one, whatever it costs.

    The strongest models get their first trials, and then the simple rules get all of theirs, since
    one of them is the run to beat. After that, the models take turns while the work allows it.
    """

    def urgency(turn: tuple[int, str]) -> tuple[bool, bool, int]:
        count, model = turn
        is_first = count <= FIRST_TRIALS and model not in LAST_TO_JOIN
        return not is_first, not is_first and model not in SIMPLE_RULES, count

    counts = {model: int(model in required) for model in works}
    left = allowed - sum(works[model].whole(count) for model, count in counts.items())
    turns = [(n + 1, model) for model, work in works.items() for n in range(len(work.trials))]
    for count, model in sorted(turns, key=urgency):
        extra = works[model].whole(count) - works[model].whole(count - 1)
        if counts[model] == count - 1 and extra <= max(left, 0):
            counts[model], left = count, left - extra
    return counts


def usual_trials(study: Study, chosen: Sequence[str] = ()) -> dict[str, int]:
    """The plan when no budget is given. It depends only on the size of the data."""
    models, tests = _models(study, chosen), study.folds("test")
    works = {model: _work(study, model, TRIALS, USUAL_CORES) for model in models}
    one_run = run_seconds(make_model(SLIDER_MODEL), tests, USUAL_CORES) / len(tests)
    allowed = max(LMF_RUNS * max(len(tests), LEAST_WINDOWS) * one_run, LEAST_WORK)
    return allot(works, _required(models, chosen), allowed)


def stored_cuts(study: Study) -> dict[str, int]:
    """After baselines were tuned: the models that the usual plan cuts, unless they got more."""
    kept = study.runs.kept()
    if not any(run.trials and run.spec.is_baseline for run in kept):
        return {}
    most = {
        model: max((run.trials for run in kept if run.spec.model == model), default=0)
        for model, planned in usual_trials(study).items()
        if planned < TRIALS
    }
    return {model: count for model, count in most.items() if count < TRIALS}


@dataclass
class Tuned:
    winners: list[Run] = field(default_factory=list)
    errors: dict[str, InputError] = field(default_factory=dict)
    """By model, why it could not run on this data."""
    cuts: dict[str, int] = field(default_factory=dict)

    @property
    def refusals(self) -> dict[str, str]:
        return {name: f"{label_of(name)} was left out. {why}" for name, why in self.errors.items()}


class Plan:
    """The searches of LMF and every baseline, and the report that may follow them."""

    def __init__(
        self,
        study: Study,
        aim: SearchPlan,
        trials: int | None = None,
        deadline: float | None = None,
        chosen: Sequence[str] = (),
        reported: Sequence[Spec] | None = None,
    ) -> None:
        """`chosen` models are never left out. `deadline` is a time of `active_seconds`.

        `reported` are the untuned runs of the report. Without it, only the searches are timed.
        """
        self._study, self._limit, self._deadline = study, trials or TRIALS, deadline
        models, self._has_report = _models(study, chosen), reported is not None
        baseline_aim = replace(aim, paper_only=False)
        self._searches = {
            name: Search(
                study, replace(baseline_aim if make_model(name).is_baseline else aim, model=name)
            )
            for name in models
        }
        self._works = {model: self._work_left(model) for model in models}
        self._required, self._waiting = _required(models, chosen), models
        self.writing = WRITING + WRITING_PER_LIST * sum(
            len(fold.audience) for fold in study.folds("test")
        )
        self._untuned = reported or ()
        is_usual = trials is None and deadline is None
        self.counts = (
            usual_trials(study, chosen) if is_usual else dict.fromkeys(models, self._limit)
        )
        self._share_out(pace := machine_pace())
        self.schedule = Schedule(pace, trust=0.1 * self.work_left() + 1)

    def work_left(self, counts: Mapping[str, int] | None = None) -> float:
        pairs = [(self._works[model], count) for model, count in (counts or self.counts).items()]
        if not self._has_report:
            return sum(work.searching(count) for work, count in pairs)
        stages: tuple[Stage, ...] = (self._study.live_stage, "test")
        untuned = sum(self._study.seconds_left(spec, s) for spec in self._untuned for s in stages)
        return untuned + self.writing + sum(work.whole(count) for work, count in pairs)

    @property
    def least_seconds(self) -> float:
        """The time for one trial of each model that cannot be left out, and for the report."""
        return self.schedule.pace * self.work_left(dict.fromkeys(self._required, 1))

    @property
    def cuts(self) -> dict[str, int]:
        """The trials of each model that gets fewer for lack of time. With 0 it is left out."""
        return {model: count for model, count in self.counts.items() if count < self._limit}

    def tune(self, runner: Runner) -> Tuned:
        """Keep each model's winner."""
        tuned = Tuned()
        # With a deadline, the first trials show the real pace before the other trials are planned.
        for is_last in (True,) if self._deadline is None else (False, True):
            for model in list(self._waiting):
                try:
                    trials = self._search(runner, model, self._limit if is_last else 1)
                    if is_last and trials:
                        tuned.winners.append(keep_winner(self._searches[model], trials))
                except StorageError:
                    raise
                except InputError as error:
                    trials, tuned.errors[model] = [], error
                if is_last or model in tuned.errors:
                    self.counts[model] = len(trials)
                    self._waiting.remove(model)
            # The models that still fit keep their places, or later trials could crowd them out.
            self._share_out(self.schedule.pace)
            self._required = [model for model in self._waiting if self.counts[model]]
        tuned.cuts = {model: n for model, n in self.cuts.items() if model not in tuned.errors}
        return tuned

    def _search(self, runner: Runner, model: str, most: int) -> list[Trial]:
        self._share_out(self.schedule.pace)
        work, count, trials = self._works[model], min(self.counts[model], most), []
        later = self.work_left() - work.searching(count)
        self.schedule.begin(work.searching(count), later)
        try:
            if count:
                trials = self._searches[model].run(runner, count, self._seconds_before(later))
        finally:
            self.schedule.end(work.searching(len(trials)))
        self._works[model] = self._work_left(model)
        return trials

    def _share_out(self, pace: float) -> None:
        """With a deadline, plan again for the models whose searches have not ended."""
        if self._deadline is not None:
            self.counts |= dict.fromkeys(self._waiting, 0)
            allowed = PLANNED_SHARE * (self._deadline - active_seconds()) / pace - self.work_left()
            self.counts |= allot(
                {m: self._works[m] for m in self._waiting}, self._required, allowed
            )

    def _seconds_before(self, later: float) -> float | None:
        if self._deadline is None:
            return None
        return max(self._deadline - active_seconds() - self.schedule.pace * later, 1e-6)

    def _work_left(self, model: str) -> Work:
        """Stored trials and test results cost nothing."""
        search, work = self._searches[model], _work(self._study, model, self._limit, thread_count())
        stored = search.trials()[: self._limit]
        winners = [search.best(stored[: count + 1]) for count in range(len(stored))]
        tests = [self._study.seconds_left(search.spec(w), "test") if w else 0.0 for w in winners]
        return Work(
            [*[0.0] * len(stored), *work.trials[len(stored) :]],
            [*tests, *work.tests[len(stored) :]],
        )


def _models(study: Study, chosen: Sequence[str]) -> list[str]:
    usual = [SLIDER_MODEL, *opponents(study)]
    return [*(model for model in dict.fromkeys(chosen) if model not in usual), *usual]


def _required(models: Sequence[str], chosen: Sequence[str]) -> list[str]:
    return [model for model in models if model in (*chosen, SLIDER_MODEL, *SIMPLE_RULES)]


def _work(study: Study, name: str, limit: int, threads: int) -> Work:
    """A search starts at the defaults, then tries many factors, and later anything between."""
    model, fold = make_model(name), study.fold(study.live_stage)
    try:
        model.check_size(Size.of(fold.train))
    except InputError:  # Its search is refused at once.
        return Work([0.0] * limit, [0.0] * limit)
    factors = model.promising_draw().get("factors")
    both: list[Model] = [model, model.with_params(factors=factors) if factors else model]
    first, second = (run_seconds(one, [fold], threads, validating=True) for one in both)
    least, most = (run_seconds(one, study.folds("test"), threads) for one in both)
    trials = [first, second, *[(first + second) / 2] * limit]
    return Work(trials[:limit], [least, *[most] * (limit - 1)])
