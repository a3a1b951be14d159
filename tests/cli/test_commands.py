import shlex
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

from lmf.handover import reproduce
from lmf.metrics.scoring import Scoring
from lmf.study import imports
from lmf.tuning.search import Search, SearchPlan
from lmf.workspace.stored_study import StoredStudy
from tests.cli.commands import lmf, lmf_json
from tests.conftest import csv_of, study_of
from tests.tables import planted_rows

HOLDOUT = ("--split", "holdout")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, planted_file):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def write(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.csv").write_text(text)


def test_movies_at_the_defaults_reach_the_promised_quality():
    assert lmf_json("evaluate", "sample:movies", "--metrics", "ndcg")["metrics"]["ndcg"] >= 0.30


def test_evaluate_includes_reactions_unless_they_are_left_out():
    assert lmf_json("evaluate", "planted.csv")["metrics"]["churn"] > 0
    few = lmf_json("evaluate", "planted.csv", "--metrics", "ndcg,recall")
    assert list(few["metrics"]) == ["ndcg", "recall"] and few["reactions"] is None


def test_an_undefined_metric_is_null_and_says_why():
    figures = lmf_json("evaluate", "planted.csv", "--value", "none", "--model", "popularity")
    assert figures["metrics"]["chr"] is None and figures["rhr"] == []
    _, text, _ = lmf("evaluate", "planted.csv", "--value", "none", "--metrics", "chr")
    assert "needs ratings" in text


def test_score_gives_the_values_worked_on_paper(folder):
    lists = {"u1": "ABCDE", "u2": "GAHBC", "u3": "BA"}
    held_out = {"u1": "ABCF", "u2": "ABCDEFI", "u3": "A"}
    write(
        folder,
        lists="user,item,rank\n"
        + "".join(f"{u},{i},{n}\n" for u in lists for n, i in enumerate(lists[u], 1)),
        test="user,item\n" + "".join(f"{u},{i}\n" for u in held_out for i in held_out[u]),
    )
    found = lmf_json("score", "--recommendations", "lists.csv", "--test", "test.csv", "-k", 5)
    expected = {"precision": 0.4667, "recall": 0.7262, "ndcg": 0.6514, "map": 0.5233}
    assert {key: found["metrics"][key] for key in expected} == pytest.approx(expected, abs=5e-5)
    assert found["metrics"]["mpr"] is None and found["metrics"]["churn"] is None


def test_recommend_keeps_ids_exact_and_lists_nothing_already_had(folder):
    write(folder, log="user,item\n007,=a\n007,b\n7,=a\nNA,=a\nNA,b\nNA,01\n")
    lmf_json("recommend", "log.csv", "--out", "out.csv", "--model", "popularity")
    table = pd.read_csv(folder / "out.csv", dtype=str, keep_default_na=False)
    assert list(table.columns) == ["user", "item", "rank", "score"]
    assert table.iloc[:, :3].to_numpy().tolist() == [
        ["007", "01", "1"],
        ["7", "b", "1"],
        ["7", "01", "2"],
    ]


def test_recommended_lists_score_as_the_model_does(folder, study):
    train = pd.concat([study.split.to_frame(part) for part in ("train", "validation")])
    columns = ["user", "item", "rating"]
    train[columns].to_csv(folder / "train.csv", index=False)
    study.split.to_frame("test")[columns].to_csv(folder / "test.csv", index=False)
    settings = ("--alpha", 2, "--regularization", 3)  # The defaults depend on the training rows.
    lmf_json("recommend", "train.csv", "--out", "lists.csv", *settings)
    keys = ("--metrics", "ndcg,chr,novelty,item_coverage")
    files = ("--recommendations", "lists.csv", "--test", "test.csv", "--train", "train.csv")
    assert lmf_json("score", *files, *keys)["metrics"] == pytest.approx(
        lmf_json("evaluate", "planted.csv", *HOLDOUT, *settings, *keys)["metrics"]
    )


def test_tune_keeps_its_winner_where_the_dashboard_finds_it(study):
    found = lmf_json("tune", "planted.csv", *HOLDOUT, "--trials", 4, "--metrics", "ndcg")
    best = max(found["trials"], key=lambda trial: trial["value"])
    (kept,) = study.runs.kept()
    assert found["params"] == best["params"] == kept.spec.params
    assert (kept.name, kept.trials, study.looks_at_test) == ("Tuned LMF", 4, 1)


@pytest.mark.parametrize(("model", "stage"), [("lmf", "validation"), ("als", "test")])
def test_a_run_s_command_and_python_repeat_it(workspace, model, stage):
    loaded = study_of(workspace, csv_of(planted_rows()), min_rating=2, half_life=30)
    study = StoredStudy(workspace, loaded.dataset.id, "leave-one-out", 3)
    spec, scoring = study.spec(model, {"factors": 5, "seed": 2}), Scoring(k=7, gain="linear")
    shown = study.measure(spec, stage, scoring, "ndcg").value
    command = shlex.split(reproduce.command(study, spec, stage, scoring))
    assert lmf_json(*command[1:])["metrics"]["ndcg"] == shown
    names = {}
    exec(reproduce.python(study, spec, stage, scoring), names)
    assert names["figures"]["metrics"]["ndcg"] == shown


@pytest.mark.parametrize("stage", ["validation", "test"])
def test_the_command_for_imported_lists_repeats_every_figure(study, tmp_path, stage):
    (tmp_path / "planted.csv").write_bytes(csv_of(planted_rows()))
    lists = study.split.to_frame("test")[["user", "item"]].assign(rank=lambda rows: rows.index)[::2]
    lists.to_csv(tmp_path / "lists.csv", index=False)
    spec, _ = study.import_lists(lists, "train alone")
    command = shlex.split(reproduce.command(study, spec, stage, Scoring()))
    for key, value in lmf_json(*command[1:])["metrics"].items():
        assert value == pytest.approx(study.measure(spec, stage, Scoring(), key).value), key

    for name, table in imports.split_files(study.split).items():
        table().to_csv(tmp_path / f"{name}.csv", index=False)
    seen = "train-and-validation.csv" if stage == "test" else "train.csv"
    files = ["--recommendations", "lists.csv", "--test", f"{stage}.csv", "--train", seen]
    for key, value in lmf_json("score", *files)["metrics"].items():
        assert value == pytest.approx(study.measure(spec, stage, Scoring(), key).value), key


BAD = [
    ("inspect missing.csv", "does not exist"),
    ("inspect nothing", "is a folder with no data files"),
    ("inspect .", "In picture.csv: The file is a picture"),
    ("inspect sample:books", "sample must be one of"),
    ("evaluate empty.csv", "empty"),
    ("evaluate picture.csv", "picture"),
    ("evaluate column.csv", "one column"),
    ("evaluate planted.csv --user who", "who"),
    ("evaluate single.csv", "only one item"),
    ("evaluate planted.csv -k 0", "K must be"),
    ("evaluate planted.csv -k ten", "not a valid integer"),
    ("evaluate planted.csv --alpha -1", "Alpha must be above 0"),
    ("evaluate planted.csv --regularization nan", "must be a finite number"),
    ("evaluate planted.csv --factors 0", "Factors must be"),
    ("evaluate planted.csv --metrics ndcg,fun", "not fun"),
    ("evaluate planted.csv --model ease --factors 3", "has no setting factors"),
    ("evaluate planted.csv --set dense", "a name and a value"),
    ("evaluate planted.csv --time none --split time", "needs a time column"),
    ("score --recommendations single.csv --test planted.csv", "a rank or a score"),
    ("score --recommendations words.csv --test planted.csv", "not a number"),
    ("score --test planted.csv", "--recommendations"),
    ("recommend planted.csv --out planted.csv", "overwrite the input"),
    ("recommend planted.csv --out missing/out.csv", "folder is missing"),
    ("recommend planted.csv --out planted.csv/out.csv", "folder is missing"),
    ("recommend planted.csv --out out.csv -k 0", "K must be"),
    ("tune planted.csv --trials 0", "budget of trials"),
    ("tune planted.csv --goal fun", "goal must be one of"),
    ("tune planted.csv --workspace planted.csv", "could not be written"),
    ("report empty.csv --out report.html", "empty"),
    ("app --port 0", "--port"),
    ("--host 127.0.0.2", "Add --shared"),
    ("frobnicate", "No such command"),
]


@pytest.mark.parametrize(("command", "cause"), BAD)
def test_bad_input_exits_2_with_a_sentence(folder, command, cause):
    write(
        folder,
        empty="",
        column="user\na\nb\n",
        single="user,item\na,x\nb,y\nc,x\n",
        words="user,item,rank\nu001,i001,first\n",
    )
    (folder / "picture.csv").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(40))
    (folder / "nothing").mkdir()
    code, out, error = lmf(*command.split())
    assert (code, out) == (2, "")
    assert error.splitlines()[-1].startswith("Error: ") and cause in error.splitlines()[-1]


def test_ctrl_c_ends_a_search_and_loses_no_finished_trial(study):
    command = [sys.executable, "-m", "lmf", "tune", "planted.csv", *HOLDOUT, "--trials", "1000"]
    search = Search(study, SearchPlan())
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background would pass on its own deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while len(finished := search.trials()) < 3 and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        error = process.communicate()[1]
    assert process.returncode == 130 and "Traceback" not in error
    assert len(finished) >= 3 and search.trials()[: len(finished)] == finished
    assert all(study.has(search.spec(trial), "validation") for trial in finished[:3])
