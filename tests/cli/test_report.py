import json
import shlex

import pytest

from lmf.cli import run
from lmf.metrics.scoring import Scoring
from lmf.workspace.stored_study import StoredStudy
from tests.conftest import csv_of
from tests.report.cases import AWKWARD, Page
from tests.tables import planted_rows


def report(*arguments):
    return run(["report", *map(str, arguments)])


def test_from_a_raw_file_to_a_report_that_its_own_command_repeats(
    planted_file, workspace, capsys, monkeypatch
):
    out = planted_file.with_name("sent.html")
    choices = ["--trials", 2, "--goal", "recall", "-k", 5, "--split-seed", 3]
    words = ["--heading", AWKWARD[0], "--notes", AWKWARD[2]]
    assert report(planted_file, "--out", out, *choices, *words, "--json") == 0
    result, html = json.loads(capsys.readouterr().out), out.read_text("utf-8")
    assert (result["verdict"], result["goal"], result["k"]) == ("better", "recall", 5)
    tuned = [f"Tuned {name}" for name in ("LMF", "Item-KNN", "EASE", "ALS", "BPR")]
    assert set(result["runs"]) == {*tuned, "Recent bestsellers", "Buy again", "Popularity"}
    page, candidate = Page(html), result["candidate"]
    assert result["decision"] == "test"
    assert result["live_test"]["smallest_lift"] > 0.05
    action = f"Run a live test of “{candidate}”, and count clicks"
    assert {AWKWARD[0], AWKWARD[2], action} <= set(page.texts)
    assert f"Recall@5 is {result['runs'][candidate]:.3f} for {candidate}" in page.text
    (dataset,) = workspace.datasets.names()
    study, scoring = StoredStudy(workspace, dataset, seed=3), Scoring(k=5)
    on_validation = {
        run.name: study.measure(run.spec, "validation", scoring, "recall").value
        for run in study.runs.kept()
    }
    assert on_validation[candidate] == max(on_validation.values())
    assert "Recall@5 was chosen as the deciding metric before" in page.text
    assert "Test results have been viewed once" in page.text
    assert page.texts.count("Best of 2 trials") == 7
    assert str(planted_file.parent) not in html

    monkeypatch.chdir(planted_file.parent)
    command = shlex.split(next(text for text in page.texts if text.startswith("lmf report")))
    assert run([*command[1:], "--workspace", "fresh", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == result


def test_another_systems_lists_are_the_run_to_beat(planted_file, tmp_path, capsys):
    held_out = [(f"u{user:03}", "new", 5, 1_800_000_000) for user in range(120)]
    (tmp_path / "test.csv").write_bytes(csv_of(held_out))
    lists = [(user, item, 1) for user, item, *_ in held_out[:90]]
    (tmp_path / "lists.csv").write_bytes(csv_of(lists, ("user", "item", "rank")))
    files = ["--test", tmp_path / "test.csv", "--recommendations", tmp_path / "lists.csv"]
    choices = ["--trials", 1, "--candidate", "lmf"]
    assert report(planted_file, "--out", tmp_path / "report.html", *choices, *files) == 0
    lines = capsys.readouterr().out.splitlines()
    # No model can know an item that training lacks.
    assert lines[0] == "Keep “Production”."
    assert lines[2].startswith("Warning: Production: The lists hold at most 1 item but")
    assert any(
        "90 got a better list from Production and 0 from Tuned LMF" in line for line in lines
    )


@pytest.mark.parametrize(
    ("flags", "sentence"),
    [
        (["--out", "missing/report.html"], "its folder is missing"),
        (["--out", "."], "is a folder"),
        (["--out", "planted.csv"], "would overwrite the input"),
        (["--items", "report.html"], "would overwrite the input"),
        (["--goal", "gini"], "The goal must be one of"),
        (["--candidate", "random"], "The candidate must be one of"),
        (["--trials", "0"], "budget of trials"),
        (["--recommendations", "absent.csv"], "does not exist"),
        (["--user", "nobody"], "nobody"),
        (["--value", "none", "--goal", "chr"], "needs ratings"),
    ],
)
def test_bad_input_exits_2_and_keeps_the_old_file(
    planted_file, monkeypatch, capsys, flags, sentence
):
    monkeypatch.chdir(planted_file.parent)
    old = planted_file.with_name("report.html")
    old.write_text("last week's")
    assert report("planted.csv", "--out", old.name, *flags) == 2
    assert sentence in capsys.readouterr().err
    assert old.read_text() == "last week's"
    assert planted_file.read_bytes() == csv_of(planted_rows())


def test_out_is_checked_before_any_work(planted_file, workspace_root):
    assert report(planted_file, "--out", planted_file / "report.html") == 2
    assert not workspace_root.exists()
