"""Whether the intervals and the paired tests keep their promises, and what they cost.

python -m benchmarks.certainty
"""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import stats

from benchmarks.speed_machine import seconds_of
from lmf.metrics.certainty import Difference, interval, paired_tests
from lmf.metrics.pooling import pooled_tally
from lmf.metrics.registry import FOLD_IN, METRICS
from lmf.metrics.scoring import Scoring
from lmf.metrics.tally import Tally
from lmf.ranking.rank import warm_up
from lmf.ranking.reactions import REACTIONS
from lmf.runtime.cache import clear_caches
from lmf.study.comparison import Comparison
from lmf.study.runs import Run
from lmf.workspace.stored_study import StoredStudy
from lmf.workspace.workspace import Workspace

USERS, TRIALS, POPULATION, K, RIVALS = 500, 2000, 400_000, 10, 4
WINDOWS = 6
DISCOUNT = 1 / np.log2(np.arange(2, K + 2))
Draw = Callable[[], np.ndarray]


def equal_systems(rng: np.random.Generator, users: int, count: int) -> dict[str, np.ndarray]:
    """Systems × users figures. Users differ in ease and in held-out items; the systems do not."""
    ease, held_out = rng.beta(0.6, 6, users), 1 + rng.geometric(0.15, users)
    hits = rng.random((count, users, K)) < ease[:, None] * DISCOUNT
    hits &= hits.cumsum(axis=2) <= held_out[:, None]
    ideal = DISCOUNT.cumsum()[np.minimum(held_out, K) - 1]
    return {"NDCG": hits @ DISCOUNT / ideal, "HR": hits.any(axis=2).astype(float)}


def simulate() -> None:
    rng, ones = np.random.default_rng(0), np.ones(USERS)
    truth = {key: values.mean() for key, values in equal_systems(rng, POPULATION, 5).items()}
    outcomes: dict[str, list[list[bool]]] = {key: [] for key in truth}
    for _ in range(TRIALS):
        for key, values in equal_systems(rng, USERS, 1 + RIVALS).items():
            reference, *rivals = (Tally(row, ones) for row in values)
            low, high = interval(reference)
            student = stats.ttest_1samp(values[0], truth[key]).pvalue > 0.05
            alarms = [is_alarm(paired_tests(some, reference)) for some in (rivals[:1], rivals)]
            paired = stats.ttest_rel(values[1], values[0]).pvalue <= 0.05
            outcomes[key].append([low <= truth[key] <= high, student, *alarms, paired])
    print(f"| Metric | Covered | t interval | False alarms | Among {RIVALS} | Paired t test |")
    print("|---|---|---|---|---|---|")
    for key, rows in outcomes.items():
        print(f"| {key} |", " | ".join(f"{share:.1%}" for share in np.mean(rows, axis=0)), "|")


def spending(rng: np.random.Generator, users: int, buyers: float, sigma: float) -> np.ndarray:
    """This share of the users spend a lognormal amount. The true mean is 10."""
    amounts = rng.lognormal(-(sigma**2) / 2, sigma, users) * 10 / buyers
    return amounts * (rng.random(users) < buyers)


def hard_cases(rng: np.random.Generator) -> dict[str, tuple[Draw, float]]:
    """How to draw one run's values, and their true mean."""
    return {
        "Revenue, 200 users, 30% buy": (partial(spending, rng, 200, 0.3, 1.5), 10),
        "Revenue, 200 users, 10% buy": (partial(spending, rng, 200, 0.1, 1.5), 10),
        "Revenue, 200 users, 30% buy, σ = 2": (partial(spending, rng, 200, 0.3, 2), 10),
        "Revenue, 30 users, 30% buy": (partial(spending, rng, 30, 0.3, 1.5), 10),
        "HR of 5%, 30 users": (lambda: 1.0 * (rng.random(30) < 0.05), 0.05),
        "NDCG, 30 users, 5% hit": (lambda: (rng.random(30) < 0.05) * rng.beta(2, 3, 30), 0.02),
    }


def tally_of(values: np.ndarray, name: str = "Revenue") -> Tally:
    return Tally(values, np.ones(len(values)), is_amount=name.startswith("Revenue"))


def is_alarm(tests: list[Difference | None]) -> bool:
    return any(test and test.verdict in ("better", "worse") for test in tests)


def simulate_hard_cases() -> None:
    """Coverage counts the studies that get an interval. The difference is from an equal run."""
    rng = np.random.default_rng(2)
    print("\n| Data | Has an interval | Covered | t interval | Difference | False alarms |")
    print("|---|---|---|---|---|---|")
    for name, (draw, truth) in hard_cases(rng).items():
        rows: list[Any] = []
        for _ in range(TRIALS):
            values = draw()
            low, high = interval(tally_of(values, name))
            (test,) = paired_tests([tally_of(draw(), name)], tally_of(values, name))
            assert test
            given = not np.isnan(low)
            covered = low <= truth <= high if given else np.nan
            student = values.any() and stats.ttest_1samp(values, truth).pvalue > 0.05
            rows.append([given, covered, student, test.low <= 0 <= test.high, is_alarm([test])])
        print(f"| {name} |", " | ".join(f"{share:.1%}" for share in np.nanmean(rows, axis=0)), "|")


def simulate_hard_tests() -> None:
    rng = np.random.default_rng(3)
    for sigma in (1.0, 1.5):
        unlike = [
            paired_tests(
                [tally_of(spending(rng, 200, 0.1, sigma))], tally_of(spending(rng, 200, 0.5, 1))
            )
            for _ in range(TRIALS)
        ]
        alarms = np.mean(list(map(is_alarm, unlike)))
        print(f"Equal revenue from 10% (σ = {sigma}) and 50% of 200 users: {alarms:.1%} alarms")
    many = []
    for _ in range(TRIALS // 4):
        reference, *rivals = (tally_of(row, "NDCG") for row in equal_systems(rng, 200, 121)["NDCG"])
        many.append(is_alarm(paired_tests(rivals, reference)))
    print(f"120 equal runs against one: {np.mean(many):.1%} alarms")


def recurring_users(rng: np.random.Generator, users: int) -> tuple[np.ndarray, np.ndarray]:
    """Windows × users: NDCG, and who is active. Users keep their ease; easy ones return more."""
    ease = rng.beta(0.6, 6, users)
    active = rng.random((WINDOWS, users)) < 0.35 + 2 * ease
    hits = rng.random((WINDOWS, users, K)) < 2 * ease[:, None] * DISCOUNT
    return hits @ DISCOUNT / DISCOUNT.sum(), active


def simulate_windows() -> None:
    """Pooled as a backtest is, beside a t interval that takes every case for another user."""
    rng = np.random.default_rng(1)
    population, active = recurring_users(rng, POPULATION)
    print("\n| Pooled metric | Covered | If cases were independent |\n|---|---|---|")
    for key, of in (("NDCG", lambda ndcg: ndcg), ("HR", lambda ndcg: ndcg > 0)):
        truth, covered = of(population)[active].mean(), []
        for _ in range(TRIALS):
            values, present = recurring_users(rng, USERS)
            folds: Any = [
                SimpleNamespace(audience=np.arange(USERS), data=SimpleNamespace(n_users=USERS))
            ] * WINDOWS
            pooled = pooled_tally(folds, list(map(Tally.mean, of(values), present)))
            assert pooled
            low, high = interval(pooled)
            naive = stats.ttest_1samp(of(values)[present].astype(float), truth).pvalue > 0.05
            covered.append([low <= truth <= high, naive])
        print(f"| {key} |", " | ".join(f"{share:.1%}" for share in np.mean(covered, axis=0)), "|")


def time_on_movies(folder: Path) -> None:
    warm_up()
    workspace = Workspace(folder)
    study = StoredStudy(workspace, workspace.add_sample("Movies").id)
    runs = [Run(study.spec("lmf", {"seed": seed}), f"{seed}") for seed in range(5)]
    comparison = Comparison(study, runs, "validation", Scoring())
    keys = [key for key, metric in METRICS.items() if metric.needs != FOLD_IN]
    fits, reactions = (
        [seconds_of(partial(work, run.spec, "validation")) for run in runs]
        for work in (study.compute, partial(study.results, reactions=REACTIONS))
    )
    clear_caches()
    tallies = [tally for r in runs for key in keys if (tally := comparison.measured(r, key).tally)]
    ours = seconds_of(lambda: comparison.estimates(keys))
    tests = seconds_of(lambda: [comparison.differences(key, runs[0]) for key in keys])
    peer = seconds_of(
        lambda: [
            stats.bootstrap(
                (tally.per_user[tally.counted],), np.mean, n_resamples=2000, method="percentile"
            )
            for tally in tallies
        ]
    )
    print(
        f"\nMovies, five runs, {len(keys)} metrics: intervals {ours:.3f} s "
        f"({ours / peer:.3f}× scipy's bootstrap) and tests {tests:.2f} s.\n"
        f"Churn and responsiveness of one run: {median(reactions):.2f} s "
        f"({median(reactions) / median(fits):.1f}× the run itself)."
    )


if __name__ == "__main__":
    simulate()
    simulate_hard_cases()
    simulate_hard_tests()
    simulate_windows()
    with tempfile.TemporaryDirectory() as scratch:
        time_on_movies(Path(scratch))
