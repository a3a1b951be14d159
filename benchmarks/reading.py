"""Reading a large CSV into interactions, beside pandas.read_csv with text ids on the same file.

    python -m benchmarks.reading [--rows 1000000 --rows 10000000] [--repeats 3]

Each reading runs in a process of its own, so that its peak memory is its own.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lmf import read
from lmf.runtime.control import Control

TARGET_RATIO, TARGET_GB = 1.5, 2.5
SHAPES = ("ratings", "events")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_gb: float
    progress_reports: int


def write_log(path: Path, shape: str, rows: int) -> None:
    """Shuffled rows with a long tail: numeric ids and epochs, or text ids and ISO times."""
    rng = np.random.default_rng(0)
    user = pa.array((rng.random(rows) ** 2 * (rows // 50)).astype(int)).cast(pa.string())
    item = pa.array((rng.random(rows) ** 3 * 50_000).astype(int)).cast(pa.string())
    seconds = pa.array(rng.integers(1_600_000_000, 1_700_000_000, rows))
    if shape == "ratings":
        columns = {
            "user": user,
            "item": item,
            "rating": rng.integers(1, 11, rows) / 2,
            "time": seconds,
        }
    else:
        columns = {
            "user": pc.binary_join_element_wise("U", user, ""),
            "item": pc.binary_join_element_wise("SKU-", item, ""),
            "event": pa.array(["view", "cart", "purchase"]).take(rng.binomial(2, 0.1, rows)),
            "time": seconds.cast(pa.timestamp("s")),
        }
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style="none"))


def measure(reader: str, path: Path) -> Cost:
    reports = []
    started, cpu_started = time.perf_counter(), time.process_time()
    if reader == "pandas":
        pd.read_csv(path, dtype={"user": str, "item": str})
    else:
        with Control(on_progress=lambda label, _: reports.append(label)).active():
            read(path)
    seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Cost(
        seconds, cpu_seconds, peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024), len(reports)
    )


@click.command(help=__doc__)
@click.option("--rows", "sizes", type=int, multiple=True, default=(1_000_000, 10_000_000))
@click.option("--repeats", default=3, help="The fastest of this many runs counts.")
def main(sizes: tuple[int, ...], repeats: int) -> None:
    print("file           rows  pandas s  lmf s  ratio  CPU ratio  s/million  peak GB  progress")
    missed = False
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, pool:
        path = Path(folder) / "log.csv"
        for shape in SHAPES:
            for rows in sizes:
                pool.submit(write_log, path, shape, rows).result()
                runs = [
                    [pool.submit(measure, reader, path).result() for reader in ("pandas", "lmf")]
                    for _ in range(repeats)
                ]
                peer, ours = (min(costs) for costs in zip(*runs, strict=True))
                ratio = ours.seconds / peer.seconds
                cpu_ratio = ours.cpu_seconds / peer.cpu_seconds
                print(
                    f"{shape:<8}{rows:>11,}{peer.seconds:>10.2f}{ours.seconds:>7.2f}{ratio:>7.2f}"
                    f"{cpu_ratio:>11.2f}{ours.seconds / rows * 1e6:>11.2f}"
                    f"{ours.peak_gb:>9.2f}{ours.progress_reports:>10}"
                )
                missed |= rows == max(sizes) and (ratio > TARGET_RATIO or ours.peak_gb > TARGET_GB)
    print(
        f"Target on the largest file: {TARGET_RATIO}× and {TARGET_GB:g} GB:",
        "missed" if missed else "met",
    )
    sys.exit(missed)


if __name__ == "__main__":
    main()
