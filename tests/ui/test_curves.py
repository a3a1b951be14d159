"""The curves under Train's sliders."""

import json
import time
from dataclasses import replace

import pytest

from lmf.metrics.scoring import Scoring
from lmf.study import fits
from lmf.tuning import curves
from lmf.tuning.grids import Axis, Grid
from tests.ui.app import click, labelled, open_page, open_tune, run, settled, words


def sent(app):
    return json.loads(json.loads(app.get("bidi_component")[0].proto.json))


def filled(app):
    for _ in range(200):
        if not sent(app)["left"]:
            return sent(app)
        time.sleep(1)
        run(app)
    raise TimeoutError


def test_a_busy_server_evaluates_only_the_last_epoch_until_it_is_calm(study, monkeypatch):
    def curve():
        return [at["ndcg"] for at in study.result(study.spec(), "validation").curve]

    with monkeypatch.context() as busy:
        busy.setattr("lmf.ui.train.live.urgent_count", lambda: 1000)
        app = open_page("train")
        assert "only the last epoch was evaluated" in words(app)
    *skipped, last = curve()
    assert set(skipped) == {None}
    run(app)
    assert "only the last epoch" not in words(app)
    assert None not in curve() and curve()[-1] == pytest.approx(last)


def test_a_small_budget_goes_to_the_middle_and_the_ends_first(study, monkeypatch):
    monkeypatch.setenv("LMF_CURVE_SECONDS", "5")
    monkeypatch.setenv("LMF_THREADS", "1")
    cost = curves.estimate_cost(study.spec().make_model(), curves.Size.of(study.fold("test").train))
    monkeypatch.setattr(curves, "estimate_cost", lambda *_: type(cost)(0.7, 0))
    line = curves.setting_line(study, study.spec(), "factors")
    planned = curves.coarse_to_fine(study, study.spec(), {"factors": line})
    # Of 16 stops, the 8th halves the range, and the 4th and 12th halve the halves.
    assert [spec.params["factors"] for spec in planned] == [32, 16, 1, 4, 64, 256]


@pytest.mark.parametrize("name", ["alpha", "regularization", "factors"])
def test_a_sweep_s_runs_are_stops_of_the_slider(study, name):
    own = study.spec()
    swept = Grid(study, own.params, (Axis.around(name, own.params[name], 4),)).specs
    assert len(swept) == 7 and set(swept) < set(curves.setting_line(study, own, name).values())


def test_a_sweep_of_alpha_follows_the_ridge_if_train_does_and_can_be_found_again(study):
    study.choices.lambda_follows.set(True)
    study.choices.swept.set("alpha")
    study.choices.ranges("sweep alpha", "linear").set([["alpha", 1, 4, 2]])
    app = settled(click(open_tune("sweep"), "Run the sweep"))
    assert "lambda following alpha" in words(app)
    line = curves.setting_line(study, study.spec(), "alpha", follows=True)
    for alpha in (1, 4):
        assert line[alpha] == study.spec("lmf", {"alpha": alpha})
        assert study.has(line[alpha], "validation")
    study.choices.lambda_follows.set(False)
    assert "This takes 2 fits" in words(run(app))
    assert "All 2 fits are done" in words(click(app, "Open"))


def test_stops_are_real_runs_that_are_not_listed_or_fitted_again(study, monkeypatch):
    monkeypatch.setenv("LMF_CURVE_SECONDS", "1")
    swept = study.spec("lmf", {"factors": 3})
    study.compute(swept, "validation", traced=False)
    fitted = [study.spec("lmf", {"factors": 1}), *curves.reseeded(study)]
    monkeypatch.setattr(curves, "coarse_to_fine", lambda *_: dict.fromkeys(fitted, 1))
    shown = filled(app := open_page("train"))

    monkeypatch.setattr(fits, "train", None)
    one, *seeds = (study.measure(spec, "validation", Scoring(), "ndcg").value for spec in fitted)
    stops = {stop["at"]: stop for stop in shown["sliders"]["factors"]["stops"]}
    assert list(stops) == [1, 3, 32] and shown["budget"] == 1
    assert stops[1]["cards"][0] == [f"{one:.3f}", f"−{seeds[0] - one:.3f}", -1]
    assert shown["noise"] == pytest.approx(max(seeds) - min(seeds))
    assert fitted[0] not in study.runs.specs()
    monkeypatch.setenv("LMF_CURVE_SECONDS", "0")
    run(labelled(app.select_slider, "Factors").set_value(1))
    assert app.metric[0].value == f"{one:.3f}" and fitted[0] in study.runs.specs()


def test_lambda_follows_alpha_until_it_is_moved_itself(study):
    app = run(labelled(open_page("train").toggle, "Lambda follows alpha").set_value(True))
    alphas = sent(app)["sliders"]["alpha"]["steps"]
    run(labelled(app.select_slider, "Alpha (α)").set_value(alphas[3]))
    assert study.sliders == study.spec("lmf", {"alpha": alphas[3]})
    assert curves.setting_line(study, study.spec(), "alpha", True)[alphas[3]] == study.sliders

    lowest = sent(app)["sliders"]["regularization"]["steps"][0]
    run(labelled(app.select_slider, "Lambda (λ)").set_value(lowest))
    assert not labelled(app.toggle, "Lambda follows alpha").value
    run(labelled(app.select_slider, "Alpha (α)").set_value(alphas[4]))
    assert study.sliders.params["regularization"] == lowest


def test_variety_that_takes_a_run_below_popularity_is_warned_about(study, monkeypatch):
    def worst_first(rankings, _, variety):
        return replace(rankings, position=rankings.position + 100 * (variety > 0.5))

    monkeypatch.setattr("lmf.study.training.with_variety", worst_first)
    study.set_sliders({}, variety=0.7)
    app = open_page("train")
    assert "Variety takes this run below Popularity" in words(app)
    assert "below Popularity" not in words(click(app, "Lower variety to 0.35"))
    assert study.sliders.variety == 0.35
