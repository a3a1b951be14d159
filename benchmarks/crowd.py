"""Many visitors on one shared server, moving sliders and uploading.

    python -m benchmarks.crowd [--visitors 30] [--minutes 10]

Each starts on Movies and acts every 10 to 30 seconds. One action in ten uploads a file that is
theirs alone. Every page is checked for errors, and for anyone else's file. The peer is one
visitor on the same server before the crowd arrives.
"""

import re
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import click
import numpy as np
import psutil
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.WidgetStates_pb2 import WidgetState

from benchmarks.speed_machine import seconds_of
from benchmarks.visitor import Visitor
from tests.browser.driver import Server
from tests.conftest import csv_of
from tests.tables import planted_rows

THINKING_SECONDS, UPLOAD_SHARE, ARRIVAL_SECONDS = (10, 30), 0.1, 30

Timings = dict[str, list[float]]


def check(visitor: Visitor, number: int) -> None:
    errors = [alert.body for alert in visitor.drawn("alert") if alert.format == Alert.ERROR]
    assert not errors and not visitor.drawn("exception"), errors
    owners = re.findall(r"visitor(\d+)\.csv", "".join(map(str, visitor.elements)))
    assert set(owners) <= {str(number)}, f"Visitor {number} saw the files of {owners}."


def move_slider(visitor: Visitor, rng: np.random.Generator) -> None:
    slider = visitor.drawn("slider")[rng.integers(2)]
    change = WidgetState(id=slider.id)
    change.string_array_value.data.append(rng.choice(slider.options[5:-5]))
    visitor.run("", change)
    assert len(visitor.drawn("metric")) == 8


def upload(visitor: Visitor, number: int, content: bytes, users: int) -> None:
    visitor.run("data")
    visitor.upload("data", f"visitor{number}.csv", content)
    for _ in range(300):
        check(visitor, number)
        if visitor.drawn("metric")[0].body == f"{users:,}":
            visitor.run("")
            return
        time.sleep(0.5)
        visitor.run("data")
    raise TimeoutError(f"The upload of visitor {number} never showed.")


def visit(url: str, number: int, ends: float, pace: float = 1) -> Timings:
    rng, timings = np.random.default_rng(number), defaultdict(list)
    time.sleep(pace * rng.uniform(0, ARRIVAL_SECONDS))
    visitor, data = Visitor(url), "Movies"
    timings["First page"].append(seconds_of(lambda: visitor.run("")))
    while (pause := pace * rng.uniform(*THINKING_SECONDS)) + time.monotonic() < ends:
        check(visitor, number)
        time.sleep(pause)
        if rng.random() < UPLOAD_SHARE:
            users, data = int(rng.integers(700, 1000)), "an upload"
            content = csv_of(planted_rows(users, 1500, each=40, seed=number))
            started = time.perf_counter()
            upload(visitor, number, content, users)
            timings["Upload, to its first fit"].append(time.perf_counter() - started)
        else:
            timings[f"Slider on {data}"].append(seconds_of(lambda: move_slider(visitor, rng)))
    check(visitor, number)
    visitor.close()
    return timings


@click.command(help=__doc__)
@click.option("--visitors", type=click.IntRange(1, 200), default=30, show_default=True)
@click.option("--minutes", type=click.FloatRange(1, 60), default=10.0, show_default=True)
def main(visitors: int, minutes: float) -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        Server(Path(scratch) / "workspace", "--shared") as server,
        ThreadPoolExecutor(visitors) as pool,
    ):
        visit(server.url, visitors, time.monotonic(), pace=0)
        alone = visit(server.url, visitors + 1, time.monotonic() + 20, pace=0)
        ends, process = time.monotonic() + 60 * minutes, psutil.Process(server.process.pid)
        crowd = [pool.submit(visit, server.url, number, ends) for number in range(visitors)]
        memory = []
        while wait(crowd, timeout=60).not_done:
            memory.append(f"{process.memory_info().rss / 1e9:.2f}")
        seen = [future.result() for future in crowd]
        log = server.log.read_text()
    print("| Action | Times | Median | 95th percentile | Median ÷ one visitor's |")
    print("|---|---|---|---|---|")
    for action in sorted({action for timings in seen for action in timings}):
        seconds = [value for timings in seen for value in timings[action]]
        middle, high = np.quantile(seconds, [0.5, 0.95])
        ratio = f"{middle / np.median(alone[action]):.1f}" if alone[action] else "–"
        print(f"| {action} | {len(seconds)} | {middle:.1f} s | {high:.1f} s | {ratio} |")
    print(f"\nThe server's memory in GB, minute by minute: {', '.join(memory)}.")
    sys.exit(log if "Traceback" in log else 0)


if __name__ == "__main__":
    main()
