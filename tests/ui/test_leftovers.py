import gc
import weakref

from streamlit.testing.v1 import AppTest

from lmf.paths import APP_ROOT
from lmf.runtime.cache import clear_caches
from lmf.ui import session
from lmf.ui.leftovers import STREAMLIT
from tests.conftest import csv_of, study_of
from tests.tables import planted_rows
from tests.ui.app import run


def test_a_tab_lets_go_of_the_data_that_it_showed_before(workspace, study):
    # Beside pages/, AppTest takes each run for a cold deep link, which drops no widget.
    script = (APP_ROOT / "app.py").read_text()
    app, shown = run(AppTest.from_string(script, default_timeout=180)), []
    for users in (40, 50, 60):
        shown.append(weakref.ref(session.study().data))
        study_of(workspace, csv_of(planted_rows(users=users)), f"{users}.csv")
        run(run(app))
    on_show = weakref.ref(session.study().data)
    clear_caches()
    gc.collect()
    assert [data() for data in shown] == [None] * 3
    assert on_show() is not None, "The page's own widgets still need their callbacks."


def test_only_the_tested_streamlit_is_installed_and_another_is_refused(study, monkeypatch):
    major, minor = map(int, STREAMLIT.split("."))
    wanted = f"streamlit>={STREAMLIT}.0,<{major}.{minor + 1}"
    assert wanted in (APP_ROOT / "requirements.txt").read_text().split()
    monkeypatch.setattr("streamlit.__version__", f"{major}.{minor + 1}.0")
    app = run(AppTest.from_file(str(APP_ROOT / "app.py"), default_timeout=180))
    assert f"needs Streamlit {STREAMLIT}" in app.error[0].value and not app.title


def interrupted_page():
    import streamlit as st
    from streamlit.runtime.scriptrunner import RerunData, get_script_run_ctx

    from lmf.ui.widgets import guarded

    def save():
        get_script_run_ctx().script_requests.request_rerun(RerunData())  # The next click arrives.
        st.session_state["saved"] = st.session_state["note"]

    st.text_input("Note", key="note", on_change=guarded(save))


def test_the_next_click_does_not_cut_a_callback_short():
    app = run(AppTest.from_function(interrupted_page, default_timeout=60))
    assert run(app.text_input[0].set_value("Mine")).session_state["saved"] == "Mine"
