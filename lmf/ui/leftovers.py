"""Workarounds for how long Streamlit keeps widgets, clicks and files.

They use Streamlit's private attributes, so the app runs only on the minor version that we test.
"""

import logging
import time
from functools import cache
from typing import Any

import streamlit
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.state.safe_session_state import SafeSessionState
from streamlit.typing import UploadedFile

from lmf.errors import InputError

DOWNLOAD_SECONDS = 20
STREAMLIT = "1.69"


def require_tested_streamlit() -> None:
    if not streamlit.__version__.startswith(f"{STREAMLIT}."):
        raise InputError(
            f"LMF Lab needs Streamlit {STREAMLIT}, and this is {streamlit.__version__}. With "
            f"another version, edits could be lost. Run: pip install streamlit=={STREAMLIT}.*"
        )


def forget_past_widgets() -> None:
    """A widget that has left the page keeps its callback, and through that a whole data set."""
    state = _session_state()
    known = state._new_widget_state.widget_metadata
    for widget_id in set(known) - set(state):
        known.pop(widget_id, None)


def is_held_by_browser(key: str) -> bool:
    """Whether this widget has stayed on the page, and the browser has just sent its value."""
    state = _session_state()
    widget_id = state._get_widget_id(key)
    return widget_id in state._old_state and widget_id in state._new_widget_state.states


def came_with_edit() -> bool:
    """Whether a widget was changed or clicked, as opposed to a link, a reload or Back."""
    state = _session_state()
    is_edit = any(map(state._widget_changed, state._new_widget_state))
    return is_edit and not _run_context().is_history_navigation


def fragment_took_edit() -> bool:
    """Whether only a fragment is running, although a widget outside it was changed.

    The browser joins the changes of one moment into one message, and any fragment claims it.
    """
    state, fragments = _session_state(), _run_context().fragment_ids_this_run
    return bool(fragments) and any(
        widget.fragment_id not in fragments and state._widget_changed(widget.id)
        for widget in state._new_widget_state.widget_metadata.values()
        if widget.id in state._new_widget_state.states
    )


@cache
def finish_callbacks() -> None:
    """Let the callbacks of one message all end before the next message is looked at.

    Streamlit stops a callback at its first use of the session state if another click has
    arrived, and never calls it again. The edit that it was about to save would be lost.
    """
    call_back = SafeSessionState.on_script_will_rerun

    def call_back_whole(state: Any, *arguments: Any, **options: Any) -> None:
        runner: Any = getattr(state._yield_callback, "__self__", None)
        if runner is None or not runner._execing:
            return call_back(state, *arguments, **options)
        runner._execing = False  # A runner looks for messages only while this is set.
        try:
            return call_back(state, *arguments, **options)
        finally:
            runner._execing = True

    SafeSessionState.on_script_will_rerun = call_back_whole  # type: ignore[assignment]


@cache
def hold_downloads() -> None:
    """Keep each download for a while after the page has stopped showing it.

    Streamlit drops a button's file whenever the page is redrawn, which a job does every second.
    A click that is under way would then find nothing.
    """
    files: Any = runtime.get_instance().media_file_mgr
    sweep, in_use = files.remove_orphaned_files, files._files_by_session_and_coord
    lock, stores = files._lock, (files._deferred_callables, files._file_metadata)
    last_shown: dict[str, float] = {}

    def sweep_patiently() -> None:
        nonlocal last_shown
        with lock:
            now = time.monotonic()
            in_use.pop("recent", None)
            shown = {one for page in in_use.values() for one in page.values()}
            last_shown = {
                one: now if one in shown else last_shown.get(one, now)
                for store in stores
                for one in store
            }
            recent = (one for one, at in last_shown.items() if now - at < DOWNLOAD_SECONDS)
            in_use["recent"] = {one: one for one in recent}
        sweep()

    files.remove_orphaned_files = sweep_patiently
    # A download that we refuse is explained on the page, so it is not logged as an error.
    logging.getLogger("streamlit.runtime.backend_operation_handler").addFilter(
        lambda entry: not isinstance(entry.exc_info and entry.exc_info[1].__cause__, InputError)  # type: ignore[union-attr]
    )


def forget_upload(file: UploadedFile) -> None:
    context = _run_context()
    context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)


def _session_state() -> Any:
    state = _run_context().session_state
    while hasattr(state, "_state"):  # Wrapped once by the server, and twice by AppTest.
        state = state._state
    return state


def _run_context() -> Any:
    return get_script_run_ctx()
