import numpy as np
import pytest
from pytest import approx
from scipy import stats

from lmf.metrics.certainty import interval, paired_tests
from lmf.metrics.registry import METRICS
from lmf.metrics.tally import Tally
from lmf.report.scorecard import cell_of
from lmf.study.comparison import Estimate


def mean_of(values):
    return Tally.mean(np.asarray(values), np.ones(len(values), bool))


@pytest.mark.parametrize("users", [400, 30_000])
def test_an_interval_agrees_with_students_t(users):
    values = np.random.default_rng(0).beta(2, 5, users)
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert interval(mean_of(values)) == approx((low, high), abs=0.06 * (high - low))


def test_a_pooled_ratio_counts_users_and_not_pairs():
    # Half of 100 users hit all of their 50 items: as uncertain as 100 coins, not 5,000.
    tally = Tally(np.tile([50.0, 0.0], 50), np.full(100, 50.0))
    assert interval(tally) == approx((0.5 - 0.098, 0.5 + 0.098), abs=0.012)


@pytest.mark.parametrize("highest", [1, 100])
@pytest.mark.parametrize("unit", [1e-300, 1e200])
def test_the_unit_of_the_weights_does_not_matter(unit, highest):
    values, weights = np.random.default_rng(0).random((2, 50)) * [[highest], [1]]
    usual = interval(Tally(values * weights, weights))
    assert interval(Tally(values * weights * unit, weights * unit)) == approx(usual)


def test_one_user_has_no_interval():
    assert np.isnan(interval(mean_of([0.3]))).all()


@pytest.mark.parametrize("hits", [0, 1, 20, 399, 400])
def test_a_hit_rate_gets_wilsons_interval(hits):
    expected = stats.binomtest(hits, 400).proportion_ci(method="wilson")
    assert interval(mean_of(np.arange(400) < hits)) == approx(tuple(expected), abs=1e-4)


def test_a_rare_hit_is_covered_among_thirty_users():
    ends = [interval(mean_of(np.arange(30) < hits)) for hits in range(31)]
    covered = [hits for hits, (low, high) in enumerate(ends) if low <= 0.05 <= high]
    assert 0.92 <= stats.binom.pmf(covered, 30, 0.05).sum() <= 0.98


def test_skewed_revenue_is_covered_among_two_hundred_users():
    rng, truth = np.random.default_rng(0), 0.3 * np.exp(3 + 1.5**2 / 2)
    studies = rng.lognormal(3, 1.5, (2000, 200)) * (rng.random((2000, 200)) < 0.3)
    low, high = np.transpose([interval(mean_of(values)) for values in studies])
    assert 0.92 <= np.mean((low <= truth) & (truth <= high)) <= 0.98
    assert low.min() >= 0


@pytest.mark.parametrize(("buyers", "has_interval"), [(0, False), (9, False), (10, True)])
def test_an_amount_needs_ten_users_with_a_value(buyers, has_interval):
    revenue = Tally(0.5 * (np.arange(200) < buyers), np.ones(200), is_amount=True)
    low, high = interval(revenue.among(np.arange(200) < 100))
    assert np.isfinite([low, high]).all() == has_interval
    cell = cell_of(METRICS["revenue"], Estimate(revenue.value, low, high))
    assert (cell.interval == "too few users for an interval") != has_interval


def test_a_symmetric_difference_gets_the_paired_t_interval():
    reference = np.random.default_rng(0).random(40)
    run = reference + np.linspace(-0.2, 0.4, 40)
    (found,) = paired_tests([mean_of(run)], mean_of(reference))
    expected = stats.ttest_rel(run, reference).confidence_interval()
    assert (found.low, found.high) == approx(tuple(expected))


def test_holm_can_reject_in_an_eleven_by_eleven_landscape():
    rng = np.random.default_rng(0)
    best = 1.0 * (rng.random(300) < 0.4)
    worse = [mean_of(best * (rng.random(300) < 0.35)) for _ in range(60)]
    alike = [mean_of(rng.permutation(best)) for _ in range(60)]
    verdicts = [test.verdict for test in paired_tests(worse + alike, mean_of(best))]
    assert verdicts == ["worse"] * 60 + ["too close to call"] * 60


@pytest.mark.parametrize(("wins", "losses"), [(14, 0), (30, 7), (70, 30)])
def test_a_very_small_p_is_not_far_below_the_exact_one(wins, losses):
    run = np.arange(wins + losses) < wins
    (found,) = paired_tests([mean_of(run)], mean_of(~run))
    assert stats.binomtest(wins, wins + losses).pvalue / 2 < found.p < 1 / 2001


def test_p_agrees_with_the_exact_sign_test():
    run, reference = [1] * 14 + [0] * 36, [0] * 14 + [1] * 6 + [0] * 30
    (found,) = paired_tests([mean_of(run)], mean_of(reference))
    assert found.p == approx(stats.binomtest(14, 20).pvalue, abs=0.02)
    assert (found.wins, found.ties, found.losses, found.value) == (14, 30, 6, approx(8 / 50))
    assert found.verdict == "too close to call"


@pytest.mark.parametrize(
    ("shift", "direction", "users", "verdict"),
    [
        (0.1, 1, 50, "better"),
        (-0.1, 1, 50, "worse"),
        (-0.1, -1, 50, "better"),
        (0.1, 0, 50, "higher"),
        (0.0, 1, 50, "too close to call"),
        (0.1, 1, 19, "too few users"),
    ],
)
def test_verdicts(shift, direction, users, verdict):
    values = np.random.default_rng(1).random(users)
    (found,) = paired_tests([mean_of(values + shift)], mean_of(values), direction)
    assert found.verdict == verdict


def test_holm_corrects_for_several_comparisons():
    # Six wins and no loss: p = 2/64 alone, and three times that as the best of three.
    run, reference = mean_of([1] * 6 + [0] * 34), mean_of([0] * 40)
    (alone,) = paired_tests([run], reference)
    together = paired_tests([reference, run, reference], reference)
    assert (alone.verdict, together[1].verdict) == ("better", "too close to call")
    assert [test.p for test in together] == approx([1, 3 * alone.p, 1])
