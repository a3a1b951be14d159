import re

import psutil
import pytest
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg

from lmf.metrics.scoring import Scoring
from tests.browser.driver import Server, grab, headline, nudge, settle, visit

MARKS = """() => [...document.querySelectorAll('.st-key-main-charts .vega-embed')].map(
    chart => [...chart.querySelectorAll('.role-mark [aria-label]')].map(mark => mark.ariaLabel))"""
OPACITY = """function seen(element) {
    return element ? getComputedStyle(element).opacity * seen(element.parentElement) : 1; }"""
EPOCHS = "Training objective by epoch"


@pytest.fixture
def filling(study, workspace_root, monkeypatch):
    monkeypatch.delenv("LMF_CURVE_SECONDS")
    with Server(workspace_root) as running:
        yield running
    assert "Traceback" not in running.log.read_text()


def test_the_figures_follow_a_drag_with_no_message_and_are_those_of_the_release(
    study, filling, page
):
    def ndcg(**params):
        found = study.measure(study.spec("lmf", params), "validation", Scoring(), "ndcg")
        return f"{found.value:.3f}"

    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    visit(page, filling.url)
    nudge(page, "Factors", "Home")
    expect(page.get_by_text("changes are from the previous run")).to_be_visible()
    settle(page)
    curve, status = page.locator("[data-slider=factors] svg"), page.locator(".st-key-status")
    expect(curve.locator("circle")).to_have_count(16)
    expect(curve.locator("text")).to_have_text("★")

    resting, drag_to = page.evaluate(MARKS), grab(page, "Factors")
    settle(page)
    count = len(sent)
    drag_to(3 / 15)
    expect(headline(page)).to_have_attribute("data-shown", ndcg(factors=4))
    assert (
        status.get_attribute("data-stop")
        == "Showing " + study.spec("lmf", {"factors": 4}).short_name
    )
    assert page.get_by_text(EPOCHS).evaluate(OPACITY) == 0.3
    assert page.locator(".st-key-main-charts").evaluate(OPACITY) == 1
    page.wait_for_timeout(300)
    dragged = page.evaluate(MARKS)
    assert len(sent) == count and len(dragged) == 4
    assert all(now != before for now, before in zip(dragged, resting, strict=True))

    page.mouse.up()
    expect(headline(page)).to_have_text(ndcg(factors=4))
    expect(page.locator("[data-shown], [data-stop], [data-faded]")).to_have_count(0)
    settle(page)
    assert page.evaluate(MARKS) == dragged

    server = psutil.Process(filling.process.pid)
    server.suspend()  # What follows can only be the browser's own work.
    nudge(page, "Factors", "ArrowLeft", "ArrowLeft")
    expect(headline(page)).to_have_attribute("data-shown", ndcg(factors=2))
    nudge(page, "Alpha (α)", "End")
    expect(status).to_have_attribute("data-stop", re.compile("^Nearest .* 4 factors"))
    server.resume()
    expect(page.locator("[data-shown], [data-stop]")).to_have_count(0)
    assert study.sliders.params["factors"] == 2


def test_the_curves_of_a_long_fit_are_not_faded_while_it_runs(study, server, page):
    study.choices.sliders.set({"epochs": 1000})
    visit(page, server.url)
    nudge(page, "Factors", "End")
    live = page.locator("[data-dragged] .st-key-epochs:not(:has(button[aria-haspopup]))")
    assert live.get_by_text(EPOCHS).evaluate(OPACITY) == 1


def test_a_move_that_is_sent_with_a_request_for_stops_redraws_the_page(study, filling, page):
    """Streamlit joins what happens in one moment into one message, for the fragment alone."""
    fragments = []

    def join_with_request(browser):
        server = browser.connect_to_server()

        def forward(frame):
            message = BackMsg.FromString(frame)
            if message.HasField("rerun_script"):
                fragments.append(message.rerun_script.fragment_id)
                message.rerun_script.fragment_id = max(fragments)
            server.send(message.SerializeToString())

        browser.on_message(forward)

    page.route_web_socket("**/stream", join_with_request)
    visit(page, filling.url)
    expect(page.locator("[data-slider=factors] circle").first).to_be_attached()
    assert any(fragments)
    nudge(page, "Factors", "Home")
    expect(page.get_by_text("changes are from the previous run")).to_be_visible()
