"""The dashboard's response times, taken in Chromium on a warm server.

    python -m benchmarks.dashboard [DATA]

With DATA, which holds gowalla/train.txt, a slider is timed on Gowalla too. The peer is the same
run made by the library alone, with no server, storage or browser. The curves under the sliders are
off, so that each move is to a new stop. benchmarks/drag.py times them.
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import psutil
from playwright.sync_api import Page

import lmf
from benchmarks.speed_machine import seconds_of
from benchmarks.speed_table import spread
from lmf.api.studies import stored_study
from lmf.data.split import divide
from lmf.data.split_options import SplitOptions
from lmf.models.logistic.model import LogisticMF
from lmf.ranking.rank import warm_up
from lmf.study.training import train
from lmf.workspace.loading import put_on_show
from lmf.workspace.stored_study import StoredStudy
from tests.browser.driver import Server, chromium, go_to, new_page, nudge, settle, visit

MOVES = 7
CARDS = "document.querySelector('.st-key-headlines')?.textContent"
NEW_CARDS = f"old => /Novelty.*(Random|Recent|Popularity)/s.test({CARDS}) && {CARDS} != old"
CURVE = "document.querySelector('[aria-label^=\"Validation NDCG\"] .mark-symbol')?.innerHTML"
# Its values and not its shapes, which already move when the page shows the nearest computed stop.
LAST_MAIN_CHART = """[...document.querySelectorAll(
    '.st-key-main-charts [aria-label^="DCG"] .role-mark [aria-label*="Run: This run"]'
)].map(mark => mark.ariaLabel).join()"""
CELLS = "count => document.querySelectorAll('.mark-text.role-mark text').length >= count"


def move_seconds(page: Page, slider: str, probe: str = CARDS) -> float:
    """From a key press to the first frame that shows its result."""
    done = NEW_CARDS if probe == CARDS else f"old => {probe} && {probe} != old"
    old, started = page.evaluate(probe), time.perf_counter()
    nudge(page, slider, "ArrowLeft")
    page.wait_for_function(done, arg=old, polling=20)
    seconds = time.perf_counter() - started
    settle(page)
    return seconds


def bare_seconds(study: StoredStudy) -> float:
    fold = study.fold(study.live_stage)
    return median(seconds_of(lambda: train(LogisticMF(), fold, validating=True)) for _ in "123")


def on_show(file: str, workspace: Path, **splitting: Any) -> StoredStudy:
    study = stored_study(divide(lmf.read(file), SplitOptions(**splitting)), workspace)
    put_on_show(study)
    return study


def movies(page: Page, server: Server) -> None:
    bare = bare_seconds(on_show("sample:movies", server.workspace))
    visit(page, server.url)
    move_seconds(page, "Alpha (α)")
    moves = [move_seconds(page, ("Lambda (λ)", "Alpha (α)")[n % 2]) for n in range(MOVES)]
    usual, gigabytes = median(moves), psutil.Process(server.process.pid).memory_info().rss / 1e9
    print(f"Movies, slider to final figures: {spread(moves, unit=' s')}, {usual / bare:.2f}× bare")
    print(f"The server's memory then: {gigabytes:.2f} GB")

    drawn = [move_seconds(page, "Alpha (α)", LAST_MAIN_CHART) for _ in range(MOVES)]
    print(
        f"Slider to all four charts: {spread(drawn, unit=' s')}, {median(drawn) / bare:.2f}× bare"
    )

    page.get_by_text("Trade-offs, with no new fit").click()
    settle(page)
    quick = [move_seconds(page, "Popularity") for _ in range(MOVES)]
    print(
        f"A slider with no new fit: {spread(quick, unit=' s')}, {median(quick) / usual:.2f}× usual"
    )

    def start_landscape(seed: int) -> float:
        """A seed of its own, so that no cell is known already."""
        study = on_show("sample:movies", server.workspace)
        study.choices.sliders.set({"seed": seed})
        visit(page, f"{server.url}/data")
        started = time.perf_counter()
        page.get_by_test_id("stTopNavLink").filter(has_text="Tune").last.click()
        return started

    firsts: list[float] = []
    wholes: list[float] = []
    for seed in (1, 2, 3):
        started = start_landscape(seed)
        for count, times in ((2, firsts), (25, wholes)):
            page.wait_for_function(CELLS, arg=count, polling=100, timeout=300_000)
            times.append(time.perf_counter() - started)
    ratio = median(wholes) / (25 * bare)
    print(f"5 × 5 landscape: {spread(wholes, '.1f', ' s')}, {ratio:.2f}× 25 bare runs")
    print(f"Its first two cells: {spread(firsts, unit=' s')}")

    start_landscape(4)
    nudge(page, "Steps", "End")  # The coarse one would end before the last move.
    settle(page)
    page.get_by_role("button", name="Map the landscape").click()
    go_to(page, "Train")
    busy = [move_seconds(page, ("Lambda (λ)", "Alpha (α)")[n % 2]) for n in range(MOVES)]
    print(f"A slider during it: {spread(busy, unit=' s')}, {median(busy) / usual:.2f}× usual")
    go_to(page, "Tune")
    page.get_by_role("button", name="Stop").click(timeout=2000)  # Fails if it had already ended.


def gowalla(page: Page, server: Server, folder: Path) -> None:
    bare = bare_seconds(on_show(str(folder / "gowalla" / "train.txt"), server.workspace))
    visit(page, server.url)
    moves = [move_seconds(page, "Lambda (λ)", CURVE) for _ in range(5)]
    share = median(moves) / bare
    print(f"Gowalla, slider to first live figure: {spread(moves, unit=' s')}, {share:.2f}× bare")


if __name__ == "__main__":
    warm_up()
    os.environ["LMF_CURVE_SECONDS"] = "0"
    with (
        tempfile.TemporaryDirectory() as scratch,
        Server(Path(scratch) / "workspace") as running,
        chromium() as browser,
    ):
        movies(new_page(browser), running)
        for data in sys.argv[1:]:
            gowalla(new_page(browser), running, Path(data))
