"""From another system's lists to a file that opens offline."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from lmf.metrics.scoring import Scoring
from lmf.report.document import compose, to_html
from tests.browser.driver import go_to, new_page, open_tab, press, settle, upload, visit
from tests.report.cases import brief_for, regulars, staples

NAME = "Live </script><b>추천</b>"
NOTES = "**Ship** it {{ now }} <img src=x>"


def downloaded(page, button, folder):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    path = folder / download.value.suggested_filename
    download.value.save_as(path)
    return path


def candidates(study):
    """Three finished runs, as a search leaves them. Returns each one's NDCG and coverage."""
    figures = []
    for regularization in (0.05, 8, 1000):
        spec = study.spec("lmf", {"regularization": regularization})
        keys = ("ndcg", "item_coverage")
        figures.append([study.measure(spec, "validation", Scoring(), key).value for key in keys])
    return figures


def test_import_constrain_and_open_the_report_offline(study, server, browser, page, tmp_path):
    # The bound rules out the most accurate run.
    figures = candidates(study)
    bound = int(100 * max(figures)[1]) + 1
    ndcg, coverage = max(pair for pair in figures if 100 * pair[1] >= bound)

    visit(page, f"{server.url}/compare")
    press(page, "Import lists")
    train = pd.read_csv(downloaded(page, "train.csv", tmp_path))
    bestsellers = train["item"].value_counts().index[:40]
    lists = pd.MultiIndex.from_product(
        [train["user"].unique(), bestsellers], names=["user", "item"]
    )
    lists = lists.to_frame(index=False).assign(rank=lambda rows: rows.index % 40 + 1)
    upload(page, "lists.csv", lists.to_csv(index=False).encode())
    settle(page)
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name", exact=True).fill(NAME)
    dialog.get_by_text("train alone").click()
    settle(page)
    dialog.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("lists for 120 users")).to_be_visible()
    open_tab(page, "All metrics")
    expect(page.get_by_role("columnheader", name=NAME)).to_be_visible()
    assert NAME in set(pd.read_csv(downloaded(page, "Metrics (CSV)", tmp_path))["run"])

    study.choices.tune_view.set("trade-offs")  # No landscape adds runs.
    go_to(page, "Tune")
    page.get_by_label("At least (%)").fill(str(bound))
    page.keyboard.press("Enter")
    expect(page.get_by_text("that meet the constraint")).to_contain_text(
        f"NDCG@10 {ndcg:.3f} with Item coverage {coverage:.1%}"
    )
    settle(page)  # The earlier choice keeps its form until the redraw ends.
    page.get_by_label("Name this run").fill("Wide, and good")
    press(page, "Keep this run")

    go_to(page, "Report")
    assert study.looks_at_test == 0
    expect(page.get_by_text("will compare")).to_contain_text(f"with {NAME}")
    page.get_by_role("combobox", name="Candidate").click()
    page.get_by_role("option", name="Wide, and good").click()
    settle(page)
    press(page, "Show test figures")
    headline = "Run a live test of “Wide, and good”"
    frame = page.frame_locator("iframe")
    expect(frame.get_by_role("heading", name=headline)).to_be_visible()
    page.get_by_label("Notes").fill(NOTES)
    page.keyboard.press("Control+Enter")
    expect(frame.get_by_text(NOTES)).to_be_visible()
    settle(page)
    sent = downloaded(page, "Download the report", tmp_path)
    assert sent.read_text("utf-8") == page.locator("iframe").get_attribute("srcdoc")

    press(page, "Present")
    expect(frame.get_by_text("Press the arrow keys")).to_be_in_viewport()
    expect(frame.locator("section").first).to_have_attribute("data-page", "1 / 20")
    page.keyboard.press("ArrowRight")
    expect(frame.get_by_role("heading", name=headline)).to_be_in_viewport()
    page.keyboard.press("Escape")
    expect(page.get_by_label("Notes")).to_have_value(NOTES)

    phone, requests = new_page(browser, width=390), []
    phone.context.set_offline(True)
    phone.on("request", lambda request: requests.append(request.url))
    phone.goto(sent.as_uri())
    expect(phone.get_by_role("heading", name=headline)).to_be_in_viewport()
    expect(phone.get_by_text(NOTES)).to_be_visible()
    expect(phone.get_by_text("Test results have been viewed once")).to_be_visible()
    expect(phone.locator("figure svg:visible")).to_have_count(7)
    expect(phone.locator("script, img, link, a")).to_have_count(0)
    assert phone.evaluate("document.documentElement.scrollWidth") == 390
    assert requests == [sent.as_uri()]
    assert sent.stat().st_size < 2e6
    phone.context.close()


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_page_one_prints_on_one_sheet_with_the_longest_names(workspace, page, paper):
    shop = regulars(workspace)
    new, old = (
        staples(shop, "New and long " * 4 + "name", range(40)),
        staples(shop, "Old " * 15, [50]),
    )
    shop.store.look_at_test([new.spec.id])
    third = staples(shop, "Third " * 10)
    brief = brief_for(
        shop, new, old, third, scoring=Scoring(k=20), title="Title " * 20, sections=()
    )
    report = compose(brief)
    assert len(report.verdict.doubts) >= 4 and report.verdict.reason.rival
    page.set_content(to_html(report))
    assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) == 1
