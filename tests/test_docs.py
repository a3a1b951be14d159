"""The manual's examples run, and its links lead somewhere."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from tests.cli.commands import lmf

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [block for page in PAGES for block in pattern.findall(page.read_text("utf-8"))]


COMMANDS = [line for block in blocks("sh") for line in block.splitlines() if " sample:" in line]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("command", dict.fromkeys(COMMANDS))
def test_a_command_runs(command):
    code, out, error = lmf(*shlex.split(command, comments=True)[1:])
    assert code == 0 and out, error


@pytest.mark.parametrize("source", blocks("python"), ids=lambda source: source.split("\n")[0])
def test_a_python_example_runs(source, capsys):
    exec(source, {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, _, anchor in (
        link.partition("#")
        for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text("utf-8"))
    ):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", text.replace(" ", "-")) for text in headings]


def test_the_metric_reference_is_current():
    script = runpy.run_path(str(ROOT / "docs" / "metric_reference.py"))
    assert script["renewed_page"]() == script["PAGE"].read_text("utf-8"), "Run make docs."
