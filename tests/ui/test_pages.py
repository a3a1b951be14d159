"""Train, Tune and Compare."""

import pytest

from lmf.metrics.scoring import Scoring
from lmf.tuning.runner import Runner
from lmf.tuning.search import Search, SearchPlan
from lmf.ui import session
from tests.conftest import csv_of, study_of
from tests.tables import planted_rows
from tests.ui.app import click, labelled, open_page, run, settled, table, view, words

VIEWS = ("Table", "Differences", "Segments", "Ratings", "As K grows", "DCG", "Catalogue")
VIEWS += ("Reactions", "Libraries", "Runs")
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
    assert study.run_store.times_test_was_seen() == 0
    assert "Test results have been viewed once" in words(click(app, "Show test figures"))


def test_a_further_look_at_test_names_the_runs_that_it_is_for(study):
    assert "first look" not in words(open_page("train"))
    study.run_store.look_at_test(run.spec.id for run in study.floors())
    study.runs.keep(study.spec(), "*Mine*")
    assert "You have not yet seen the test results of `*Mine*.`" in words(open_page("train"))


def test_a_late_message_from_the_browser_does_not_undo_a_preset(study):
    app = open_page("train")
    app.pills[0].set_value("Overfit")
    stale = app._tree.get_widget_states()  # With the sliders where they were.
    run(app)
    chosen = session.slider_spec(study)
    app._run(stale)
    assert session.slider_spec(study) == chosen != study.spec()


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
    study.delete(kept.spec.id)
    assert "Current sliders" in table(view(app, "Table"))


@pytest.mark.parametrize("columns", [4, 2], ids=["ratings", "no ratings"])
def test_every_view_of_compare_opens(workspace, columns):
    study_of(workspace, csv_of([row[:columns] for row in planted_rows()]))
    app = settled(open_page("compare"))
    assert "Current sliders is better than Popularity on NDCG@10" in words(app)
    assert ("needs ratings" in table(app)) == (columns == 2)
    charts = {name: len(view(app, name).get("vega_lite_chart")) for name in VIEWS}
    assert list(charts.values()) == [0, 4, 3, columns == 4, 4, 2, 5, 2, 0, 0]


def test_k_and_the_threshold_change_with_no_refit(study, monkeypatch):
    app = settled(open_page("compare"))
    monkeypatch.setattr("lmf.study.fits.train", None)
    labelled(app.slider, "K").set_value(3)
    app = run(labelled(run(app).number_input, "cHR threshold").set_value(5.0))
    found = study.measure(study.spec(), "validation", Scoring(k=3, threshold=5.0), "chr").value
    assert "NDCG@3" in table(app) and f"{found:.1%}" in table(app)


def test_the_page_says_so_when_lmf_loses(study):
    session.set_sliders(study, {"regularization": 1e4})
    study.runs.keep(study.spec("ease"), "EASE")
    assert "EASE is better than Current sliders on NDCG@10" in words(settled(open_page("compare")))


def test_a_landscape_fills_and_its_best_cell_loads_into_train(study):
    app = run(labelled(open_page("tune").slider, "Steps").set_value(3))
    app = settled(click(app, "Map the landscape"))
    assert len(study.runs.specs()) == 9
    values = {
        spec: study.measure(spec, "validation", Scoring(), "ndcg").value
        for spec in study.runs.specs()
    }
    click(app, "Load the best into Train")
    assert values[session.slider_spec(study)] == max(values.values())


@pytest.mark.parametrize("setting", ["alpha", "factors"])
def test_a_sweep_draws_six_charts(study, setting):
    app = run(open_page("tune").segmented_control[0].set_value("sweep"))
    app = run(labelled(app.selectbox, "Setting").set_value(setting))
    app = settled(click(run(labelled(app.slider, "Steps").set_value(3)), "Run the sweep"))
    assert len(app.get("vega_lite_chart")) == 6


def test_a_search_is_run_and_its_winner_kept(study):
    app = run(open_page("tune").segmented_control[0].set_value("search"))
    app = settled(click(run(labelled(app.number_input, "Trials").set_value(8)), "Search"))
    assert "Best so far" in words(app) and len(app.get("vega_lite_chart")) == 2
    click(app, "Keep this run")
    assert [(kept.name, kept.trials) for kept in study.runs.kept()] == [("Tuned LMF", 8)]
    assert study.run_store.times_test_was_seen() == 0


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
    app = run(open_page("tune").segmented_control[0].set_value(name))
    assert cause in run(labelled(app.number_input, label).set_value(value)).error[0].value
