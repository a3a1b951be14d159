from dataclasses import asdict

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from lmf.report.document import compose
from lmf.report.live_test import History, live_test_of, live_test_words, plan_for, unpredicted
from tests.conftest import csv_of, study_of
from tests.report.cases import brief_for, hitting, one_item_each

COLUMNS = ("customer", "item", "date", "total")


def orders(last_spend, users=40):
    """In May, half of the users spend 10 and the others 30. The last window is 1 – 30 July."""
    rows = [("gone", "i0", "2024-01-01", 99), ("new", "i0", "2024-07-30", 99)]
    for user in range(users):
        earlier = 10 + 20 * (user % 2)
        rows += [(f"u{user}", f"i{(user + n) % 30}", "2024-05-15", earlier / 10) for n in range(10)]
        if spend := last_spend(user, earlier):
            rows.append((f"u{user}", f"i{(user + 10) % 30}", "2024-07-01", spend))
    return rows


def planned(workspace, rows, columns=4):
    content = csv_of([row[:columns] for row in rows], COLUMNS)
    study = study_of(workspace, content, **({"revenue": "total"} if columns == 4 else {}))
    runs = [study.runs.keep(study.spec(model), model) for model in ("popularity", "itemknn")]
    brief = brief_for(study, *runs)
    brief.comparison.finish()
    plan = live_test_of(brief)
    return plan, live_test_words(brief, plan)[0]


def test_spend_is_sized_on_what_the_past_does_not_predict(workspace):
    plan, words = planned(workspace, orders(lambda user, earlier: earlier + 10 * (user < 20) - 5))
    # The mean is 20 and the rest is ±5, so z · s = 2.8016 × 5 × √(40/39) = 14.186.
    assert asdict(plan) == {
        "outcome": "spend",
        "users": 40,
        "days": 30,
        "smallest_lift": approx(14.186 * (4 / 40) ** 0.5 / 20, abs=1e-4),
        "users_per_arm": 403,
    }
    assert "40 recent customers could detect a lift of 22% or more in spend per customer" in words
    assert "403 customers in each of two groups, so this shop is too small" in words


def test_a_large_enough_shop_is_not_called_too_small(workspace):
    plan, words = planned(workspace, orders(lambda user, earlier: earlier + 2 * (user < 20) - 1))
    assert plan.users_per_arm == 17
    assert "a lift of 4.5% or more" in words and "too small" not in words


def test_without_prices_those_who_do_nothing_count_as_zero(workspace):
    plan, words = planned(workspace, orders(lambda user, _: user < 20), columns=3)
    # The mean is 0.5, so z · s = 2.8016 × 0.5 × √(40/39) = 1.4186.
    assert (plan.outcome, plan.users) == ("active", 40)
    assert plan.smallest_lift == approx(1.4186 * (4 / 40) ** 0.5 / 0.5, abs=1e-4)
    assert "in the share of active customers" in words


@pytest.mark.parametrize(
    ("rows", "columns", "reason"),
    [
        (orders(lambda user, _: 5), 2, "the data has no dates"),
        (orders(lambda user, _: 0)[2:], 4, "the data covers too few days"),
        (orders(lambda user, _: user < 19), 4, "fewer than 20 recent customers bought again"),
        (orders(lambda user, _: -1 - user), 4, "refunds were as large as sales"),
        (orders(lambda _, earlier: earlier), 4, "every recent customer behaved as before"),
    ],
)
def test_the_reason_for_no_size_is_given(workspace, rows, columns, reason):
    plan, words = planned(workspace, rows, columns)
    assert plan is None
    assert f"A live test cannot be sized, because {reason}" in words


def test_the_planned_test_has_80_percent_power():
    rng = np.random.default_rng(0)
    earlier = rng.lognormal(3, 1, 600)
    last = earlier * rng.gamma(2, 1, 600) * (rng.random(600) < 0.5)
    lift = plan_for(History("spend", 30, earlier, last)).smallest_lift * last.mean()
    halves = rng.permuted(np.tile(unpredicted(last, earlier), (2000, 1)), axis=1)
    found = stats.ttest_ind(halves[:, :300] + lift, halves[:, 300:], axis=1).pvalue < 0.05
    assert 0.75 <= found.mean() <= 0.85


@pytest.mark.parametrize(
    ("spread", "action", "proof"),
    [
        (5, "Run a live test of “New”, and count clicks", "its lists get more clicks in that test"),
        (1, "Run a live test of “New”", "a live test confirms the gain"),
    ],
)
def test_page_one_advises_only_a_test_that_the_shop_can_run(
    workspace, monkeypatch, spread, action, proof
):
    last = 20.0 + spread * np.tile([-1, 1], 20)  # The smallest lift is 22% or 4.5%, as above.
    history = History("spend", 30, np.zeros(40), last)
    monkeypatch.setattr("lmf.report.live_test.history_of", lambda _: history)
    shop = one_item_each(workspace, 60)
    new, old = hitting(shop, "New", range(50)), hitting(shop, "Old", range(10))
    near = hitting(shop, "Near", range(1, 51))

    found = compose(brief_for(shop, new, old, sections=())).verdict
    assert found.action == action and found.advice.endswith(f"Do not switch until {proof}.")
    size = found.live_test_words[0]
    assert ("too small" in size) == ("counts clicks on the lists" in size) == (spread == 5)

    undecided = compose(brief_for(shop, new, near, sections=())).verdict
    size = undecided.live_test_words[0]
    assert undecided.decision == "undecided"
    assert size.startswith("No live test is advised.") and "clicks" not in size
