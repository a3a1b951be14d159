"""Other host names, IPv6, and the manual's nginx example. Every address is on loopback."""

import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Server, go_to, upload, visit
from tests.cli.commands import lmf
from tests.conftest import csv_of
from tests.tables import planted_rows

MANUAL = Path(__file__).parents[2] / "docs" / "workspace.md"
NAME = "lab.localhost"  # Browsers resolve every name under localhost to loopback.
TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    root = tmp_path_factory.mktemp("serving") / "workspace"
    with Server(root, "--shared", "--allow-host", f"{NAME}:8501") as running:
        yield running


@contextmanager
def nginx(block, folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    block = block.replace("listen 80;", f"listen 127.0.0.1:{port};")
    paths = "".join(f"{kind}_temp_path {folder / kind};" for kind in TEMPORARY)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; error_log stderr; events {{}}"
        f"http {{ access_log off; {paths} {block} }}"
    )
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    process = subprocess.Popen([program, "-c", folder / "nginx.conf"])
    try:
        while not (folder / "pid").exists():
            assert process.poll() is None
            time.sleep(0.05)
        yield port
    finally:
        process.kill()
        process.wait()


def test_an_allowed_name_may_be_typed_with_its_port(shared, page):
    visit(page, f"http://{NAME}:{shared.port}/learn")
    expect(page.get_by_role("heading", level=1).first).to_be_visible()


@pytest.mark.parametrize("host", ["$http_host", "$proxy_host"], ids=["kept", "rewritten"])
def test_the_manual_s_nginx_example_serves_pages_and_uploads(host, shared, page, tmp_path):
    (block,) = re.findall(r"```nginx\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    block = block.replace("lab.example.org", NAME).replace("8501", str(shared.port))
    with nginx(block.replace("$http_host", host), tmp_path) as port:
        visit(page, f"http://{NAME}:{port}/learn")
        go_to(page, "Data")
        upload(page, "through the proxy.csv", csv_of(planted_rows()))
        expect(page.get_by_text("120 users").first).to_be_visible()


def test_the_server_is_started_on_the_ipv6_loopback(monkeypatch):
    started = []
    monkeypatch.setattr(os, "execv", lambda program, command: started.append(" ".join(command)))
    monkeypatch.setattr(os, "environ", os.environ.copy())
    assert lmf("--host", "[::1]")[0] == 0
    assert "--server.address ::1 " in started[0] and "--server.allowedHosts ::1" in started[0]
