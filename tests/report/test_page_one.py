import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lmf.report.document import compose, to_html, to_slides
from lmf.workspace.workspace import Workspace
from tests.report.cases import Page, brief_for, hitting, one_item_each, regulars, staples


def test_money_dates_windows_and_a_segment_that_loses(workspace):
    shop = regulars(workspace)
    runs = staples(shop, "New", range(40)), staples(shop, "Old", range(40, 60))
    report = compose(brief_for(shop, *runs, key="hr"))
    found = report.verdict
    assert found.decision == "test"
    assert (
        found.reason.in_users
        == "Of 60 customers tested, 40 got a better list from New and 20 from Old."
    )
    # A staple is 2 × 5, for 40 or for 20 of the 60.
    assert found.reason.money.startswith(
        "In 30 days, the average active customer spent 6.67 on items that New listed, and 3.33 on"
    )
    assert found.reason.period == (
        "The period tested is 1 Sep – 30 Oct 2024, in 2 windows of 30 days. "
        "New is better in 2 of 2 windows."
    )
    assert found.costs[1].endswith("region “South” (20 customers).")

    assert {"windows", "money"} <= set(report.findings)
    assert report.people.by_segment[1].title == (
        "On HR@10, New is better for region “North”; worse for region “South”"
    )
    page, slides = Page(to_html(report)), Page(to_slides(report))
    assert not re.search(r"\brat(ed|ing)", " ".join([page.text, *page.drawn]))
    assert "whose quantity is" in page.text
    for sentence in (found.action, found.reason.finding, *found.costs, *found.live_test_words):
        assert sentence in page.texts and sentence in slides.texts


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return one_item_each(Workspace(tmp_path_factory.mktemp("shop")), 60)


LISTS = st.tuples(
    st.integers(0, 20), st.integers(20, 60), st.integers(1, 5), st.sampled_from([10, 10, 10, 5])
)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(own=LISTS, other=LISTS, key=st.sampled_from(["ndcg", "hr", "mrr", "precision"]))
def test_headline_badge_sentence_bars_and_interval_agree(shop, own, other, key):
    for run in shop.runs.kept():
        shop.store.delete(run.spec.id)
    runs = [
        hitting(shop, name, range(first, last), place, depth=depth)
        for name, (first, last, place, depth) in (("New", own), ("Old", other))
    ]
    if runs[0].spec == runs[1].spec:
        return
    html = to_html(compose(brief_for(shop, *runs, key=key, sections=())))
    text = Page(html).text
    action = re.search("<h2>(.*?)</h2>", html)[1]
    badges = re.findall(r'class="badge[^>]*>(.*?)<', html)
    if action == "Make the comparison fair before you decide":
        assert own[3] != other[3]
        assert not badges and "better" not in text
        return
    worth = {"ndcg": lambda place: 1 / np.log2(place + 1), "mrr": lambda place: 1 / place}.get(
        key, lambda _: 1 if key == "hr" else 0.1
    )
    gap = ((own[1] - own[0]) * worth(own[2]) - (other[1] - other[0]) * worth(other[2])) / 60
    widths = [float(width) for width in re.findall(r"width: ([\d.]+)%; back", html)]
    ends = re.search(r"interval (\S+) to (\S+?)( pts)?\)", text).groups()[:2]
    low, high = (float(end.replace("−", "-")) for end in ends)
    assert np.sign(widths[0] - widths[1]) == np.sign(round(gap, 9))
    finding = re.search("<h3>(.*?) on ", html)[1]
    if action == "Run a live test of “New”":
        assert (badges, finding) == (["✓ The candidate is better"], "New is better than Old")
        assert gap > 0 and low > 0 and "unlikely to be chance" in text
    elif action == "Keep “Old”":
        assert (badges, finding) == (["✕ The candidate is worse"], "Old is better than New")
        assert gap < 0 and high < 0 and "unlikely to be chance" in text
    else:
        assert action == "Gather more data before you decide"
        assert (badges, finding) == (
            ["No clear difference"],
            "There is no clear difference between New and Old",
        )
        assert "which could be chance" in text
        assert low <= 0 <= high or "account for it" in text
