import re
from dataclasses import replace

import pytest
from scipy.stats import binom

from lmf.errors import InputError
from lmf.metrics.scoring import Scoring
from lmf.report.brief import Brief
from lmf.report.deciding import name_metric
from lmf.report.document import compose, to_html
from lmf.study.comparison import Comparison
from lmf.study.study import Study
from tests.report.cases import Page, brief_for, hitting, one_item_each


@pytest.fixture
def shop(workspace):
    return one_item_each(workspace)


def verdict(study, own, other, **choices):
    runs = hitting(study, "New", own), hitting(study, "Old", other)
    return compose(brief_for(study, *runs, sections=(), **choices)).verdict


def test_better(shop):
    found = verdict(shop, range(31), range(22))
    assert (found.outcome, found.headline) == ("better", "New is better than Old")
    low, high = re.fullmatch(
        r"31 of 100 users find something they went on to choose in their top 10, against 22 "
        r"with Old; the gain is between (\d+) and (\d+) users\.",
        found.plain,
    ).groups()
    # Nine users gain and none loses, so a resample's gain is binomial.
    assert [int(low), int(high)] == pytest.approx(binom.interval(0.95, 100, 0.09), abs=1)
    assert found.decision.startswith(
        "The deciding metric is NDCG@10: 0.310 against 0.220. "
        "Over 100 users the difference is +0.090 (95% interval +0.0"
    )
    assert found.decision.endswith("which is unlikely to be chance.")


def test_worse(shop):
    found = verdict(shop, range(22), range(31))
    assert (found.outcome, found.headline) == ("worse", "Old is better than New")
    low, high = re.search(r"the loss is between (\d+) and (\d+)", found.plain).groups()
    assert [int(low), int(high)] == pytest.approx(binom.interval(0.95, 100, 0.09), abs=1)
    assert "the difference is −0.090" in found.decision


def test_tied(shop):
    found = verdict(shop, range(31), range(10, 40))
    assert found.headline == "Too close to call between New and Old"
    assert re.search(
        r"against 30 with Old; that is too close to call, between −\d+ and \+", found.plain
    )
    assert found.decision.endswith("which could be chance.")


def test_too_few_users_are_counted_as_they_are(workspace):
    found = verdict(one_item_each(workspace, 12), range(12), range(1))
    assert found.headline == "Too few users to judge New against Old"
    assert found.plain.startswith("12 of 12 users find")
    assert found.plain.endswith("against 1 with Old.")
    assert found.decision.endswith("That is from 12 users; a test takes 20.")


def test_rare_hits_are_counted_in_a_thousand(workspace):
    found = verdict(one_item_each(workspace, 500), range(12), range(1))
    assert found.plain.startswith("24 of 1,000 users")
    assert "against 2 with Old" in found.plain


def test_no_ratings(workspace):
    study = one_item_each(workspace, rated=False)
    brief = brief_for(study, hitting(study, "New", range(31)), hitting(study, "Old", range(22)))
    report = compose(brief)
    page = Page(to_html(report))
    assert report.verdict.outcome == "better"
    assert "ratings" not in report.findings
    assert "The chart of rHR by rating needs ratings" in page.text
    assert next(row for row in page.rows if row[0] == "cHR@10 ↑")[2:] == ["needs ratings"] * 2

    report = compose(replace(brief, key="chr"))
    assert report.verdict.headline == "New cannot be tested against Old"
    assert "cHR@10, does not apply here: needs ratings." in Page(to_html(report)).text


def test_the_deciding_metric_decides_and_not_the_hit_rate(shop):
    runs = hitting(shop, "New", range(60), place=3), hitting(shop, "Old", range(50))
    by_ndcg = compose(brief_for(shop, *runs)).verdict
    assert "0.300 against 0.500" in by_ndcg.decision  # A hit in third place is worth 1/log2(4).
    assert by_ndcg.outcome == "worse"
    assert "the gain is between" in by_ndcg.plain
    assert compose(brief_for(shop, *runs, key="hr")).verdict.outcome == "better"


def test_a_better_third_run_is_not_kept_quiet(shop):
    sizes = {"New": 40, "Old": 20, "EASE, tuned": 70}
    runs = [hitting(shop, name, range(size)) for name, size in sizes.items()]
    found = compose(brief_for(shop, *runs)).verdict
    assert found.headline == "New is better than Old"
    assert found.rival == (
        "The best of the other runs is “EASE, tuned”. “EASE, tuned” is better than New on "
        "NDCG@10: 0.700 against 0.400."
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
    assert "which may flatter the result" in Page(to_html(report)).text


def test_what_cannot_be_reported_is_refused_with_the_reason(shop):
    new, old = hitting(shop, "New", range(31)), hitting(shop, "Old", range(22))
    stranger = hitting(Study(shop.workspace, shop.dataset.id, seed=1), "Other", range(5))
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
    assert shop.run_store.times_test_was_seen() == 0
