import json
import re
from types import SimpleNamespace

import pytest

from lmf.cli import run
from lmf.models.baselines import ease
from lmf.models.budget import run_seconds
from lmf.runtime import control
from lmf.study.study import Study
from lmf.tuning import plan
from lmf.tuning.plan import Plan, Work, allot, stored_cuts, usual_trials
from lmf.tuning.runner import Runner
from lmf.tuning.search import SearchPlan
from tests.report.cases import Page

WORKS = {
    "lmf": Work([2, 5, 3, 3], [6, 15, 15, 15]),
    "repeat": Work([1] * 4, [2] * 4),
    "itemknn": Work([1] * 4, [3] * 4),
    "ease": Work([8] * 4, [24] * 4),
    "bpr": Work([10] * 4, [30] * 4),
}


@pytest.mark.parametrize(
    ("allowed", "counts"),
    [
        (0, [1, 1, 0, 0, 0]),  # The required ones cost 8 + 3.
        (15, [1, 1, 1, 0, 0]),
        (33, [2, 4, 2, 0, 0]),  # EASE's 32 do not fit. LMF's second trial adds 5 + 9.
        (47, [1, 1, 1, 1, 0]),  # A strong rival comes before any second trial.
        (76, [3, 4, 2, 2, 0]),  # 22 + 6 + 5 + 40 = 73, then BPR's 40 do not fit and LMF's 3 do.
        (113, [2, 4, 2, 2, 1]),
        (167, [4, 4, 4, 4, 4]),  # 28 + 6 + 7 + 56 + 70
    ],
)
def test_the_work_goes_first_to_the_strongest_models(allowed, counts):
    assert list(allot(WORKS, ["lmf", "repeat"], allowed).values()) == counts


def test_the_usual_plan_is_full_on_small_data_and_never_depends_on_the_machine(study, monkeypatch):
    assert set(usual_trials(study).values()) == {12}
    monkeypatch.setattr(plan, "LEAST_WORK", 0)
    plans = []
    for threads, pace in (("1", 50.0), ("16", 0.1)):
        monkeypatch.setenv("LMF_THREADS", threads)
        monkeypatch.setattr(plan, "machine_pace", lambda pace=pace: pace)
        plans.append(Plan(study, SearchPlan()).counts)
    assert plans[0] == plans[1] and min(plans[0].values()) < 12
    assert set(Plan(study, SearchPlan(), trials=12).counts.values()) == {12}


def test_the_dashboard_names_the_cuts_once_the_baselines_are_tuned(study, monkeypatch):
    monkeypatch.setattr(plan, "LEAST_WORK", 0)
    monkeypatch.setattr(plan, "LMF_RUNS", 0)
    assert stored_cuts(study) == {}
    tuned = Plan(study, SearchPlan()).tune(Runner(study))
    left_out = dict.fromkeys(["itemknn", "ease", "als", "bpr"], 0)
    assert stored_cuts(study) == tuned.cuts == {"lmf": 1, "recent": 1, "repeat": 1} | left_out
    study.runs.keep(study.spec("ease"), "Searched since", trials=12)
    assert "ease" not in stored_cuts(study)


@pytest.fixture
def clock(monkeypatch):
    """Only fits take time: 150 times their estimate, where the plan first expects 100 times."""
    clock, compute = SimpleNamespace(now=0.0), Study._compute

    def slowly(study, spec, stage, window, **watching):
        clock.now += 150 * run_seconds(spec.make_model(), [study.fold(stage, window)])
        return compute(study, spec, stage, window, **watching)

    monkeypatch.setattr(control, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(Study, "_compute", slowly)
    monkeypatch.setattr(plan, "machine_pace", lambda: 100.0)
    monkeypatch.setattr(plan, "WRITING", 0)
    return clock


def test_a_budget_is_refused_at_once_or_kept_and_the_report_says_what_was_cut(
    planted_file, clock, capsys, monkeypatch
):
    monkeypatch.setattr(ease, "MOST_ITEMS", 10)
    out = planted_file.with_name("report.html")
    command = ["report", str(planted_file), "--out", str(out), "--json", "--seconds"]
    assert run([*command, "5"]) == 2
    assert clock.now == 0 and not out.exists()
    (least,) = re.findall(r"give --seconds (\d+) or more", capsys.readouterr().err)
    assert run([*command, str(budget := 2 * int(least))]) == 0
    assert 0.7 * budget < clock.now < 1.1 * budget
    printed = capsys.readouterr()
    (estimate,) = re.findall(r"take about (\d+) s in all", printed.err)
    assert 0.5 < int(estimate) / clock.now < 2
    result, text = json.loads(printed.out), Page(out.read_text("utf-8")).text
    assert result["left_out"] == ["ease", "als", "bpr"]
    assert result["cut_short"]["lmf"] == 2 and "Tuned Item-KNN" in result["runs"]
    for words in ("EASE was left out. EASE handles", "ALS and BPR are left out", "MF (2 trials)"):
        assert words in text and any(words in warning for warning in result["warnings"])
