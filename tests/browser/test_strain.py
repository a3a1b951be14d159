"""Interruptions in the middle of jobs. The server fixture fails a test on any traceback."""

import pytest
from playwright.sync_api import expect

from benchmarks.visitor import Visitor
from lmf.metrics.scoring import Scoring
from lmf.workspace.loading import put_on_show
from tests.browser.driver import (
    go_to,
    headline,
    new_page,
    nudge,
    open_tab,
    press,
    settle,
    slider,
    upload,
    visit,
)
from tests.conftest import csv_of, study_of
from tests.tables import planted_rows


@pytest.fixture
def study(workspace):
    """Large enough that a job is still running when it is interrupted."""
    return study_of(workspace, csv_of(planted_rows(users=1500, items=2500, each=30)))


def stop_button(page):
    return page.get_by_test_id("stMain").get_by_role("button", name="Stop").first


def test_a_slider_dragged_wildly_in_two_tabs_ends_on_its_last_value(study, server, browser, page):
    other = new_page(browser)
    for tab in (page, other):
        visit(tab, server.url)
    for turn in range(8):
        nudge((page, other)[turn % 2], "Alpha (α)", *["ArrowRight"] * 3, "ArrowLeft")
        page.wait_for_timeout(150)
    settle(other)
    other.context.close()
    nudge(page, "Factors", "Home")
    expect(slider(page, "Factors")).to_have_attribute("aria-valuetext", "1")
    settle(page)
    spec = study.sliders
    assert spec.params["factors"] == 1 and spec.params["alpha"] > study.spec().params["alpha"]
    expected = study.measure(spec, "validation", Scoring(), "ndcg").value
    expect(headline(page)).to_have_text(f"{expected:.3f}")


def test_a_tab_ends_one_run_of_its_page_before_it_starts_the_next(study, server):
    """Two at once would write to one session state, each under a lock of its own."""
    visitor, events = Visitor(server.url), []
    visitor.ask("train")
    for message in visitor.answers():
        if message.HasField("script_finished"):
            events.append("end")
        elif message.HasField("new_session"):
            events.append("start")
            if events.count("start") == 20:
                break
            visitor.ask("train")
    visitor.close()
    assert events == ["start", "end"] * 19 + ["start"]


def leave_for(page, title):
    """Without waiting for the page to rest, which it may not while a job runs."""
    page.get_by_test_id("stTopNavLink").filter(has_text=title).last.click()


def test_every_job_outlasts_a_refresh_and_an_upload_and_can_be_stopped(study, server, page):
    elsewhere = page.locator(".st-key-other-jobs")

    def interrupt(title, job, users):
        expect(stop_button(page)).to_be_visible()
        page.reload()
        expect(stop_button(page)).to_be_visible()
        expect(elsewhere).to_have_count(0)
        leave_for(page, "Data")
        expect(elsewhere).to_contain_text(job)
        upload(page, f"{users}.csv", csv_of(planted_rows(users=users)))
        expect(page.get_by_text(f"{users}.csv · {users} users")).to_be_visible()
        expect(elsewhere).to_contain_text(job)
        row = elsewhere.get_by_test_id("stHorizontalBlock").filter(has_text=job)
        row.get_by_role("button", name="Stop").click()
        expect(elsewhere).to_have_count(0)
        put_on_show(study)
        leave_for(page, title)

    visit(page, f"{server.url}/tune")
    nudge(page, "Steps", "End")
    expect(page.get_by_text("225 fits")).to_be_visible()
    press(page, "Map the landscape")
    interrupt("Tune", "Mapping", 40)
    expect(page.get_by_role("button", name="Resume")).to_be_enabled()

    page.get_by_role("radio", name="Search").click()
    page.get_by_role("radio", name="Seconds").click()
    expect(page.get_by_role("spinbutton", name="Seconds")).to_be_visible()
    press(page, "Search")
    interrupt("Tune", "Searching", 41)
    expect(page.get_by_role("button", name="Resume")).to_be_enabled()

    go_to(page, "Compare")
    expect(stop_button(page)).to_have_count(0)
    press(page, "Add tuned baselines")
    interrupt("Compare", "Tuning the baselines", 42)
    expect(page.get_by_role("button", name="Add tuned baselines")).to_be_enabled()

    study.set_sliders({"solver": "adagrad", "epochs": 5000})
    page.goto(server.url)
    interrupt("Train", "Training", 43)
    page.get_by_role("button", name="Resume").click()
    stop_button(page).click()
    expect(page.get_by_text("Training: stopped.")).to_be_visible()


def test_the_import_dialog_stays_open_when_a_job_ends(study, server, page):
    visit(page, f"{server.url}/compare")
    press(page, "Add tuned baselines")
    page.get_by_role("button", name="Import lists").click()
    name = page.get_by_role("dialog").get_by_label("Name", exact=True)
    name.fill("Half typed")
    expect(page.get_by_text("EASE: trial")).to_be_visible()  # Two winners have been kept by now.
    expect(name).to_have_value("Half typed", timeout=1000)
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    open_tab(page, "All metrics")
    expect(page.get_by_role("columnheader", name="Tuned LMF")).to_be_visible()
