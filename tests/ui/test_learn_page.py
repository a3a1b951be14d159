import json

import altair as alt
import pytest

from lmf.lessons import LESSONS
from lmf.metrics.registry import METRICS
from tests.ui.app import click, labelled, open_page, run, words


def valid_charts(app):
    specs = [json.loads(chart.proto.spec) for chart in app.get("vega_lite_chart")]
    for spec in specs:
        alt.LayerChart.validate(spec)
    return specs


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_is_whole_and_needs_no_data(name, workspace):
    app = open_page("learn", lesson=name)
    assert app.title[0].value == LESSONS[name].question
    assert all(part in words(app) for part in ("Challenge.", r"\mathbf", "How it misleads"))
    assert valid_charts(app) and app.get("page_link") and not app.warning
    assert not workspace.datasets.names()


@pytest.mark.parametrize(
    ("address", "line"),
    [
        ({"lesson": "precision", "liked": ""}, "nothing to find"),
        ({"lesson": "ndcg", "ratings": ""}, "nothing to find"),
        ({"lesson": "mpr", "r": ""}, "nothing to find"),
        ({"lesson": "chr", "ratings": ""}, "cHR is undefined"),
        ({"lesson": "churn", "events": ""}, "no Jazz has entered"),
        ({"lesson": "lmf", "r": "-".join(["000000"] * 5)}, "nothing to learn from"),
    ],
)
def test_an_emptied_example_says_what_is_missing(address, line):
    app = open_page("learn", **address)
    assert line in words(app) and not app.success and not app.warning


def test_an_edit_goes_into_the_address_and_start_again_clears_it():
    app = open_page("learn", lesson="precision", list="ABCFDEGH", present="1")
    assert "Solved" in app.success[0].value
    app = run(labelled(app.select_slider, "K").set_value(2))
    assert r"\frac{2}{4} = \mathbf{0.500}" in words(app) and not app.success
    assert set(app.query_params) == {"lesson", "list", "k", "present"}
    assert set(click(app, "Start again").query_params) == {"lesson", "present"}


def test_a_mangled_address_opens_the_default_until_the_first_edit():
    app = open_page("learn", lesson="ndcg", list="BACDEF", k="![x](x.png)")
    assert "default example" in app.warning[0].value and r"\mathbf{0.531}" in words(app)
    app = run(labelled(app.selectbox, "Gain").set_value("linear"))
    assert not app.warning and r"\mathbf{0.370}" in words(app)

    app = open_page("learn", lesson="nonsense")
    assert "names no lesson" in app.warning[0].value and r"\mathbf{0.750}" in words(app)


def test_the_glossary_holds_every_metric_and_leads_to_its_lesson():
    app = open_page("learn", lesson="glossary")
    assert all(metric.meaning in words(app) for metric in METRICS.values())
    assert len(app.latex) == len(METRICS)
    app = run(app.button(key="lesson on mpr").click())
    assert app.title[0].value == LESSONS["mpr"].question


def test_a_challenge_says_which_change_stands_in_its_way_and_puts_it_back():
    app = open_page("learn", lesson="precision", list="ABCFDEGH", liked="ABCD")
    assert "has changed the liked items" in app.info[0].value and not app.success
    assert "Solved" in click(app, "Put back").success[0].value


def test_the_link_holds_what_was_edited():
    app = open_page("learn", lesson="ndcg", list="BACDEF", k="3", present="1")
    assert app.code[0].value.endswith("?lesson=ndcg&list=BACDEF")
