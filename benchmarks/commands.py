"""What an option adds to a command's time: variety, a large K, and --help.

    python -m benchmarks.commands DATA [--repeats 2]

DATA holds gowalla/train.txt and lastfm/user_artists.dat. The log is the one of
benchmarks.report_time. Each command is a new process, and the two sides of a ratio take turns.
An export writes every user's top 10 from a saved LMF at its defaults, with variety 0.3 or 0.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import click

from benchmarks.report_time import write_log


def seconds_of(*arguments: object) -> tuple[float, float]:
    """On the clock, and of CPU time."""
    used, started = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    command = [sys.executable, "-m", "lmf", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)
    took = time.perf_counter() - started
    return took, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def print_row(name: str, own: list[object], peer: list[object], repeats: int) -> None:
    rounds = [(seconds_of(*own), seconds_of(*peer)) for _ in range(repeats)]
    cells = [name]
    for clock in (0, 1):
        mine, theirs = zip(*((a[clock], b[clock]) for a, b in rounds), strict=True)
        ratios = [a / b for a, b in zip(mine, theirs, strict=True)]
        cells.append(f"{median(mine):.2f} against {median(theirs):.2f}")
        cells.append(f"{median(ratios):.2f} ({min(ratios):.2f}–{max(ratios):.2f})")
    click.echo(f"| {' | '.join(cells)} |")


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--repeats", type=click.IntRange(1), default=2, show_default=True)
def main(data: Path, repeats: int) -> None:
    click.echo("| Measure | Seconds | Ratio | CPU seconds | Ratio |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        log, model, out = (Path(name) / file for file in ("log.csv", "model.lmf", "lists.csv"))
        write_log(log, 1)
        for title, file in (("the log", log), ("Gowalla", data / "gowalla" / "train.txt")):
            seconds_of("fit", file, "--out", model)
            export = ["recommend", "--from", model, "--out", out]
            varied = [*export, "--variety", 0.3]
            print_row(f"An export with variety ÷ one without, on {title}", varied, export, repeats)
    evaluate = ["evaluate", data / "lastfm" / "user_artists.dat", "--model", "popularity"]
    evaluate += ["-k", 10_000, "--metrics"]
    pair = ([*evaluate, "diversity"], [*evaluate, "ndcg"])
    print_row("Diversity ÷ NDCG at K = 10,000, on Last.fm", *pair, repeats)
    print_row("`lmf --help` ÷ `lmf --version`", ["--help"], ["--version"], repeats)


if __name__ == "__main__":
    main()
