"""Frees what Streamlit would hold until the tab is closed.

It has no public call for either. If its insides change, the app works on and the tests say so.
"""

from contextlib import suppress
from typing import Any

from streamlit.typing import UploadedFile

# What an internal raises when it has moved or changed its shape.
_CHANGED = (ImportError, AttributeError, TypeError, KeyError)


def forget_past_widgets() -> None:
    """A widget that has left the page keeps its callback, and through that a whole data set."""
    with suppress(*_CHANGED):
        state = _run_context().session_state
        while hasattr(state, "_state"):  # Wrapped once by the server, and twice by AppTest.
            state = state._state
        known = state._new_widget_state.widget_metadata
        for widget_id in set(known) - set(state):
            known.pop(widget_id, None)


def forget_upload(file: UploadedFile) -> None:
    with suppress(*_CHANGED):
        context = _run_context()
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)


def _run_context() -> Any:
    from streamlit.runtime.scriptrunner import get_script_run_ctx

    return get_script_run_ctx()
