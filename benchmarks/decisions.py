"""How often the decision is wrong, in simulated shops whose truth is known."""

import warnings
from collections import Counter

import click

import lmf
from tests.simulated_shops import LARGE_GAIN, NO_GAIN


@click.command(help=__doc__)
@click.option("--shops", default=100, show_default=True, help="The number of shops in each case.")
def main(shops: int) -> None:
    warnings.simplefilter("ignore", lmf.DataWarning)
    print("| Case | Right | Wrong `test` or `keep` | No decision |\n|---|---|---|---|")
    for case in (*NO_GAIN, *LARGE_GAIN):
        counts: Counter[str] = Counter()
        for seed in range(shops):
            found = case.compared(seed)
            mistake = "wrong" if found.advised else "none"
            counts["right" if (found.decision, found.advised) in case.right else mistake] += 1
        shares = " | ".join(f"{counts[kind] / shops:.0%}" for kind in ("right", "wrong", "none"))
        print(f"| {case.name} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
