"""How long `lmf report` takes on a large purchase log, and how well it keeps to its plan.

    python -m benchmarks.report_time [--share 0.1] [ROW]... [--file online-retail.csv.gz]

The rows are `ratio` (which includes the first estimate), `budget` and `decision`. By default all
three run. Every command runs in a new process, with a new workspace.
"""

import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

from lmf.ranking.rank import warm_up
from lmf.tuning.baselines import TRIALS

ROWS, USERS, ITEMS, DAYS, TASTES = 3_000_000, 89_000, 12_000, 365, 60
MEASURES = ("ratio", "budget", "decision")


def write_log(path: Path, share: float) -> None:
    """Each user has two tastes, each item has a season, and a quarter of the rows buy again."""
    rng = np.random.default_rng(0)
    rows, users = int(ROWS * share), int(USERS * share)
    per_taste = int(ITEMS * share**0.5) // TASTES
    activity = rng.lognormal(0, 0.9, users)
    user = np.sort(
        np.append(np.arange(users), rng.choice(users, rows - users, p=activity / activity.sum()))
    )
    day = rng.random(rows) * DAYS
    day = day[np.lexsort((day, user))]
    tastes = rng.integers(0, TASTES, (users, 2))
    taste = np.where(
        rng.random(rows) < 0.75,
        tastes[user, rng.integers(0, 2, rows)],
        rng.integers(0, TASTES, rows),
    )
    place = rng.random(rows) ** 3 * per_taste
    place += (rng.random(rows) < 0.3) * day / DAYS * per_taste  # What is in season moves on.
    item = place.astype(int) % per_taste * TASTES + taste
    first = np.searchsorted(user, user)
    earlier = first + (rng.random(rows) * (np.arange(rows) - first)).astype(int)
    item = np.where(rng.random(rows) < 0.25, item[earlier], item)
    time = pd.Timestamp("2024-01-01") + pd.to_timedelta((day * 86_400).astype(int), "s")
    columns = {
        "customer": user,
        "product": item,
        "quantity": rng.geometric(0.7, rows),
        "time": time,
    }
    pd.DataFrame(columns).sort_values("time").to_csv(path, index=False)


@dataclass(frozen=True)
class Outcome:
    seconds: float
    cpu_seconds: float
    result: dict[str, Any]
    lines: list[tuple[float, str]]
    """Each line of standard error, with its time."""

    def said(self, pattern: str) -> list[tuple[float, float]]:
        """When each duration was printed, and its seconds."""
        found = [(at, re.search(pattern, line)) for at, line in self.lines]
        return [(at, float(m[1]) * (60 if m[2] == "min" else 1)) for at, m in found if m]


def run(command: str, file: str | Path, *flags: str) -> Outcome:
    def cpu_seconds() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as printed:
        places = ["--workspace", f"{folder}/workspace", "--out", f"{folder}/report.html"]
        words = [sys.executable, "-m", "lmf", command, str(file), "--json", *flags]
        began, used = time.perf_counter(), cpu_seconds()
        with subprocess.Popen(
            words + places * (command == "report"),
            stdout=printed,
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            lines = [(time.perf_counter() - began, line) for line in process.stderr or ()]
        seconds = time.perf_counter() - began
        printed.seek(0)
        if process.returncode and "--seconds" not in flags:
            raise click.ClickException(lines[-1][1])
        return Outcome(seconds, cpu_seconds() - used, json.loads(printed.read() or "{}"), lines)


def show_plan(report: Outcome) -> None:
    ((_, estimate),) = report.said(r"take about (\d+) (s|min)")
    ends = [(at + left) / report.seconds for at, left in report.said(r"about (\d+) (s|min) left")]
    print(f"  Cut short: {report.result['cut_short']}. Left out: {report.result['left_out']}.")
    print(f"  The first estimate ÷ the time taken (0.5 to 2): {estimate / report.seconds:.2f}")
    if ends:
        print(f"  The later estimates ÷ the time taken: {min(ends):.2f} to {max(ends):.2f}")


def ratio(log: Path) -> None:
    one, report = run("evaluate", log), run("report", log)
    print(
        f"report ÷ evaluate (at most 6): {report.seconds / one.seconds:.2f} "
        f"({report.seconds:.0f} s and {one.seconds:.0f} s), and in CPU time "
        f"{report.cpu_seconds / one.cpu_seconds:.2f}"
    )
    show_plan(report)


def budget(log: Path, multiples: tuple[float, ...]) -> None:
    refusal = run("report", log, "--seconds", "1")
    least = int(re.findall(r"--seconds (\d+)", refusal.lines[-1][1])[0])
    print(f"--seconds 1 is refused after {refusal.seconds:.0f} s, and {least} is suggested")
    for seconds in (round(least * multiple) for multiple in multiples):
        report = run("report", log, "--seconds", str(seconds))
        if not report.result:
            print(f"--seconds {seconds}: {report.lines[-1][1].strip()}")
            continue
        print(f"Time taken ÷ --seconds {seconds} (at most 1.25): {report.seconds / seconds:.2f}")
        show_plan(report)


def decision(file: str) -> None:
    usual, full = run("report", file), run("report", file, "--trials", str(TRIALS))
    figures, wanted = usual.result["runs"], full.result["runs"]
    gap = max(abs(figures.get(name, 0) / value - 1) for name, value in wanted.items())
    is_same = all(usual.result[key] == full.result[key] for key in ("decision", "advised"))
    print(
        f"{Path(file).name} against the full search: {'the same' if is_same else 'another'} "
        f"decision, and NDCG within {gap:.2%} (at most 1%)"
    )
    show_plan(usual)


@click.command(help=__doc__)
@click.argument("rows", nargs=-1, type=click.Choice(MEASURES))
@click.option("--share", default=1.0, help="The log's share of its full rows and users.")
@click.option("--file", "files", multiple=True, help="Data for `decision`, besides Groceries.")
@click.option(
    "--multiple",
    "multiples",
    multiple=True,
    default=(1.0, 2.0),
    help="A budget to try, as a multiple of the smallest one that the command suggests.",
)
def main(
    rows: tuple[str, ...], share: float, files: tuple[str, ...], multiples: tuple[float, ...]
) -> None:
    rows = rows or MEASURES
    warm_up()  # So that no command has to compile the solver.
    with tempfile.TemporaryDirectory() as folder:
        if {"ratio", "budget"} & set(rows):
            write_log(log := Path(folder) / "purchases.csv", share)
        if "ratio" in rows:
            ratio(log)
        if "budget" in rows:
            budget(log, multiples)
    for file in ("sample:groceries", *files) if "decision" in rows else ():
        decision(file)


if __name__ == "__main__":
    main()
