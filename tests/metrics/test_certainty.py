import numpy as np
import pytest
from pytest import approx
from scipy import stats

from lmf.metrics.certainty import interval, paired_tests
from lmf.metrics.tally import Tally


def mean_of(values):
    return Tally.mean(np.asarray(values), np.ones(len(values), bool))


@pytest.mark.parametrize("users", [400, 30_000])
def test_an_interval_agrees_with_students_t(users):
    values = np.random.default_rng(0).beta(2, 5, users)
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert interval(mean_of(values)) == approx((low, high), abs=0.06 * (high - low))


def test_a_pooled_ratio_resamples_users_and_not_pairs():
    # Half of 100 users hit all of their 50 items: as uncertain as 100 coins, not 5,000.
    tally = Tally(np.tile([50.0, 0.0], 50), np.full(100, 50.0))
    assert interval(tally) == approx((0.5 - 0.098, 0.5 + 0.098), abs=0.012)


def test_one_user_has_no_interval():
    assert np.isnan(interval(mean_of([0.3]))).all()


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
