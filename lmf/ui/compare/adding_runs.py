"""Adding runs to compare: tuned baselines, and lists from another system."""

import streamlit as st

from lmf.cluster.runner import runner_for
from lmf.models.registry import MODELS
from lmf.report.doubts import cut_words
from lmf.report.words import joined
from lmf.runtime.jobs import Job
from lmf.tuning import baselines
from lmf.tuning.plan import Plan
from lmf.tuning.search import SearchPlan
from lmf.ui import jobs, session
from lmf.ui.compare.importing import NEWS, import_dialog
from lmf.ui.text import literal, show_notice
from lmf.workspace.stored_study import StoredStudy


def _key(study: StoredStudy) -> str:
    return f"baselines {study.id}"


def show_buttons(study: StoredStudy) -> None:
    def start() -> None:
        scoring, scheduler = session.scoring(), session.scheduler()

        def work(_: Job) -> list[str]:
            plan = Plan(study, SearchPlan(scoring=scoring))
            with runner_for(study, scheduler) as runner, plan.schedule.shown():
                tuned = plan.tune(runner)
            return [*tuned.refusals.values(), *filter(None, [cut_words(tuned.cuts)])]

        study.workspace.jobs.start(_key(study), "Tuning the baselines", work)

    names = [MODELS[name].short_label or MODELS[name].label for name in baselines.opponents(study)]
    st.button(
        "Add tuned baselines",
        icon=":material/swords:",
        type="primary",
        width="stretch",
        on_click=start,
        disabled=jobs.is_running(_key(study)),
        help=f"Tunes {joined(names)}, and also LMF, so that the comparison is fair. Each model "
        f"gets {baselines.TRIALS} trials, judged by NDCG on validation. On large data the slow "
        "models get fewer. You can stop and resume.",
    )
    if st.button("Import lists", icon=":material/upload:", width="stretch"):
        jobs.hold_redraws()
        import_dialog(study)


def show_progress(study: StoredStudy) -> None:
    if news := st.session_state.pop(NEWS, None):
        st.toast(literal(news), icon=":material/check_circle:", duration="long")
    kept = len(study.runs.kept())

    def redraw_for_a_new_run() -> None:
        if len(study.runs.kept()) != kept:
            jobs.redraw()

    jobs.watch(_key(study), redraw_for_a_new_run)
    job = study.workspace.jobs.get(_key(study))
    for refusal in job.value if job and job.status == "finished" else ():
        show_notice(refusal)
