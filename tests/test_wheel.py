"""The wheel, installed apart from the checkout, with this environment's dependencies."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
EVERY_PAGE = """
import sys
from streamlit.testing.v1 import AppTest
from lmf.cli import run
from lmf.paths import APP_ROOT
from lmf.ui.shell import PAGES

assert APP_ROOT.is_relative_to(sys.argv[1]), APP_ROOT
assert (APP_ROOT / ".streamlit" / "config.toml").exists()
for address in PAGES:
    app = AppTest.from_file(str(APP_ROOT / "app.py"), default_timeout=300)
    app.switch_page(f"pages/{address}.py").run()
    assert app.title and not app.exception and not app.error, address
sys.exit(run(["report", sys.argv[2], "--out", "report.html", "--trials", "1"]))
"""


def test_the_wheel_runs_every_page_and_a_report_from_another_folder(tmp_path, planted_file):
    pip, site = [sys.executable, "-m", "pip", "-q"], tmp_path / "site"
    build = ["wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, ROOT]
    subprocess.run([*pip, *build], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run([*pip, "install", "--no-deps", "--no-index", "-t", site, wheel], check=True)
    assert (site / "bin" / "lmf").exists()
    subprocess.run(
        [sys.executable, "-c", EVERY_PAGE, site, planted_file],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        check=True,
    )
    assert "Logistic" in (tmp_path / "report.html").read_text("utf-8")
