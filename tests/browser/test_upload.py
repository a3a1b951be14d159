import re

from playwright.sync_api import expect

from tests.browser.driver import go_to, open_tab, press, settle, upload, visit
from tests.conftest import csv_of
from tests.shop import shop_log
from tests.tables import planted_rows

MARKUP = "![x](x.png) **bold** <b>tag</b>"


def test_a_file_is_uploaded_asked_about_and_kept(study, server, page):
    users = page.get_by_test_id("stMetricValue").first
    visit(page, f"{server.url}/data")
    expect(users).to_have_text("120")

    upload(page, "photo.png", b"\x89PNG\r\n\x1a\n")
    expect(page.get_by_text("The file is a picture")).to_be_visible()
    expect(users).to_have_text("120")
    settle(page)

    rows = [(user, item, MARKUP, "01/02/2024") for user, item, *_ in planted_rows(users=40)]
    upload(page, "**log**.csv", csv_of(rows, ("user", "item", "event", "date")))
    expect(page.get_by_text("may have the day or the month first")).to_be_visible()
    settle(page)
    page.get_by_role("combobox", name="Your answer").click()
    page.get_by_role("option", name="Day first").click()
    expect(users).to_have_text("40")
    settle(page)
    expect(page.get_by_text(f"Weight of {MARKUP}")).to_be_visible()
    expect(page.get_by_test_id("stMain").locator("img")).to_have_count(0)

    go_to(page, "Train")
    expect(page.get_by_text("**log**.csv · 40 users")).to_be_visible()
    visit(page, f"{server.url}/data")
    expect(users).to_have_text("40")


def test_the_server_keeps_no_copy_of_an_upload_in_memory(study, server, page):
    visit(page, f"{server.url}/data")
    upload(page, "new.csv", csv_of(planted_rows(users=40)))
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("40")
    settle(page)
    held = page.request.get(f"{server.url}/_stcore/metrics").text()
    assert "cache_memory_bytes" in held and "UploadedFileManager" not in held


def test_a_shop_is_backtested_and_asked_whether_repeats_count(study, server, page):
    question = page.get_by_text("Does it count as a success")
    visit(page, f"{server.url}/data")
    upload(page, "shop.csv", shop_log().to_csv(index=False).encode())
    expect(page.get_by_text("Rows over time, with the validation and test")).to_be_visible()
    expect(page.get_by_text("Test 3", exact=True)).to_be_visible()
    settle(page)

    go_to(page, "Compare")
    expect(question).to_be_visible()
    press(page, "Yes, repeats count")
    page.reload()
    expect(page.get_by_text(re.compile("Repeats are .* and they count"))).to_be_visible()
    expect(question).to_have_count(0)
    settle(page)
    page.get_by_role("radio", name="Test").click()
    press(page, "Show test figures")
    expect(page.get_by_text("pooled over 3 windows")).to_be_visible()
    open_tab(page, "Differences")
    expect(page.get_by_text("NDCG@10 in each test window")).to_be_visible()
