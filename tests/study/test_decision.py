"""What is advised, and when no advice is given."""

import json
from dataclasses import replace

import pandas as pd
import pytest

import lmf
from lmf.metrics.scoring import Scoring
from lmf.report.document import compose
from lmf.study.comparison import Comparison
from lmf.study.decision import Decision, choose_pair
from lmf.study.runs import SAW_VALIDATION
from lmf.study.verdict import Verdict
from lmf.tuning.baselines import keep_winner
from lmf.tuning.runner import Runner
from lmf.tuning.search import Search, SearchPlan
from lmf.workspace.loading import with_split
from lmf.workspace.stored_study import carry_runs
from tests.cli.commands import lmf as command
from tests.cli.commands import lmf_json
from tests.conftest import csv_of, study_of
from tests.report.cases import brief_for, hitting, one_item_each, regulars, staples
from tests.simulated_shops import LARGE_GAIN, LISTS_DATE, NO_GAIN, lists_from, orders
from tests.tables import planted_rows

pytestmark = pytest.mark.filterwarnings("ignore::lmf.DataWarning")
ORDERS = orders(0)  # From 1 January to 27 August. The default cut is 30 May.
QUICK = {"metrics": ["ndcg"]}


@pytest.fixture
def files(tmp_path):
    def write(lists):
        ORDERS.to_csv(tmp_path / "orders.csv", index=False)
        lists.to_csv(tmp_path / "lists.csv", index=False)
        return tmp_path / "orders.csv", "--recommendations", tmp_path / "lists.csv"

    return write


def lists_on(day, model="itemknn"):
    return lists_from(ORDERS[ORDERS["time"] < day], model)


def kinds(figures):
    return [warning["kind"] for warning in figures["warnings"]]


@pytest.mark.parametrize("case", [*NO_GAIN, *LARGE_GAIN], ids=lambda case: case.name)
def test_the_planted_truth_is_found(case):
    found = case.compared(0)
    assert (found.decision, found.advised) in case.right


def test_a_model_must_also_beat_a_rule_that_validation_did_not_choose(monkeypatch):
    def unlucky(study, runs, *_):
        return next(run for run in runs if run.spec.model == "popularity")

    monkeypatch.setattr("lmf.study.decision.best_simple_rule", unlucky)
    parts = lmf.split(lmf.read(orders(0, taste=1, again=0.7)))
    models = {"LMF": lmf.LogisticMF(repeat_weight=6), "Popular": "popularity"}
    found = lmf.compare(models, parts, stage="test", reference="Popular", **QUICK)
    assert found.verdict.startswith("LMF is better than Popular")
    assert (found.decision, found.advised) == ("test", "Buy again")


def test_lists_with_no_date_are_measured_but_get_no_verdict(files):
    flags = files(lists := lists_on("2024-05-01"))
    figures = lmf_json("score", *flags, "--metrics", "ndcg")
    assert kinds(figures)[0] == "undated" and figures["metrics"]["ndcg"] > 0
    parts = lmf.split(lmf.read(ORDERS))
    found = lmf.compare({"New": "ease", "Old": lists}, parts, trust_lists=True, **QUICK)
    assert found.decision == "withheld" and "save today's lists" in found.verdict


def test_the_window_moves_to_the_date_unless_the_user_chose_the_cut(files):
    flags = (*files(lists_on(LISTS_DATE)), "--metrics", "ndcg", "--lists-date")
    moved = lmf_json("score", *flags, LISTS_DATE)
    assert [(one["start"], one["end"]) for one in moved["windows"]] == [(LISTS_DATE, "2024-08-28")]
    assert not kinds(moved)
    own = lmf_json("evaluate", flags[0], "--model", "popularity", "--cut", LISTS_DATE)
    assert own["users"] == moved["users"]

    fixed = lmf_json("score", *flags, LISTS_DATE, "--cut", "2024-05-30")
    assert kinds(fixed)[0] == "too late" and f"--cut {LISTS_DATE}" in fixed["warnings"][0]["text"]
    today = lmf_json("score", *flags, "2024-08-28")
    assert "after the data's last day (2024-08-27)" in today["warnings"][0]["text"]
    code, _, error = command("score", *flags, LISTS_DATE, "--split", "holdout")
    assert code == 2 and "has no calendar" in error


@pytest.mark.parametrize("column", ["date", "window", "generated_at"])
def test_each_window_takes_the_latest_lists_made_by_its_start(files, column):
    """The windows start on 30 May, 29 June and 29 July."""
    days = ["2024-04-01", "2024-05-20", "2024-06-29", "2024-07-30"]
    lists = {day: lists_on(day) for day in days}
    dated = pd.concat([table.assign(**{column: day}) for day, table in lists.items()])
    found = lmf_json("score", *files(dated), "--metrics", "ndcg")
    numbered = [lists[day].assign(window=n) for n, day in enumerate(days[1:3] + days[2:3], 1)]
    expected = lmf_json("score", *files(pd.concat(numbered)), "--metrics", "ndcg")
    assert found["windows"] == expected["windows"] and kinds(found) == kinds(expected)


def test_suspect_lists_get_a_verdict_once_the_user_confirms_them(files):
    flags = (*files(lists := lists_from(ORDERS, "itemknn")), "--split", "holdout")
    assert kinds(lmf_json("score", *flags, "--metrics", "ndcg"))[0] == "too few hits"
    assert "too few hits" not in kinds(lmf_json("score", *flags, "--trust-lists"))
    runs, parts = {"New": "ease", "Old": lists}, lmf.split(lmf.read(ORDERS), "holdout")
    decisions = [
        lmf.compare(runs, parts, stage="test", trust_lists=trust, **QUICK).decision
        for trust in (False, True)
    ]
    assert decisions == ["withheld", "test"]


def test_a_saved_model_is_judged_only_after_its_last_day(tmp_path):
    def shipped(day):
        lmf.fit("itemknn", lmf.read(ORDERS[ORDERS["time"] < day])).save(tmp_path / "shop.lmf")
        saved = lmf.load(tmp_path / "shop.lmf")
        return {"Shipped": saved, "Refitted": saved.model}

    data, old = lmf.read(ORDERS), shipped("2024-02-01")
    assert old["Shipped"].last_day == "2024-01-31"
    stale = lmf.compare(old, lmf.split(data), **QUICK)
    assert stale.verdict.startswith("Refitted is better than Shipped")
    assert "backtest of 30 May – 27 Aug" in repr(stale)
    assert "backtest of 29 Jul –" in repr(
        lmf.compare(shipped(LISTS_DATE), lmf.split(data), **QUICK)
    )
    today = shipped("2025-01-01")
    assert lmf.compare(today, lmf.split(data), **QUICK).decision == "withheld"

    holdout = lmf.split(data, "holdout")
    assert "It was trained on" in str(lmf.compare(today, holdout, **QUICK).errors["Shipped"])
    fair = lmf.compare([lmf.fit("itemknn", holdout), "itemknn"], holdout, **QUICK)
    assert fair.table["ndcg"].nunique() == 1 and fair.decision == "undecided"


def test_the_run_to_beat_is_the_best_simple_rule_or_the_users_system(workspace):
    shop = regulars(workspace)
    runs = [shop.runs.run_for(shop.spec("ease"), "EASE"), *shop.simple_rules()]
    assert [run.name for run in runs[1:]] == ["Buy again", "Recent bestsellers", "Popularity"]
    assert [run.name for run in choose_pair(shop, runs, Scoring(), "mrr")] == ["EASE", "Buy again"]
    ours = staples(shop, "Production")
    assert choose_pair(shop, [*runs, ours], Scoring(), "mrr") == (runs[0], ours)
    assert shop.looks_at_test == 0


def test_a_simple_rule_that_is_as_good_is_advised_in_the_candidates_place(workspace):
    """Buy again and these lists both put everyone's staple first. Production does for nobody."""
    shop = regulars(workspace)
    new, old, rule = staples(shop, "New"), staples(shop, "Old", ()), shop.simple_rules()[0]
    verdict = Verdict(Comparison(shop, [new, old, rule], "test", Scoring(k=1)), new, old, "hr")
    against_production, alone = Decision(verdict), Decision(replace(verdict, reference=rule))
    assert verdict.outcome == "better"
    assert (against_production.action, against_production.advised) == ("test", rule)
    assert (alone.action, alone.advised) == ("keep", rule)
    assert alone.sentences[-1] == "Buy again needs no model, so prefer it to New."


def test_no_verdict_where_nearly_everyone_gets_the_fallback(tmp_path):
    orders(0, returning=0).to_csv(file := tmp_path / "visits.csv", index=False)
    flags = (file, "--split", "backtest", "--trials", 1, "--out", tmp_path / "report.html")
    code, out, _ = command("report", *flags)
    assert code == 0 and out.startswith("Do not choose a model from this test.")
    assert "All of the evaluated users have no history" in out and "Gather more" not in out
    assert json.loads(command("report", *flags, "--json")[1])["decision"] == "withheld"


def test_each_window_says_what_no_model_can_change(tmp_path):
    """In February, 1 of 4 users and 1 of 5 pairs' items are new, and 3 of 8 rows are blank."""
    january = [(user, item, "2024-01-01") for user in "abc" for item in "xy"]
    january += [("a", "z", "2024-01-20"), ("", "x", "2024-01-21"), ("e", "w", "2024-01-01")]
    february = [(user, "w", "2024-02-10") for user in ("a", "b", "c", "d", "", "", "")]
    rows = [*january, *february, ("d", "new", "2024-02-14")]
    table = pd.DataFrame(rows, columns=["user", "item", "time"])
    table.to_csv(file := tmp_path / "orders.csv", index=False)
    flags = (file, "--model", "popularity", "--cut", "2024-02-01", "--horizon", 14)
    (window,) = lmf_json("evaluate", *flags)["windows"]
    assert (window["new_users"], window["new_items"], window["no_user"]) == (1 / 4, 1 / 5, 3 / 8)
    assert "38% of the rows have no user" in command("evaluate", *flags)[1]


def test_a_clear_gap_of_under_two_percent_decides_nothing(workspace):
    shop = one_item_each(workspace, 1000)
    old = hitting(shop, "Old", range(900))
    found = [
        compose(brief_for(shop, hitting(shop, f"{hits}", range(hits)), old, sections=())).verdict
        for hits in (917, 919)
    ]
    assert [(one.outcome, one.decision) for one in found] == [
        ("better", "undecided"),
        ("better", "test"),
    ]
    assert found[0].action == "Change nothing" and "within 2%" in found[0].advice


def test_each_returning_user_of_a_backtest_is_in_one_third():
    figures = lmf.evaluate("popularity", lmf.split(lmf.read(ORDERS)), metrics=["ndcg"])
    cuts = pd.to_datetime([window["start"] for window in figures["windows"]])
    window = pd.Series(cuts.searchsorted(ORDERS["time"], side="right"))
    returning = ORDERS["user"][window > window.groupby(ORDERS["user"]).transform("min")]
    thirds = [group["users"] for group in figures["segments"] if group["name"] != "New"]
    assert len(thirds) == 3 and sum(thirds) == returning.nunique()


def test_an_untested_verdict_gives_its_reason(workspace):
    shop = regulars(workspace)
    runs = [staples(shop, "New"), shop.simple_rules()[0]]
    verdict = Verdict(Comparison(shop, runs, "test", Scoring()), *runs, "item_coverage")
    assert "because it has no value for each user" in verdict.sentence
    assert "because for New it needs" in replace(verdict, key="mpr").sentence


def test_lists_stay_dated_when_they_are_stored(workspace):
    shop = regulars(workspace)
    lists = shop.lists(staples(shop).spec).query("window == '1'").drop(columns="window")
    spec, _ = shop.import_lists(lists.assign(date="2024-08-01"), SAW_VALIDATION)
    assert spec.settings == "made on 2024-08-01" and shop.can_judge(spec, "validation")


def test_a_run_that_was_tuned_on_the_test_rows_is_never_advised(study):
    tuned = study.runs.keep(study.spec("ease", {"regularization": 50.0}), "Tuned", trials=12)
    assert not tuned.is_tuned_elsewhere
    carry_runs(study, reshuffled := with_split(study, replace(study.options, seed=1)))
    (carried,), rules = reshuffled.runs.kept(), reshuffled.simple_rules()
    reshuffled.runs.edit(carried.spec, note="Another note.")
    (carried,) = reshuffled.runs.kept()

    found = compose(brief_for(reshuffled, carried, *rules, sections=())).verdict
    assert found.decision == "withheld" and "Tune it again" in found.doubts[0]
    unmarked = compose(brief_for(reshuffled, replace(carried, note=""), *rules, sections=()))
    assert unmarked.verdict.decision == "test"

    weak = reshuffled.runs.keep(reshuffled.spec("itemknn", {"neighbours": 1}), "Weak")
    runs = [carried, weak, *rules]
    Comparison(reshuffled, runs, "validation", Scoring()).finish()
    assert choose_pair(reshuffled, runs, Scoring(), "ndcg")[0] == weak


def test_a_search_that_finds_the_same_settings_makes_the_run_fair(study):
    study.runs.keep(study.spec("ease"), "Tuned", "Mine.", 12, tuned_elsewhere=True)
    search = Search(study, SearchPlan("ease"))
    assert keep_winner(search, search.run(Runner(study), 1)).note == "Mine."


def test_a_tuned_run_stays_fair_where_its_tuning_rows_are_not_tested(workspace, study):
    def is_marked(old, new):
        old.runs.keep(old.spec("ease", {"regularization": 50.0}), "Tuned", trials=12)
        carry_runs(old, new)
        return new.runs.kept()[0].is_tuned_elsewhere

    titled = [(*row, f"Title of {row[1]}") for row in planted_rows()]
    columns = ("user", "item", "rating", "timestamp", "title")
    assert not is_marked(study, study_of(workspace, csv_of(titled, columns), "titled.csv"))
    shop = regulars(workspace)
    for cut, marked in (("2024-10-01", False), ("2024-08-01", True)):
        moved = with_split(shop, replace(shop.options, cut=cut, windows=1))
        assert is_marked(shop, moved) == marked
