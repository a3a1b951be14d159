"""What programs may rely on: the names that the manual shows. None is ever removed or changed."""

import inspect
import json
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode

import click
import numpy as np
import pytest

import lmf
from lmf import cli
from lmf.api.keywords import ReadKeywords, ScoringKeywords
from lmf.ingest.options import ReadOptions
from lmf.metrics.registry import METRICS
from lmf.metrics.scoring import Scoring
from lmf.models.registry import MODELS
from lmf.teaching.lessons import LESSONS
from lmf.ui.shell import PAGES
from tests.cli.commands import lmf_json

ROOT = Path(__file__).parent.parent
MANUAL = [ROOT / "README.md", ROOT / "docs" / "tutorial.ipynb", *(ROOT / "docs").glob("*.md")]
SHOWN = {word for page in MANUAL for word in re.findall(r"\w[\w.-]*\w|\w", page.read_text("utf-8"))}
SHOWN |= {part for word in SHOWN for part in word.split(".")}

READING = """--user --item --value --time --event --title --genre --layout --encoding --member
    --items --delimiter --header --no-header --skip-rows --decimal
    --date-order --value-kind --low-ratings --event-weight --half-life --min-rating --min-per-user
    --min-per-item --max-per-user --since --until --sample-users --sample-seed --json
    --price --revenue --segment --config --query --items-encoding --test-encoding
    --currency --status --guest --basket """
RULES = "--only-items --exclude-items "
SPLITTING = "--test --split --split-seed --cut --horizon --windows --repeats --fallback --folds "
SPLITTING += RULES
SCORING = "-k --threshold --low-rated-as-misses --min-score --gain --similarity --novelty "
MODEL = "--model --alpha --regularization --factors --epochs --confidence --solver --seed --set "
MODEL += "--variety "
SEARCHING = READING + SPLITTING + SCORING + "--trials --goal --workspace --scheduler "
SEARCHING += "--seconds --paper-only "
VALIDATING = "--validation --validation-sample "
DATED = "--recommendations --lists-date --trust-lists "
LISTS = DATED + "--train --variety "
FLAGS = {
    "app": "--port --workspace --shared --host --allow-host --scheduler --model "
    "--quota --remove-idle-after",
    "inspect": READING + "--test",
    "evaluate": READING + SPLITTING + SCORING + MODEL + VALIDATING + "--metrics --scheduler",
    "score": READING + SPLITTING + SCORING + LISTS + "--metrics --validation",
    "fit": READING + MODEL + RULES + "--out --repeats --scheduler",
    "recommend": READING + MODEL + RULES + "--out -k --scheduler --from --repeats",
    "tune": SEARCHING + "--model --seed --metrics",
    "report": SEARCHING + MODEL + DATED + "--out --heading --notes --candidate",
}
FIGURES = "split k users cold metrics intervals undefined rhr reactions windows segments "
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


def has(found, names):
    """More names may be there. Each of these must be, and the manual must show it."""
    assert not set(names.split()) - set(found)
    spellings = {name: name.lstrip("-").replace("_", "-") for name in names.split()}
    assert [name for name, flag in spellings.items() if not {name, flag} & SHOWN] == []


def arguments(function):
    return inspect.signature(function).parameters


def keywords(flags):
    return flags.replace("--", "").replace("-k", "k").replace("-", "_")


def test_python_names():
    has(
        lmf.__all__,
        """DataWarning InputError LogisticMF ModelError Range Recommender compare evaluate fit load
        make_model read split tune""",
    )
    assert re.fullmatch(r"\d+\.\d+\.\d+.*", lmf.__version__)
    for name, settings in SETTINGS.items():
        has(arguments(MODELS[name]), settings)
    assert lmf.LogisticMF is MODELS["lmf"] and issubclass(lmf.InputError, ValueError)
    assert issubclass(lmf.ModelError, lmf.InputError) and issubclass(lmf.DataWarning, UserWarning)


def test_keywords():
    has(
        arguments(lmf.read),
        """items test user item value time event title genre layout encoding member delimiter header
        skip_rows decimal date_order value_kind low_ratings event_weights half_life min_rating
        min_per_user min_per_item max_per_user since until sample_users sample_seed price revenue
        segment query items_encoding test_encoding basket""",
    )
    scoring, rules = keywords(SCORING), keywords(RULES)
    has(arguments(lmf.split), f"seed cut horizon windows repeats fallback folds {rules}")
    has(arguments(lmf.evaluate), f"stage metrics variety {scoring}")
    has(arguments(lmf.compare), f"stage goal reference metrics workspace {scoring}")
    has(arguments(lmf.tune), f"trials seconds stage goal space seed paper_only workspace {scoring}")
    has(arguments(lmf.fit), f"repeats stage variety {rules}")


def test_defaults():
    def defaults(function, names):
        return [arguments(function)[name].default for name in names.split()]

    assert defaults(lmf.evaluate, "stage variety k") == ["test", 0, 10]
    assert defaults(lmf.compare, "goal workspace") == ["ndcg", None]
    assert defaults(lmf.tune, "stage goal seed paper_only") == ["validation", "ndcg", 0, False]
    assert defaults(lmf.fit, "stage variety") == ["validation", 0]
    assert defaults(lmf.Recommender.recommend, "users k") == [None, 10]
    assert defaults(lmf.Range, "whole") == [False]


def test_the_arguments_that_may_be_given_by_position():
    for function, names in {
        lmf.read: "data",
        lmf.split: "data method",
        lmf.evaluate: "model split",
        lmf.compare: "models split",
        lmf.tune: "model split",
        lmf.fit: "model data",
        lmf.load: "path",
        lmf.Range: "low high whole",
        lmf.Recommender.recommend: "self users k",
        lmf.Recommender.recommend_for: "self items k",
        lmf.Recommender.similar_items: "self items k",
        lmf.Recommender.save: "self path",
    }.items():
        found = [
            one for one in arguments(function).values() if one.kind is one.POSITIONAL_OR_KEYWORD
        ]
        assert [one.name for one in found][: len(names.split())] == names.split()


def test_what_the_functions_return(planted_file):
    data = lmf.read(planted_file)
    has(dir(data), "user_ids item_ids to_frame")
    parts = lmf.split(data)
    has(dir(parts), "user_ids item_ids to_frame sizes")
    has(arguments(parts.user_ids), "stage")
    has(arguments(parts.item_ids), "stage")
    has(parts.sizes, "train validation test")

    recommender = lmf.fit("lmf", data)
    has(dir(recommender), "model user_ids item_ids repeats")
    has(recommender.recommend("u000"), "user item rank score fallback")
    has(recommender.recommend_for("i000"), "item rank score fallback")
    has(recommender.similar_items("i000"), "query item rank score")
    fitted = "fit fit_epochs score fold_in params user_factors item_factors user_bias item_bias"
    has(dir(recommender.model), fitted)

    best = lmf.tune("itemknn", parts, trials=1)
    has(dir(best), "model params value goal metrics trials importance")
    result = lmf.compare(["itemknn", "popularity"], parts, metrics=["ndcg"])
    has(dir(result), "table intervals verdict decision advised per_user chart report errors")
    has(arguments(result.chart), "metric run user")
    has(arguments(result.report), "heading notes")
    with pytest.raises(lmf.InputError) as refusal:
        result.chart("no such chart")
    has(
        re.search("one of (.*), or a metric", str(refusal.value))[1].split(", "),
        """estimates differences wins windows user_differences activity segments item_hits
        item_exposure precision recall hr ndcg item_coverage rhr dcg user_dcg coverage_trade_off
        novelty_trade_off gini novelty churn responsiveness""",
    )


def test_the_members_of_a_model_file(planted_file, tmp_path):
    model = lmf.LogisticMF(factors=2, epochs=1, repeat_weight=1)
    lmf.fit(model, lmf.read(planted_file), repeats="count").save(tmp_path / "model.lmf")
    members = """about.json history_indptr history_indices history_data fallback blocked
        user_factors item_factors user_bias item_bias item_offset
        repeats_indptr repeats_indices repeats_data"""
    keys = "format model params repeats variety user_ids item_ids titles"
    with np.load(tmp_path / "model.lmf") as file:
        has(file, members)
        has(json.loads(file["about.json"]), keys)


def test_editors_are_told_every_keyword():
    assert set(ReadKeywords.__annotations__) == set(arguments(ReadOptions))
    assert set(ScoringKeywords.__annotations__) == set(arguments(Scoring))


def test_the_library_does_not_import_streamlit():
    program = "from lmf import *; import sys; sys.exit('streamlit' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def command(name):
    return cli.lmf.get_command(click.Context(cli.lmf), name)


def options(name):
    return [one for one in command(name).params if isinstance(one, click.Option)]


@pytest.mark.parametrize("name", FLAGS)
def test_flags(name):
    has([flag for one in options(name) for flag in one.opts + one.secondary_opts], FLAGS[name])


def test_the_choices_of_flags():
    types = {one.opts[0]: one.type for one in options("evaluate")}
    for flag, choices in {
        "--split": "holdout leave-one-out leave-last-out time backtest",
        "--repeats": "exclude count",
        "--fallback": "recent none",
        "--confidence": "linear log binary",
        "--solver": "newton adagrad",
        "--gain": "binary linear exponential",
        "--similarity": "co-occurrence genres",
        "--novelty": "bits rank",
        "--layout": "long wide lists",
        "--value-kind": "rating count amount",
        "--low-ratings": "seen shift",
    }.items():
        has(types[flag].choices, choices)


@pytest.mark.parametrize("name", cli.COMMANDS)
def test_help_explains_every_flag(name):
    text = command(name).get_help(click.Context(command(name))).replace("\n   ", " ")
    listed = [one for one in options(name) if not one.hidden]
    assert set(FLAGS[name].split()) - {"--no-header"} <= {one.opts[0] for one in listed}
    for one in listed:
        assert one.help and len(re.findall(rf"^  {one.opts[0]} ", text, re.MULTILINE)) == 1, one


def test_commands_pages_and_metrics():
    has(cli.COMMANDS, " ".join(FLAGS))
    has(PAGES, "train data tune compare inspect learn report")
    has(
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
        "pitfalls": "experiment=tuning&tries=1&negatives=20&drift=0&users=10&given=1",
    }


def test_json_keys(planted_file, tmp_path):
    found = lmf_json("inspect", planted_file)
    has(found, "layout encoding delimiter columns value_kind read kept dropped notices test")
    has(found, "basket baskets")

    found = lmf_json("evaluate", planted_file)
    has(found, FITTED)
    has(found["users"], "evaluated skipped")
    has(found["cold"], "users items pairs")
    has(found["reactions"], "churn_changed churn_reseeded response_events response_ms curve")

    found = lmf_json("evaluate", planted_file, "--split", "backtest", "--model", "recent")
    has(found["windows"][0], "start end users metrics")
    has(found["segments"][0], "by name users small metrics")

    found = lmf_json("tune", planted_file, "--trials", 1)
    has(found, FITTED + "goal trials importance")
    has(found["trials"][0], "params state value")

    out = tmp_path / "out"
    has(lmf_json("fit", planted_file, "--out", out), "model params repeats users items")
    has(lmf_json("recommend", planted_file, "--out", out), "model params k users rows")
    found = lmf_json("score", "--recommendations", out, "--test", planted_file, "-k", 20)
    has(found, FIGURES + "warnings")
    has(found["warnings"][0], "kind share text")
    found = lmf_json("report", planted_file, "--out", out, "--trials", 1)
    has(found, "decision verdict goal k candidate reference runs warnings live_test")
    has(found, "split simple_rule advised cut_short left_out")
    has(found["live_test"], "outcome users days smallest_lift users_per_arm")
