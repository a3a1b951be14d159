"""What the report should say. It is stored, so a refresh and the presenting view find it."""

from dataclasses import replace
from typing import Any

from lmf.metrics.registry import FULL_RANKING, METRICS, RATINGS
from lmf.models.registry import FLOORS
from lmf.report import deciding
from lmf.report.brief import SECTIONS, Brief
from lmf.study.comparison import Comparison
from lmf.study.decision import best_simple_rule, choose_pair
from lmf.study.runs import IMPORTED, Run
from lmf.study.study import Study
from lmf.tuning.plan import stored_cuts
from lmf.ui import session
from lmf.ui.widgets import applicable
from lmf.workspace.stored_study import StoredStudy


def offered_runs(study: StoredStudy) -> list[Run]:
    """The report's readers have no sliders, so that run is called by its model's name."""
    runs = [run for run in session.runs(study) if study.can_judge(run.spec, "test")]
    taken = {run.name for run in runs}
    return [
        replace(run, name=run.spec.model_label)
        if not run.kept and run.spec.fits_sliders and run.spec.model_label not in taken
        else run
        for run in runs
    ]


def candidates(runs: list[Run]) -> list[Run]:
    return [run for run in runs if run.spec.model not in FLOORS]


def deciding_keys(study: Study, pair: list[Run]) -> list[str]:
    """Those that can decide between these runs, as far as is known without a look at test."""
    lacking = {RATINGS} if study.data.rating is None else set()
    lacking |= {FULL_RANKING for run in pair if run.spec.model == IMPORTED}
    return [
        key for key in applicable(study, deciding.DECIDERS) if METRICS[key].needs not in lacking
    ]


def on_validation(study: StoredStudy, runs: list[Run]) -> Comparison:
    """The runs that need validation figures before the best model and rule can be named."""
    stage = study.live_stage
    rules = [run for run in runs if study.is_simple_rule(run.spec)]
    models = [run for run in candidates(runs) if run.spec.model != IMPORTED and run not in rules]
    models = [run for run in models if study.can_judge(run.spec, stage)]
    is_open = len(models) > 1 and not study.choices.report_role("candidate").get()
    return Comparison(study, models * is_open + rules * (len(rules) > 1), stage, session.scoring())


def brief_of(study: StoredStudy, runs: list[Run]) -> Brief:
    """The default replaces a run that no longer exists. `missing.check_runs` reports that case."""
    key = session.deciding_metric(study)
    candidate, reference = (
        _chosen(study, candidates(runs), "candidate"),
        _chosen(study, runs, "reference"),
    )
    wanted, hidden = study.choices.report_others.get(), study.choices.hidden.get()
    candidate, reference = choose_pair(
        study,
        [run for run in runs if run.spec.model != IMPORTED or run.spec.id not in hidden],
        session.scoring(),
        key,
        candidate,
        None if reference == candidate else reference,
    )
    rest, popularity = [run for run in runs if run != candidate], study.floors()[0]
    rule = best_simple_rule(study, runs, session.scoring(), key)

    def is_wanted(run: Run) -> bool:
        is_shown = run.kept and run.spec.id not in hidden and not run.is_tuned_elsewhere
        usually = run == popularity or is_shown
        return run in (reference, rule) or wanted.get(run.spec.id, usually)

    return Brief(
        Comparison(study, [candidate, *filter(is_wanted, rest)], "test", session.scoring()),
        candidate,
        reference,
        key if key in deciding_keys(study, [candidate, reference]) else deciding.USUAL,
        cuts=stored_cuts(study),
        **presentation(study),
    )


def presentation(study: StoredStudy) -> dict[str, Any]:
    """The fields of a Brief that change what is shown, and not what is compared."""
    return {
        "title": study.choices.report_title.get(),
        "notes": study.choices.report_notes.get(),
        "sections": [name for name in SECTIONS if study.choices.report_section(name).get()],
        "user_ids": study.choices.report_user_ids.get(),
    }


def _chosen(study: StoredStudy, runs: list[Run], role: str) -> Run | None:
    """A report with a title or notes keeps the runs that those were written about."""
    run_id, stored = study.choices.report_role(role).get(), study.choices
    if not run_id and (stored.report_title.get() or stored.report_notes.get()):
        used = stored.report_runs.get()
        run_id = next((one for one in used if used[one]["role"] == role), None)
    return next((run for run in runs if run.spec.id == run_id), None)
