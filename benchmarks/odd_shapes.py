"""Input of odd shapes, at one and ten times its size, under a cap on memory and time.

    python -m benchmarks.odd_shapes [--shape "one long line"] [--scale 1]

Each case runs in a process of its own. It must end, with a result or a sentence, within the caps.
Ten times the size may cost at most twenty times as much, and Stop must take at most two seconds.
"""

import json
import os
import resource
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.sparse import csr_matrix

import lmf
from lmf.models.registry import make_model
from lmf.ranking.rank import warm_up
from lmf.runtime.jobs import Job, Jobs

MEMORY_CAP_GB, CPU_CAP_SECONDS = 8, 240
MOST_GROWTH, STOP_SECONDS = 20, 2.0
# Work shorter than this is mostly the cost of starting, and says nothing about growth.
SHORTEST_SECONDS = 0.5
LATEST_STOP_SECONDS = 10


def repeated(piece: str, times: int, start: str = "", end: str = "") -> Callable[[Path, int], None]:
    def write(path: Path, scale: int) -> None:
        with path.open("w") as file:
            file.write(start)
            for _ in range(scale):
                file.write(piece * times)
            file.write(end)

    return write


def wide_header(path: Path, scale: int) -> None:
    header = "user,item," + ",".join(f"c{n}" for n in range(40_000))
    path.write_text(header + "\n" + "".join(f"{n % 97},{n}\n" for n in range(100_000 * scale)))


def json_lines(row: Callable[[int], dict[str, Any]], count: int) -> Callable[[Path, int], None]:
    def write(path: Path, scale: int) -> None:
        path.write_text("\n".join(json.dumps(row(n)) for n in range(count * scale)))

    return write


def repeated_title(path: Path, scale: int) -> None:
    rows = np.arange(400_000 * scale)
    title = pa.DictionaryArray.from_arrays(np.zeros(len(rows), np.int32), ["x" * 10_000])
    table = pa.table({"user": rows // 20, "item": rows * 7 % 5003, "title": title})
    pq.write_table(table, path, store_schema=False)


def one_bot(path: Path, scale: int) -> None:
    rng, items = np.random.default_rng(0), 200_000 * scale
    user = np.r_[rng.integers(1, 5000, 100_000), np.zeros(items, int)]
    item = np.r_[(rng.random(100_000) ** 3 * 5000).astype(int), np.arange(items)]
    pd.DataFrame({"user": user, "item": item}).to_parquet(path)


def many_items(path: Path, scale: int) -> None:
    rng, items = np.random.default_rng(0), 100_000 * scale
    item = np.r_[np.arange(items), (rng.random(items // 5) ** 3 * 2000).astype(int)]
    pd.DataFrame({"user": rng.integers(0, 500, len(item)), "item": item}).to_parquet(path)


def read(path: Path) -> str:
    return f"{len(lmf.read(path).r):,} pairs"


def fit_item_knn(path: Path) -> str:
    lmf.fit(make_model("itemknn", {}), lmf.read(path))
    return "fitted"


def churn(path: Path) -> str:
    model = make_model("lmf", {})
    found = lmf.evaluate(model, lmf.split(lmf.read(path)), metrics=["churn"])
    return f"churn {found['metrics']['churn']:.3f}"


SHAPES: dict[str, tuple[Callable[[Path, int], None], Callable[[Path], str]]] = {
    "one long line": (repeated("ab,", 66_000_000), read),
    "one long JSON array": (repeated("12,", 6_600_000, "[", "12]"), read),
    "wide header, short rows": (wide_header, read),
    "a new key in each row": (
        json_lines(lambda n: {"user": n % 97, "item": n, "props": {f"k{n}": 1}}, 4000),
        read,
    ),
    "a new item in each row": (json_lines(lambda n: {"user": n, f"k{n}": 1}, 2000), read),
    "a repeated 10 kB title": (repeated_title, read),
    "one bot, Item-KNN": (one_bot, fit_item_knn),
    "churn on many items": (many_items, churn),
}


class Cost(NamedTuple):
    cpu_seconds: float
    peak_gb: float
    stop_seconds: float
    """Until the job is shown as stopped."""
    idle_seconds: float
    """Until its thread has ended too."""
    outcome: str


def measure(shape: str, path: Path) -> Cost:
    """The work is done once in full, and once more with Stop pressed a third of the way in."""
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP_GB * 10**9,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_CAP_SECONDS,) * 2)
    warnings.simplefilter("ignore")
    if (work := SHAPES[shape][1]) is not read:
        warm_up()
        make_model("itemknn", {}).fit(csr_matrix(np.eye(3)))
    ended = threading.Event()

    def run(_: Job) -> str:
        try:
            return work(path)
        finally:
            ended.set()

    def start() -> Job:
        ended.clear()
        return Jobs().start(shape, shape, run)

    started, job = time.process_time(), start()
    job.wait()
    cpu_seconds, seconds = time.process_time() - started, job.seconds
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    again = start()
    again.wait(min(seconds / 3, LATEST_STOP_SECONDS))
    again.stop()
    stopped = time.monotonic()
    again.wait()
    stop_seconds = time.monotonic() - stopped
    ended.wait(CPU_CAP_SECONDS)
    return Cost(
        cpu_seconds,
        peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024),
        stop_seconds,
        time.monotonic() - stopped,
        job.value if job.error is None else f"refused: {job.error}",
    )


def write(shape: str, path: Path, scale: int) -> None:
    SHAPES[shape][0](path, scale)


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    """In a new process, which starts with the library imported."""
    context = get_context("forkserver")
    context.set_forkserver_preload(["lmf.api.evaluating", "pyarrow.parquet"])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(function, *arguments).result()


@click.command(help=__doc__)
@click.option("--shape", "shapes", type=click.Choice(list(SHAPES)), multiple=True, default=SHAPES)
@click.option("--scale", "scales", type=int, multiple=True, default=(1, 10))
def main(shapes: tuple[str, ...], scales: tuple[int, ...]) -> None:
    os.environ.setdefault("MALLOC_ARENA_MAX", "2")  # Each arena reserves memory under the cap.
    print(f"{'shape':<26}size  file MB   CPU s  peak GB  Stop s  idle s  outcome")
    missed = False
    for shape in shapes:
        per_scale = np.inf
        for scale in scales:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / "input"
                apart(write, shape, path, scale)
                size = path.stat().st_size / 1e6
                try:
                    cost = apart(measure, shape, path)
                except BrokenProcessPool:
                    cost = Cost(np.inf, np.nan, np.nan, np.nan, "ended by a cap")
            print(
                f"{shape:<26}{scale:>3}×{size:>9.1f}{cost.cpu_seconds:>8.1f}{cost.peak_gb:>9.2f}"
                f"{cost.stop_seconds:>8.2f}{cost.idle_seconds:>8.2f}  {cost.outcome[:70]}",
                flush=True,
            )
            missed |= cost.cpu_seconds >= min(per_scale * scale * MOST_GROWTH / 10, CPU_CAP_SECONDS)
            missed |= cost.stop_seconds > STOP_SECONDS
            missed |= "memory ran out" in cost.outcome or "internal error" in cost.outcome
            per_scale = max(cost.cpu_seconds, SHORTEST_SECONDS) / scale
    print("Targets:", "missed" if missed else "met")
    sys.exit(missed)


if __name__ == "__main__":
    main()
