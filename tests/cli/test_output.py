"""Where the commands' output goes: other code pages, links, pipes and private files."""

import io
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import click
import pandas as pd
import pytest

from lmf import cli
from lmf.ranking.imported import entries_of
from tests.cli.commands import lmf

POPULAR = ("--model", "popularity")


@pytest.mark.parametrize("arguments", [["--help"], ["planted.csv", *POPULAR]])
def test_redirected_output_is_utf8_whatever_the_code_page(arguments, planted_file):
    done = subprocess.run(
        [sys.executable, "-m", "lmf", "evaluate", *arguments],
        capture_output=True,
        cwd=planted_file.parent,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    assert done.returncode == 0, done.stderr
    assert {"↑", "−"} & set(done.stdout.decode("utf-8"))


def test_help_lists_the_commands_and_imports_none_of_them():
    def printed(flag):
        program = f"import sys, lmf.cli; lmf.cli.run([{flag!r}]); print(*sys.modules)"
        *lines, modules = subprocess.check_output([sys.executable, "-c", program]).splitlines()
        return b" ".join(b" ".join(lines).split()).decode(), set(modules.decode().split())

    (text, for_help), (_, for_version) = printed("--help"), printed("--version")
    assert not {"numpy", "pandas", "numba"} & for_help
    assert not [name for name in for_help - for_version if name.startswith("lmf")]
    for name in cli.COMMANDS:
        command = cli.lmf.get_command(click.Context(cli.lmf), name)
        assert f"{name} {command.get_short_help_str(200)}" in text


def test_score_reads_the_lists_once_for_each_window(planted_file, tmp_path, monkeypatch):
    lists = tmp_path / "lists.csv"
    assert lmf("recommend", planted_file, *POPULAR, "--out", lists)[0] == 0
    monkeypatch.setattr("lmf.study.imports.entries_of", counted := Mock(wraps=entries_of))
    assert lmf("score", planted_file, "--recommendations", lists, "--split", "holdout")[0] == 0
    assert counted.call_count == 1


def test_out_follows_a_link_and_keeps_the_mode(planted_file, tmp_path):
    target, link = tmp_path / "private.csv", tmp_path / "latest.csv"
    target.write_text("old")
    target.chmod(0o600)
    link.symlink_to(target)
    assert lmf("recommend", planted_file, *POPULAR, "--out", link)[0] == 0
    assert link.is_symlink() and target.read_text().startswith("user,item")
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


@pytest.mark.parametrize(("name", "read"), [("a.csv", pd.read_csv), ("a.parquet", pd.read_parquet)])
def test_out_writes_into_a_pipe(name, read, planted_file, tmp_path):
    os.mkfifo(pipe := tmp_path / name)
    with ThreadPoolExecutor() as pool:
        keeps_open = os.open(pipe, os.O_RDWR)  # So the reader ends even if the command fails.
        with pipe.open("rb") as reader:
            received = pool.submit(reader.read)
            try:
                code, _, error = lmf("recommend", planted_file, *POPULAR, "--out", pipe)
            finally:
                os.close(keeps_open)
            content = received.result()
    assert code == 0 and pipe.is_fifo(), error
    assert len(read(io.BytesIO(content))) == 120 * 10


def test_a_file_that_is_cut_short_is_not_reported_as_a_stop(planted_file, monkeypatch):
    def cut_short(*arguments, **keywords):
        raise EOFError("Ran out of input")

    monkeypatch.setattr("lmf.cli.inspecting.inspect.callback", cut_short)
    with pytest.raises(EOFError, match="Ran out"):
        lmf("inspect", planted_file)
