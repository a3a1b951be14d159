"""Choosing, uploading, renaming and deleting data sets."""

from contextlib import suppress
from functools import partial

import streamlit as st

from lmf.errors import InputError
from lmf.ingest import limits
from lmf.ingest.samples import SAMPLES
from lmf.ingest.source import Source
from lmf.report.words import counted
from lmf.study.naming import digest, free_name
from lmf.ui import session
from lmf.ui.data import drafts
from lmf.ui.data.drafts import Draft
from lmf.ui.data.editing import change
from lmf.ui.deleting import show_delete, show_undo
from lmf.ui.text import literal
from lmf.ui.widgets import action, bound, guarded, uploader
from lmf.workspace.lineage import Lineage
from lmf.workspace.loading import open_dataset, put_on_show, selected_id

SECOND_FILES = {
    "items": (
        "Titles and genres",
        "A file with one row per item. It needs the item's id, and a title or genres.",
    ),
    "test": (
        "Separate test file",
        "The interactions in this file become the test part. The main file is then used only for "
        "train and validation.",
    ),
}


def show_picker() -> None:
    workspace = session.workspace()

    def pick(choice: str) -> None:
        _open(workspace.add_sample(choice).id if choice in SAMPLES else choice)

    st.selectbox("Data set", **bound("data set", selected_id(session.workspace()), pick, _labels()))
    uploader(
        "data",
        "Upload your own",
        lambda source: drafts.start(workspace, Draft({"data": source})),
        help="You can upload CSV or other delimited text, Excel, Parquet or JSON, also inside an "
        "archive. Several files that you choose together are read as one table. "
        f"{limits.STATEMENT}",
        accept_multiple_files=True,
    )
    if not session.is_shared():  # A visitor must not make the server connect anywhere.
        _show_database()


def _show_database() -> None:
    """The current data set's own query is filled in, so that it can be run for newer rows."""
    dataset_id, stored = selected_id(session.workspace()), {"address": "", "query": ""}
    with suppress(InputError):  # Its record may be damaged.
        dataset = session.workspace().datasets.get(dataset_id)
        if dataset.options.query:
            stored = {"address": dataset.files["data"][0], "query": dataset.options.query}
    keys = {name: f"database {name} {digest(stored)}" for name in stored}

    def run() -> None:
        address, query = (st.session_state[key].strip() for key in keys.values())
        if not (address and query):
            raise InputError("Enter both the database's address and a query.")
        drafts.start(session.workspace(), Draft.of_query(address, query))

    with (
        st.expander("From a database", key="database", type="compact"),
        st.form("query", border=False),
    ):
        st.text_input(
            "Address",
            value=stored["address"],
            key=keys["address"],
            type="password",
            autocomplete="off",
            placeholder="postgresql://user:password@host/db",
            help="Enter an SQLAlchemy URL, or the path of an SQLite file. The password is not "
            "stored, so add it again to run a stored query.",
        )
        st.text_area(
            "Query",
            value=stored["query"],
            key=keys["query"],
            placeholder="SELECT customer_id, product_id, created_at FROM orders",
            help="The query must be one SELECT statement. The workspace stores a copy of the rows "
            "that it returns.",
        )
        st.form_submit_button("Run the query", icon=":material/database:", on_click=guarded(run))


def _labels() -> dict[str, str]:
    """By id, or by name for a sample that is not stored yet. The box needs them all to differ."""
    datasets = session.workspace().datasets
    stored = datasets.samples()
    labels = {
        stored.get(name, name): f"{name} ({'synthetic' if sample.synthetic else 'sample'})"
        for name, sample in SAMPLES.items()
    }
    for dataset_id, name in datasets.names().items():
        labels.setdefault(dataset_id, free_name(name, labels.values()))
    return labels


def _open(dataset_id: str) -> None:
    _stop_reading()
    put_on_show(open_dataset(session.workspace(), dataset_id))


def _stop_reading() -> None:
    workspace = session.workspace()
    if draft := drafts.under_way(workspace):
        st.toast(literal(f"The reading of {draft.sources['data'].name} was stopped."))
    workspace.jobs.forget(drafts.JOB)


def show_second_files(draft: Draft) -> None:
    def use(role: str, source: Source | None = None) -> None:
        change(draft, lambda latest: latest.with_file(role, source))

    with st.expander("Titles or a test file", key="second files"):
        for role, (label, tip) in SECOND_FILES.items():
            if role not in draft.sources:
                uploader(f"{role} of {draft.lineage.key}", label, partial(use, role), help=tip)
                continue
            with st.container(gap=None):
                st.caption(label)
                st.text(draft.sources[role].name)
                remove = action(f"remove {role}", draft.lineage.key, partial(use, role))
                st.button("Remove", icon=":material/close:", type="tertiary", **remove)


def show_housekeeping(dataset_id: str, name: str, lineage: Lineage) -> None:
    workspace = session.workspace()

    def rename(new_name: str) -> None:
        with lineage.lock:
            workspace.datasets.rename(lineage.ids[-1], new_name)

    def delete() -> None:
        if dataset_id in workspace.datasets.names():
            _stop_reading()
            workspace.delete_dataset(dataset_id)

    with st.expander("Rename or delete", key="housekeeping"):
        st.text_input("Name", **bound(f"name of {lineage.key}", name, rename))
        st.caption(
            f"This data set and its runs use {_size(workspace.bytes_used(dataset_id))}. The whole "
            f"workspace uses {_size(workspace.bytes_used())}."
        )
        question = f"Delete {name} with all its runs and searches?"
        show_delete("data set", dataset_id, question, delete)


def show_deleted() -> None:
    deleted = [one for one in session.workspace().trash.contents() if one.split is None]
    show_undo(deleted, lambda one: _open(one.id))


def show_allowance() -> None:
    """What a visitor of a shared server may store, and for how long."""
    workspace = session.workspace()
    if workspace.quota:
        days = session.visitors().idle_days
        st.caption(
            f"You are using {_size(workspace.bytes_stored())} of the {workspace.quota / 1e6:,g} "
            "MB that each visitor may store."
            + (
                f" Your data is deleted if you do not visit for {counted(days, 'day')}."
                if days
                else ""
            )
        )


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
