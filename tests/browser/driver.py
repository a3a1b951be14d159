"""The real server and a real browser, both on this machine. The benchmarks use these too."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")

expect.set_options(timeout=90_000)


class Server:
    def __init__(self, workspace, *flags):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.workspace, self.flags = Path(workspace), flags
        self.log = self.workspace.with_suffix(".log")

    def __enter__(self):
        command = [sys.executable, "-m", "lmf", "--port", str(self.port), *self.flags]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*command, "--workspace", str(self.workspace)],
                stdout=log,
                stderr=log,
                env=os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"},
            )
        for _ in range(600):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            assert self.process.poll() is None, self.log.read_text()
            time.sleep(0.1)
        self.process.kill()
        raise TimeoutError(self.log.read_text())

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.__exit__()
        self.__enter__()


@contextmanager
def chromium(*own_flags):
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    assert path, "The browser tests need Chromium on PATH."
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    # A graphics card that is emulated would take the server's cores.
    flags = [*quiet, "--disable-quic", "--disable-gpu", *own_flags]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=flags)
        yield browser
        browser.close()


def new_page(browser, width=1440, height=900, scheme="light"):
    """In a context of its own, so with its own cookies."""
    context = browser.new_context(viewport={"width": width, "height": height}, color_scheme=scheme)
    context.set_default_timeout(90_000)
    return context.new_page()


def settle(page):
    """Wait until the script has ended and the page shows no fault."""
    app = page.get_by_test_id("stApp")
    for _ in range(2):  # A click's rerun may not have begun at the first look.
        page.wait_for_timeout(300)
        expect(app).to_have_attribute("data-test-script-state", "notRunning")
    expect(page.get_by_test_id("stException")).to_have_count(0, timeout=1)


def visit(page, url):
    page.goto(url)
    expect(page.get_by_role("heading", level=1).first).to_be_visible()
    settle(page)
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)  # Widgets' code comes later.


def go_to(page, title):
    page.get_by_test_id("stTopNavLink").filter(has_text=title).last.click()
    settle(page)


def press(page, name):
    page.get_by_role("button", name=name).first.click()
    settle(page)


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    settle(page)


def headline(page):
    """The first figure on Train."""
    return page.get_by_test_id("stMetricValue").first


def upload(page, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.locator("input[type=file]").first.set_input_files(file)


def slider(page, name):
    """The live one: Streamlit keeps a replaced slider that has the focus until the run ends."""
    live = page.locator("[data-testid=stElementContainer]:not([data-retained])")
    return live.get_by_role("slider", name=name)


def grab(page, name):
    """Press the mouse on a slider's thumb. Returns what drags it to a share of its range."""
    thumb = slider(page, name).locator("xpath=../..")
    thumb.hover()
    page.mouse.down()
    track = thumb.locator("xpath=..").bounding_box()
    middle = track["y"] + track["height"] / 2
    return lambda share: page.mouse.move(track["x"] + share * track["width"], middle)


def nudge(page, name, *keys):
    for key in keys:
        slider(page, name).press(key)
