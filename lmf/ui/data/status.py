"""The progress of a reading, or the question or error that it ended with."""

from dataclasses import dataclass

import streamlit as st

from lmf.errors import InputError, without_flag
from lmf.ingest.options import ALL_MEMBERS, CHOICES, NO_COLUMN, AmbiguousInput
from lmf.ui import jobs, session
from lmf.ui.data import drafts
from lmf.ui.data.drafts import Draft
from lmf.ui.data.guesses import ENCODING_LABELS, show_guesses
from lmf.ui.text import literal, scroll_to, show_error, show_notice
from lmf.ui.widgets import bound
from lmf.workspace.lineage import Lineage

# Most files are read within this time, and the page is then drawn once, with no progress bar.
PATIENCE_SECONDS = 1.0
NONE_MEANS = {
    "value": "None: each row counts once",
    "time": "None: use no times",
    "status": "None: every row counts",
    "guest": "None: it is one real user",
}


@dataclass(frozen=True)
class Status:
    """The state of the reading when the page began to draw."""

    running: bool = False
    draft: Draft | None = None
    failure: InputError | None = None

    @property
    def is_of_new_file(self) -> bool:
        return self.draft is not None and self.draft.is_of_new_file

    def lineage_of(self, dataset_id: str) -> Lineage:
        """The reading may replace the data set on show while the page is being drawn."""
        if self.running and self.draft and self.draft.lineage.includes(dataset_id):
            return self.draft.lineage
        return session.workspace().lineages.of(dataset_id)


def follow() -> Status:
    job = session.workspace().jobs.get(drafts.JOB)
    if job is None:
        return Status()
    running = not job.wait(PATIENCE_SECONDS)
    if not running and job.status == "finished" and not job.value.problem:
        session.workspace().jobs.forget(drafts.JOB)  # The page now shows what it made.
        return Status()
    return Status(running, job.value if running or job.status == "finished" else None, job.error)


def show_status(status: Status, lineage: Lineage) -> None:
    draft = status.draft
    if status.running:
        if not jobs.watch(drafts.JOB):
            st.rerun()
    elif outcome := status.failure or (draft and draft.problem) or lineage.notice:
        with st.container(key="reading-outcome"):
            if status.failure:
                show_error(status.failure)
            elif draft:
                _show_problem(draft)
            else:
                show_notice(lineage.notice)
                lineage.notice = ""
            scroll_to("reading-outcome", outcome)


def _show_problem(draft: Draft) -> None:
    with st.container(border=True):
        if isinstance(draft.problem, AmbiguousInput):
            _ask(draft, draft.problem)
        elif draft.problem:
            cause = without_flag(draft.problem.message)
            name = draft.sources["data"].name
            show_error(
                f"{name} was not loaded. {cause}"
                if draft.is_of_new_file
                else f"The last change was not made. {cause}"
            )
        if draft.is_of_new_file and draft.summary is not None:
            show_guesses(draft)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(
                "The data set below is still selected, and its runs are unchanged.", width="stretch"
            )
            st.button(
                "Cancel" if isinstance(draft.problem, AmbiguousInput) else "Dismiss",
                on_click=session.workspace().jobs.forget,
                args=(drafts.JOB,),
                size="small",
            )


def _ask(draft: Draft, doubt: AmbiguousInput) -> None:
    def answer(choice: str) -> None:
        drafts.start(session.workspace(), draft.answered(doubt.field, choice))

    labels = CHOICES.get(doubt.field, {NO_COLUMN: NONE_MEANS.get(doubt.field, "None")})
    if doubt.field.endswith("encoding"):
        labels = ENCODING_LABELS
    elif doubt.field.endswith("member"):
        labels = {ALL_MEMBERS: "All of them, as one table"}
    st.info(literal(doubt.question), icon=":material/help:")
    st.selectbox(
        "Your answer",
        doubt.choices,
        index=None,
        format_func=lambda choice: labels.get(choice, choice),
        width=380,
        **bound(f"answer about {doubt.field}", None, answer),
    )
