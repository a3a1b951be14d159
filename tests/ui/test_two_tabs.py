"""One visitor of a shared server edits at random in two tabs, and the server restarts."""

from random import Random

import streamlit as st
from streamlit.testing.v1 import AppTest

from lmf.paths import APP_ROOT
from lmf.teaching.exercises.assignment import Assignment
from lmf.ui import session
from lmf.workspace import database
from lmf.workspace.visitors import Visitors
from tests.conftest import csv_of, study_of
from tests.tables import planted_rows
from tests.ui.app import labelled, run

TOKEN, EDITS = "a" * 32, 8
HOMEWORK = Assignment.of("Week 3", ["precision", "mpr"])


def open_tab(page):
    app = AppTest.from_file(str(APP_ROOT / "app.py"), default_timeout=180)
    app.session_state[session.COOKIE] = TOKEN
    app.query_params.update({"lesson": "exercises", **HOMEWORK.written} if page == "learn" else {})
    return run(app.switch_page(f"pages/{page}.py"))


def restart():
    """Only what is on the disk is left."""
    st.cache_resource.clear()
    database._UNSAVED.clear()


def control(app, label):
    kinds = (app.text_input, app.text_area, app.checkbox, app.slider, app.number_input)
    return labelled([one for kind in (*kinds, app.multiselect) for one in kind], label)


def edit(rng, tab, label, values, expected):
    """A tab shows what it last drew, which may lack the other tab's edits."""
    widget = control(tab, label)
    if widget.type == "multiselect":
        item = rng.choice(values)
        is_added, had = item not in widget.value, set(expected.get(label, ()))
        run(widget.select(item) if is_added else widget.unselect(item))
        expected[label] = sorted(had | {item} if is_added else had - {item})
    else:
        expected[label] = rng.choice([value for value in values if value != widget.value])
        run(widget.set_value(expected[label]))


def edit_and_restart(rng, page, controls, expected):
    tabs = [open_tab(page), open_tab(page)]
    for _ in range(EDITS):
        label = rng.choice(list(controls))
        edit(rng, rng.choice(tabs), label, controls[label], expected.setdefault(page, {}))
    restart()
    assert shown(page, expected[page]) == expected[page]


def shown(page, labels):
    app = open_tab(page)
    values = {label: control(app, label).value for label in labels}
    return {label: sorted(one) if isinstance(one, list) else one for label, one in values.items()}


def test_every_edit_that_was_acknowledged_is_still_there(workspace_root, monkeypatch):
    monkeypatch.setenv("LMF_SHARED", "1")
    rng, expected = Random(0), {}
    run(control(open_tab("learn"), "Your student id").set_value("007"))
    answers = {one.prompt: ["0.1", "2/3", "40"] for one in HOMEWORK.questions("007").values()}
    edit_and_restart(rng, "learn", answers, expected)  # Before anything else is stored.

    study = study_of(Visitors(workspace_root).workspace(TOKEN), csv_of(planted_rows(40, 30)))
    runs = [study.runs.keep(study.spec(name), name).spec.id for name in ("ease", "itemknn")]
    pages = {
        "learn": answers,
        "train": {"Block list": ["i001", "i002", "i003"], "Epochs": [2, 3, 4], "Seed": [1, 2, 3]},
        "compare": {"K": [3, 5, 7], "cHR threshold": [2.0, 4.0], "Hide runs": runs},
        "report": {"Title": ["A", "B"], "Notes": ["C", "D"], "Charts": [True, False]},
    }
    for page in rng.sample(list(pages), len(pages)):
        edit_and_restart(rng, page, pages[page], expected)
    assert {page: shown(page, expected[page]) for page in pages} == expected


def test_a_slider_moves_only_its_own_setting(study):
    first, second = open_tab("train"), open_tab("train")
    run(control(first, "Epochs").set_value(2))
    run(control(second, "Seed").set_value(7))
    assert study.sliders == study.spec(params={"epochs": 2, "seed": 7})
