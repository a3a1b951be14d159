import re

from playwright.sync_api import expect

from lmf.workspace.workspace import Workspace
from tests.browser.driver import Server, new_page, nudge, open_tab, settle, upload, visit
from tests.conftest import csv_of, study_of
from tests.tables import planted_rows

MARKUP = "![x](x.png) **bold**"


def formula(page, latex):
    return page.locator(".katex annotation", has_text=latex)


def test_a_lesson_is_sent_solved_and_followed_to_a_real_user(workspace_root, browser, page):
    with Server(workspace_root, "--shared") as server:
        visit(page, f"{server.url}/learn?lesson=ndcg")
        expect(formula(page, r"\mathbf{0.531}")).to_have_count(1)
        page.get_by_role("button", name="Move B down").click()
        expect(page).to_have_url(re.compile("list=ACBDEF"))
        settle(page)
        page.get_by_role("combobox", name="Gain").click()
        page.get_by_role("option", name="linear").click()
        # (1/log2(3) + 2/2) / (3 + 2/log2(3) + 1/2)
        expect(formula(page, r"\frac{1.631}{4.762} = \mathbf{0.342}")).to_have_count(1)
        link = page.url

        student = new_page(browser)
        visit(student, f"{server.url}/data")
        upload(student, "class.csv", csv_of(planted_rows()))
        expect(student.get_by_test_id("stMetricValue").first).to_have_text("120")
        visit(student, link)
        expect(formula(student, r"\mathbf{0.342}")).to_have_count(1)
        expect(student.get_by_text("Challenge.")).to_be_visible()
        student.get_by_role("button", name="Move B up").focus()
        for _ in range(2):  # The focus follows B up the list.
            student.keyboard.press("Enter")
        expect(student).to_have_url(re.compile("BACDEF"))
        expect(student.get_by_text("Solved.")).to_be_visible()
        expect(formula(student, r"\frac{2.500}{4.762} = \mathbf{0.525}")).to_have_count(1)

        student.get_by_role("link", name="NDCG for one real user").click()
        expect(student.get_by_text(re.compile(r"^User u\d+$"))).to_be_visible()
        expect(formula(student, r"\text{NDCG@10}")).to_have_count(1)
        expect(student.get_by_text(re.compile(r"\d\. ✓ i\d+")).first).to_be_visible()
        student.context.close()

        visit(page, link)
        expect(formula(page, r"\mathbf{0.342}")).to_have_count(1)
        visit(page, link.replace("ACBDEF", "ACB"))
        expect(page.get_by_text("this is the lesson's default example")).to_be_visible()
        expect(formula(page, r"\mathbf{0.531}")).to_have_count(1)
    assert "Traceback" not in server.log.read_text()


def test_the_editors_and_a_click_from_compare_to_inspect(workspace_root, server, page):
    visit(page, f"{server.url}/learn?lesson=precision")
    rows = page.locator("li[draggable]")
    rows.nth(5).drag_to(rows.nth(0))
    expect(page.get_by_text("Solved.")).to_be_visible()
    settle(page)
    page.get_by_role("checkbox", name="Liked: H").check()
    expect(page).to_have_url(re.compile("list=FABCDEGH&liked=ABCFH"))
    visit(page, f"{server.url}/learn?lesson=lmf")
    page.get_by_role("textbox", name="r of user 1 for C").press("7")
    expect(formula(page, r"1 \cdot 7 = 7")).to_have_count(1)

    marked = [(user, f"{MARKUP} {item}", *rest) for user, item, *rest in planted_rows()]
    study_of(Workspace(workspace_root), csv_of(marked))
    visit(page, f"{server.url}/compare?metric=ndcg")
    mark = page.locator(".role-mark path[aria-label*='Items in training']").last
    user = re.search(r"u\d{3}", mark.get_attribute("aria-label")).group()
    mark.dispatch_event("click")
    expect(page.get_by_text(f"User {user}")).to_be_visible()
    expect(page.get_by_text("Popularity: DCG and ideal DCG by rank")).to_be_visible()
    settle(page)

    open_tab(page, "What if")
    page.get_by_text("Start as a new user").click()
    settle(page)
    page.get_by_role("combobox", name="Add").click()
    page.get_by_role("option", name=f"{MARKUP} i000").click()
    expect(page.locator(".role-mark text", has_text=f"+ {MARKUP}").first).to_be_visible()
    page.keyboard.press("Escape")

    open_tab(page, "One item")
    box = page.locator(".vega-embed").first.bounding_box()
    page.mouse.move(box["x"] + 30, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 150, box["y"] + box["height"] - 20, steps=4)
    page.mouse.up()
    expect(page.get_by_text(re.compile(r"Items in the selected area: [1-9]"))).to_be_visible()
    expect(page.get_by_test_id("stMain").locator("img")).to_have_count(0)


def test_an_edit_redraws_the_charts_in_place(server, page):
    """A chart that is built anew blinks, and takes twice as long."""
    charts = page.locator(".vega-embed svg")
    for lesson, slider, count in (("lmf", "Epoch", 3), ("coverage", "Randomness (%)", 5)):
        visit(page, f"{server.url}/learn?lesson={lesson}")
        expect(charts).to_have_count(count)
        charts.evaluate_all("all => all.forEach(chart => chart.dataset.first = 1)")
        before = charts.last.inner_html()
        nudge(page, slider, "ArrowLeft")
        settle(page)
        assert charts.last.inner_html() != before
        expect(page.locator("svg[data-first]")).to_have_count(count, timeout=1)
