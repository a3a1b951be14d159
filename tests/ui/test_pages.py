"""Train, Tune and Compare."""

import pytest

from lmf.metrics.scoring import Scoring
from lmf.tuning.runner import Runner
from lmf.tuning.search import Search, SearchPlan
from tests.conftest import csv_of, study_of
from tests.tables import planted_rows
from tests.ui.app import (
    chart_rows,
    chart_titles,
    click,
    labelled,
    open_page,
    open_tune,
    run,
    settled,
    table,
    view,
    words,
)

MAIN_CHARTS = [
    "Hit rate by actual rating (rHR@10)",
    "Item coverage by list length (K)",
    "Novelty of the items in the top 10",
    "DCG and ideal DCG (IDCG) by rank",
]
pytestmark = pytest.mark.usefixtures("valid_charts")


def figure(app, label="NDCG@10 ↑"):
    return labelled(app.metric, label)


def test_train_shows_validation_figures_with_no_click_and_their_change(study):
    app = open_page("train")
    first = study.measure(study.spec(), "validation", Scoring(), "ndcg").value
    assert (figure(app).value, figure(app).delta) == (f"{first:.3f}", "")
    app = run(labelled(app.select_slider, "Factors").set_value(1))
    second = study.measure(study.spec("lmf", {"factors": 1}), "validation", Scoring(), "ndcg").value
    assert (figure(app).value, figure(app).delta) == (f"{second:.3f}", f"−{first - second:.3f}")
    shown = figure(app).proto
    assert (shown.direction, shown.color) == (shown.DOWN, shown.RED)
    assert study.looks_at_test == 0
    assert "Test results have been viewed once" in words(click(app, "Show test figures"))


def test_train_draws_the_main_charts_with_the_previous_run_beside_this_one(study):
    app = open_page("train")
    assert chart_titles(app)[:4] == MAIN_CHARTS
    assert set(chart_rows(app, MAIN_CHARTS[0])["run"]) == {"This run"}
    app = run(labelled(app.select_slider, "Factors").set_value(1))
    assert all("Previous run" in set(chart_rows(app, title)["run"]) for title in MAIN_CHARTS)
    for name, spec in (("Previous run", study.spec()), ("This run", study.sliders)):
        listed = set(study.compute(spec, "validation").rankings.items[:, :10].flat)
        coverage = chart_rows(app, MAIN_CHARTS[1]).set_index(["run", "k"])["value"][name, 10]
        assert coverage == pytest.approx(len(listed) / len(study.fold("validation").catalogue))


def test_a_further_look_at_test_names_the_runs_that_it_is_for(study):
    assert "first look" not in words(open_page("train"))
    study.store.look_at_test(run.spec.id for run in study.floors())
    study.runs.keep(study.spec(), "*Mine*")
    assert "You have not yet seen the test results of `*Mine*.`" in words(open_page("train"))


def test_a_late_message_from_the_browser_does_not_undo_a_preset(study):
    app = open_page("train")
    app.pills[0].set_value("Overfit")
    stale = app._tree.get_widget_states()  # With the sliders where they were.
    run(app)
    chosen = study.sliders
    app._run(stale)
    assert study.sliders == chosen != study.spec()


def test_a_diagnosis_is_mended_in_one_click(study):
    app = run(open_page("train").pills[0].set_value("Underfit"))
    assert "the model ranks by popularity only" in words(app)
    app = run(next(b for b in app.button if "finding popularity" in str(b.key)).click())
    assert "the model ranks by popularity only" not in words(app)


def test_a_run_is_named_kept_renamed_and_deleted_while_on_show(study):
    app = open_page("train")
    labelled(app.text_input, "Name this run").set_value("<b>mine</b>")
    click(app, "Keep")
    app = open_page("compare")
    assert "&lt;b&gt;mine&lt;/b&gt;" in table(app)
    app = view(app, "Runs")
    labelled(app.text_input, "Name").set_value("ours")
    view(app, "Runs")
    (kept,) = study.runs.kept()
    assert kept.name == "ours"
    study.store.delete(kept.spec.id)
    assert "Current sliders" in table(app)


@pytest.mark.parametrize("columns", [4, 2], ids=["ratings", "no ratings"])
def test_every_view_of_compare_opens(workspace, columns):
    study_of(workspace, csv_of([row[:columns] for row in planted_rows()]))
    app = settled(open_page("compare"))
    assert "Current sliders is better than Popularity on NDCG@10" in words(app)
    has_ratings = columns == 4
    assert chart_titles(app)[:-1] == MAIN_CHARTS[not has_ratings :]
    assert ("rHR does not apply here: it needs ratings" in words(app)) != has_ratings
    assert ("needs ratings" in table(app)) != has_ratings
    counts = [len(chart_titles(view(app, tab.label))) for tab in app.tabs]
    assert counts == [4 + has_ratings, 0, 7, 6 + has_ratings, 7, 0]


@pytest.mark.parametrize(
    ("key", "title"),
    [("rhr", MAIN_CHARTS[0]), ("idcg", MAIN_CHARTS[3]), ("gini", "NDCG@10 against item coverage")],
)
def test_a_link_to_a_metric_opens_compare_on_its_chart(study, key, title):
    assert chart_titles(open_page("compare", metric=key))[0] == title


def test_k_and_the_threshold_change_with_no_refit(study, monkeypatch):
    app = settled(open_page("compare"))
    monkeypatch.setattr("lmf.study.fits.train", None)
    labelled(app.slider, "K").set_value(3)
    app = run(labelled(run(app).number_input, "cHR threshold").set_value(5.0))
    found = study.measure(study.spec(), "validation", Scoring(k=3, threshold=5.0), "chr").value
    assert "NDCG@3" in table(app) and f"{found:.1%}" in table(app)


def test_the_page_says_so_when_lmf_loses(study):
    study.set_sliders({"regularization": 1e4})
    study.runs.keep(study.spec("ease"), "EASE")
    assert "EASE is better than Current sliders on NDCG@10" in words(settled(open_page("compare")))


def test_a_coarse_landscape_fills_by_itself_and_its_best_cell_loads_into_train(study):
    app = settled(open_page("tune"))
    assert len(study.runs.specs()) == 25
    values = {
        spec: study.measure(spec, "validation", Scoring(), "ndcg").value
        for spec in study.runs.specs()
    }
    click(app, "Load the best into Train")
    assert values[study.sliders] == max(values.values())


def test_a_landscape_that_would_take_long_waits_for_a_click(study, monkeypatch):
    monkeypatch.setattr("lmf.models.budget.SECONDS_PER_RANKED_CELL", 1.0)
    app = open_page("tune")
    assert not study.workspace.jobs.running() and not study.runs.specs()
    settled(click(run(labelled(app.slider, "Steps").set_value(3)), "Map the landscape"))
    assert len(study.runs.specs()) == 9


@pytest.mark.parametrize("setting", ["alpha", "factors"])
def test_a_sweep_draws_six_charts(study, setting):
    app = open_tune("sweep")
    app = run(labelled(app.selectbox, "Setting").set_value(setting))
    app = settled(click(run(labelled(app.slider, "Steps").set_value(3)), "Run the sweep"))
    assert len(app.get("vega_lite_chart")) == 6


def test_a_search_is_run_and_its_winner_kept(study):
    app = open_tune("search")
    app = settled(click(run(labelled(app.number_input, "Trials").set_value(8)), "Search"))
    assert "Best so far" in words(app) and len(app.get("vega_lite_chart")) == 2
    click(app, "Keep this run")
    assert [(kept.name, kept.trials) for kept in study.runs.kept()] == [("Tuned LMF", 8)]
    assert study.looks_at_test == 0


@pytest.mark.parametrize(
    ("name", "label", "value", "cause"),
    [
        ("Landscape", "Alpha to", 1e-9, "The range of alpha is empty"),
        ("Landscape", "Lambda from", -1.0, "must be above 0"),
        ("Search", "Trials", 0, "The budget of trials must be"),
        ("Trade-offs", "At least (%)", 101.0, "No run has Item coverage of at least 101.0%"),
    ],
)
def test_tune_names_what_is_wrong_with_a_choice(study, name, label, value, cause):
    Search(study, SearchPlan()).run(Runner(study), 2)
    app = settled(open_tune(name.lower()))
    assert cause in run(labelled(app.number_input, label).set_value(value)).error[0].value
