"""A report of five finished runs on Movies, beside vl-convert drawing as many bare charts.

    python -m benchmarks.report [--repeats 3]

Each repeat is a new process: it reads the stored runs, and starts the renderer.
"""

import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

import click
import vl_convert

from lmf.metrics.scoring import Scoring
from lmf.report.brief import Brief
from lmf.report.document import compose, to_html
from lmf.study.comparison import Comparison
from lmf.workspace.stored_study import StoredStudy
from lmf.workspace.workspace import Workspace

TARGET_SECONDS = 5
MODELS = ("lmf", "itemknn", "als", "bpr")


def brief_in(root: Path, dataset_id: str) -> Brief:
    study = StoredStudy(Workspace(root), dataset_id)
    runs = [*study.runs.kept(), study.floors()[0]]
    return Brief(Comparison(study, runs, "test", Scoring()), runs[0], runs[-1])


def prepare(root: Path) -> str:
    workspace = Workspace(root)
    study = StoredStudy(workspace, workspace.add_sample("Movies").id)
    for model in MODELS:
        study.runs.keep(study.spec(model), model)
    brief_in(root, study.dataset.id).finish()
    return study.dataset.id


def time_report(root: Path, dataset_id: str) -> tuple[float, float, str]:
    """Seconds for the first report, and for another as after an edit of its notes."""
    seconds = []
    for _ in range(2):
        started = time.perf_counter()
        html = to_html(compose(brief_in(root, dataset_id)))
        seconds.append(time.perf_counter() - started)
    return seconds[0], seconds[1], html


def time_bare_charts(count: int) -> float:
    started = time.perf_counter()
    for chart in range(count):
        vl_convert.vegalite_to_svg(
            {
                "data": {"values": [{"x": x, "y": x * chart} for x in range(10)]},
                "mark": "point",
                "encoding": {axis: {"field": axis, "type": "quantitative"} for axis in "xy"},
            }
        )
    return time.perf_counter() - started


def afresh(work: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


@click.command()
@click.option("--repeats", type=click.IntRange(1), default=3, show_default=True)
def main(repeats: int) -> None:
    rounds = []
    with tempfile.TemporaryDirectory() as folder:
        dataset_id = afresh(prepare, Path(folder))
        for _ in range(repeats):
            first, again, html = afresh(time_report, Path(folder), dataset_id)
            rounds.append((first, again, afresh(time_bare_charts, html.count("<svg"))))
    first, again, peer = map(median, zip(*rounds, strict=True))
    click.echo("| Work | Seconds | Ratio to the peer |\n|---|--:|--:|")
    for work, seconds in (
        (f"vl-convert, {html.count('<svg')} bare charts", peer),
        ("The report", first),
        ("The report again", again),
    ):
        click.echo(f"| {work} | {seconds:.2f} | {seconds / peer:.2f} |")
    met = "met" if first < TARGET_SECONDS else "missed"
    click.echo(
        f"\nThe file is {len(html.encode()) / 1e3:,.0f} kB. Under {TARGET_SECONDS} s: {met}."
    )


if __name__ == "__main__":
    main()
