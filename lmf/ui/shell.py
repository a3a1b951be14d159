"""Navigation, and the frame around every page."""

import logging
import sys
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import streamlit as st
from altair.utils.schemapi import disable_debug_mode

from lmf.errors import InputError
from lmf.paths import APP_ROOT
from lmf.report.words import described
from lmf.runtime.blas import single_threaded_blas
from lmf.runtime.control import busy
from lmf.ui import banners, jobs, leftovers, session, tab
from lmf.ui.text import literal, show_error, show_notice
from lmf.ui.widgets import guarded
from lmf.workspace.database import DatabaseLost
from lmf.workspace.stored_study import StoredStudy
from lmf.workspace.visitors import note_visit

# Each page's address, title and icon. The first is the front page.
PAGES = {
    "train": ("Train", "tune"),
    "data": ("Data", "table"),
    "tune": ("Tune", "landscape"),
    "compare": ("Compare", "compare_arrows"),
    "inspect": ("Inspect", "person_search"),
    "learn": ("Learn", "school"),
    "report": ("Report", "description"),
}
# A fit needs the GIL between kernels, and would wait Python's usual 5 ms while a page is drawn.
SWITCH_SECONDS = 0.0005
_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = "".join(path.read_text() for path in sorted(_ASSETS.glob("*.js")))
_navigating = ContextVar("navigating", default=False)


def page_file(address: str) -> Path:
    """What st.switch_page and st.page_link take."""
    return APP_ROOT / "pages" / f"{address}.py"


def main() -> None:
    disable_debug_mode()  # Altair would check each part of a chart against its schema.
    sys.setswitchinterval(SWITCH_SECONDS)
    st.set_page_config("LMF Lab", str(_ASSETS / "icon.svg"), layout="wide")
    st.logo(str(_ASSETS / "logo.svg"), size="large")
    st.html(_ASSETS / "style.css")
    with st.container(key="unseen-script"):
        st.html(f"<script>{_SCRIPTS}</script>", unsafe_allow_javascript=True)
        _redraw_on_reconnecting()
    pages = [
        st.Page(
            page_file(address), title=title, icon=f":material/{icon}:", default=address == "train"
        )
        for address, (title, icon) in PAGES.items()
    ]
    page = st.navigation(pages, position="top")
    tab.open_page(page.title)
    if session.is_shared():
        session.mark_visitor()
    token = _navigating.set(True)
    try:
        leftovers.require_tested_streamlit()
        leftovers.forget_past_widgets()
        leftovers.hold_downloads()
        with busy(object()), single_threaded_blas(), jobs.showing_the_rest():
            if session.is_shared():
                note_visit(session.workspace())
            with st.container():
                _show_repairs()
            page.run()
    except DatabaseLost as error:
        _restore_workspace(error)
    except InputError as error:
        show_error(error)
        st.page_link(page_file("data"), label="Go to Data", icon=":material/table:")
    except MemoryError:
        logging.getLogger("lmf").exception("Out of memory")
        show_error("The memory ran out. Keep fewer users and items on the Data page.")
    finally:
        _navigating.reset(token)


@st.fragment(run_every="1d")
def _redraw_on_reconnecting() -> None:
    """A browser that reconnects asks for its page again only if the page has a timed fragment.

    Otherwise a restarted server would not know the widgets, and would drop the first edit.
    """


def _show_repairs() -> None:
    workspace = session.workspace()
    if notices := workspace.notices():
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            show_notice(" ".join(notices))
            st.button("Dismiss", on_click=guarded(workspace.take_notices), size="small")


def _restore_workspace(error: DatabaseLost) -> None:
    try:
        restored = session.workspace().open()
    except InputError as failure:
        show_error(failure)
        return
    if restored:
        st.rerun()
    show_error(error)


def guard() -> None:
    """Every page calls this first: a deep link to a cold server runs a page without app.py."""
    if not _navigating.get():
        main()
        st.stop()


def heading(title: str, context: str) -> None:
    """The page's title, and the data that it shows."""
    with st.container(
        horizontal=True, vertical_alignment="bottom", horizontal_alignment="distribute"
    ):
        st.title(title, anchor=False, width="content")
        st.caption(literal(context), width="content")


def open_study(title: str) -> StoredStudy:
    """Draw the heading, and return the current data and split."""
    guard()
    with st.spinner("Opening the data"):
        study = session.study()
        # The words of any other placement's split name it.
        context = described(study) + " · home page" * (not study.options.has_cases)
    heading(title, context)
    if banners.has_runs_to_fit():
        st.switch_page(page_file("compare"))  # It fits the runs again.
    with st.container():
        banners.show_banners(study)
    return study


def controls_and_results() -> tuple[Any, Any]:
    """Controls are on the left, where they stay in view, and results are on the right."""
    left, right = st.columns([1, 3.3], gap="medium")
    return left.container(key="controls"), right
