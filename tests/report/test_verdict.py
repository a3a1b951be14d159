import re
from dataclasses import replace

import pytest

from lmf.errors import InputError
from lmf.metrics.registry import METRICS
from lmf.metrics.scoring import Scoring
from lmf.report.brief import Brief
from lmf.report.deciding import name_metric
from lmf.report.document import compose, to_html
from lmf.study.comparison import Comparison
from lmf.workspace.stored_study import StoredStudy
from tests.report.cases import Page, brief_for, hitting, one_item_each


@pytest.fixture
def shop(workspace):
    return one_item_each(workspace)


def verdict(study, own, other, **choices):
    runs = hitting(study, "New", own), hitting(study, "Old", other)
    return compose(brief_for(study, *runs, sections=(), **choices)).verdict


def interval_in(found):
    ends = re.search(r"interval (\S+) to (\S+)\)", found.reason.certainty).groups()
    return [float(end.replace("−", "-")) for end in ends]


def test_a_better_candidate_earns_a_live_test_and_no_more(shop):
    found = verdict(shop, range(31), range(22))
    assert (found.decision, found.outcome) == ("test", "better")
    assert (found.action, found.headline) == ("Run a live test of “New”", "New is better than Old")
    assert found.reason.in_users == (
        "Of 100 users tested, 9 got a better list from New and 0 from Old. "
        "For 91 it made no difference."
    )
    assert [(bar.name, bar.figure) for bar in found.reason.bars] == [
        ("New", "0.310"),
        ("Old", "0.220"),
    ]
    # Nine users gain and none loses. The t interval is 0.09 ± 1.984 × 0.02876, or ± 0.0571. The
    # skew is on the upper side, with a shift of 1.984² ÷ 100 × 0.812 ÷ 2 = 0.016.
    expected = [0.09 - 0.0571, 0.09 + 0.016 + (0.016**2 + 0.0571**2) ** 0.5]
    assert interval_in(found) == pytest.approx(expected, abs=0.001)
    assert found.reason.certainty.endswith("which is unlikely to be chance.")
    assert not found.doubts and not found.reason.money
    assert "replace" not in " ".join(found.sentences).lower()


def test_a_worse_candidate_keeps_what_runs_today(shop):
    found = verdict(shop, range(22), range(31))
    assert (found.decision, found.outcome, found.action) == ("keep", "worse", "Keep “Old”")
    assert found.reason.finding == "Old is better than New on list quality"
    assert "9 got a better list from Old and 0 from New" in found.reason.in_users
    assert "The difference is −0.090" in found.reason.certainty
    assert "get a worse result on list quality: light users (100 users)." in found.costs[1]
    assert found.live_test_words[0].startswith("No live test is advised.")


def test_a_tie_asks_for_more_data(shop):
    found = verdict(shop, range(31), range(10, 40))
    assert (found.decision, found.action) == ("undecided", "Gather more data before you decide")
    assert found.headline == "There is no clear difference between New and Old"
    low, high = interval_in(found)
    assert low < 0 < high
    assert found.reason.certainty.endswith("which could be chance.")


def test_too_few_users_are_undecided(workspace):
    found = verdict(one_item_each(workspace, 12), range(12), range(1))
    assert (found.decision, found.headline) == (
        "undecided",
        "There are too few users to compare New with Old",
    )
    assert found.reason.certainty.endswith(
        "These values come from 12 users, and a significance test needs at least 20."
    )
    assert found.live_test is None


@pytest.mark.parametrize(
    ("key", "change", "text"),
    [
        ("ndcg", -0.0004, "−0.0004"),
        ("ndcg", 0.00002, "+0.00002"),
        ("hr", -0.0003, "−0.03 pts"),
        ("revenue", -0.004, "−0.004"),
        ("ndcg", -1e-17, "+0.000"),
        ("ndcg", 0.0123, "+0.012"),
    ],
)
def test_a_small_change_keeps_its_sign(key, change, text):
    assert METRICS[key].format_change(change) == text


def test_figures_that_differ_do_not_look_alike():
    assert METRICS["ndcg"].format_pair(0.3101, 0.3104) == ("0.3101", "0.3104")
    assert METRICS["ndcg"].format_pair(0.31, 0.31) == ("0.310", "0.310")


def test_data_without_ratings_never_reads_of_them(workspace):
    study = one_item_each(workspace, rated=False)
    brief = brief_for(study, hitting(study, "New", range(31)), hitting(study, "Old", range(22)))
    page = Page(to_html(compose(brief)))
    assert not re.search(r"\brat(ed|ing)", " ".join([page.text, *page.drawn]))
    assert "List churn@10" in page.texts

    found = compose(replace(brief, key="chr", sections=())).verdict
    assert (found.decision, found.headline) == ("undecided", "New cannot be tested against Old")
    assert found.reason.certainty.endswith(
        "cHR@10, cannot be tested, because for New it needs ratings."
    )


def test_the_deciding_metric_decides_and_another_that_disagrees_gets_one_sentence(shop):
    runs = hitting(shop, "New", range(60), place=3), hitting(shop, "Old", range(50))
    found = compose(brief_for(shop, *runs, sections=())).verdict
    assert found.decision == "keep"
    # A hit in third place is worth 1/log2(4).
    assert [bar.figure for bar in found.reason.bars] == ["0.300", "0.500"]
    assert found.reason.disagreement == (
        "Another metric disagrees: New is ahead on the share of users who chose a listed item "
        "(HR@10), with 60.0% against 50.0%."
    )
    found = compose(brief_for(shop, *runs, key="hr", sections=())).verdict
    assert found.decision == "test"
    assert found.costs[0] == (
        "The largest loss is in how early a list has its first hit (MRR@10), which falls from "
        "0.500 to 0.200. NDCG@10 and Gini@10 are clearly worse too."
    )
    assert found.reason.disagreement == ""


def test_page_one_names_each_loss_of_the_scorecard_once(shop):
    runs = hitting(shop, "New", range(20)), hitting(shop, "Old", range(60), place=10)
    report = compose(brief_for(shop, *runs, sections=("scorecard",)))
    rows = [row for question in report.scorecard for row in question.rows]
    worse = {row.title for row in rows if row.outcome == "worse"}
    assert worse >= {"HR@10", "Precision@10", "Recall@10", "cHR@10"}
    page_one = " ".join(report.verdict.sentences)
    assert all(len(re.findall(rf"\b{title}", page_one)) == 1 for title in worse)


def test_a_better_third_run_is_not_kept_quiet(shop):
    sizes = {"New": 40, "Old": 20, "EASE, tuned": 70}
    runs = [hitting(shop, name, range(size)) for name, size in sizes.items()]
    found = compose(brief_for(shop, *runs, sections=())).verdict
    assert found.headline == "New is better than Old"
    assert found.reason.rival.startswith(
        "A third run, “EASE, tuned”, scored better than the candidate, with 0.700 against 0.400."
    )


def test_a_metric_named_before_the_look_stands(shop):
    name_metric(shop, "hr", Scoring())
    name_metric(shop, "recall", Scoring())
    assert verdict(shop, range(31), range(22), key="recall").naming.in_time
    name_metric(shop, "hr", Scoring())
    late = verdict(shop, range(31), range(22), key="hr").naming
    assert not late.in_time
    assert "was Recall@10. It has been changed to HR@10" in late.sentence
    assert verdict(shop, range(31), range(22), key="recall").naming.in_time


@pytest.mark.parametrize("scoring", [Scoring(k=3), Scoring(gain="linear")])
def test_k_or_gain_changed_after_the_look_is_owned_up_to(shop, scoring):
    assert verdict(shop, range(31), range(22)).naming.in_time
    report = compose(brief_for(shop, *shop.runs.kept(), scoring=scoring, sections=()))
    assert "so the result may be too optimistic" in Page(to_html(report)).text


def test_what_cannot_be_reported_is_refused_with_the_reason(shop):
    new, old = hitting(shop, "New", range(31)), hitting(shop, "Old", range(22))
    stranger = hitting(StoredStudy(shop.workspace, shop.dataset.id, seed=1), "Other", range(5))
    with pytest.raises(InputError, match="different splits"):
        brief_for(shop, new, stranger)
    with pytest.raises(InputError, match="different splits"):
        replace(brief_for(shop, new, old), reference=stranger)
    with pytest.raises(InputError, match="two different runs"):
        brief_for(shop, new, new)
    with pytest.raises(InputError, match="deciding metric must be one of"):
        brief_for(shop, new, old, key="item_coverage")
    with pytest.raises(InputError, match="test figures"):
        Brief(Comparison(shop, [new, old], "validation", Scoring()), new, old)
    assert shop.looks_at_test == 0
