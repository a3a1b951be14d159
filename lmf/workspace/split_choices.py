"""Changing one thing about a study's split, and the question whether repeats count."""

from dataclasses import replace
from typing import Any

from lmf.data.calendar import DAY, day_of, midnight
from lmf.data.fold_facts import repeat_share
from lmf.data.split_options import BACKTEST, TIMED_METHODS, SplitOptions
from lmf.data.windows import MANY_REPEATS, periods
from lmf.study.runs import IMPORTED
from lmf.workspace.loading import put_on_show, with_split
from lmf.workspace.stored_study import StoredStudy


def change_split(study: StoredStudy, name: str, value: Any) -> None:
    """Select the split that has this one option changed. If it is refused, nothing changes."""
    put_on_show(with_split(study, _changed(study, name, value)))
    if name == "repeats":
        study.dataset_choices.repeats.set(value)


def has_same_rows_with_repeats(study: StoredStudy) -> bool:
    """Whether counting repeats leaves the training rows, and so imported lists, as they are."""
    return study.options.by_rows


def count_repeats(study: StoredStudy) -> None:
    """Select a split in which repeats count, with the imported lists if those are still valid."""
    same = has_same_rows_with_repeats(study)
    options = replace(study.options if same else SplitOptions(BACKTEST), repeats="count")
    counting = with_split(study, options)
    for run in study.runs.kept():
        if same and run.spec.model == IMPORTED:
            lists = study.lists(run.spec)
            spec, _ = counting.import_lists(lists, run.spec.params["trained_on"])
            counting.runs.keep(spec, run.name, run.note)
    put_on_show(counting)
    study.dataset_choices.repeats.set("count")


def repeats_to_ask_about(study: StoredStudy) -> float | None:
    """The share of repeats, if it is large and nobody has said whether they count."""
    options = study.options
    if not options.by_rows or options.counts_repeats or study.dataset_choices.repeats.get():
        return None
    share = repeat_share(study.split.unchecked_folds("test"))
    return share if share > MANY_REPEATS else None


def _changed(study: StoredStudy, name: str, value: Any) -> SplitOptions:
    options = study.options
    if name == "method":
        repeats = (
            (options.repeats or study.dataset_choices.repeats.get())
            if value in TIMED_METHODS
            else None
        )
        return SplitOptions(value, options.seed, repeats=repeats)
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
