"""One user's top 10 from a loaded Gowalla model, beside `recommend` of implicit's ALS.

    python -m benchmarks.recommend DATA [--repeats 5]

DATA holds gowalla/train.txt. Both sides rank with the same 64 factors, and leave out the user's
items. implicit gets row numbers and returns column numbers; we get ids and return a DataFrame.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import click
import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from threadpoolctl import threadpool_limits

import lmf
from lmf.data.fold import Fold

FACTORS, USERS, K, TARGET_RATIO = 64, 500, 10, 2


def median_milliseconds(work: Callable[[Any], Any], arguments: Sequence[Any]) -> float:
    times = []
    for argument in arguments:
        started = time.perf_counter()
        work(argument)
        times.append(1000 * (time.perf_counter() - started))
    return median(times)


def imports_streamlit() -> bool:
    program = "from lmf import *; import sys; sys.exit('streamlit' in sys.modules)"
    return bool(subprocess.run([sys.executable, "-c", program]).returncode)


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--repeats", type=click.IntRange(1), default=5, show_default=True)
@threadpool_limits.wrap(1, "blas")  # As implicit asks.
def main(data: Path, repeats: int) -> None:
    with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory() as folder:
        interactions, path = lmf.read(data / "gowalla" / "train.txt"), Path(folder) / "model.lmf"
        lmf.fit(lmf.LogisticMF(FACTORS, epochs=2), interactions).save(path)
        ours = lmf.load(path)
    peer, user_items = AlternatingLeastSquares(FACTORS), Fold.whole(interactions).train
    peer.user_factors, peer.item_factors = ours.model.user_factors, ours.model.item_factors
    rows = np.random.default_rng(0).choice(len(ours.user_ids), USERS, replace=False).tolist()
    ids = ours.user_ids[rows].tolist()
    rounds = [
        (
            median_milliseconds(lambda row: peer.recommend(row, user_items[row], N=K), rows),
            median_milliseconds(lambda user: ours.recommend(user, K), ids),
        )
        for _ in range(repeats)
    ]
    theirs, own = map(median, zip(*rounds, strict=True))
    ratios = [mine / other for other, mine in rounds]
    met = "met" if median(ratios) <= TARGET_RATIO else "missed"
    click.echo("| implicit, ms | Ours, ms | Ratio (range) | Target |\n|--:|--:|--:|---|")
    click.echo(
        f"| {theirs:.2f} | {own:.2f} | {median(ratios):.2f} ({min(ratios):.2f}–{max(ratios):.2f}) "
        f"| ≤ {TARGET_RATIO}: {met} |"
    )
    click.echo(f"\nThe library imports streamlit: {'yes' if imports_streamlit() else 'no'}.")


if __name__ == "__main__":
    main()
