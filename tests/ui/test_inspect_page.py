import json

import altair as alt
import pandas as pd
import pytest

from lmf.explain import one_item
from lmf.metrics.registry import COUNTED_REPEATS, METRICS, PRICES
from tests.conftest import csv_of, study_of
from tests.tables import planted_rows
from tests.ui.app import click, labelled, open_page, run, words

VIEWS = ("user", "why", "what-if", "item")


def view(app, name):
    app.query_params["view"] = name
    return run(app)


def test_every_view_draws_valid_charts_and_names_no_other_user(study, monkeypatch):
    monkeypatch.setattr(one_item, "MOST_ON_MAP", 30)
    app = open_page("inspect", user="u007", versus=study.floors()[0].spec.id)
    for name in VIEWS:
        charts = view(app, name).get("vega_lite_chart")
        assert charts and not app.info
        for chart in charts:
            alt.LayerChart.validate(json.loads(chart.proto.spec))
        assert not any("u008" in str(element.proto) for element in app.main if element.proto)
    assert "The chart shows 30 of" in words(app) and "Items appear by id" in words(app)


def test_every_metric_is_worked_out_for_a_real_user(study):
    app = open_page("inspect", metric="churn")
    assert r"\text{List churn@10} =" in words(app)
    view(app, "user")
    for key in METRICS.keys() - {"churn", "responsiveness"}:
        app.query_params["metric"] = key
        # test_backtest_pages.py works these out, on data that has them.
        is_lacking = METRICS[key].needs in (PRICES, COUNTED_REPEATS)
        formula = rf"\text{{{METRICS[key].title(10)}}} ="
        assert (f"needs {METRICS[key].needs}" if is_lacking else formula) in words(run(app))


def test_the_rules_pick_users_and_another_run_keeps_the_user(study):
    app = click(open_page("inspect"), "Worst")
    assert r"\frac{0.000}{1.000} = \mathbf{0.000}" in words(app) and "Most changed" not in str(
        app.button
    )
    best = labelled(click(app, "Best").text_input, "User").value
    assert r"\frac{1.000}{1.000} = \mathbf{1.000}" in words(app)
    run(labelled(app.selectbox, "Run").set_value(study.floors()[1].spec.id))
    assert f"User {best}" in words(app)


@pytest.mark.parametrize("name", ["why", "item"])
def test_the_item_stays_when_k_moves_and_after_a_reload(study, name):
    app = open_page("inspect", view=name)
    labelled(app.selectbox, "Item").select_index(7)
    item = labelled(run(app).selectbox, "Item").value
    assert app.query_params[name] in (item, [item])
    run(labelled(app.slider, "K").set_value(1))
    for page in (app, open_page("inspect", **app.query_params)):
        assert labelled(page.selectbox, "Item").value == item and page.get("vega_lite_chart")


def test_the_choices_are_still_there_after_a_visit_to_another_page(study):
    app = run(labelled(open_page("inspect", metric="map").text_input, "User").set_value("u007"))
    for page in ("learn", "inspect"):
        app.query_params.clear()
        run(app.switch_page(f"pages/{page}.py"))
    assert "User u007" in words(app) and labelled(app.selectbox, "Metric").value == "map"


def test_test_figures_wait_for_the_counted_click(study):
    app = open_page("inspect", stage="test")
    assert not app.get("vega_lite_chart") and study.looks_at_test == 0
    assert click(app, "Show test figures").get("vega_lite_chart")
    assert study.looks_at_test == 1


def test_what_cannot_be_shown_gets_a_helpful_line(workspace):
    rows = [row[:2] for row in planted_rows(users=30)] + [("lonely", "i000")]
    study = study_of(workspace, csv_of(rows))
    assert "No user here has the id `**x**.`" in words(open_page("inspect", user="**x**"))
    assert "nothing held out" in words(open_page("inspect", user="lonely"))
    assert "needs ratings" in words(open_page("inspect", metric="chr"))
    app = open_page("inspect", run="gone", metric="nope")
    assert len(app.warning) == 2 and app.get("vega_lite_chart")
    assert not run(labelled(app.selectbox, "Metric").set_value("recall")).warning

    app = open_page("inspect", run=study.floors()[1].spec.id)
    lines = ("Logistic MF's factors", "cannot score an edited history", "this run has none")
    for name, line in zip(VIEWS[1:], lines, strict=True):
        assert line in words(view(app, name))
    labelled(app.text_input, "Find an item").set_value("zebra")
    assert "No training item matches zebra" in words(run(app))


@pytest.mark.parametrize("user", ["u000", "u001"])
def test_imported_lists_can_be_inspected_with_or_without_a_list(study, user):
    lists = pd.DataFrame({"user": "u000", "item": ["i003", "elsewhere"], "rank": [1, 2]})
    spec, _ = study.import_lists(lists, "train alone")
    study.compute(spec, "validation")
    study.runs.keep(spec, "Theirs")
    app = open_page("inspect", run=spec.id, user=user, metric="mpr")
    assert "MPR does not apply to Theirs: it needs a full ranking" in words(app)
    assert all(view(app, name).info for name in VIEWS[1:])


def test_a_link_to_responsiveness_works_it_out_for_the_user(study):
    app = open_page("inspect", user="u007", metric="responsiveness")
    assert "is given a new interest" in words(app) and r"\text{Responsiveness@10}" in words(app)
    alt.LayerChart.validate(json.loads(app.get("vega_lite_chart")[0].proto.spec))
