"""Adding opponents: tuned baselines, and lists from another system."""

from functools import partial

import streamlit as st

from lmf.cluster.runner import runner_for
from lmf.errors import InputError
from lmf.ingest.lists import read_lists
from lmf.ingest.source import Source
from lmf.report.spreadsheet import for_spreadsheet
from lmf.report.words import counted
from lmf.runtime.jobs import Job
from lmf.store.datasets import LONGEST_NAME, checked_name
from lmf.study import imports
from lmf.study.runs import TRAINED_ON
from lmf.study.study import Study
from lmf.tuning import baselines
from lmf.ui import jobs, leftovers, session
from lmf.ui.text import literal, show_error, show_notice

_NEWS = "just imported"


def _key(study: Study) -> str:
    return f"baselines {study.id}"


def show_opponent_buttons(study: Study) -> None:
    def start() -> None:
        scoring, scheduler = session.scoring(), session.scheduler()

        def work(_: Job) -> list[str]:
            with runner_for(study, scheduler) as runner:
                return baselines.tune_all(runner, scoring)[1]

        study.workspace.jobs.start(_key(study), "Tuning the baselines", work)

    st.button(
        "Add tuned baselines",
        icon=":material/swords:",
        type="primary",
        width="stretch",
        on_click=start,
        disabled=jobs.is_running(_key(study)),
        help="Item-KNN, EASE, ALS and BPR, and LMF too for a fair match: "
        f"{baselines.TRIALS} trials each for NDCG on validation. It resumes after a Stop.",
    )
    if st.button("Import lists", icon=":material/upload:", width="stretch"):
        jobs.hold_redraws()
        _import_dialog(study)


def show_opponent_progress(study: Study) -> None:
    if news := st.session_state.pop(_NEWS, None):
        st.toast(literal(news), icon=":material/check_circle:", duration="long")
    kept = len(study.runs.kept())

    def redraw_for_a_newcomer() -> None:
        if len(study.runs.kept()) != kept:
            jobs.redraw()

    jobs.watch(_key(study), redraw_for_a_newcomer)
    job = study.workspace.jobs.get(_key(study))
    for refusal in job.value if job and job.status == "finished" else ():
        show_notice(refusal)


@st.dialog("Import another system's lists", width="medium", on_dismiss="rerun")
def _import_dialog(study: Study) -> None:
    st.markdown("**1. Train it on the same rows**, so that the match is fair.")
    exact = st.toggle(
        "Keep ids exact",
        help="For a program. Otherwise an id that begins with =, +, - or @ gets a leading "
        "apostrophe, so that a spreadsheet does not run it.",
    )
    with st.container(horizontal=True):
        for part in imports.split_files(study.split):
            content = partial(_part_csv, study, part, exact)
            st.download_button(
                f"{part}.csv",
                content,
                f"{part}.csv",
                "text/csv",
                icon=":material/download:",
                on_click="ignore",
                size="small",
            )
    st.markdown("**2. Upload its lists:** user, item, and a rank or a score.")
    upload = st.file_uploader("Lists", label_visibility="collapsed")
    name = st.text_input("Name", "Production", max_chars=LONGEST_NAME)
    trained_on = st.radio(
        "It was trained on",
        list(TRAINED_ON),
        format_func=TRAINED_ON.__getitem__,
        horizontal=True,
        help="Lists that saw the validation rows are judged on test alone.",
    )
    if st.button("Import", type="primary", disabled=upload is None) and upload:
        try:
            with st.spinner("Reading the lists"):
                lists = read_lists(Source(upload.name, upload.getvalue()))
                name = checked_name(name)
                spec, _ = study.import_lists(lists, trained_on)
                run = study.runs.keep(spec, name)
        except InputError as error:
            show_error(error)
        else:
            leftovers.forget_upload(upload)
            users = counted(lists["user"].nunique(), "user")
            st.session_state[_NEWS] = f"Imported {run.name}: lists for {users}."
            st.rerun()


def _part_csv(study: Study, part: str, exact: bool) -> bytes:
    table = imports.split_files(study.split)[part]()
    return table.to_csv(index=False).encode() if exact else for_spreadsheet(table)
