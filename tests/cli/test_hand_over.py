"""fit, recommend --from, --model package.module:Class, and recipes."""

import shlex
import sys
import tomllib

import pandas as pd
import pytest

from lmf.data import fold
from lmf.handover import reproduce
from lmf.handover.recipe import recipe
from lmf.metrics.scoring import Scoring
from lmf.models.importing import named_model
from lmf.workspace.stored_study import StoredStudy
from tests.cli.commands import lmf, lmf_json
from tests.conftest import csv_of, study_of
from tests.tables import planted_rows

OWN = "tests.own_models:"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.mark.parametrize(
    "model", [("--factors", 3, "--repeats", "count"), ("--model", OWN + "Counting")]
)
def test_a_saved_model_writes_the_lists_of_a_direct_fit(planted_file, model):
    lmf_json("recommend", planted_file, *model, "--out", "direct.csv", "-k", 7)
    lmf_json("fit", planted_file, *model, "--out", "model.lmf")
    for out in ("saved.csv", "saved.parquet"):
        assert lmf_json("recommend", "--from", "model.lmf", "--out", out, "-k", 7)["rows"] == 840
    direct = pd.read_csv("direct.csv", dtype={"score": "float32"})
    assert list(direct) == ["user", "item", "rank", "score"]
    pd.testing.assert_frame_equal(pd.read_csv("saved.csv", dtype={"score": "float32"}), direct)
    pd.testing.assert_frame_equal(pd.read_parquet("saved.parquet"), direct)
    assert direct.merge(pd.read_csv(planted_file)).empty != ("count" in model)


@pytest.mark.filterwarnings("error::lmf.DataWarning")
def test_what_a_model_file_cannot_hold_is_a_notice_and_not_a_python_warning(planted_file):
    code, _, error = lmf("fit", planted_file, "--model", OWN + "Counting", "--out", "model.lmf")
    assert code == 0 and "Notice: A model file holds no code" in error


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("recommend --out a.csv", "Give a FILE"),
        ("recommend --from absent --out a.csv", "cannot be read"),
        ("recommend --from planted.csv --out a.csv", "not a model file"),
        ("recommend --from m --out a.csv --repeats count", "cannot be used with --repeats"),
        ("recommend planted.csv --from m --out a.csv", "cannot be used with FILE"),
        ("fit planted.csv --out planted.csv", "overwrite"),
        ("evaluate planted.csv --model absent.module:Model", "neither installed nor"),
        (f"evaluate planted.csv --model {OWN}Absent", "has no class Absent"),
        (f"evaluate planted.csv --model {OWN}Counting --set size=3", "sign, note, not size"),
        ("evaluate planted.csv --model mine.py", "or package.module:Class"),
        (f"--model {OWN}Absent", "has no class Absent"),
    ],
)
def test_bad_input_gets_a_sentence(planted_file, words, cause):
    code, _, error = lmf(*words.split())
    assert code == 2 and cause in error and "Traceback" not in error


def test_a_model_that_raises_keeps_its_traceback(planted_file):
    code, _, error = lmf("evaluate", planted_file, "--model", OWN + "Raising")
    assert code == 2 and 'return {}["no such key"]' in error
    assert error.endswith("Error: Raising failed. KeyError: 'no such key'.\n")


def test_a_search_does_not_resume_after_the_model_s_file_changed(planted_file, tmp_path):
    def tuned(sign):
        (tmp_path / "edited.py").write_text(
            "from tests.own_models import Counting\n"
            "class Mine(Counting):\n"
            f"    def score(self, users): return {sign} * super().score(users)\n"
        )
        sys.modules.pop("edited", None)
        return lmf_json("tune", planted_file, "--model", "edited:Mine", "--trials", 6)["params"]

    assert (tuned(1)["sign"], tuned(-1)["sign"]) == (1, -1)


@pytest.mark.parametrize(
    ("model", "settings"),
    [("lmf", {"factors": 3, "half_life": 40}), (OWN + "Counting", {"sign": -1, "note": "1"})],
)
def test_a_recipe_repeats_the_run(workspace, planted_file, tmp_path, model, settings):
    loaded = study_of(workspace, planted_file.read_bytes(), min_rating=2, header=True)
    study = StoredStudy(
        workspace, loaded.dataset.id, "backtest", horizon=14, windows=2, repeats="count"
    )
    spec, scoring = study.spec(named_model(model).name, settings), Scoring(5, gain="linear")
    (tmp_path / "recipe.toml").write_text(text := recipe(study, spec, scoring))
    assert ("add --model yourself" in text) == spec.is_own
    config = ["--config", "recipe.toml", *["--model", model] * spec.is_own]
    found = lmf_json("evaluate", planted_file, *config)
    assert found["params"] == spec.params
    assert found["metrics"]["ndcg"] == study.measure(spec, "test", scoring, "ndcg").value
    assert lmf_json("fit", planted_file, *config, "--out", "m")["repeats"] == "count"

    # Four weeks on, the windows are four weeks later. A cut that was chosen stays.
    later = [(*row[:3], row[3] + 28 * 86400) for row in planted_rows()]
    (tmp_path / "new.csv").write_bytes(csv_of(later))
    moved = lmf_json("evaluate", "new.csv", *config, "--metrics", "hr")
    assert moved["windows"][0]["start"] == found["windows"][1]["end"]
    fixed = StoredStudy(workspace, loaded.dataset.id, "backtest", cut="2024-01-20")
    assert "cut" not in tomllib.loads(text)
    assert tomllib.loads(recipe(fixed, fixed.spec(), scoring))["cut"] == "2024-01-20"


def test_typed_flags_override_a_recipe(planted_file, tmp_path):
    text = (
        'k = 3\nmetrics = ["hr", "map"]\nsplit_seed = 1\n[set]\nfactors = 2\nepochs = 1\nseed = 4'
    )
    (tmp_path / "r.toml").write_text(text)
    typed = ("-k", 4, "--factors", 5, "--set", "seed=6")
    found = lmf_json("evaluate", planted_file, *typed, "--config", "r.toml")
    assert (found["k"], list(found["metrics"])) == (4, ["hr", "map"])
    assert [found["params"][name] for name in ("factors", "epochs", "seed")] == [5, 1, 6]
    _, _, error = lmf("inspect", planted_file, "--config", "r.toml")
    assert "does not use these keys of the recipe: k, metrics, split-seed, set." in error


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("factros = 3", "unknown key factros. Did you mean factors?"),
        ("[reading]\nuser = 'a'", "unknown key reading"),
        ("[set]\nfactros = 3", "no setting factros"),
        ("k = 2.5", "'2.5' is not a valid integer"),
        ("header = 'no'", "must be true or false"),
        ("k = ", "not valid TOML"),
        ("k = " + "[" * 5000 + "]" * 5000, "nested too deeply"),
        ("k = [[1]]", "nested too deeply"),
        ("[set.a.b]", "nested too deeply"),
        ("a." * 40_000 + "b = 1", "nested too deeply"),
        (f"split = '{'x' * 3_000_000}'", "over the limit of 100 KB"),
        (f"split = '{'x' * 90_000}'", "over 500 characters"),
        ("metrics = [" + "'x'," * 9000 + "]", "over 500 characters"),
        ("x" * 90_000 + " = 1", "unknown key xxx"),
        ("k = 0x" + "f" * 5000, "too large"),
        ('items = "a\\u0000"', "null character"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_in_a_recipe_is_an_error(planted_file, tmp_path, text, cause):
    (tmp_path / "r.toml").write_text(text)
    code, _, error = lmf("evaluate", planted_file, "--config", "r.toml")
    assert code == 2 and cause in error and len(error) < 400


@pytest.mark.parametrize(
    ("text", "flag"),
    [
        ("model = 'planted_code:Model'", "--model planted_code:Model"),
        ("model = ['os:mkdir']\n[set]\npath = 'made'", "--model os:mkdir"),
        ("out = 'thesis.txt'", "--out thesis.txt"),
        ("workspace = 'made'", "--workspace made"),
        ("scheduler = 'no-such-protocol://x'", "--scheduler no-such-protocol://x"),
        ("query = 'SELECT 1'", "--query 'SELECT 1'"),
        ("items = '//share/titles.csv'", "--items //share/titles.csv"),
    ],
)
def test_a_recipe_names_no_code_destination_or_address(planted_file, tmp_path, text, flag):
    (tmp_path / "planted_code.py").write_text("import os; os.mkdir('made')")
    (tmp_path / "thesis.txt").write_text("mine")
    (tmp_path / "r.toml").write_text(text)
    code, _, error = lmf("report", planted_file, "--config", "r.toml")
    assert code == 2 and "only when you type them" in error and flag in error
    assert not (tmp_path / "made").exists() and (tmp_path / "thesis.txt").read_text() == "mine"


def test_a_typed_destination_replaces_the_recipe_s(planted_file, tmp_path):
    (tmp_path / "r.toml").write_text("out = 'theirs'\nmodel = 'popularity'")
    lmf_json("fit", planted_file, "--config", "r.toml", "--out", "mine")
    assert (tmp_path / "mine").exists() and not (tmp_path / "theirs").exists()


@pytest.mark.filterwarnings("ignore::lmf.DataWarning")
@pytest.mark.parametrize("model", ["lmf", OWN + "Counting"])
def test_reproducing_a_sampled_run_prints_its_figures(
    workspace, planted_file, monkeypatch, capsys, model
):
    monkeypatch.setattr(fold, "LIVE_USERS", 40)
    monkeypatch.setattr(fold, "LIVE_CELLS", 100)
    study = study_of(workspace, planted_file.read_bytes())
    spec, scoring = study.spec(named_model(model).name), Scoring(k=7)
    shown = study.measure(spec, study.live_stage, scoring, "ndcg").value
    assert shown != study.measure(spec, "validation", scoring, "ndcg").value
    command = shlex.split(reproduce.command(study, spec, study.live_stage, scoring))
    assert lmf_json(*command[1:])["metrics"]["ndcg"] == shown
    exec(reproduce.python(study, spec, study.live_stage, scoring), {})
    assert f"ndcg {shown}\n" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["-march.csv", "sample:movies"])
def test_a_file_name_is_not_taken_for_a_flag_or_a_sample(workspace, planted_file, tmp_path, name):
    (tmp_path / name).write_bytes(content := planted_file.read_bytes())
    study = study_of(workspace, content, name)
    spec = study.spec("popularity")
    command = shlex.split(reproduce.command(study, spec, "test", Scoring()))
    found = lmf_json(*command[1:], "--metrics", "ndcg")["metrics"]["ndcg"]
    assert found == study.measure(spec, "test", Scoring(), "ndcg").value


def test_an_amount_from_few_users_says_why_it_has_no_interval(planted_file):
    flags = ("--sample-users", 8, "--model", "popularity", "--metrics", "dcg,item_coverage")
    _, out, _ = lmf("evaluate", planted_file, *flags)
    assert [line[:3] for line in out.splitlines() if "too few users for an" in line] == ["DCG"]


def test_next_month_a_recipe_repeats_the_study(study, tmp_path):
    spec = study.spec("lmf", {"factors": 3})
    (tmp_path / "recipe.toml").write_text(recipe(study, spec, Scoring(k=5)))
    (tmp_path / "new.csv").write_bytes(csv_of(planted_rows(seed=1)))
    found = lmf_json("report", "new.csv", "--config", "recipe.toml", "--trials", 1)
    alone = lmf_json("evaluate", "new.csv", "--config", "recipe.toml", "--metrics", "ndcg")
    assert (found["candidate"], found["k"], alone["params"]) == ("LMF as given", 5, spec.params)
    assert found["runs"]["LMF as given"] == alone["metrics"]["ndcg"]
    assert "--factors 3" in (tmp_path / "report.html").read_text("utf-8")


def test_a_report_tunes_a_user_s_model_and_outlives_one_that_fails(planted_file, tmp_path):
    found = lmf_json("report", planted_file, "--trials", 2, "--model", OWN + "Counting")
    assert found["candidate"] == "Tuned Counting"
    assert found["runs"]["Tuned Counting"] == found["runs"]["Popularity"]
    code, out, error = lmf("report", planted_file, "--trials", 2, "--model", OWN + "Raising")
    assert code == 2 and "Wrote report.html" in out and 'return {}["no such key"]' in error
    assert "Raising failed" in (tmp_path / "report.html").read_text("utf-8")
