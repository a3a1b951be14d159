"""From a folder of Parquet files to everyone's exported list, as `lmf recommend` does it.

    python -m benchmarks.scale [--rows 10000000 --rows 100000000]

The log has one user for every 100 rows, and one item for every 1,000. Each size runs in a process
of its own, so that its peak memory is its own.
"""

import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import click
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import lmf
from lmf.handover.exports import write_lists
from lmf.ranking.rank import warm_up

ROWS_IN_A_FILE = 5_000_000
TASTES = 50


def write_log(folder: Path, rows: int) -> None:
    """Long tails of users and of items, in which each user favours one group of items."""
    rng, users, items = np.random.default_rng(0), rows // 100, rows // 1000
    folder.mkdir()
    for start in range(0, rows, ROWS_IN_A_FILE):
        size = min(ROWS_IN_A_FILE, rows - start)
        user = (rng.random(size) ** 1.5 * users).astype(np.int64)
        taste = np.where(rng.random(size) < 0.7, user, rng.integers(0, TASTES, size)) % TASTES
        item = (rng.random(size) ** 2 * (items // TASTES)).astype(np.int64) * TASTES + taste
        columns = {"user": user, "item": item, "count": rng.geometric(0.6, size)}
        pq.write_table(pa.table(columns), folder / f"part-{start:010}.parquet")


def measure(folder: Path) -> dict[str, tuple[float, float]]:
    """Each step's seconds, and the peak GB so far."""
    warm_up()
    steps, last = {}, time.perf_counter()

    def finished(step: str) -> None:
        nonlocal last
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        steps[step], last = (time.perf_counter() - last, peak), time.perf_counter()
        print(f"  {step}: {steps[step][0]:.1f} s, peak {peak:.2f} GB", flush=True)

    data = lmf.read(folder)
    finished("read")
    maker = lmf.fit("lmf", data).maker
    finished("fit")
    with (folder.parent / "lists.parquet").open("wb") as file:
        write_lists(maker.exported(10), "lists.parquet", file)
    finished("rank and write")
    return steps


@click.command(help=__doc__)
@click.option("--rows", "sizes", type=int, multiple=True, default=(10_000_000, 100_000_000))
def main(sizes: tuple[int, ...]) -> None:
    seconds = []
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for rows in sizes:
            print(f"{rows:,} rows", flush=True)
            with tempfile.TemporaryDirectory() as scratch:
                pool.submit(write_log, Path(scratch) / "log", rows).result()
                steps = pool.submit(measure, Path(scratch) / "log").result()
            seconds.append(steps["read"][0] + steps["fit"][0])
    print(f"Reading and fitting, the last size ÷ the first: {seconds[-1] / seconds[0]:.2f}")


if __name__ == "__main__":
    main()
