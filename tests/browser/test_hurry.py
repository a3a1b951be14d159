"""Every control that stores or deletes, under double clicks, a second tab and a slow link.

One server serves all these tests. Each has data of its own in the workspace.
"""

import itertools
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from lmf.data.item_rules import ItemRules
from lmf.ingest.lists import read_lists
from lmf.ingest.source import Source
from lmf.metrics.scoring import Scoring
from lmf.study.runs import SAW_TRAIN, SAW_VALIDATION
from lmf.tuning.grids import Axis, Grid
from lmf.tuning.runner import Runner
from lmf.tuning.search import Search, SearchPlan
from lmf.workspace.database import transaction
from lmf.workspace.loading import on_show, open_dataset, put_on_show
from lmf.workspace.split_choices import change_split
from lmf.workspace.workspace import Workspace
from tests.browser.driver import (
    Server,
    go_to,
    new_page,
    nudge,
    open_tab,
    settle,
    slider,
    upload,
    visit,
)
from tests.browser.hurry import Link, double_click, second_tab
from tests.conftest import csv_of, study_of
from tests.shop import shop_log
from tests.tables import clicked_baskets, planted_rows

# Longer than a double click, and shorter than a reply on the slow link.
IMPATIENT = 0.6
LEFT_OVER = "Left over"
_SIZES = itertools.count(60)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("hurry") / "workspace") as running:
        yield running
    # Streamlit logs a fault of its own when a tab closes while a reply is being sent.
    faults = running.log.read_text().split("Traceback")[1:]
    assert [fault for fault in faults if "WebSocketDisconnected" not in fault] == []


@pytest.fixture(scope="module")
def link(server):
    with Link(server) as opened:
        yield opened


@pytest.fixture(scope="module")
def context(browser):
    """Shared, so that the app's scripts are fetched once."""
    return new_page(browser, height=1600).context


@pytest.fixture
def page(context):
    yield context.new_page()
    for tab in context.pages:
        tab.close()


@pytest.fixture
def workspace(server):
    place = Workspace(server.workspace)
    for dataset_id in place.datasets.names():
        place.datasets.rename(dataset_id, f"{LEFT_OVER} {dataset_id}")
    for deleted in place.trash.contents():
        place.trash.purge(deleted.token)
    place.choices.scoring.set(Scoring())
    return place


def new_study(workspace, name="planted.csv"):
    """Old data goes only now, since a closing tab would fill an empty workspace with Movies."""
    study = study_of(workspace, csv_of(planted_rows(users=next(_SIZES))), name)
    for dataset_id, known_as in workspace.datasets.names().items():
        if known_as.startswith(LEFT_OVER):
            workspace.datasets.delete(dataset_id)
    return study


@pytest.fixture
def study(workspace):
    return new_study(workspace)


def button(page, name):
    """By its words alone, without those of its icon."""
    return page.get_by_role("button").filter(has=page.get_by_text(name, exact=True))


def enter(page, label, text):
    page.get_by_label(label, exact=True).first.fill(text)
    page.keyboard.press("Enter")


def finish_jobs(page):
    expect(button(page, "Stop")).to_have_count(0)
    settle(page)


def names(workspace):
    return list(workspace.datasets.names().values())


def kept(study):
    return [run.name for run in study.runs.kept()]


def lists_for(study):
    pairs = [study.data.user_ids, study.data.item_ids[:30]]
    lists = pd.MultiIndex.from_product(pairs, names=["user", "item"]).to_frame(index=False)
    return lists.assign(rank=lists.index % 30 + 1)


def test_deleting_a_data_set_deletes_the_one_on_screen_once(workspace, link, page):
    first, _, _ = (new_study(workspace, name) for name in "ABC")
    first.runs.keep(first.spec(), "Mine")
    visit(page, f"{link.url}/data")
    page.get_by_text("Rename or delete").click()
    double_click(button(page, "Delete"))
    double_click(button(page, "Delete this data set"), gap=0.4)
    expect(page.get_by_text("C was deleted")).to_be_visible()
    settle(page)
    assert names(workspace) == ["A", "B"]

    put_on_show(first)  # As another tab would.
    button(page, "Delete").click()
    with link.delayed(page):
        double_click(button(page, "Delete this data set"), IMPATIENT)
    expect(page.get_by_text("B was deleted")).to_be_visible()
    assert (names(workspace), kept(first)) == (["A"], ["Mine"])

    double_click(button(page, "Undo").first, gap=0.4)
    expect(page.get_by_text("B was deleted")).to_have_count(0)
    settle(page)
    assert names(workspace) == ["A", "B"]
    with link.delayed(page):
        double_click(button(page, "Delete permanently"), IMPATIENT)
    expect(page.get_by_text("C was deleted")).to_have_count(0)
    assert (names(workspace), workspace.trash.contents()) == (["A", "B"], [])


def test_the_data_controls_change_the_data_on_screen(workspace, link, page):
    other, study = new_study(workspace, "Other"), new_study(workspace)
    study.runs.keep(study.spec("popularity"), "Mine")
    visit(page, f"{link.url}/data")
    for title in ("Filters", "Titles or a test file", "Rename or delete"):
        page.get_by_text(title, exact=True).click()

    put_on_show(other)
    enter(page, "Seed of the split", "5")
    expect(page.get_by_text("Other splits with kept runs")).to_be_visible()
    assert (on_show(workspace).dataset.id, on_show(workspace).seed) == (study.dataset.id, 5)
    double_click(button(page, "Open"))
    expect(page.get_by_text("Other splits with kept runs")).to_have_count(0)
    settle(page)

    titles = {"name": "titles.csv", "mimeType": "text/csv", "buffer": b"id,title\ni000,First\n"}
    page.locator("input[type=file]").nth(1).set_input_files(titles)
    expect(button(page, "Remove")).to_be_visible()
    settle(page)
    assert (on_show(workspace).id, names(workspace)) == (study.id, ["Other", "planted.csv"])

    with link.delayed(page):
        enter(page, "Name", "Films")
        double_click(button(page, "Remove"), IMPATIENT)
        enter(page, "Minimum rating", "2")
        enter(page, "Minimum users per item", "3")
    finish_jobs(page)
    filtered = on_show(workspace)
    assert filtered.dataset.options.to_json() == {"min_rating": 2.0, "min_per_item": 3}
    assert list(filtered.dataset.files) == ["data"]
    assert names(workspace) == ["Other", "Films (earlier)", "Films"]
    with link.delayed(page):
        double_click(button(page, "Rerun the kept runs"), IMPATIENT)
    expect(button(page, "Rerun the kept runs")).to_have_count(0)
    assert kept(filtered) == kept(study) == ["Mine"]


@pytest.mark.parametrize("pause", [0.1, 0.5])
def test_changes_made_before_the_page_is_redrawn_all_hold(workspace, study, link, page, pause):
    study.runs.keep(study.spec("popularity"), "Mine")
    visit(page, f"{link.url}/data")
    for title in ("Filters", "Rename or delete"):
        page.get_by_text(title, exact=True).click()
    with link.delayed(page, 1.6):
        for label, text in (
            ("Minimum users per item", "3"),
            ("Name", "Films"),
            ("Minimum items per user", "5"),
            ("Seed of the split", "5"),
            ("Minimum rating", "2"),
        ):
            enter(page, label, text)
            page.wait_for_timeout(pause * 1000)
    finish_jobs(page)
    changed, filters = on_show(workspace), {"min_rating": 2.0, "min_per_user": 5, "min_per_item": 3}
    assert changed.dataset.options.to_json() == filters
    assert (changed.dataset.name, changed.seed, len(names(workspace))) == ("Films", 5, 2)

    with link.delayed(page):
        double_click(button(page, "No, thanks"), IMPATIENT)
    expect(button(page, "No, thanks")).to_have_count(0)
    assert (kept(changed), kept(study)) == ([], ["Mine"])


def test_the_corrected_split_gets_each_run_once(tmp_path, page):
    root = shutil.copytree(
        Path(__file__).parents[1] / "workspace/workspace-v1-time", tmp_path / "old"
    )
    with Server(root) as server, Link(server) as link:
        visit(page, f"{link.url}/data")
        with link.delayed(page):
            double_click(button(page, "Rerun on the corrected split"), IMPATIENT)
        expect(page.get_by_text("too optimistic")).to_have_count(0)
        corrected = on_show(Workspace(root))
        assert (corrected.leaks, kept(corrected)) == (False, ["Before"])


def test_a_long_upload_survives_a_slow_link(workspace, study, link, page):
    rows = planted_rows(users=5000, items=2000, each=40)
    visit(page, f"{link.url}/data")
    with link.delayed(page, 1.6):  # Longer than the page's polling, so that messages cross.
        upload(
            page, "long.csv", csv_of([(*row[:3], pd.Timestamp(row[3], unit="s")) for row in rows])
        )
        expect(page.get_by_text("long.csv · 5,000 users")).to_be_visible()
    assert names(workspace) == ["planted.csv", "long.csv"]
    assert [
        workspace.datasets.get(one).options.to_json() for one in workspace.datasets.names()
    ] == [{}, {}]


def test_keep_stores_the_run_on_screen_under_the_typed_name(study, link, page):
    visit(page, link.url)
    page.get_by_label("Name this run").fill("Mine")
    with second_tab(page) as tab:
        nudge(tab, "Factors", "Home")
        expect(tab.get_by_text("changes are from the previous run")).to_be_visible()
    double_click(button(page, "Keep"))
    expect(page.get_by_text("Kept as Mine")).to_be_visible()
    settle(page)
    assert [(run.name, run.spec) for run in study.runs.kept()] == [("Mine", study.spec())]

    nudge(page, "Factors", "Home")
    page.get_by_label("Name this run").fill("Slow")
    settle(page)
    with link.delayed(page):
        for _ in range(3):  # Replies to the first presses arrive between the later ones.
            nudge(page, "Factors", "ArrowRight")
            page.wait_for_timeout(500)
        double_click(button(page, "Keep"), IMPATIENT)
    expect(page.get_by_text("Kept as Slow")).to_be_visible()
    expect(slider(page, "Factors")).to_have_attribute("aria-valuetext", "4")
    assert [(r.name, r.spec.params["factors"]) for r in study.runs.kept()[1:]] == [("Slow", 4)]


def test_item_rules_are_stored_for_the_data_on_screen(workspace, link, page):
    other, study = new_study(workspace, "Other"), new_study(workspace)
    other.dataset_choices.rules.set(ItemRules.of(only=["i001", "i002"]))
    visit(page, link.url)
    page.get_by_text("Item rules", exact=True).click()
    settle(page)
    rarest = study.data.item_ids[study.fold("validation").item_popularity.argmin()]
    page.get_by_role("combobox", name="Block list").fill(rarest)
    put_on_show(other)
    page.get_by_role("option", name=rarest).click()
    expect(page.get_by_text("Other · ")).to_be_visible()
    settle(page)
    assert open_dataset(workspace, study.dataset.id).rules == ItemRules.of(exclude=[rarest])
    page.keyboard.press("Escape")
    with link.delayed(page):
        double_click(button(page, "Clear"), IMPATIENT)
    expect(button(page, "Clear")).to_have_count(0)
    assert not on_show(workspace).rules and open_dataset(workspace, study.dataset.id).rules
    with link.delayed(page):
        double_click(button(page, "Undo: 2 items cleared"), IMPATIENT)
    assert on_show(workspace).rules == ItemRules.of(only=["i001", "i002"])


def test_a_run_is_renamed_noted_varied_and_deleted_in_a_hurry(study, link, page):
    for name, model in (("First", "ease"), ("Second", "itemknn")):
        study.runs.keep(study.spec(model), name)
    visit(page, f"{link.url}/compare")
    open_tab(page, "Runs")
    expect(page.get_by_label("Name", exact=True)).to_have_count(2)
    note = "Typed while the new name is saved"
    with link.delayed(page):
        page.get_by_label("Name", exact=True).first.fill("Renamed")
        page.keyboard.press("Tab")
        page.keyboard.type(note, delay=70)
        page.keyboard.press("Enter")
    assert [(run.name, run.note) for run in study.runs.kept()] == [
        ("Renamed", note),
        ("Second", ""),
    ]

    button(page, "Add variety").last.click()
    double_click(button(page, "Keep as another run"))
    expect(page.get_by_text("Second, variety 0.3", exact=True).first).to_be_visible()
    page.keyboard.press("Escape")
    settle(page)
    with second_tab(page) as tab:
        open_tab(tab, "Runs")
        button(tab, "Delete").first.click()
        with link.delayed(tab):
            double_click(button(tab, "Delete this run"), IMPATIENT)
        expect(tab.get_by_text("Renamed was deleted")).to_be_visible()
    enter(page, "Note", "Too late")
    expect(page.get_by_text("This run was deleted, so the change was not saved")).to_be_visible()
    assert kept(study) == ["Second", "Second, variety 0.3"]
    double_click(button(page, "Undo"))
    expect(page.get_by_label("Note").first).to_have_value(note)


def test_a_renamed_run_stays_chosen_and_one_damaged_run_is_deleted(study, link, page):
    first, _, *damaged = (
        study.runs.keep(study.spec("itemknn", {"neighbours": count}), f"Run {count}")
        for count in (5, 6, 7, 8)
    )
    with transaction(study.workspace.database) as connection:
        for run in damaged:
            connection.execute("UPDATE runs SET params = '{' WHERE id = ?", (run.spec.id,))
    study.choices.reference.set(first.spec.id)
    visit(page, f"{link.url}/compare")
    open_tab(page, "Runs")
    with link.delayed(page):
        double_click(button(page, "Delete it").first, IMPATIENT)
    expect(button(page, "Delete it")).to_have_count(1)
    assert list(study.store.damaged_runs().values()) == ["Run 8"]

    with link.delayed(page, 1.6):
        enter(page, "Name", "Renamed")
        for _ in range(3):  # Each press sends the box's old label again.
            page.wait_for_timeout(400)
            nudge(page, "K", "ArrowRight")
    expect(page.get_by_role("combobox", name="Run to beat")).to_have_value("Renamed")
    assert study.choices.reference.get() == first.spec.id


def test_the_split_downloads_during_a_job_and_an_import_renames_nothing(study, link, page):
    content = lists_for(study).to_csv(index=False).encode()
    spec, _ = study.import_lists(read_lists(Source("lists.csv", content)), SAW_VALIDATION)
    study.runs.keep(spec, "Today")
    visit(page, f"{link.url}/compare")
    double_click(button(page, "Add tuned baselines"))
    expect(button(page, "Stop").first).to_be_visible()
    button(page, "Import lists").click()
    with link.delayed(page, 1.6):
        for name in ("train.csv", "test.csv"):
            with page.expect_download() as download:
                double_click(button(page, name))
            assert download.value.path().read_text().count("u000,") > 0

    dialog = page.get_by_role("dialog")
    importing = dialog.locator("button:enabled").filter(has_text=re.compile("^Import$"))
    upload(page, "lists.csv", content)
    double_click(importing)
    expect(dialog.get_by_text("These lists are already kept as Today")).to_be_visible()
    dialog.get_by_text("train alone").click()
    dialog.get_by_label("Name", exact=True).fill("Second")
    with link.delayed(page):
        double_click(importing, IMPATIENT)
    expect(page.get_by_text("Imported Second")).to_be_visible()
    assert [name for name in kept(study) if "Tuned" not in name][:2] == ["Today", "Second"]
    for stop in button(page, "Stop").all():
        stop.dispatch_event("click")


def test_the_report_keeps_its_words_and_misses_a_deleted_run(study, link, page):
    study.runs.keep(study.spec("ease"), "Ours")
    theirs = study.runs.keep(study.import_lists(lists_for(study), SAW_TRAIN)[0], "Theirs")
    visit(page, f"{link.url}/report")
    with link.delayed(page):
        page.get_by_label("Title", exact=True).fill("A title")
        page.keyboard.press("Tab")
        page.keyboard.type("Notes that are typed at once", delay=60)
        double_click(button(page, "Show test figures"), IMPATIENT)
    expect(page.frame_locator("iframe").get_by_text("Notes that are typed at once")).to_be_visible()
    assert study.looks_at_test == 1
    settle(page)

    with link.delayed(page, 1.6):
        page.get_by_text("Limits and method", exact=True).click()
        page.get_by_label("Notes", exact=True).fill("A last word")
        with page.expect_download() as download:
            button(page, "Download the report").click()
    sent = download.value.path().read_text()
    assert "A last word" in sent and "Limits and method" not in sent

    downloads = []
    with second_tab(page) as tab:
        open_tab(tab, "Save tables")
        study.store.delete(theirs.spec.id)
        for stale, name in ((tab, "Metrics (CSV)"), (page, "Download the report")):
            stale.on("download", downloads.append)
            stale.bring_to_front()
            button(stale, name).click()
            expect(stale.get_by_text("Theirs was deleted, so")).to_be_visible()
            expect(stale.get_by_text("The report's run to beat, Theirs, was")).to_be_visible()
    assert downloads == []
    double_click(button(page, "Use Popularity as the run to beat"))
    expect(page.frame_locator("iframe").get_by_text("A title").first).to_be_visible()


def test_a_cell_loads_and_a_winner_is_kept_on_a_double_click(study, link, page):
    axes = (Axis("alpha", 1, 4, 2), Axis("regularization", 1, 4, 2))
    Grid(study, study.spec().params, axes).fill(Runner(study))
    confidence = study.spec().params["confidence"]
    ranges = [[axis.setting, axis.low, axis.high, axis.steps] for axis in axes]
    study.choices.ranges("landscape", confidence).set(ranges)
    visit(page, f"{link.url}/tune")
    double_click(page.get_by_test_id("stVegaLiteChart"), 0.03, position={"x": 150, "y": 60})
    expect(page.get_by_label("Name this run")).to_be_visible()
    params = study.sliders.params
    assert (params["alpha"], params["regularization"]) == (1, 4)

    go_to(page, "Tune")
    expect(page.get_by_text("All 4 fits are done")).to_be_visible()
    with link.delayed(page):
        page.get_by_label("Alpha to", exact=True).fill("16")
        double_click(button(page, "Map the landscape"))
    finish_jobs(page)
    grid = Grid(study, params, (Axis("alpha", 1, 16, 2), axes[1]))
    assert len(grid.finished()) == 4

    study.choices.tune_view.set("search")
    visit(page, f"{link.url}/tune")
    with link.delayed(page):
        page.get_by_role("spinbutton", name="Trials").fill("2")  # The click ends the typing.
        double_click(button(page, "Search").last)
    page.get_by_label("Name this run").fill("Winner")
    with link.delayed(page):
        double_click(button(page, "Keep this run"), IMPATIENT)
    expect(page.get_by_text("Kept as Winner")).to_be_visible()
    assert kept(study) == ["Winner"] and len(Search(study, SearchPlan()).trials()) == 2

    study.choices.goal.set("recall")
    visit(page, f"{link.url}/tune")
    with link.delayed(page):
        double_click(button(page, "Open"), IMPATIENT)
    expect(button(page, "Open")).to_have_count(0)
    assert study.choices.goal.get() == "ndcg"


def test_the_answer_about_repeats_is_for_the_data_on_screen(workspace, link, page):
    other = new_study(workspace, "Other")
    study = study_of(workspace, shop_log().to_csv(index=False).encode(), "shop.csv")
    change_split(study, "method", "backtest")
    visit(page, f"{link.url}/data")
    page.get_by_text("Filters", exact=True).click()
    settle(page)
    put_on_show(other)
    with link.delayed(page):
        enter(page, "Minimum items per user", "5")
        double_click(button(page, "Yes, repeats count"), IMPATIENT)
    expect(button(page, "Yes, repeats count")).to_have_count(0)
    finish_jobs(page)
    answered = on_show(workspace).dataset
    assert (answered.name, answered.options.to_json()) == ("shop.csv", {"min_per_user": 5})
    with link.delayed(page):
        enter(page, "Horizon", "14")
        enter(page, "Windows", "2")
    options = on_show(workspace).options
    assert (options.horizon, options.windows, options.repeats) == (14, 2, "count")


def test_the_placement_is_for_the_data_on_screen_and_outlasts_a_filter(workspace, link, page):
    other = new_study(workspace, "Other")
    study_of(workspace, clicked_baskets().to_csv(index=False).encode(), "orders", basket="order")
    visit(page, f"{link.url}/data")
    page.get_by_text("Filters", exact=True).click()
    settle(page)
    put_on_show(other)
    with link.delayed(page):
        double_click(page.get_by_text("Visit", exact=True), IMPATIENT)
        enter(page, "Minimum users per item", "9")
        page.get_by_text("Cart", exact=True).click()
    finish_jobs(page)
    chosen = on_show(workspace)
    assert (chosen.dataset.name, chosen.options.placement) == ("orders", "cart")
    assert chosen.dataset.options.min_per_item == 9
    with second_tab(page) as tab:
        expect(tab.get_by_role("radio", name="Cart").first).to_be_checked()


def test_on_a_phone_a_question_can_be_read_and_a_refusal_is_in_view(workspace, link, page):
    study = study_of(workspace, shop_log(seed=1).to_csv(index=False).encode(), "phone.csv")
    change_split(study, "method", "backtest")
    page.set_viewport_size({"width": 390, "height": 844})
    visit(page, f"{link.url}/data")
    assert page.get_by_text("Does it count as a success").bounding_box()["width"] > 250
    page.get_by_text("Filters", exact=True).click()
    for height, width, least in ((844, 390, "900"), (700, 1440, "901")):
        page.set_viewport_size({"width": width, "height": height})
        page.get_by_test_id("stMain").evaluate("main => main.scrollTo(0, main.scrollHeight)")
        enter(page, "Minimum items per user", least)
        expect(page.get_by_text("The last change was not made")).to_be_in_viewport(ratio=1)
        button(page, "Dismiss").click()
        expect(button(page, "Dismiss")).to_have_count(0)
        settle(page)


def test_inspect_keeps_its_user_and_its_edits(study, link, page):
    visit(page, f"{link.url}/inspect")
    user = page.get_by_role("tabpanel").get_by_text("User u").first
    before = user.inner_text()
    open_tab(page, "What if")
    box = page.get_by_role("combobox", name="Add")
    box.fill("i08")
    added = page.get_by_role("option").first.inner_text()
    page.get_by_role("option").first.click()
    page.keyboard.press("Escape")
    settle(page)
    nudge(page, "K", "Home")
    open_tab(page, "One user")
    expect(page.get_by_text("pick a user by NDCG@1.")).to_be_visible()
    expect(user).to_have_text(before)
    open_tab(page, "What if")
    expect(page.get_by_test_id("stMultiSelect").first).to_contain_text(added)

    with link.delayed(page, 1.6):  # Each click is sent with the address from before the first.
        enter(page, "User", "u007")
        page.get_by_role("combobox", name="Metric").fill("Precision")
        page.get_by_role("option", name="Precision").click()
        page.get_by_role("tab", name="One user").click()
    expect(user).to_have_text("User u007")
    expect(page.get_by_text("pick a user by Precision@1.")).to_be_visible()
