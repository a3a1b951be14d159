import json
import re
from urllib.parse import parse_qsl

import altair as alt
import pytest

from lmf.metrics.registry import METRICS
from lmf.paths import APP_ROOT
from lmf.teaching.exercises.assignment import Assignment
from lmf.teaching.lessons import LESSONS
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
    assert all(part in words(app) for part in ("Challenge.", r"\mathbf", "Be careful."))
    assert valid_charts(app) and app.get("page_link") and not app.warning
    assert not workspace.datasets.names()


@pytest.mark.parametrize(
    ("address", "line"),
    [
        ({"lesson": "precision", "liked": ""}, "nothing to find"),
        ({"lesson": "ndcg", "ratings": ""}, "nothing to find"),
        ({"lesson": "map", "liked": ""}, "nothing to find"),
        ({"lesson": "map", "liked": "ABCDEFGH"}, "AUC is undefined"),
        ({"lesson": "start", "r": "-".join(["000000"] * 5)}, "nothing is held out"),
        ({"lesson": "start", "r": "-".join(["111101"] * 5), "k": "3"}, "nothing is held out"),
        ({"lesson": "mpr", "r": ""}, "nothing to find"),
        ({"lesson": "chr", "ratings": ""}, "cHR is undefined"),
        ({"lesson": "churn", "events": ""}, "no new Jazz song has entered"),
        ({"lesson": "lmf", "r": "-".join(["000000"] * 5)}, "nothing to learn from"),
    ],
)
def test_an_emptied_example_says_what_is_missing(address, line):
    app = open_page("learn", **address)
    assert line in words(app) and not app.success and not app.warning


def pick(app, group):
    return run(labelled(app.segmented_control, "Group of lessons").set_value(group))


def test_edits_outlast_another_lesson_and_start_again_returns_to_the_link():
    app = open_page("learn", lesson="precision", list="ABCFDEGH", k="2", present="1")
    assert r"\frac{2}{4} = \mathbf{0.500}" in words(app) and not app.success
    link = dict(app.query_params)
    app = run(labelled(app.select_slider, "K, the length of the list").set_value(4))
    assert "Solved" in app.success[0].value
    edited = dict(app.query_params)
    app = pick(app, "Evaluation")
    assert app.title[0].value == LESSONS["backtest"].question
    app = pick(app, "Metrics")
    assert dict(app.query_params) == edited != link and app.success
    assert dict(click(app, "Start again").query_params) == link


def test_an_edit_that_arrives_with_an_old_address_keeps_the_earlier_edits():
    app = open_page("learn", lesson="ndcg")
    app = run(labelled(app.select_slider, "K, the length of the list").set_value(4))
    del app.query_params["k"]
    app = run(labelled(app.selectbox, "Gain").set_value("linear"))
    assert set(app.query_params) == {"lesson", "k", "gain"}


def test_a_mangled_address_opens_the_default_until_the_first_edit():
    app = open_page("learn", lesson="ndcg", list="BACDEF", k="![x](x.png)")
    assert "default example" in app.warning[0].value and r"\mathbf{0.531}" in words(app)
    app = run(labelled(app.selectbox, "Gain").set_value("linear"))
    assert not app.warning and r"\mathbf{0.370}" in words(app)

    app = open_page("learn", lesson="nonsense")
    assert "lesson does not exist" in app.warning[0].value and "implicit feedback" in words(app)


def test_the_glossary_holds_every_metric_and_leads_to_its_lesson():
    app = open_page("learn", lesson="glossary")
    assert all(metric.meaning in words(app) for metric in METRICS.values())
    assert len(app.latex) == len(METRICS)
    app = run(app.button(key="lesson on mpr").click())
    assert app.title[0].value == LESSONS["mpr"].question


def test_put_back_returns_to_the_teacher_s_example_and_solves_nothing():
    app = open_page("learn", lesson="ndcg", list="BACDEF", ratings="A2B1F5", k="2", gain="linear")
    link = dict(app.query_params)
    assert "Challenge" in app.info[0].value and "You have changed" not in words(app)
    app = run(labelled(app.select_slider, "K, the length of the list").set_value(6))
    assert "You have changed K" in app.info[0].value
    app = click(app, "Restore")
    assert dict(app.query_params) == link and not app.success

    app = click(
        run(labelled(app.select_slider, "K, the length of the list").set_value(6)),
        "Use this example",
    )
    assert "You have changed" not in words(app)
    assert "k=6" in click(app, "Start again").code[0].value


def test_the_link_holds_what_was_edited():
    app = open_page("learn", lesson="ndcg", list="BACDEF", k="3", present="1")
    assert app.code[0].value.endswith("?lesson=ndcg&list=BACDEF")


def test_a_student_gets_a_hint_and_sees_the_working_only_after_an_answer():
    def opened():
        app = open_page("learn", lesson="exercises", title="Week 3", set="precision")
        return run(labelled(app.text_input, "Your student id").set_value("007"))

    precision, recall = Assignment.of("Week 3", ["precision"]).questions("007").values()
    app = opened()
    assert "held-out items." not in words(app) and "Make my answer final" not in [
        b.label for b in app.button
    ]
    app = run(labelled(app.text_input, recall.prompt).set_value(f"{precision.answer:.3f}"))
    assert "You divided by K" in app.warning[0].value and recall.solution not in words(app)
    app = click(app, "Make my answer final")
    app = run(labelled(app.text_input, precision.prompt).set_value(f"{precision.answer:.1%}"))

    for page in (app, opened()):
        assert precision.solution in page.success[0].value and recall.solution in page.info[0].value
        assert labelled(page.text_input, recall.prompt).disabled
    other = run(labelled(app.text_input, "Your student id").set_value("008"))
    assert not other.success and not other.info


def test_a_reload_keeps_the_student_s_id_and_the_way_back_to_the_homework():
    app = open_page("learn", lesson="exercises", title="Week 3", set="precision")
    app = click(
        run(labelled(app.text_input, "Your student id").set_value("007")), "Read the lesson"
    )
    app = pick(open_page("learn", **app.query_params), "Exercises")
    assert app.subheader[0].value == "Week 3"
    assert labelled(app.text_input, "Your student id").value == "007"
    assert click(app, "Practise every lesson").subheader[0].value == "Practice"
    assert click(app, "Back to the homework").subheader[0].value == "Week 3"


def test_a_tab_keeps_its_own_student_and_hands_in_no_empty_file():
    tabs = [open_page("learn", lesson="exercises", set="precision") for _ in range(2)]
    for tab, student in zip(tabs, ("007", "008"), strict=True):
        run(labelled(tab.text_input, "Your student id").set_value(student))
    app = click(tabs[0], "Hand in")
    assert "007 has no answers yet" in words(app)
    assert not app.get("download_button")


@pytest.mark.parametrize("view", ["teacher", "exercises"])
def test_a_damaged_link_to_exercises_says_so(view):
    app = open_page("learn", lesson=view, set="ndcg,prec")
    assert "no lesson called 'prec'" in words(app)


def test_the_teaching_plan_fills_75_minutes_with_links_that_open():
    manual = (APP_ROOT / "docs" / "teaching.md").read_text("utf-8")
    starts, ends, links = zip(
        *re.findall(r"\| (\d+)–(\d+) \| `/learn\?(.*?)`", manual), strict=True
    )
    assert (*starts, "75") == ("0", *ends)
    *lessons, homework = (dict(parse_qsl(link)) for link in links)
    names = [link["lesson"] for link in lessons]
    assert names == [name for name in LESSONS if name in names]
    assert set(Assignment.read(homework).lessons) <= set(names)
    for name, lesson in LESSONS.items():
        (row,) = re.findall(rf"^\| `{name}` .*", manual, re.MULTILINE)
        assert all(f"`{field}={value}`" in row for field, value in lesson.opening.items())
