"""Changing one thing about a study's split, and the question whether repeats count."""

from dataclasses import replace
from typing import Any

from lmf.data.calendar import DAY, day_of, midnight
from lmf.data.default_split import MANY_REPEATS
from lmf.data.fold_facts import repeat_share
from lmf.data.split_options import BACKTEST, TIMED_METHODS, SplitOptions
from lmf.data.windows import periods
from lmf.study.runs import IMPORTED
from lmf.workspace.loading import put_on_show, with_split
from lmf.workspace.stored_study import StoredStudy


def change_split(study: StoredStudy, name: str, value: Any) -> None:
    """Select the split that has this one option changed. If it is refused, nothing changes."""
    if name == "repeats":
        set_repeats(study, value)
    else:
        put_on_show(with_split(study, _changed(study, name, value)))


def set_repeats(study: StoredStudy, rule: str) -> None:
    """Imported lists come along if the training rows stay the same."""
    options = study.options if study.options.by_rows else SplitOptions(BACKTEST)
    changed = with_split(study, replace(options, repeats=rule))
    for run in study.runs.kept():
        if study.options.by_rows and run.spec.model == IMPORTED:
            spec, _ = changed.import_lists(study.lists(run.spec), run.spec.params["trained_on"])
            changed.runs.keep(spec.with_variety(run.spec.variety), run.name, run.note)
    put_on_show(changed)
    study.dataset_choices.repeats.set(rule)


def repeats_to_ask_about(study: StoredStudy) -> float | None:
    """The share of repeats, if it is large and nobody has said whether they count."""
    if not study.options.by_rows or study.dataset_choices.repeats.get():
        return None
    share = repeat_share(study.split.unchecked_folds("validation"))
    return share if share > MANY_REPEATS else None


def _changed(study: StoredStudy, name: str, value: Any) -> SplitOptions:
    options, answer = study.options, study.dataset_choices.repeats.get()
    if name == "method":
        return SplitOptions(value, options.seed, repeats=answer if value in TIMED_METHODS else None)
    options = replace(options, repeats=options.repeats_rule)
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
