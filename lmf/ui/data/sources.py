"""Choosing, uploading, renaming and deleting data sets."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from lmf.ingest import limits
from lmf.ingest.samples import SAMPLES
from lmf.ingest.source import Source
from lmf.study.loading import open_dataset, put_on_show
from lmf.ui import leftovers, session
from lmf.ui.data import drafts
from lmf.ui.data.drafts import Draft
from lmf.ui.text import literal
from lmf.ui.widgets import bound, guarded

SECOND_FILES = {
    "items": ("Titles and genres", "One row for each item: its id, and a title or genres."),
    "test": ("Separate test file", "Its pairs become the test part, in place of a share of yours."),
}


def show_picker() -> None:
    workspace = session.workspace()
    chosen, stored = str(session.current()["dataset_id"]), workspace.datasets.names()
    by_name = {name: dataset_id for dataset_id, name in stored.items()}
    labels = {
        by_name.get(name, name): f"{name} ({'synthetic' if sample.synthetic else 'sample'})"
        for name, sample in SAMPLES.items()
    }
    labels |= {dataset_id: name for dataset_id, name in stored.items() if dataset_id not in labels}

    def pick(choice: str) -> None:
        workspace.jobs.forget(drafts.JOB)
        dataset_id = workspace.add_sample(choice).id if choice in SAMPLES else choice
        put_on_show(open_dataset(workspace, dataset_id))

    st.selectbox(
        "Data set", list(labels), format_func=labels.__getitem__, **bound("data set", chosen, pick)
    )
    _uploader(
        "data",
        "Upload your own",
        f"CSV or other delimited text, Excel, Parquet, JSON, gzip or zip. {limits.STATEMENT}",
        lambda source: Draft({"data": source}),
    )


def _uploader(role: str, label: str, tip: str, drafted: Callable[[Source], Draft]) -> None:
    """A new key after each upload empties the widget."""
    turn = st.session_state.get(f"uploads of {role}", 0)
    key = f"upload {role} {turn}"

    def take() -> None:
        if isinstance(file := st.session_state[key], UploadedFile):
            leftovers.forget_upload(file)
            st.session_state[f"uploads of {role}"] = turn + 1
            drafts.start(session.workspace(), drafted(Source(file.name, file.getvalue())))

    st.file_uploader(label, key=key, help=tip, on_change=guarded(take))


def show_second_files(draft: Draft) -> None:
    def remove(role: str) -> None:
        drafts.start(session.workspace(), draft.with_file(role, None))

    with st.expander("Titles or a test file", key="second files"):
        for role, (label, tip) in SECOND_FILES.items():
            if role not in draft.sources:
                _uploader(role, label, tip, partial(draft.with_file, role))
                continue
            with st.container(gap=None):
                st.caption(label)
                st.text(draft.sources[role].name)
                st.button(
                    "Remove",
                    key=f"remove {role}",
                    icon=":material/close:",
                    type="tertiary",
                    on_click=guarded(remove),
                    args=(role,),
                )


def show_housekeeping() -> None:
    workspace, dataset_id = session.workspace(), str(session.current()["dataset_id"])
    name = workspace.datasets.names()[dataset_id]

    def delete() -> None:
        workspace.jobs.forget(drafts.JOB)
        workspace.datasets.delete(dataset_id)

    with st.expander("Rename or delete", key="housekeeping"):
        rename = partial(workspace.datasets.rename, dataset_id)
        st.text_input("Name", **bound("data set name", name, rename))
        st.caption(
            f"With its runs it takes {_size(workspace.bytes_used(dataset_id))} "
            f"of the workspace's {_size(workspace.bytes_used())}."
        )
        with st.popover("Delete", icon=":material/delete:", key=f"delete {dataset_id}"):
            st.markdown(f"Delete {literal(name)} with all its runs and searches?")
            st.button("Delete for good", type="primary", on_click=guarded(delete))


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
