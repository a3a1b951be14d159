import io
import threading
import zipfile
from datetime import date

import numpy as np
import pandas as pd
import pytest

from lmf.ingest.options import ReadOptions
from lmf.ingest.source import Source
from lmf.ui import session
from lmf.ui.data import drafts
from lmf.workspace import loading
from lmf.workspace.database import transaction
from tests.conftest import csv_of, study_of
from tests.shop import shop_log
from tests.tables import planted_rows
from tests.ui.app import after, click, labelled, open_page, run, upload, words

SMALLER = planted_rows(users=40)
EVENTS = [(user, item, ("view", "cart")[rating > 3]) for user, item, rating, _ in SMALLER]


def size(app):
    return {metric.label: metric.value for metric in app.metric}


def on_show():
    return session.study()


@pytest.fixture
def app(study):
    return open_page("data")


def test_the_page_shows_the_size_and_the_guesses(app):
    # 120 users with 14 of 90 items each: 1 - 14/90 of the table is empty.
    assert size(app) == {"Users": "120", "Items": "90", "Pairs": "1,680", "Sparsity": "84.44%"}
    roles = [labelled(app.selectbox, role).value for role in ("User", "Value", "Time", "Event")]
    assert roles == ["user", "rating", "timestamp", "none"]
    assert len(app.get("vega_lite_chart")) == 4


def test_an_upload_goes_on_show_and_outlasts_a_refresh(app, workspace):
    assert size(upload(app, csv_of(SMALLER)))["Users"] == "40"
    assert size(open_page("data"))["Users"] == "40"
    assert list(workspace.datasets.names().values()) == ["planted.csv", "new.csv"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "The file is empty"),
        (b"\x89PNG\r\n\x1a\n", "a picture"),
        (b"user\na\nb\n", "only one column"),
        (b"user,rating\na,1\nb,2\n", "No item column was found"),
        (b"user,item\na,x\nb,y\n", "Every user has only one item"),
    ],
)
def test_a_failed_upload_changes_nothing(app, workspace, study, content, cause):
    app = upload(app, content)
    assert cause in app.error[0].value
    assert size(app)["Users"] == "120"
    assert list(workspace.datasets.names()) == [study.dataset.id]
    assert labelled(app.selectbox, "Split") and labelled(app.text_input, "Name")
    assert not click(app, "Dismiss").error


def test_an_ambiguous_file_is_asked_about(app):
    dated = [(user, item, rating, f"0{rating}/06/2024") for user, item, rating, _ in SMALLER]
    app = upload(app, csv_of(dated))
    assert "may have the day or the month first" in words(app)
    assert size(app)["Users"] == "120"
    app = after(labelled(app.selectbox, "Your answer").select("day-first"))
    assert size(app)["Users"] == "40"
    assert set(on_show().data.to_frame()["time"].dt.month) == {6}


def test_a_missing_role_can_be_chosen(app):
    app = upload(app, csv_of(SMALLER, ("user", "brand", "rating", "timestamp")))
    app = after(labelled(app.selectbox, "Item").select("brand"))
    assert (size(app)["Users"], len(app.error)) == ("40", 0)


def test_taking_the_item_column_as_the_user_swaps_them(app, workspace):
    app = after(labelled(app.selectbox, "User").select("item"))
    assert (size(app)["Users"], size(app)["Items"]) == ("90", "120")
    assert list(workspace.datasets.names().values()) == ["planted.csv"]


@pytest.mark.parametrize(
    ("label", "choice", "option"),
    [("Encoding", "cp1252", "encoding"), ("Value", "none", "value"), ("Time", "none", "time")],
)
def test_a_guess_can_be_changed(app, label, choice, option):
    after(labelled(app.selectbox, label).set_value(choice))
    assert on_show().dataset.options.to_json() == {option: choice}


SHOP = pd.DataFrame(
    [(u, i, ("view", "Käufe")[r > 3], t, 2.5, "AB"[r % 2], t + 60) for u, i, r, t in SMALLER],
    columns=["user", "item", "event", "time", "Größe", "group", "shipped"],
)
CHOSEN = {"price": "Größe", "segment": "group", "since": "1970-01-01", "half_life": 900.0}


def test_another_encoding_keeps_every_choice_under_its_new_spelling(workspace):
    weights = {"view": 2.0, "käufe": 7.0}
    content = SHOP.to_csv(index=False).encode("cp1252")
    study_of(workspace, content, encoding="cp1252", event_weights=weights, **CHOSEN)
    app = after(labelled(open_page("data").selectbox, "Encoding").set_value("cp1251"))
    assert not app.error and on_show().dataset.options.to_json() == CHOSEN | {
        "encoding": "cp1251",
        "price": "GrцЯe",
        "event_weights": {"view": 2.0, "kдufe": 7.0},
    }


def test_a_change_clears_only_the_choices_that_no_longer_apply_and_says_so(workspace):
    sheets = io.BytesIO()
    with zipfile.ZipFile(sheets, "w") as archive:
        archive.writestr("a.csv", SHOP.to_csv(index=False))
        archive.writestr("b.csv", SHOP.drop(columns="group").to_csv(index=False))
    study_of(workspace, sheets.getvalue(), "both.zip", member="a.csv", time="time", **CHOSEN)
    app, expected = open_page("data"), {"member": "a.csv", "time": "time", **CHOSEN}
    for label, name, value, cleared, notice in (
        ("Time", "time", "shipped", [], None),
        ("File or sheet", "member", "b.csv", ["segment"], "the segment column"),
        ("Time", "time", "none", ["since", "half_life"], "the half-life and the date filter"),
    ):
        app = run(labelled(app.selectbox, label).set_value(value))
        while "Stop" in [button.label for button in app.button]:
            app = run(app)
        expected = {key: one for key, one in expected.items() if key not in cleared} | {name: value}
        assert on_show().dataset.options.to_json() == expected
        assert f"no longer apply: {notice}." in words(app) if notice else "apply" not in words(app)


def test_the_basket_column_is_shown_and_can_be_switched_off(workspace):
    rows = pd.DataFrame(SMALLER, columns=["user", "item", "rating", "time"])
    study_of(workspace, rows.assign(order_id=rows["user"]).to_csv(index=False).encode())
    app = open_page("data")
    assert labelled(app.selectbox, "Basket").value == "order_id"
    after(labelled(app.selectbox, "Basket").set_value("none"))
    assert on_show().data.log.basket_ids is None and len(workspace.datasets.names()) == 1


def test_taking_the_value_column_for_another_role_frees_it(app):
    after(labelled(app.selectbox, "Event").set_value("rating"))
    assert on_show().dataset.summary["columns"]["value"] is None


def test_a_change_leaves_kept_runs_with_their_own_data(app, workspace, study):
    study.runs.keep(study.spec("popularity"), "Mine")
    app = after(labelled(app.number_input, "Minimum rating").set_value(4.0))
    assert size(app)["Pairs"] == str(sum(row[2] >= 4 for row in planted_rows()))
    assert list(workspace.datasets.names().values()) == ["planted.csv (earlier)", "planted.csv"]
    assert [kept.name for kept in study.runs.kept()] == ["Mine"]
    assert "The earlier data set is kept as planted.csv (earlier), with 1 run." in words(app)
    app = click(app, "Rerun the kept runs")
    assert on_show().id != study.id and [run.name for run in on_show().runs.kept()] == ["Mine"]
    assert "Your change created" not in words(app)


def test_a_tuned_run_that_is_rerun_on_changed_data_says_where_it_was_tuned(app, study):
    study.runs.keep(study.spec("als", {"factors": 8}), "Tuned", "Mine.", trials=12)
    study.runs.keep(study.spec("ease"), "By hand", "Mine.")
    click(after(labelled(app.number_input, "Minimum rating").set_value(4.0)), "Rerun the kept runs")
    notes = {run.name: run.note for run in on_show().runs.kept()}
    assert notes["Tuned"].startswith("Mine. Its settings were tuned on another split")
    assert notes["By hand"] == "Mine."


def test_a_filter_that_leaves_nothing_is_undone(app):
    app = after(labelled(app.number_input, "Minimum items per user").set_value(15))
    assert "No interactions are left" in app.error[0].value
    assert labelled(app.number_input, "Minimum items per user").value is None
    assert size(app)["Pairs"] == "1,680"


def test_event_weights_change_r(workspace):
    study_of(workspace, csv_of(EVENTS, ("user", "item", "event")))
    after(labelled(open_page("data").number_input, "Weight of cart").set_value(7.0))
    assert np.unique(on_show().data.r).tolist() == [1, 7]


def test_second_files_come_and_go(app):
    app = upload(app, b"id,title\ni000,First\n", "titles.csv", "Titles and genres")
    app = upload(app, b"user,item\nu000,new\n", "held.csv", "Separate test file")
    assert (on_show().data.titles[0], on_show().split.sizes["test"]) == ("First", 1)
    after([button for button in app.button if button.label == "Remove"][1].click())
    assert (on_show().data.titles[0], on_show().data.given_test) == ("First", None)


def test_the_split_can_be_changed(app):
    run(labelled(app.selectbox, "Split").select("leave-last-out"))
    assert on_show().split.sizes == {"train": 120 * 12, "validation": 120, "test": 120}


def test_each_split_keeps_its_options_through_a_visit_to_another_and_a_filter(workspace):
    study_of(workspace, shop_log().to_csv(index=False).encode())
    app = run(labelled(open_page("data").number_input, "Seed of the split").set_value(5))
    run(labelled(app.selectbox, "Split").select("backtest"))
    run(labelled(app.date_input, "Cut date").set_value(date(2024, 5, 3)))
    backtest = on_show().options
    run(labelled(app.selectbox, "Split").select("holdout"))
    assert (on_show().seed, backtest.cut) == (5, "2024-05-03")
    after(labelled(app.number_input, "Minimum items per user").set_value(5))
    run(labelled(app.selectbox, "Split").select("backtest"))
    assert on_show().options == backtest


def test_a_sample_can_be_chosen_renamed_and_deleted(app, workspace):
    app = run(labelled(app.selectbox, "Data set").select("Music"))
    assert "synthetic play counts" in words(app)
    app = run(labelled(app.text_input, "Name").set_value("Plays"))
    assert on_show().dataset.name == "Plays"
    assert size(click(app, "Delete this data set"))["Users"] == "120"
    assert list(workspace.datasets.names().values()) == ["planted.csv"]
    click(app, "Undo")
    assert on_show().dataset.name == "Plays"


def test_names_that_an_earlier_release_allowed_hide_no_data_set(workspace, study):
    for users in (40, 41):
        study_of(workspace, csv_of(planted_rows(users=users)))
    with transaction(workspace.database) as connection:
        connection.execute("UPDATE datasets SET name = 'Music'")
    app = open_page("data")
    offered = labelled(app.selectbox, "Data set").options
    assert {"Music (synthetic)", "Music", "Music (2)", "Music (3)"} <= set(offered)
    assert size(run(labelled(app.selectbox, "Data set").select(study.dataset.id)))["Users"] == "120"


def test_two_changes_that_arrive_together_both_hold(app):
    labelled(app.number_input, "Minimum rating").set_value(2.0)
    after(labelled(app.number_input, "Minimum users per item").set_value(3))
    assert on_show().dataset.options.to_json() == {"min_rating": 2.0, "min_per_item": 3}


def change_unseen(workspace, shown, name, value):
    """The reading ends and is taken note of, but the next click comes before the page is drawn."""
    drafts.change(workspace, shown, lambda latest: latest.with_option(name, value))
    assert workspace.jobs.get(drafts.JOB).wait(60)
    workspace.jobs.forget(drafts.JOB)


@pytest.mark.parametrize("has_kept_runs", [False, True])
def test_a_late_change_builds_on_those_before_it(workspace, study, has_kept_runs):
    if has_kept_runs:
        study.runs.keep(study.spec("popularity"), "Mine")
    shown = drafts.latest(workspace, workspace.lineages.of(study.dataset.id))
    filters = {"min_rating": 2.0, "min_per_item": 3, "min_per_user": 9}
    for name, value in filters.items():
        change_unseen(workspace, shown, name, value)
    assert on_show().dataset.options.to_json() == filters
    earlier = ["planted.csv (earlier)"] * has_kept_runs
    assert list(workspace.datasets.names().values()) == [*earlier, "planted.csv"]


@pytest.mark.parametrize(
    ("rating", "expected"),
    [(2.0, {"min_per_item": 3, "min_rating": 2.0}), (9.0, {"min_per_item": 3})],
)
def test_a_change_from_a_second_tab_never_cancels_one_that_is_being_read(
    workspace, study, monkeypatch, rating, expected
):
    both_sent, read = threading.Event(), loading.read_source

    def read_slowly(*arguments, **options):
        both_sent.wait(60)
        return read(*arguments, **options)

    monkeypatch.setattr(loading, "read_source", read_slowly)
    first, second = (
        drafts.latest(workspace, workspace.lineages.of(study.dataset.id)) for _ in "12"
    )
    drafts.change(workspace, first, lambda latest: latest.with_option("min_per_item", 3))
    drafts.change(workspace, second, lambda latest: latest.with_option("min_rating", rating))
    both_sent.set()
    job = workspace.jobs.get(drafts.JOB)
    assert job.wait(60)
    assert on_show().dataset.options.to_json() == expected
    assert bool(job.value.problem) == ("min_rating" not in expected)


def test_a_replaced_data_set_that_is_opened_again_is_changed_by_itself(workspace, study):
    study.runs.keep(study.spec("popularity"), "Mine")
    for name, value in (("min_rating", 2.0), ("min_per_item", 3)):
        shown = drafts.latest(workspace, workspace.lineages.of(study.dataset.id))
        change_unseen(workspace, shown, name, value)
        assert on_show().dataset.options.to_json() == {name: value}


def test_a_late_change_to_a_refused_file_builds_on_the_one_that_mended_it(workspace):
    shown = drafts.Draft({"data": Source("new.csv", csv_of(SMALLER))}, ReadOptions(item="lost"))
    change_unseen(workspace, shown, "item", "item")
    change_unseen(workspace, shown, "min_rating", 2.0)
    assert on_show().dataset.options.to_json() == {"item": "item", "min_rating": 2.0}
    assert list(workspace.datasets.names().values()) == ["new.csv"]


def test_a_split_that_the_change_rules_out_is_not_replaced_silently(app):
    run(labelled(app.selectbox, "Split").select("time"))
    app = run(labelled(app.selectbox, "Time").select("none"))
    while "Stop" in [button.label for button in app.button]:
        app = run(app)
    assert "The time split does not fit the changed data, so a new holdout" in words(app)


def test_damaged_data_can_still_be_replaced(study):
    for path in (*study.store.folder.glob("*.*"), *study.store.folder.glob("sources/*")):
        path.write_bytes(b"damaged")
    app = open_page("data")
    assert "damaged" in app.error[0].value
    assert size(upload(app, csv_of(SMALLER)))["Users"] == "40"
