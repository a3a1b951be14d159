import gzip
import re

import pytest
from playwright.sync_api import expect

from lmf.ingest.samples import SAMPLES
from tests.browser.driver import (
    Server,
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
from tests.conftest import csv_of
from tests.tables import planted_rows

SHOP = ("InvoiceNo", "StockCode", "Description", "Quantity", "UnitPrice", "CustomerID")


def shop_export():
    """With an order number and a price to mistake, returns, and rows that have no customer."""
    rows = [
        (
            536000 + n // 5,
            item,
            f"Mug {item}",
            -1 if n % 50 == 0 else count,
            2.55,
            user * (n % 9 > 0),
        )
        for n, (user, item, count, _) in enumerate(planted_rows(each=18))
    ]
    return gzip.compress(csv_of(rows, SHOP))


def test_upload_slide_tune_compare_and_restart(study, server, page):
    visit(page, f"{server.url}/data")
    upload(page, "shop.csv.gz", shop_export())
    expect(page.get_by_text("shop.csv.gz · 120 users")).to_be_visible()
    settle(page)

    go_to(page, "Train")
    expect(page.get_by_text("Validation figures · fitted in")).to_be_visible()
    before = headline(page).inner_text()
    nudge(page, "Lambda (λ)", "End")
    expect(headline(page)).not_to_have_text(before)
    press(page, "Set lambda to")
    expect(headline(page)).to_have_text(before)

    go_to(page, "Tune")
    expect(page.get_by_role("button", name="Load the best into Train")).to_be_visible()
    settle(page)
    chart = page.get_by_test_id("stVegaLiteChart")
    chart.click(position={"x": 110, "y": 30})  # The lowest alpha and the highest lambda.
    expect(slider(page, "Alpha (α)")).to_have_attribute("aria-valuetext", "0.25")  # An 8th of 2.
    settle(page)

    go_to(page, "Compare")
    open_tab(page, "All metrics")
    press(page, "Add tuned baselines")
    names = [f"Tuned {model}" for model in ("LMF", "Item-KNN", "EASE", "ALS", "BPR")]
    expect(page.get_by_role("columnheader", name=names[-1])).to_be_visible()
    expect(page.get_by_text(re.compile(r"on NDCG@10: .* against"))).to_be_visible()
    settle(page)
    row = page.get_by_role("row", name=re.compile("^NDCG@10 ↑"))
    figures = row.inner_text()

    server.restart()
    visit(page, f"{server.url}/compare")
    open_tab(page, "All metrics")
    expect(row).to_have_text(figures, use_inner_text=True)
    open_tab(page, "Runs")
    for name in names:
        expect(page.get_by_role("tabpanel").get_by_text(name)).to_be_visible()
    go_to(page, "Tune")
    expect(page.get_by_text("fits are done")).to_be_visible()


@pytest.fixture
def shared(workspace_root):
    with Server(workspace_root, "--shared") as running:
        yield running
    assert "Traceback" not in running.log.read_text()


def test_two_visitors_see_nothing_of_each_other(shared, browser, page):
    visit(page, f"{shared.url}/data")
    upload(page, "private.csv", csv_of(planted_rows(users=40)))
    expect(page.get_by_text("private.csv · 40 users")).to_be_visible()
    settle(page)
    go_to(page, "Train")
    page.get_by_label("Name this run").fill("my secret run")
    press(page, "Keep")
    expect(page.get_by_text("Kept as my secret run")).to_be_visible()

    other = new_page(browser)
    visit(other, page.url)
    expect(other.get_by_text("Movies · 671 users")).to_be_visible()
    go_to(other, "Compare")
    open_tab(other, "All metrics")
    expect(other.get_by_role("columnheader", name="Current sliders")).to_be_visible()
    assert "secret" not in other.content()
    go_to(other, "Data")
    other.get_by_role("combobox", name="Data set").click()
    expect(other.get_by_role("option")).to_have_count(len(SAMPLES))
    assert "private.csv" not in other.content()
    expect(other.get_by_text("You are using 0.0 MB of the 1,000 MB")).to_be_visible()
    assert len(list(shared.workspace.glob("visitors/*"))) == 1, "Only looking stores nothing."
    other.context.close()

    visit(page, shared.url)
    expect(page.get_by_text("Kept as my secret run")).to_be_visible()


def test_the_sliders_are_on_screen_with_the_main_charts_and_stay_there(study, server, page):
    visit(page, server.url)
    nudge(page, "Factors", "Home")
    expect(page.get_by_text("changes are from the previous run")).to_be_visible()
    settle(page)
    charts = page.get_by_test_id("stVegaLiteChart")
    alpha = page.get_by_test_id("stSlider").filter(has_text="Alpha (α)")
    for shown in (charts.nth(0), charts.nth(1)):
        expect(shown).to_be_in_viewport(ratio=1)
    expect(alpha).to_be_in_viewport(ratio=1)
    page.get_by_text("Reproduce this run").scroll_into_view_if_needed()
    expect(charts.nth(0)).not_to_be_in_viewport()
    expect(alpha).to_be_in_viewport(ratio=1)


def test_a_list_redrawn_in_place_stays_in_order(study, server, page):
    visit(page, server.url)
    labels = page.locator(".vega-embed").last.locator(".role-axis-label text")
    labels = labels.filter(has_text=re.compile(r"^\d+\. "))
    expect(labels).to_have_count(10)
    before = labels.all_text_contents()
    nudge(page, "Factors", "Home")
    expect(page.get_by_text("changes are from the previous run")).to_be_visible()
    settle(page)
    placed = labels.evaluate_all(
        "all => all.map(l => [l.getBoundingClientRect().y, l.textContent])"
    )
    after = [text for _, text in sorted(placed)]
    assert set() < set(after) & set(before) < set(after)
    assert [int(text.split(".")[0]) for text in after] == list(range(1, 11))
