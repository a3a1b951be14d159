"""The README's two ways to install, in an environment that holds nothing else."""

import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
EVERY_PAGE = """
import sys
from importlib.metadata import distributions
from streamlit.testing.v1 import AppTest
from lmf.paths import APP_ROOT
from lmf.ui.shell import PAGES

assert APP_ROOT.is_relative_to(sys.argv[1]), APP_ROOT
assert (APP_ROOT / ".streamlit" / "config.toml").exists()
for address in PAGES:
    app = AppTest.from_file(str(APP_ROOT / "app.py"), default_timeout=300)
    app.switch_page(f"pages/{address}.py").run()
    assert app.title and not app.exception and not app.error, address
print(*(found.name for found in distributions()))
"""


def run(*command, cwd):
    alone = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=alone, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """The bin folder of a new environment with requirements.txt. The wheel has the same list."""
    home = tmp_path_factory.mktemp("environment")
    venv.create(home)
    pip(home / "bin", "install", "--no-compile", "-r", ROOT / "requirements.txt")
    return home / "bin"


def pip(programs, *arguments):
    run(sys.executable, "-m", "pip", "-q", "--python", programs / "python", *arguments, cwd=ROOT)


def test_the_requirements_alone_run_every_page_and_a_report(
    programs, study, planted_file, tmp_path
):
    installed = run(programs / "python", "-c", EVERY_PAGE, ROOT, cwd=ROOT).split()
    assert "streamlit" in installed and "lmf-lab" not in installed
    report = ["report", planted_file, "--out", tmp_path / "report.html", "--trials", "1"]
    run(programs / "python", "-m", "lmf", *report, cwd=ROOT)
    assert "LMF Lab 1." in (tmp_path / "report.html").read_text("utf-8")


def test_the_wheel_runs_every_page_and_a_command_from_another_folder(programs, tmp_path):
    build = ["wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, ROOT]
    run(sys.executable, "-m", "pip", "-q", *build, cwd=tmp_path)
    pip(programs, "install", "--no-index", *tmp_path.glob("*.whl"))
    try:
        assert "lmf-lab" in run(
            programs / "python", "-c", EVERY_PAGE, programs.parent, cwd=tmp_path
        )
        run(programs / "lmf", "report", "sample:shop", "--trials", "1", cwd=tmp_path)
        assert "Logistic" in (tmp_path / "report.html").read_text("utf-8")
    finally:
        pip(programs, "uninstall", "--yes", "lmf-lab")


def test_make_run_names_the_python_versions_when_it_finds_another(tmp_path):
    old = tmp_path / "python"
    old.write_text(
        f"#!{sys.executable}\nimport sys\nsys.version_info = (3, 10, 0)\nexec(sys.argv[2])\n"
    )
    old.chmod(0o755)
    command = ["make", "-f", ROOT / "Makefile", f"PYTHON={old}", ".venv/bin/python"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode and "needs Python 3.11 to 3.14, and this is 3.10" in done.stderr
    assert not (tmp_path / ".venv").exists()
