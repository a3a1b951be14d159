"""Replays the planned live test on real customers, who all saw the same shop.

    python -m benchmarks.live_test online-retail.csv.gz

The customers are split at random into two halves. With no lift, a significant difference is a
false alarm. With the planned lift added to one half, it is a success.
"""

import sys
import warnings

import numpy as np
from scipy import stats

import lmf
from lmf.report.live_test import History, history_of, plan_for

TRIALS = 2000


def share_significant(history: History, lift: float, scaled: bool = False) -> float:
    """The lift is the same amount for every user or, if `scaled`, a share of their own spend."""
    rng, last, found = np.random.default_rng(0), history.last, []
    for _ in range(TRIALS):
        treated = rng.permutation(len(last)) % 2 == 0
        if history.outcome == "active":
            won_over = rng.random(len(last)) < lift * last.mean() / (1 - last.mean())
            outcome = np.maximum(last, treated & won_over)
        else:
            outcome = last + treated * lift * (last if scaled else last.mean())
        adjusted = outcome - stats.linregress(history.earlier, outcome).slope * history.earlier
        found.append(stats.ttest_ind(adjusted[treated], adjusted[~treated], equal_var=False).pvalue)
    return float(np.mean(np.array(found) <= 0.05))


def main(retail: str) -> None:
    warnings.simplefilter("ignore", lmf.DataWarning)
    shops = {
        "Retail, spend": lmf.read(retail, price="UnitPrice"),
        "Retail, active": lmf.read(retail, price="none"),
        "Groceries, spend": lmf.read("sample:groceries"),
    }
    print("| Data | Users | Smallest lift | Each group, for 5% | False alarms | Power | Scaled |")
    print("|---|---|---|---|---|---|---|")
    for name, data in shops.items():
        history = history_of(data)
        assert history
        plan = plan_for(history)
        assert plan
        lift = plan.smallest_lift
        scaled = f"{share_significant(history, lift, True):.1%}" if plan.outcome == "spend" else ""
        print(
            f"| {name} | {plan.users:,} | {lift:.0%} | {plan.users_per_arm:,} | "
            f"{share_significant(history, 0):.1%} | {share_significant(history, lift):.1%} | "
            f"{scaled} |"
        )


if __name__ == "__main__":
    main(sys.argv[1])
