import os
import signal
import time

import pytest

import lmf
from lmf.cluster.runner import runner_for
from lmf.errors import InputError
from lmf.metrics.scoring import Scoring
from lmf.models.baselines import ease
from lmf.models.logistic.model import LogisticMF
from lmf.models.registry import make_model
from lmf.runtime.cache import clear_caches
from lmf.runtime.control import Control, Stopped
from lmf.study.training import Pruned, train
from lmf.tuning.grids import Axis, Grid
from lmf.tuning.plan import Plan
from lmf.tuning.runner import Runner
from lmf.tuning.search import Search, SearchPlan, Trial
from lmf.tuning.sliders import presets
from lmf.workspace.workspace import Workspace
from tests.cluster.test_cluster import local_cluster
from tests.conftest import csv_of, study_of
from tests.report.cases import regulars
from tests.tables import interactions, planted_rows

SMALL = SearchPlan(factors=(2, 8))


def choices(trials):
    return [(trial.params, trial.state, trial.value) for trial in trials]


def test_changing_the_test_rows_changes_no_choice(workspace):
    rows = planted_rows(each=18)
    training = [row for number, row in enumerate(rows) if number % 6]
    tests = [rows[::6], [(user, f"new {item}", 5, at) for user, item, _, at in rows[::12]]]
    found = []
    for test in tests:
        study = study_of(workspace, csv_of(training), test=csv_of(test))
        found.append(choices(Search(study, SMALL).run(Runner(study), 12)))
        assert study.looks_at_test == 0
    assert len(workspace.datasets.names()) == 2
    assert found[0] == found[1]


def test_a_search_starts_from_the_defaults_and_prunes_weak_fits(study):
    search = Search(study, SearchPlan(factors=(1, 32)))
    trials = search.run(Runner(study), 16)
    assert trials[0].params == study.spec().params
    assert search.leader(trials).value == max(t.value for t in trials if t.value is not None)
    pruned = [trial for trial in trials if trial.state == "pruned"]
    assert pruned and all(len(trial.curve) < trial.params["epochs"] for trial in pruned)
    assert sum(search.importance(trials).values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("figures", "winner"),
    [
        ([(0.1, 0.2), (0.197, 0.31), (0.2, 0.3), (0.195, 0.4), (None, None)], 1),
        ([(0.199, 0.3), (0.197, 0.4), (0.2, 0.31)], 2),  # The defaults are above the second.
        ([(0.1, None), (0.197, None), (0.2, None)], 2),  # Stored before ties were broken.
    ],
)
def test_of_the_trials_within_two_percent_the_best_on_long_lists_wins(study, figures, winner):
    trials = [Trial({}, {}, "finished", value, 1, [], "", deep) for value, deep in figures]
    assert Search(study, SMALL).best(trials) is trials[winner]


@pytest.mark.parametrize("model", ["lmf", "itemknn"])
def test_every_model_s_ties_are_broken_alike_and_only_for_accuracy(study, model):
    def first(goal):
        return Search(study, SearchPlan(model, goal)).run(Runner(study), 1)[0]

    deep = study.measure(study.spec(model), "validation", Scoring(k=100), "ndcg").value
    assert first("recall").deep_ndcg == deep and first("novelty").deep_ndcg is None


def test_the_best_guess_is_the_second_trial_and_uses_only_what_applies(study, workspace):
    shop = regulars(workspace)
    for one, weights in ((study, set()), (shop, {"trend_weight", "repeat_weight"})):
        guess, second = presets(one)["Best guess"], Search(one, SearchPlan()).run(Runner(one), 2)[1]
        assert one.spec("lmf", second.params).params == guess
        assert guess.keys() - one.spec().params.keys() == {"popularity_weight", *weights}
        assert (second.deep_ndcg is None) == one.options.counts_repeats


def test_trials_may_differ_in_their_epochs():
    parts = lmf.split(interactions(planted_rows()))
    trials = lmf.tune("lmf", parts, space={"epochs": [3, 6, 12]}, trials=5).trials
    assert trials["epochs"].nunique() > 1 and "failed" not in set(trials["state"])


def test_a_stopped_search_resumes_to_the_same_end(study, tmp_path):
    whole = choices(Search(study, SMALL).run(Runner(study), 9))
    clear_caches()
    other = study_of(Workspace(tmp_path / "other"), csv_of(planted_rows()))
    control = Control()
    control.on_progress = lambda label, _: control.stop.set() if "trial 5" in label else None
    with pytest.raises(Stopped), control.active():
        Search(other, SMALL).run(Runner(other), 9)
    assert len(Search(other, SMALL).trials()) == 4
    assert choices(Search(other, SMALL).run(Runner(other), 9)) == whole


def test_a_search_departs_from_the_paper_unless_told_not_to_and_never_in_the_first_trial(study):
    def departs(plan):
        trials = Search(study, plan).run(Runner(study), 3)
        return [bool(LogisticMF(**trial.params).departures()) for trial in trials]

    assert departs(SearchPlan(paper_only=True)) == [False, False, False]
    assert departs(SearchPlan()) == [False, True, True]


def test_a_paper_only_search_of_a_backtest_tries_no_half_life(workspace):
    shop = regulars(workspace)
    trials = Search(shop, SearchPlan(paper_only=True)).run(Runner(shop), 1)
    assert set(trials[0].draw) <= {"alpha", "regularization", "factors", "confidence"}
    assert "half_life" in Search(shop, SearchPlan()).run(Runner(shop), 1)[0].draw


def test_every_search_has_the_same_choices_of_confidence(study):
    matrix = study.fold("validation").train
    for name in ("lmf", "als", "ease", "itemknn"):
        assert make_model(name).search_space(matrix)["confidence"] == ("linear", "log", "binary")


@pytest.mark.parametrize("name", ["als", "bpr"])
def test_a_baseline_s_poor_fit_is_given_up_at_its_first_checkpoint(study, name):
    model = make_model(name)
    with pytest.raises(Pruned) as ending:
        train(model, study.fold("validation"), validating=True, bar=[1.0, 1.0])
    assert len(ending.value.curve) == 1 and model.checkpoints[0] < model.params["epochs"] / 3


def test_a_goal_where_lower_is_better(study):
    search = Search(study, SearchPlan(goal="mpr", factors=(2, 8)))
    trials = search.run(Runner(study), 4)
    assert search.best(trials).value == min(trial.value for trial in trials)


def test_a_budget_of_seconds_allows_at_least_one_trial(study):
    assert len(Search(study, SMALL).run(Runner(study), seconds=1e-9)) == 1


@pytest.mark.parametrize(
    ("plan", "budget", "cause"),
    [
        ({}, {"trials": 0}, "budget of trials must be a whole number from 1"),
        ({}, {"seconds": 0}, "budget of seconds must be above 0"),
        ({"factors": (9, 3)}, {"trials": 1}, "range of factors is empty"),
        ({"goal": "fun"}, {"trials": 1}, "goal must be one of"),
        ({"model": "popularity"}, {"trials": 1}, "no settings to tune"),
        ({"goal": "chr", "scoring": Scoring(threshold=9)}, {"trials": 1}, "cannot be the goal"),
    ],
)
def test_a_search_that_cannot_run_says_why(study, plan, budget, cause):
    with pytest.raises(InputError, match=cause):
        Search(study, SearchPlan(**plan)).run(Runner(study), **budget)


def test_an_opponent_past_its_limit_is_left_out_and_the_rest_are_kept(study, monkeypatch):
    monkeypatch.setattr(ease, "MOST_ITEMS", 10)
    tuned = Plan(study, SearchPlan(), trials=2).tune(Runner(study))
    assert [run.trials for run in tuned.winners] == [2] * 6 and not tuned.cuts
    assert list(tuned.refusals) == ["ease"] and "EASE was left out" in tuned.refusals["ease"]
    assert study.runs.kept() == tuned.winners


def test_a_cluster_maps_the_same_grid_and_survives_a_killed_worker(study, tmp_path):
    axes = (Axis("alpha", 0.1, 1, 2), Axis("regularization", 1, 10, 2))
    here = study_of(Workspace(tmp_path / "here"), csv_of(planted_rows()))
    local, spread = (Grid(one, one.spec().params, axes) for one in (here, study))
    local.fill(Runner(here))
    search, before_the_kill = Search(study, SMALL), []
    with local_cluster(2) as cluster, runner_for(study, cluster.scheduler_address) as runner:
        spread.fill(runner)
        victim = next(iter(cluster.workers.values())).pid

        def kill_midway(label, _):
            if "trial 6 " in label:
                before_the_kill.extend(search.trials())
                os.kill(victim, signal.SIGKILL)

        with Control(on_progress=kill_midway).active():
            trials = search.run(runner, 12)
    assert spread.figures("ndcg", Scoring()).equals(local.figures("ndcg", Scoring()))
    assert len(before_the_kill) >= 4 and trials[: len(before_the_kill)] == before_the_kill
    assert len(trials) == 12 and search.trials() == trials


def test_a_search_survives_the_death_of_the_worker_with_the_last_copy_of_the_data(study):
    search, killed = Search(study, SearchPlan(model="itemknn")), []
    with local_cluster(2) as cluster, runner_for(study, cluster.scheduler_address) as runner:
        client = runner._client

        def kill_the_holder(label, _):
            if "trial 5 " not in label:
                return
            for _ in range(400):  # Until the ReduceReplicas policy has dropped the spare copy.
                client.amm.run_once()
                if len(holders := client.who_has([runner._fold])[runner._fold.key]) == 1:
                    break
                time.sleep(0.05)
            killed.extend(client.run(os.getpid, workers=holders).values())
            os.kill(killed[0], signal.SIGKILL)

        with Control(on_progress=kill_the_holder).active():
            trials = search.run(runner, 9)
    assert len(killed) == 1 and [trial.state for trial in trials] == ["finished"] * 9


def test_trials_that_were_refused_for_memory_are_run_again(study, monkeypatch):
    search, runner = Search(study, SearchPlan(model="ease")), Runner(study)

    def with_free_memory(*amounts, trials):
        left = iter(amounts)
        monkeypatch.setattr("lmf.models.budget.free_memory", lambda: next(left, 10**12))
        search.run(runner, trials)
        return [trial.state for trial in search.trials()]

    with pytest.raises(InputError, match="GB is free"):
        with_free_memory(0, 0, trials=2)
    assert with_free_memory(10**12, 0, trials=3) == ["finished", "failed", "finished"]
    before = search.trials()
    assert with_free_memory(trials=3) == ["finished"] * 3
    after = search.trials()
    assert (after[0], after[1].params, after[2]) == (before[0], before[1].params, before[2])
