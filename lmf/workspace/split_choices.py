"""Changing one thing about a study's split, and the question whether repeats count."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from lmf.data.calendar import DAY, day_of, midnight
from lmf.data.default_split import MANY_REPEATS, why_unsupported
from lmf.data.fold_facts import repeat_share
from lmf.data.split_options import BACKTEST, SplitOptions
from lmf.data.windows import periods, with_calendar
from lmf.errors import InputError, without_flag
from lmf.metrics.scoring import Scoring
from lmf.ranking.list_windows import split_for
from lmf.runtime.cache import Cache
from lmf.study.fairness import run_faults
from lmf.study.naming import checked_name, free_name
from lmf.study.runs import IMPORTED, Run
from lmf.workspace.choices import with_changes
from lmf.workspace.loading import put_on_show, with_placement, with_split
from lmf.workspace.stored_study import StoredStudy, carry_runs, carry_sliders

# In a longer log, finding the baskets takes seconds. That waits until a placement is chosen.
MOST_ROWS_TO_CHECK = 10**6
_UNSUPPORTED: Cache[str, dict[str, str]] = Cache(1, lambda _: 2000)


def unsupported_placements(study: StoredStudy) -> dict[str, str]:
    """Each with its cause."""

    def find() -> dict[str, str]:
        is_quick = (
            max(len(study.data), study.dataset.summary["funnel"]["rows"]) <= MOST_ROWS_TO_CHECK
        )
        causes = why_unsupported(study.data) if is_quick else {}
        return {placement: without_flag(cause.message) for placement, cause in causes.items()}

    return _UNSUPPORTED.get_or_make(study.dataset.id, find)


def change_split(study: StoredStudy, name: str, value: Any) -> None:
    """Select the split that has this one option changed. If it is refused, nothing changes."""
    if name == "repeats":
        set_repeats(study, value)
    elif name == "placement":
        put_on_show(with_placement(study, value))
    elif name == "method":
        put_on_show(_with_method(study, value))
    else:
        put_on_show(with_split(study, _changed(study, name, value)))


def set_repeats(study: StoredStudy, rule: str) -> None:
    """Imported lists come along if the training rows stay the same."""
    stays = study.options.by_rows or study.options.has_cases
    options = study.options if stays else SplitOptions(BACKTEST)
    changed = with_split(study, replace(options, repeats=rule))
    if stays:
        _carry_lists(study, changed, study.runs.kept())
    put_on_show(changed)
    study.dataset_choices.repeats_for(options.placement).set(rule)


def keep_lists(study: StoredStudy, lists: pd.DataFrame, trained_on: str, name: str) -> Run:
    """As Compare's run to beat. Default windows move to fit their date.

    Unfair lists of the same name give it up, and are left out.
    """
    usual = replace(study.options, cut=None, horizon=None, windows=None)
    is_default = study.method == BACKTEST and with_calendar(study.data.log, usual) == study.options
    moved = split_for(lists, replace(study.split, asked=usual)) if is_default else study.split
    target = StoredStudy.of(study.workspace, study.dataset.id, moved)
    name = checked_name(name)
    unfair = unfair_namesake(study, name)
    run = target.runs.keep_new(target.import_lists(lists, trained_on)[0], name)
    if unfair and unfair.spec != run.spec:
        study.runs.keep(unfair.spec, free_name(name, (), " (unfair)"))
        leave_out(study, unfair)
        run = target.runs.keep(run.spec, name)
    target.choices.reference.set(run.spec.id)
    if target.id != study.id:
        _move(study, target)
    # The check may fit a model, and the next page should not wait for that.
    run_faults(target, run.spec, "test", Scoring().k)
    return run


def unfair_namesake(study: StoredStudy, name: str) -> Run | None:
    k = study.workspace.choices.scoring.get().k
    run = next((run for run in study.runs.kept() if run.name == checked_name(name)), None)
    faults = run_faults(study, run.spec, "test", k) if run else []
    return run if any(fault.is_serious for fault in faults) else None


def leave_out(study: StoredStudy, run: Run) -> None:
    """Of Compare and of the report. The run stays kept."""
    chosen, run_id = study.choices, run.spec.id
    chosen.hidden.change(lambda ids: with_changes(ids, {run_id: True}))
    chosen.report_others.change(lambda old: {one: old[one] for one in old if one != run_id})
    chosen.report_runs.change(lambda old: {one: old[one] for one in old if one != run_id})
    for role in ("candidate", "reference"):
        chosen.report_role(role).change(lambda old: None if old == run_id else old)


def start_test_on(study: StoredStudy, day: str) -> None:
    """With one window, in which the lists of that day are as old as the models."""
    options = replace(study.options, cut=day, horizon=None, windows=1)
    _move(study, with_split(study, replace(options, repeats=options.repeats_rule)))


def _move(old: StoredStudy, new: StoredStudy) -> None:
    if str(new.options.cut) >= str(old.options.cut):  # Otherwise they were tuned on test rows.
        carry_runs(old, new)
        carry_sliders(old, new)
    shown = [run for run in old.runs.kept() if run.spec.id not in old.choices.hidden.get()]
    _carry_lists(old, new, [run for run in shown if "made_on" in run.spec.params])
    put_on_show(new)


def _carry_lists(old: StoredStudy, new: StoredStudy, runs: list[Run]) -> None:
    for run in runs:
        if run.spec.model == IMPORTED:
            spec, _ = new.import_lists(old.lists(run.spec), run.spec.params["trained_on"])
            new.trust(spec, old.is_trusted(run.spec))
            new.runs.keep(spec.with_variety(run.spec.variety), run.name, run.note)


def repeats_to_ask_about(study: StoredStudy) -> float | None:
    """The share of repeats, if it is large and nobody has said whether they count."""
    options = study.options
    is_open = options.may_count_repeats and (options.by_rows or options.has_cases)
    if not is_open or study.dataset_choices.repeats_for(options.placement).get():
        return None
    share = repeat_share(study.split.unchecked_folds("validation"))
    return share if share > MANY_REPEATS else None


def _with_method(study: StoredStudy, method: str) -> StoredStudy:
    """The split that this method last had, if there is one and it still fits the data."""
    chosen, placement = study.dataset_choices, study.options.placement
    usual = SplitOptions(method, study.seed, placement=placement)
    answer = chosen.repeats_for(placement).get() if usual.may_count_repeats else None
    if last := chosen.last_split(method, placement).get():
        with suppress(InputError):
            return with_split(study, replace(last, repeats=answer or last.repeats_rule))
    return with_split(study, replace(usual, repeats=answer))


def _changed(study: StoredStudy, name: str, value: Any) -> SplitOptions:
    options = replace(study.options, repeats=study.options.repeats_rule)
    changed = replace(options, **{name: value})
    if name not in ("cut", "horizon", "windows"):
        return changed
    end = midnight(day_of(study.data.log.span[1])) + DAY
    if name != "cut":
        # Windows that end with the data go on doing so. More of them would otherwise be empty.
        return replace(changed, cut=None) if periods(options)[-1].end == end else changed
    if changed.cut is None:
        return changed
    fitting = sum(window.end <= end for window in periods(changed)[1:])
    return replace(changed, windows=max(fitting, 1))
