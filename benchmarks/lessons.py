"""How soon Learn and Inspect redraw, taken in Chromium on a warm server.

    python -m benchmarks.lessons [--large]

The peer is a bare Streamlit page with one slider, timed in the same way. --large adds Inspect on
100,000 synthetic users and 40,000 items.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import click
import numpy as np
import pandas as pd
from playwright.sync_api import Page, expect

from benchmarks.dashboard import on_show
from benchmarks.speed_machine import seconds_of
from benchmarks.speed_table import spread
from lmf.paths import APP_ROOT
from tests.browser.driver import Server, chromium, new_page, nudge, open_tab, settle, visit

EDITS, USERS, ITEMS, PAIRS = 5, 100_000, 40_000, 1_500_000
REST_MS = 500
BARE_PAGE = "import streamlit as st\nst.title(str(st.slider('K', 0, 9, 9)))"
TITLE, CHARTS = "h1", ".vega-embed svg"
# Notes the frame that follows each change to the chosen elements, on the clock of time.time.
WATCH = """chosen => new MutationObserver(changes => {
    const inside = ({target}) => (target.closest ? target : target.parentElement)?.closest(chosen)
    if (changes.some(inside)) requestAnimationFrame(() => { window.drawn = Date.now() / 1000 })
}).observe(document, {subtree: true, childList: true, attributes: true, characterData: true})"""
# Each lesson's address, and a slider with room for every edit.
SLIDERS = {
    "precision&k=8": "K",
    "ndcg&k=6": "K",
    "map&k=8": "K",
    "objective&rate=1": "Learning rate (η)",
    "backtest&cut=9": "Day of the cut",
    "hr&k=8": "K",
    "chr&k=8&ratings=A5B2C1D4E3F4G3H1": "K",
    "mpr&k=9": "K",
    "coverage&blend=100": "Randomness (%)",
    "lmf&alpha=20": "Alpha (α)",
    "pitfalls&experiment=users&users=1000": "Users in a study",
}


def redraws(page: Page, edit: Callable[[], object], chosen: str = CHARTS) -> list[float]:
    """From each edit to the frame in which the last of the chosen elements has changed."""
    page.wait_for_selector(chosen)
    page.evaluate(WATCH, chosen)
    times = []
    for _ in range(EDITS):
        page.wait_for_timeout(REST_MS)
        started = time.time()
        edit()
        page.wait_for_function("started => window.drawn > started", arg=started, polling=100)
        settle(page)
        times.append(page.evaluate("window.drawn") - started)
    return times


def bare_redraws(page: Page, scratch: Path) -> list[float]:
    script, place = scratch / "bare.py", Server(scratch / "unused")
    script.write_text(BARE_PAGE)
    flags = ["--server.port", str(place.port), "--server.headless", "true"]
    command = [sys.executable, "-m", "streamlit", "run", str(script), *flags]
    # From the app's folder, so that its configuration holds here too.
    with subprocess.Popen(command, cwd=APP_ROOT, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            next(line for line in process.stdout if place.url in line)
            visit(page, place.url)
            return redraws(page, partial(nudge, page, "K", "ArrowLeft"), TITLE)
        finally:
            process.kill()


def report(name: str, times: list[float], bare: float) -> None:
    print(f"{name}: {spread(times, unit=' s')}, {median(times) / bare:.1f}× bare", flush=True)


def lessons(page: Page, server: Server, bare: float) -> None:
    for address, slider in SLIDERS.items():
        visit(page, f"{server.url}/learn?lesson={address}")
        edit = partial(nudge, page, slider, "ArrowLeft")
        report(f"Lesson {address.split('&')[0]}", redraws(page, edit), bare)
    for name, button in (("churn", "Play Folk"), ("mpr", "Move A down")):
        visit(page, f"{server.url}/learn?lesson={name}")
        edit = partial(page.get_by_role("button", name=button).press, "Enter")
        report(f"Lesson {name}, {button}", redraws(page, edit), bare)


def inspect(page: Page, server: Server, name: str, bare: float) -> None:
    page.goto(f"{server.url}/inspect")
    expect(page.get_by_role("tab", name="What if")).to_be_visible(timeout=900_000)
    settle(page)
    rules = iter(["Best", "Typical"] * EDITS)
    picks = redraws(page, lambda: page.get_by_role("button", name=next(rules)).press("Enter"))
    report(f"{name}, another user", picks, bare)
    open_tab(page, "What if")
    page.get_by_role("switch", name="Start as a new user").press("Space")
    settle(page)
    page.get_by_role("combobox", name="Add").click()
    unpicked = page.get_by_role("option", selected=False).nth(2)
    report(f"{name}, what if", redraws(page, unpicked.click), bare)
    page.keyboard.press("Escape")
    print(f"{name}, first map: {seconds_of(partial(open_tab, page, 'One item')):.1f} s")


def write_large(path: Path) -> str:
    rng, every = np.random.default_rng(0), np.arange(PAIRS)
    item = np.where(every < ITEMS, every, (ITEMS * rng.random(PAIRS) ** 3).astype(int))
    pd.DataFrame({"user": every % USERS, "item": item}).to_csv(path, index=False)
    return str(path)


@click.command(help=__doc__)
@click.option("--large", is_flag=True)
def main(large: bool) -> None:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        scratch, page = Path(folder), new_page(browser)
        times = bare_redraws(page, scratch)
        bare = median(times)
        report("A bare page", times, bare)
        with Server(scratch / "workspace") as server:
            lessons(page, server, bare)
            inspect(page, server, "Movies", bare)
            if large:
                on_show(write_large(scratch / "large.csv"), server.workspace)
                inspect(page, server, "Large", bare)


if __name__ == "__main__":
    main()
