"""The Data page with a database, several files, and text that is not Unicode."""

import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from lmf.handover import reproduce
from lmf.ui import session
from tests.conftest import csv_of
from tests.tables import planted_rows
from tests.ui.app import after, labelled, open_page, upload, words

ROWS = planted_rows(users=40)


@pytest.fixture
def app(study):
    return open_page("data")


def users(app):
    return labelled(app.metric, "Users").value


def query(app, address, sql):
    labelled(app.text_input, "Address").set_value(address)
    labelled(app.text_area, "Query").set_value(sql)
    return after(labelled(app.button, "Run the query").click())


def test_a_query_is_run_once_and_its_rows_are_kept(app, tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "shop.db")) as connection:
        pd.DataFrame(ROWS, columns=["user", "item", "rating", "time"]).to_sql("log", connection)
    app = query(app, str(path), "SELECT * FROM absent")
    assert "no such table: absent" in app.error[0].value and users(app) == "120"
    app = query(app, str(path), "SELECT user, item, rating FROM log")
    assert users(app) == "40" and "SQL query" in words(app)
    fresh = open_page("data")
    assert labelled(fresh.text_area, "Query").value == "SELECT user, item, rating FROM log"
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("INSERT INTO log (user, item, rating) VALUES ('new', 'x', 5)")
    app = after(labelled(fresh.button, "Run the query").click())
    assert users(app) == "41"
    path.unlink()
    app = after(labelled(app.selectbox, "Value").select("none"))
    assert users(app) == "41" and session.study().data.kind == "none"


def test_visitors_cannot_give_an_address(monkeypatch, workspace_root):
    monkeypatch.setattr(session, "is_shared", lambda: True)
    monkeypatch.setattr(session, "_token", lambda: "a" * 32)
    app = open_page("data")
    assert labelled(app.file_uploader, "Upload your own")
    assert "Address" not in [box.label for box in app.text_input] and not app.text_area


def test_several_uploads_are_one_table(app):
    box = labelled(app.file_uploader, "Upload your own")
    app = after(box.upload("b.csv", csv_of(ROWS[300:])).upload("a.csv", csv_of(ROWS[:300])))
    assert len(session.study().data) == len(ROWS)
    assert session.study().dataset.name == "a.csv and 1 more" and "2 files" in words(app)
    assert reproduce.data_arguments(session.study())[0] == "folder-with-the-2-files"


def test_an_encoding_is_chosen_after_a_failure_and_can_be_changed_again(app):
    rows = [(user, item, "Зелёный чай") for user, item, *_ in ROWS]
    app = upload(app, csv_of(rows, ("user", "item", "title")).decode().encode("cp1251"))
    app = after(labelled(app.selectbox, "Encoding").select("utf-8"))
    assert "Line 2 is not utf-8 text" in words(app)
    app = after(labelled(app.selectbox, "Your answer").select("koi8-r"))
    assert users(app) == "40" and not any("чай" in text.value for text in app.text)
    app = after(labelled(app.selectbox, "Encoding").select("cp1251"))
    assert any("Зелёный чай" in text.value for text in app.text)
    assert set(session.study().data.titles) == {"Зелёный чай"}
