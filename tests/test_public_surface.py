"""What programs may rely on. A name may be added here, and never removed or changed."""

import inspect
import json
import re
import subprocess
import sys
from dataclasses import asdict
from urllib.parse import urlencode

import click
import numpy as np
import pytest

import lmf
from lmf import cli
from lmf.api.compared import Compared
from lmf.api.keywords import ReadKeywords, ScoringKeywords
from lmf.ingest.options import ReadOptions
from lmf.metrics.registry import METRICS
from lmf.metrics.scoring import Scoring
from lmf.models.registry import MODELS
from lmf.teaching.lessons import LESSONS
from lmf.ui.shell import PAGES
from tests.cli.commands import lmf_json

READING = """--user --item --value --time --event --title --genre --layout --encoding --member
    --items --items-member --test-member --delimiter --header --no-header --skip-rows --decimal
    --date-order --value-kind --low-ratings --event-weight --half-life --min-rating --min-per-user
    --min-per-item --max-per-user --since --until --sample-users --sample-seed --json
    --price --revenue --segment --config --query --items-encoding --test-encoding """
RULES = "--only-items --exclude-items "
SPLITTING = "--test --split --split-seed --cut --horizon --windows --repeats --fallback --folds "
SPLITTING += RULES
SCORING = "-k --threshold --low-rated-as-misses --min-score --gain --similarity --novelty "
MODEL = "--model --alpha --regularization --factors --epochs --confidence --solver --seed --set "
MODEL += "--variety "
SEARCHING = READING + SPLITTING + SCORING + "--trials --goal --workspace --scheduler "
SEARCHING += "--seconds --paper-only "
VALIDATING = "--validation --validation-sample "
LISTS = "--recommendations --train --variety "
FLAGS = {
    "app": "--port --workspace --shared --host --allow-host --scheduler --model "
    "--quota --remove-idle-after",
    "inspect": READING + "--test",
    "evaluate": READING + SPLITTING + SCORING + MODEL + VALIDATING + "--metrics --scheduler",
    "score": READING + SPLITTING + SCORING + LISTS + "--metrics --validation",
    "fit": READING + MODEL + RULES + "--out --repeats --scheduler",
    "recommend": READING + MODEL + RULES + "--out -k --scheduler --from --repeats",
    "tune": SEARCHING + "--growing-lambda --model --seed --metrics",
    "report": SEARCHING + MODEL + "--out --recommendations --heading --notes --candidate",
}
FIGURES = "k users cold metrics intervals undefined rhr reactions windows segments "
FITTED = FIGURES + "model params fit_seconds "
SETTINGS = {
    "lmf": "factors alpha regularization epochs confidence solver seed dense "
    "regularization_exponent half_life popularity_weight activity_exponent trend_weight "
    "repeat_weight",
    "popularity": "seed",
    "random": "seed",
    "recent": "half_life seed",
    "repeat": "half_life recent_half_life seed",
    "itemknn": "neighbours regularization confidence seed half_life",
    "ease": "regularization confidence seed half_life",
    "als": "factors alpha regularization epochs confidence seed half_life",
    "bpr": "factors regularization learning_rate epochs seed half_life",
}


def same(found, names):
    assert sorted(found) == sorted(names.split())


def arguments(function):
    return " ".join(inspect.signature(function).parameters)


def test_python_names_and_arguments():
    same(
        lmf.__all__,
        """DataWarning InputError LogisticMF ModelError Range Recommender compare evaluate fit load
        make_model read split tune""",
    )
    reading, scoring = arguments(ReadOptions), arguments(Scoring)
    assert arguments(lmf.read) == f"data items test {reading}"
    splitting, rules = "cut horizon windows repeats fallback folds", "only_items exclude_items"
    assert arguments(lmf.split) == f"data method seed {splitting} {rules}"
    assert arguments(lmf.evaluate) == f"model split stage metrics variety {scoring}"
    assert (
        arguments(lmf.compare) == f"models split stage goal reference metrics workspace {scoring}"
    )
    searching = "trials seconds stage goal space seed paper_only"
    assert arguments(lmf.tune) == f"model split {searching} workspace {scoring}"
    assert arguments(lmf.fit) == f"model data repeats stage variety {rules}"
    assert arguments(lmf.load) == "path"
    assert arguments(lmf.Range) == "low high whole"
    assert arguments(lmf.make_model) == "name params settings"
    assert re.fullmatch(r"\d+\.\d+\.\d+.*", lmf.__version__)
    assert {name: arguments(model) for name, model in MODELS.items()} == SETTINGS
    assert lmf.LogisticMF is MODELS["lmf"] and issubclass(lmf.InputError, ValueError)
    assert issubclass(lmf.ModelError, lmf.InputError) and issubclass(lmf.DataWarning, UserWarning)
    assert asdict(lmf.Range(1, 2)) == {"low": 1, "high": 2, "whole": False}


def test_defaults_and_the_arguments_that_may_be_given_by_position():
    def signature(function, first=None):
        shown = list(inspect.signature(function).parameters.values())[:first]
        return str(inspect.Signature([one.replace(annotation=one.empty) for one in shown]))

    rules = "only_items=None, exclude_items=None"
    assert signature(lmf.read, 3) == "(data, *, items=None, test=None)"
    assert signature(lmf.split) == (
        "(data, method='holdout', seed=0, *, cut=None, horizon=None, windows=None, repeats=None, "
        f"fallback=None, folds=1, {rules})"
    )
    assert signature(lmf.evaluate, 6) == (
        "(model, split, *, stage='test', metrics=None, variety=0.0, k=10)"
    )
    assert signature(lmf.compare, 7) == (
        "(models, split, *, stage='validation', goal='ndcg', reference=None, metrics=None, "
        "workspace=None)"
    )
    assert signature(lmf.tune, 10) == (
        "(model, split, *, trials=None, seconds=None, stage='validation', goal='ndcg', space=None, "
        "seed=0, paper_only=False, workspace=None)"
    )
    assert signature(lmf.fit) == (
        f"(model, data, *, repeats=None, stage='validation', variety=0.0, {rules})"
    )
    assert signature(lmf.Recommender.recommend) == "(self, users=None, k=10)"
    assert signature(lmf.Recommender.save) == "(self, path)"
    assert signature(Compared.per_user) == "(self, metric=None)"
    assert signature(Compared.report) == "(self, path, *, heading='', notes='')"
    assert signature(Compared.chart) == (
        "(self, name='estimates', *, metric=None, run=None, user=None)"
    )


def test_what_the_functions_return(planted_file):
    def public(thing):
        return [name for name in dir(thing) if not name.startswith("_")]

    data = lmf.read(planted_file)
    recommender = lmf.fit("lmf", data)
    same(
        public(recommender),
        "recommend recommend_for similar_items save model user_ids item_ids repeats",
    )
    assert arguments(recommender.recommend) == "users k"
    assert arguments(recommender.recommend_for) == arguments(recommender.similar_items) == "items k"
    same(recommender.recommend("u000"), "user item rank score fallback")
    same(recommender.recommend_for("i000"), "item rank score fallback")
    same(recommender.similar_items("i000"), "query item rank score")
    parts = lmf.split(data)
    best = lmf.tune("itemknn", parts, trials=1)
    same(public(best), "model params value goal metrics trials importance")
    result = lmf.compare(["itemknn", "popularity"], parts, metrics=["ndcg"])
    same(public(result), "table intervals verdict per_user chart report errors")
    same(result.intervals, "metric run value low high reason")
    assert list(best.trials)[:4] == ["state", "value", "seconds", "problem"]
    with pytest.raises(lmf.InputError) as refusal:
        result.chart("no such chart")
    same(
        re.search("one of (.*), or a metric", str(refusal.value))[1].split(", "),
        """estimates differences wins windows user_differences activity segments item_hits
        item_exposure precision recall hr ndcg item_coverage rhr dcg user_dcg coverage_trade_off
        novelty_trade_off gini novelty churn responsiveness""",
    )

    # These classes have internal attributes too, so only the documented ones are listed.
    fitted = "fit fit_epochs score fold_in params user_factors item_factors user_bias item_bias"
    assert set(fitted.split()) <= set(public(recommender.model))
    assert {"user_ids", "item_ids", "to_frame"} <= set(public(data))
    assert {"user_ids", "item_ids", "to_frame", "sizes"} <= set(public(parts))
    assert arguments(parts.user_ids) == arguments(parts.item_ids) == "stage"
    same(parts.sizes, "train validation test")


def test_the_members_of_a_model_file(planted_file, tmp_path):
    model = lmf.LogisticMF(factors=2, epochs=1, repeat_weight=1)
    lmf.fit(model, lmf.read(planted_file), repeats="count").save(tmp_path / "model.lmf")
    members = """about.json history_indptr history_indices history_data fallback blocked
        user_factors item_factors user_bias item_bias item_offset
        repeats_indptr repeats_indices repeats_data"""
    keys = "format model params repeats variety user_ids item_ids titles"
    with np.load(tmp_path / "model.lmf") as file:
        assert set(members.split()) <= set(file)
        assert set(keys.split()) <= set(json.loads(file["about.json"]))


def test_editors_are_told_every_keyword():
    same(ReadKeywords.__annotations__, arguments(ReadOptions))
    same(ScoringKeywords.__annotations__, arguments(Scoring))


def test_the_keywords_of_read_and_evaluate():
    same(
        asdict(ReadOptions()),
        """user item value time event title genre layout encoding member items_member test_member
        delimiter header skip_rows decimal date_order value_kind low_ratings event_weights half_life
        min_rating min_per_user min_per_item
        max_per_user since until sample_users sample_seed price revenue
        segment query items_encoding test_encoding""",
    )
    same(asdict(Scoring()), "k threshold gain low_rated_as_misses min_score similarity novelty")


def test_the_library_does_not_import_streamlit():
    program = "from lmf import *; import sys; sys.exit('streamlit' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.parametrize("name", cli.COMMANDS)
def test_flags(name):
    command = cli.lmf.get_command(click.Context(cli.lmf), name)
    options = [option for option in command.params if isinstance(option, click.Option)]
    same([flag for one in options for flag in one.opts + one.secondary_opts], FLAGS[name])


def test_the_choices_of_flags():
    command = cli.lmf.get_command(click.Context(cli.lmf), "evaluate")
    found = {
        one.opts[0]: " ".join(one.type.choices)
        for one in command.params
        if isinstance(one.type, click.Choice)
    }
    assert found == {
        "--split": "holdout leave-one-out leave-last-out time backtest",
        "--repeats": "exclude count",
        "--fallback": "recent none",
        "--confidence": "linear log binary",
        "--solver": "newton adagrad",
        "--gain": "binary linear exponential",
        "--similarity": "co-occurrence genres",
        "--novelty": "bits rank",
        "--layout": "long wide lists",
        "--decimal": "point comma",
        "--date-order": "day-first month-first",
        "--value-kind": "rating count amount",
        "--low-ratings": "drop seen shift",
    }


@pytest.mark.parametrize("name", cli.COMMANDS)
def test_help_explains_every_flag(name):
    command = cli.lmf.get_command(click.Context(cli.lmf), name)
    text = command.get_help(click.Context(command))
    for flag in set(FLAGS[name].split()) - {"--growing-lambda", "--no-header"}:
        assert len(re.findall(rf"^  {flag} ", text.replace("\n   ", " "), re.MULTILINE)) == 1, flag
    options = [one for one in command.params if isinstance(one, click.Option) and not one.hidden]
    assert [one.name for one in options if not one.help] == []


def test_commands_pages_and_metrics():
    same(cli.COMMANDS, " ".join(FLAGS))
    same(PAGES, "train data tune compare inspect learn report")
    same(
        METRICS,
        """precision recall hr chr rhr ndcg dcg idcg map mrr arhr arhr_preference mpr auc
        item_coverage user_coverage gini diversity novelty popularity serendipity churn
        responsiveness recall_repeat recall_new revenue""",
    )


def test_a_lesson_s_link_opens_the_same_example():
    """A link leaves out what was not edited, so the defaults are promised too."""
    assert {name: urlencode(lesson.opening) for name, lesson in LESSONS.items()} == {
        "start": "r=521030-402301-134020-210502-302104&k=2&stage=validation",
        "factors": "x1=1.0&x2=-0.5&y1=1.2&y2=1.0&user_bias=-0.5&item_bias=0.3",
        "objective": "r=310-012&alpha=2&lambda=1&rate=0.1&updates=0",
        "map": "list=ABCDEFGH&liked=BEG&k=5",
        "backtest": "cut=7&model=bestsellers&repeats=exclude&fallback=bestsellers&leak=no",
        "precision": "list=ABCDEFGH&liked=ABCF&k=5",
        "ndcg": "list=ABCDEF&ratings=B2C1D3&k=3&gain=binary",
        "hr": "left=ABCA&positions=1117&k=5",
        "chr": "list=ABCDEFGH&ratings=A5B2D4E3G3H1&k=5&threshold=3&low=ignored",
        "mpr": "list=ABCDEFGHI&r=A100&k=3",
        "coverage": "blend=20&k=3",
        "churn": "events=JJJ&model=lmf",
        "lmf": "r=430000-343000-254010-000453-100340&alpha=1&lambda=1&epoch=40&score=all",
        "pitfalls": "experiment=tuning&tries=1&negatives=20&drift=0&users=10",
    }


def test_json_keys(planted_file, tmp_path):
    found = lmf_json("inspect", planted_file)
    same(found, "layout encoding delimiter columns value_kind read kept dropped notices test")
    same(found["columns"], "user item value time event")
    same(found["read"], "rows users items pairs")
    same(found["kept"], "users items pairs")

    found = lmf_json("evaluate", planted_file)
    same(found, FITTED)
    same(found["users"], "evaluated skipped")
    same(found["cold"], "users items pairs")
    same(found["rhr"][0], "rating label hits count rate low high")
    same(found["reactions"], "churn_changed churn_reseeded response_events response_ms curve")

    found = lmf_json("evaluate", planted_file, "--split", "backtest", "--model", "recent")
    same(found["windows"][0], "start end users metrics")
    same(found["segments"][0], "by name users small metrics")

    found = lmf_json("tune", planted_file, "--trials", 1)
    same(found, FITTED + "goal trials importance")
    same(found["trials"][0], "params state value")

    out = tmp_path / "out"
    same(lmf_json("fit", planted_file, "--out", out), "model params repeats users items")
    same(lmf_json("recommend", planted_file, "--out", out), "model params k users rows")
    found = lmf_json("score", "--recommendations", out, "--test", planted_file, "-k", 20)
    same(found, FIGURES + "warnings")
    same(found["warnings"][0], "kind share text")
    found = lmf_json("report", planted_file, "--out", out, "--trials", 1)
    same(found, "decision verdict goal k candidate reference runs warnings live_test")
    same(found["live_test"], "users_per_arm days difference deviations measured_share power level")
