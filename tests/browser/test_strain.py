"""Interruptions in the middle of jobs. The server fixture fails a test on any traceback."""

import pytest
from playwright.sync_api import expect

from lmf.metrics.scoring import Scoring
from lmf.ui import session
from tests.browser.driver import go_to, headline, new_page, nudge, press, settle, upload, visit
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
    expect(page.get_by_role("slider", name="Factors")).to_have_attribute("aria-valuetext", "1")
    settle(page)
    spec = session.slider_spec(study)
    assert spec.params["factors"] == 1 and spec.params["alpha"] > study.spec().params["alpha"]
    expected = study.measure(spec, "validation", Scoring(), "ndcg").value
    expect(headline(page)).to_have_text(f"{expected:.3f}")


def test_every_job_outlasts_a_refresh_and_a_page_change_and_can_be_stopped(study, server, page):
    def interrupt(title):
        expect(stop_button(page)).to_be_visible()
        page.reload()
        expect(stop_button(page)).to_be_visible()
        page.get_by_test_id("stTopNavLink").filter(has_text="Data").last.click()
        expect(page.get_by_role("heading", name="Was my file read rightly")).to_be_visible()
        page.get_by_test_id("stTopNavLink").filter(has_text=title).last.click()
        stop_button(page).click()

    visit(page, f"{server.url}/tune")
    page.get_by_role("slider", name="Steps").press("End")
    expect(page.get_by_text("225 fits")).to_be_visible()
    press(page, "Map the landscape")
    interrupt("Tune")
    expect(page.get_by_role("button", name="Resume")).to_be_enabled()

    page.get_by_role("radio", name="Search").click()
    page.get_by_role("radio", name="Seconds").click()
    expect(page.get_by_role("spinbutton", name="Seconds")).to_be_visible()
    press(page, "Search")
    interrupt("Tune")
    expect(page.get_by_role("button", name="Resume")).to_be_enabled()

    go_to(page, "Compare")
    expect(stop_button(page)).to_have_count(0)
    press(page, "Add tuned baselines")
    interrupt("Compare")
    expect(page.get_by_role("button", name="Add tuned baselines")).to_be_enabled()

    session.set_sliders(study, {"solver": "adagrad", "epochs": 5000})
    page.goto(server.url)
    interrupt("Train")
    page.get_by_role("button", name="Resume").click()
    expect(stop_button(page)).to_be_visible()

    page.get_by_test_id("stTopNavLink").filter(has_text="Data").last.click()
    upload(page, "next.csv", csv_of(planted_rows(users=40)))
    expect(page.get_by_text("next.csv · 40 users")).to_be_visible()
    settle(page)
    go_to(page, "Train")
    expect(page.get_by_text("Validation figures · fitted in")).to_be_visible()
