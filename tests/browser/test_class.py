"""A class on one shared server: homework, hurried students, a projector and a phone."""

import re

import openpyxl
import pytest
from playwright.sync_api import expect

from lmf.teaching.exercises.assignment import Assignment
from tests.browser.driver import Server, new_page, nudge, settle, visit
from tests.browser.hurry import Link


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("class") / "workspace", "--shared") as running:
        yield running
    assert "Traceback" not in running.log.read_text()


def button(page, name):
    return page.get_by_role("button", name=name).first


def download(page, name):
    with page.expect_download() as started:
        button(page, name).click()
    return started.value.path()


def choose(page, *names):
    for name in names:
        page.locator(".st-key-lesson-picker").get_by_text(name, exact=True).click()


def test_from_the_teacher_s_link_to_her_table_of_marks(server, browser, page):
    visit(page, f"{server.url}/learn?lesson=teacher")
    page.get_by_role("textbox", name="Title").fill("Week 3 & 4")
    for lesson in ("Precision, recall", "MPR"):
        page.get_by_test_id("stCheckbox").get_by_text(lesson, exact=True).click()
    code = page.get_by_test_id("stCode")
    expect(code).to_contain_text("title=Week+3+%26+4&set=precision,mpr")

    questions = Assignment.of("Week 3 & 4", ["precision", "mpr"]).questions("007")
    precision, recall, percentile, _ = questions.values()
    student = new_page(browser, 390, 844)
    visit(student, code.inner_text().strip())
    for label, text in (
        ("Your student id", "007"),
        (precision.prompt, f"{precision.answer:.3f}"),
        (recall.prompt, f"{precision.answer:.3f}"),
    ):
        student.get_by_role("textbox", name=label).fill(text)
        student.keyboard.press("Enter")
    expect(student.get_by_text("You divided by K")).to_be_visible()
    for key in ("Tab", "Space", "Enter", "Escape"):  # Meant for the next answer.
        student.keyboard.press(key)
        student.wait_for_timeout(200)
    settle(student)
    expect(student.get_by_role("textbox", name=recall.prompt)).to_be_enabled(timeout=1)

    server.__exit__()
    expect(student.get_by_role("textbox", name=percentile.prompt)).to_be_disabled()
    server.__enter__()
    # This answer is handed in with no Enter after it.
    student.get_by_role("textbox", name=percentile.prompt).fill(f"{percentile.answer:.1f}")
    student.get_by_role("button", name="Hand in").last.click()
    expect(student.get_by_text("You have answered 3 of 4 questions")).to_be_visible()
    content = download(student, "Download the hand-in file").read_bytes()
    student.reload()
    expect(student.get_by_text("Correct answers: 2 of 4")).to_be_visible()
    student.context.close()

    files = {"007.json": content, "cut.json": content[:50], "essay.pdf": b"%PDF-1.7"}
    expect(page.locator("input[type=file]")).to_be_enabled()
    settle(page)
    page.locator("input[type=file]").set_input_files(
        [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files.items()]
    )
    expect(page.get_by_text("1 student handed in")).to_be_visible()
    for name in ("cut.json", "essay.pdf"):
        expect(page.get_by_text(f"{name} was skipped.")).to_be_visible()
    settle(page)
    with download(page, "Marks for Excel").open("rb") as file:
        assert list(openpyxl.load_workbook(file)["Marks"].values) == [
            ("Student", "Total (of 4)", "Percent", "Precision, recall (of 2)", "MPR (of 2)"),
            ("007", 2, 50, 1, 1),
        ]

    button(page, "Print sheets and answer key").click()
    page.get_by_role("textbox", name="Student ids").fill("007\n008")
    button(page, "Make the sheets").click()
    with page.expect_download() as started:
        page.get_by_role("dialog").get_by_role("button", name="Answer key").click()
    assert recall.solution in started.value.path().read_text("utf-8")


def test_quick_edits_add_up_on_a_slow_connection(server, page):
    with Link(server) as link:
        visit(page, f"{link.url}/learn?lesson=start")
        cells = page.get_by_role("textbox", name="r of user 2")
        cells.first.click()
        with link.delayed(page):
            for digit in "987654":
                page.keyboard.press(digit)
                page.keyboard.press("Tab")
                page.wait_for_timeout(250)  # Old replies arrive while the typing goes on.
            nudge(page, "K", "ArrowRight")
        expect(page).to_have_url(re.compile("r=521030-987654-.*&k=3"))
        assert cells.evaluate_all("all => all.map(cell => cell.value).join('')") == "987654"

        for names, label, presses, result in (
            (["Metrics"], "Move A down", 5, "list=BCDEFAGH"),
            (["Churn"], "Play Rock", 4, "events=JJJRRRR"),
        ):
            choose(page, *names)
            button(page, label).focus()
            with link.delayed(page):
                for _ in range(presses):
                    page.keyboard.press("Enter")
                    page.wait_for_timeout(250)
            expect(page).to_have_url(re.compile(f"{result}$"))

        with link.delayed(page):
            button(page, "Play Folk").click()
            button(page, "Start again").click()
        expect(page).to_have_url(re.compile("lesson=churn$"))
        choose(page, "Start here")
        expect(cells.first).to_have_value("9")


def test_dragging_the_keyboard_a_projector_and_a_phone(server, page):
    visit(page, f"{server.url}/learn?lesson=factors")
    plane = page.locator(".plane")
    side = plane.bounding_box()["width"]
    button(page, "Move the user").drag_to(plane, target_position={"x": side * 7 / 8, "y": side / 4})
    expect(page).to_have_url(re.compile(r"x1=1\.5&x2=1\.0"))
    expect(page.get_by_text("Solved.")).to_be_visible()

    page.set_viewport_size({"width": 1024, "height": 768})
    for control, address in (
        (button(page, "Start again"), "lesson=factors$"),
        (page.get_by_role("switch", name="Present"), "present=1$"),
    ):
        control.press("Space")
        expect(page).to_have_url(re.compile(address))
        settle(page)
        expect(control).to_be_focused(timeout=1)

    choose(page, "Metrics", "cHR, rHR")
    expect(page.get_by_role("combobox", name="Rating: A")).to_be_visible()
    marks = page.locator("li em", has_text="✓")
    expect(marks).to_have_count(4)
    assert marks.evaluate_all("all => all.every(m => m.scrollWidth <= m.clientWidth)")

    page.set_viewport_size({"width": 390, "height": 844})
    page.get_by_text("Present", exact=True).click()
    expect(page).not_to_have_url(re.compile("present"))
    settle(page)
    arrow, challenge = button(page, "Move A down"), page.get_by_text("Challenge.")
    expect(challenge).to_be_visible()
    box = arrow.bounding_box()
    assert min(box["width"], box["height"]) >= 44 and challenge.bounding_box()["y"] < box["y"]
