"""The curves under Train's sliders, and the figures that follow a drag, on Movies.

    python -m benchmarks.drag

Two servers take turns, and only one of them fills curves. Each is suspended while the other is
timed. The peer of a drag is a page that has only a slider and the same four charts.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

import psutil
from playwright.sync_api import Page, expect

from benchmarks.dashboard import CARDS, on_show
from benchmarks.speed_machine import seconds_of
from benchmarks.speed_table import spread
from lmf.paths import APP_ROOT
from lmf.ranking.rank import warm_up
from lmf.study.training import train
from lmf.tuning import curves
from lmf.workspace.stored_study import StoredStudy
from tests.browser.driver import Server, chromium, grab, new_page, nudge, settle, visit

MOVES = 8
IS_FINAL = f"""old => {CARDS} != old
    && document.querySelector('[data-testid=stApp]').dataset.testScriptState == 'notRunning'"""
# From the next move of the mouse, to the end of the first frame in which four charts have changed.
REDRAWN = """() => { window.redrawn = new Promise(done => {
    const waiting = new Set([...document.querySelectorAll('.vega-embed')].slice(0, 4));
    let moved;
    addEventListener('pointermove', () => moved = performance.now(), {capture: true, once: true});
    const finish = () => setTimeout(() => done((performance.now() - moved) / 1000));
    for (const chart of waiting) new MutationObserver((_, watcher) => {
        watcher.disconnect();
        if (waiting.delete(chart) && !waiting.size) requestAnimationFrame(finish);
    }).observe(chart, {subtree: true, attributes: true});
    setTimeout(() => done(null), 5000);
})}"""
BARE_SCRIPT = """<script>{{
    const stops = {stops};
    new MutationObserver(([change]) => {{
        document.body.value = stops[change.target.ariaValueText];
        document.body.dispatchEvent(new Event("dragged"));
    }}).observe(document.body, {{subtree: true, attributeFilter: ["aria-valuetext"]}});
}}</script>"""
BARE_PAGE = f"""
import json, pathlib, sys
import streamlit as st
from lmf.charts.compared import CompareCharts
from lmf.charts.dragged import columns_of, follow_drags
from lmf.metrics.scoring import Scoring
from lmf.study.comparison import Comparison
from lmf.study.runs import Run
from lmf.tuning.sliders import FACTOR_STEPS
from lmf.ui.figures import MAIN_HEIGHT, main_charts
from lmf.workspace.loading import on_show
from lmf.workspace.workspace import Workspace

study = on_show(Workspace(pathlib.Path(sys.argv[1])))
def of(*runs):
    return Comparison(study, runs, "validation", Scoring())
def run(factors, name="This run"):
    return Run(study.spec("lmf", study.sliders.params | dict(factors=factors)), name)
st.set_page_config(layout="wide")
st.select_slider("Factors", FACTOR_STEPS, 32)
charts = CompareCharts(of(run(24, "Previous run"), run(32)), "ndcg", run(32))
for cell, figure in zip([*st.columns(2), *st.columns(2)], main_charts(charts, "rating")[0]):
    follow_drags(spec := json.loads(figure.chart.to_json(validate=False)))
    cell.vega_lite_chart(spec=spec | dict(height=MAIN_HEIGHT + 100), width="stretch")
top = dict(rate=0.25, value=0.3, share=0.7)
stops = {{n: {{"This run": columns_of(of(run(n))), "top": top}} for n in FACTOR_STEPS}}
st.html({BARE_SCRIPT!r}.format(stops=json.dumps(stops)), unsafe_allow_javascript=True)
"""


@contextmanager
def suspended(server: Server) -> Iterator[None]:
    process = psutil.Process(server.process.pid)
    process.suspend()
    try:
        yield
    finally:
        process.resume()


def release_seconds(page: Page, slider: str) -> float:
    """From a key press until the page has run to its end."""
    old, started = page.evaluate(CARDS), time.perf_counter()
    nudge(page, slider, "ArrowLeft")
    page.wait_for_function(IS_FINAL, arg=old, polling=20)
    return time.perf_counter() - started


def drag_seconds(page: Page, sent: list[Any]) -> list[float]:
    """Along the factors and back, ending where it began. Fails if the server is called."""
    drag_to, times = grab(page, "Factors"), []
    settle(page)
    count = len(sent)
    for place in (*range(8, -1, -1), *range(1, 10)):
        page.evaluate(REDRAWN)
        drag_to(place / 15)
        times.append(page.evaluate("window.redrawn"))
        page.wait_for_timeout(100)
    assert len(sent) == count and all(times), (sent[count:], times)
    page.mouse.up()
    return times


def bare_drag_seconds(page: Page, server: Server) -> list[float]:
    script, place = server.workspace.with_name("bare.py"), Server(server.workspace)
    script.write_text(BARE_PAGE)
    flags = ["--server.port", str(place.port), "--server.headless", "true"]
    command = [sys.executable, "-m", "streamlit", "run", str(script), *flags, str(server.workspace)]
    # From the app's folder, so that its configuration holds here too.
    with subprocess.Popen(command, cwd=APP_ROOT, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            next(line for line in process.stdout if place.url in line)
            page.goto(place.url)
            expect(page.locator(".vega-embed svg")).to_have_count(4)
            settle(page)
            return drag_seconds(page, [])
        finally:
            process.kill()


def coarse_curves(page: Page, server: Server, study: StoredStudy, seed: int) -> None:
    """From the sliders' own result to the last coarse stop, against the same runs made bare."""
    study.choices.sliders.set({"seed": seed})
    own, fold = study.sliders, study.fold("validation")
    names = ("alpha", "regularization", "factors")
    lines = {name: curves.setting_line(study, own, name) for name in names}
    levels = curves.coarse_to_fine(study, own, lines)
    coarse = [spec for spec in levels if spec != own and levels[spec] <= curves.COARSE_LEVEL]
    page.goto(server.url)
    moments = []
    for specs in ([own], coarse):
        for spec in specs:
            while not study.has(spec, "validation"):
                page.wait_for_timeout(50)
        moments.append(time.perf_counter())
    with suspended(server):
        bare = seconds_of(lambda: [train(s.make_model(), fold, validating=True) for s in coarse])
    seconds = moments[1] - moments[0]
    print(f"Three coarse curves, {len(coarse)} runs: {seconds:.1f} s, {seconds / bare:.2f}× bare")


def main(page: Page, filling: Server, plain_page: Page, plain: Server) -> None:
    study, sent = on_show("sample:movies", filling.workspace), []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    legend = page.locator(".lmf-curves-legend")
    on_show("sample:movies", plain.workspace).choices.sliders.set({"seed": 2})
    visit(plain_page, plain.url)
    visit(page, filling.url)
    for seed in (1, 2):
        coarse_curves(page, filling, study, seed)

    beside, alone = [], []
    for move in range(MOVES + 1):
        slider = ("Lambda (λ)", "Alpha (α)")[move % 2]
        with suspended(filling):
            alone.append(release_seconds(plain_page, slider))
            settle(plain_page)
        expect(legend).to_contain_text("to go")
        page.wait_for_timeout(1000)
        known = set(study.store.folder.glob("results/*"))
        seconds = release_seconds(page, slider)
        if not any(path.name.startswith(study.sliders.id) for path in known):
            beside.append(seconds)
        settle(page)
    beside, alone = beside[1:], alone[1:]  # The first move adds the previous run to each chart.
    print(f"A new stop on an idle server: {spread(alone, unit=' s')}")
    ratio = median(beside) / median(alone)
    print(f"A new stop while curves are filling: {spread(beside, unit=' s')}, {ratio:.2f}× idle")

    expect(legend).not_to_contain_text("to go", timeout=300_000)
    drags, bare = drag_seconds(page, sent), bare_drag_seconds(plain_page, filling)
    ratio = median(drags) / median(bare)
    print(f"A drag, with no call to the server: {spread(drags, '.3f', ' s')}, {ratio:.2f}× bare")
    print(f"A drag on the bare page: {spread(bare, '.3f', ' s')}")

    releases = []
    for _ in range(MOVES):
        releases.append(release_seconds(page, "Factors"))
        settle(page)
    ratio = median(releases) / median(alone)
    print(f"A release at a computed stop: {spread(releases, unit=' s')}, {ratio:.2f}× a new stop")


if __name__ == "__main__":
    warm_up()
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        os.environ["LMF_CURVE_SECONDS"] = "0"
        with Server(Path(scratch) / "plain") as without:
            del os.environ["LMF_CURVE_SECONDS"]
            with Server(Path(scratch) / "filling") as with_curves:
                main(new_page(browser), with_curves, new_page(browser), without)
