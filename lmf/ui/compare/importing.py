"""The dialog that hands out the split's rows and takes in another system's lists."""

import io
import zipfile
from functools import partial

import streamlit as st

from lmf.data.csv_text import csv_bytes
from lmf.data.split_options import BACKTEST
from lmf.errors import InputError
from lmf.ingest.lists import read_lists
from lmf.ingest.source import Source
from lmf.ranking.list_windows import dated, why_no_import
from lmf.report.spreadsheet import for_spreadsheet
from lmf.report.words import counted
from lmf.study.imports import split_files
from lmf.study.naming import LONGEST_NAME
from lmf.study.runs import SAW_VALIDATION, TRAINED_ON
from lmf.ui import leftovers
from lmf.ui.data.settings import FIRST_DAY, LAST_DAY
from lmf.ui.downloads import download
from lmf.ui.text import show_error, show_hint
from lmf.workspace.split_choices import keep_lists, unfair_namesake
from lmf.workspace.stored_study import StoredStudy

NEWS = "just imported"


@st.dialog("Import another system's lists", width="medium", on_dismiss="rerun")
def import_dialog(study: StoredStudy) -> None:
    if cause := why_no_import(study.options.placement):
        show_hint(cause)
        return
    in_windows = study.method == BACKTEST or study.options.folds > 1
    _offer_rows(study, in_windows)
    is_product = study.options.has_cases
    key = "query (the product whose page it is)" if is_product else "user"
    st.markdown(f"**2. Upload its lists:** {key}, item, and a rank or a score.")
    if in_windows:
        st.caption(_window_column_words(study))
    upload = st.file_uploader("Lists", label_visibility="collapsed")
    name = st.text_input("Name", "Production", max_chars=LONGEST_NAME)
    trained_on, day = SAW_VALIDATION, None
    if study.method == BACKTEST:
        day = st.date_input(
            "On which day were the lists made?",
            None,
            FIRST_DAY,
            LAST_DAY,
            format="YYYY-MM-DD",
            help="They are judged only on rows from that day on, and the default windows move "
            "there. Leave it empty if the lists have a window or date column.",
        )
    if not in_windows:
        trained_on = st.radio(
            "It was trained on",
            list(TRAINED_ON),
            format_func=TRAINED_ON.__getitem__,
            horizontal=True,
            help="A system that was trained with the validation rows is judged only on test.",
        )
    if st.button("Import", type="primary", disabled=upload is None) and upload:
        try:
            with st.spinner("Reading the lists"):
                lists = dated(read_lists(Source(upload.name, upload.getvalue())), day)
                unfair = unfair_namesake(study, name)
                run = keep_lists(study, lists, trained_on, name)
        except InputError as error:
            show_error(error)
        else:
            leftovers.forget_upload(upload)
            users = counted(lists["user"].nunique(), "product" if is_product else "user")
            moved = " The test window has moved to their date." * (run.spec.split != study.id)
            hidden = " The unfair lists of that name are now hidden." * bool(
                unfair and unfair.spec != run.spec
            )
            st.session_state[NEWS] = f"Imported {run.name}: lists for {users}.{hidden}{moved}"
            st.rerun()


def _offer_rows(study: StoredStudy, in_windows: bool) -> None:
    st.markdown(
        "**1. Train it on the same rows.** Today's lists were made from all the data, including "
        "the test rows, so they cannot be judged fairly."
    )
    exact = st.toggle(
        "Keep ids exact",
        help="Turn this on if a program will read the files. Otherwise an id that begins with =, "
        "+, - or @ gets a leading apostrophe, so that a spreadsheet does not run it as a formula.",
    )
    noun = study.options.part_noun
    files = (
        {f"{noun}s.zip": partial(split_zip, study, exact)}
        if in_windows
        else {f"{part}.csv": partial(_csv, study, part, exact) for part in split_files(study.split)}
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        for name, content in files.items():
            download(study, [], name, content, name)
        if in_windows:
            st.caption(
                f"It holds the training rows and the held-out pairs of each {noun}. Train once "
                "on each file whose name begins with train-for.",
                width="stretch",
            )


def _window_column_words(study: StoredStudy) -> str:
    options = study.options
    numbers = f"from 1 to {options.test_parts}" if options.test_parts > 1 else "1"
    is_backtest = study.method == BACKTEST
    return (
        f"Add a column named **window** that says which {options.part_noun} each row is for: its "
        f"number ({numbers}){f' or its first day, such as {options.cut}' * is_backtest}. Rows "
        "marked **validation** are optional, and let the lists be judged on validation too."
    ) + is_backtest * " Lists from a past day need only their date."


def split_zip(study: StoredStudy, exact: bool) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for part in split_files(study.split):
            archive.writestr(f"{part}.csv", _csv(study, part, exact))
    return buffer.getvalue()


def _csv(study: StoredStudy, part: str, exact: bool) -> bytes:
    table = split_files(study.split)[part]()
    return csv_bytes(table) if exact else for_spreadsheet(table)
