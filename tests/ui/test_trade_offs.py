"""The sliders that need no new fit, and the item rules."""

from lmf.metrics.scoring import Scoring
from lmf.tuning.tradeoffs import trade_off
from lmf.ui import session
from tests.ui.app import click, labelled, open_page, run, words


def test_a_weight_s_slider_draws_its_trade_off_with_no_new_fit_and_its_run_can_be_kept(
    study, monkeypatch
):
    app = open_page("train")
    monkeypatch.setattr("lmf.study.fits.train", None)
    for label in ("Popularity", "Trend", "Variety"):
        app = run(labelled(app.slider, label).set_value(0.5))
        assert f"as the {label.lower()} slider moves" in words(app) and not app.error
    assert "not defined for re-ranked lists" in words(app)
    click(app, "Keep")
    (kept,) = study.runs.kept()
    assert (kept.spec.variety, kept.spec.params["trend_weight"]) == (0.5, 0.5)
    assert kept.spec in trade_off(study, "ndcg", "diversity", Scoring()).specs
    app = open_page("inspect")
    app.query_params["view"] = "why"
    assert r"(\gamma - 1) \beta_i + \text{trend}_i" in words(run(app))
    app.query_params["view"] = "what-if"
    assert "is re-ranked for variety" in words(run(app))


def test_a_blocked_item_leaves_every_run_s_lists_and_the_page_says_the_cost(study):
    app = run(labelled(open_page("train").multiselect, "Block list").set_value(["i000"]))
    ruled = session.study()
    before, after = (
        one.measure(study.spec(), "validation", Scoring(), "ndcg").value for one in (study, ruled)
    )
    assert f"NDCG@10 from {before:.3f} to {after:.3f}" in words(app) and after < before
    assert "item rules: 1 blocked" in words(open_page("compare"))
    for offered in session.runs(ruled):
        top = ruled.compute(offered.spec, "validation").rankings.items[:, :10]
        assert (top > 0).all()
    click(app, "Clear")
    assert not session.study().rules


def test_any_kept_run_can_be_given_variety(study):
    study.runs.keep(study.spec("ease"), "EASE")
    app = open_page("compare")
    app.session_state["compare view"] = "Runs"
    click(run(app), "Keep as another run")
    assert {run.name: run.spec.variety for run in study.runs.kept()} == {
        "EASE": 0,
        "EASE, variety 0.3": 0.3,
    }
