"""Many visitors on one shared server, moving sliders and uploading.

    python -m benchmarks.crowd [--visitors 30] [--minutes 2.7]

Each starts on Movies and acts every 10 to 30 seconds. One action in ten uploads a file that is
theirs alone. Every page is checked for errors, and for anyone else's file. The peer is one
visitor on the same server before the crowd arrives, who moves only to new stops.
"""

import re
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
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
MOVES_ALONE = 10

Timings = dict[str, list[float]]


def check(visitor: Visitor, number: int) -> None:
    errors = [alert.body for alert in visitor.drawn("alert") if alert.format == Alert.ERROR]
    assert not errors and not visitor.drawn("exception"), errors
    owners = re.findall(r"visitor(\d+)\.csv", "".join(map(str, visitor.elements)))
    assert set(owners) <= {str(number)}, f"Visitor {number} saw the files of {owners}."


def move_slider(visitor: Visitor, which: int, stop: str) -> None:
    change = WidgetState(id=visitor.drawn("slider")[which].id)
    change.string_array_value.data.append(stop)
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


def timed_upload(visitor: Visitor, number: int, rng: np.random.Generator) -> float:
    users = int(rng.integers(700, 1000))
    content = csv_of(planted_rows(users, 1500, each=40, seed=number))
    return seconds_of(lambda: upload(visitor, number, content, users))


def visit_alone(url: str, number: int) -> Timings:
    """Every move is to a new stop. A seed of its own leaves the crowd nothing to reuse."""
    rng, timings, visitor = np.random.default_rng(number), defaultdict(list), Visitor(url)
    timings["First page"].append(seconds_of(lambda: visitor.run("")))
    (seed,) = (box for box in visitor.drawn("number_input") if box.label == "Seed")
    visitor.run("", WidgetState(id=seed.id, int_value=number + 10))
    for data in ("Movies", "an upload"):
        if data != "Movies":
            timings["Upload, to its first fit"].append(timed_upload(visitor, number, rng))
        stops = [rng.permutation(slider.options[5:-5]) for slider in visitor.drawn("slider")[:2]]
        for move in range(MOVES_ALONE):
            to = partial(move_slider, visitor, move % 2, stops[move % 2][move // 2])
            timings[f"Slider on {data}"].append(seconds_of(to))
    visitor.close()
    return timings


def visit(url: str, number: int, ends: float) -> Timings:
    rng, timings = np.random.default_rng(number), defaultdict(list)
    time.sleep(rng.uniform(0, ARRIVAL_SECONDS))
    visitor, data = Visitor(url), "Movies"
    timings["First page"].append(seconds_of(lambda: visitor.run("")))
    while (pause := rng.uniform(*THINKING_SECONDS)) + time.monotonic() < ends:
        check(visitor, number)
        visitor.think(pause)
        if rng.random() < UPLOAD_SHARE:
            data = "an upload"
            timings["Upload, to its first fit"].append(timed_upload(visitor, number, rng))
        else:
            which = int(rng.integers(2))
            stop = rng.choice(visitor.drawn("slider")[which].options[5:-5])
            to = partial(move_slider, visitor, which, stop)
            timings[f"Slider on {data}"].append(seconds_of(to))
    check(visitor, number)
    visitor.close()
    return timings


@click.command(help=__doc__)
@click.option("--visitors", type=click.IntRange(1, 200), default=30, show_default=True)
@click.option("--minutes", type=click.FloatRange(1, 60), default=2.7, show_default=True)
def main(visitors: int, minutes: float) -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        Server(Path(scratch) / "workspace", "--shared") as server,
        ThreadPoolExecutor(visitors) as pool,
    ):
        visit_alone(server.url, visitors)
        alone = visit_alone(server.url, visitors + 1)
        ends, process = time.monotonic() + 60 * minutes, psutil.Process(server.process.pid)
        crowd = [pool.submit(visit, server.url, number, ends) for number in range(visitors)]
        memory = []
        while wait(crowd, timeout=20).not_done:
            memory.append(f"{process.memory_info().rss / 1e9:.2f}")
        seen = [future.result() for future in crowd]
        log = server.log.read_text()
    print("| Action | Times | Median | 95th percentile | Median ÷ one visitor's |")
    print("|---|---|---|---|---|")
    for action in sorted({action for timings in seen for action in timings}):
        seconds = [value for timings in seen for value in timings[action]]
        middle, high = np.quantile(seconds, [0.5, 0.95])
        ratio = f"{middle / np.median(alone[action]):.1f}" if alone[action] else "–"
        print(f"| {action} | {len(seconds)} | {middle:.2f} s | {high:.1f} s | {ratio} |")
    print(f"\nOne visitor's slider on Movies: {np.median(alone['Slider on Movies']):.2f} s.")
    print(f"The server's memory in GB, every 20 seconds: {', '.join(memory)}.")
    sys.exit(log if "Traceback" in log else 0)


if __name__ == "__main__":
    main()
