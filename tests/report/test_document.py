import errno
import io
import os
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from lmf.charts import certainty, gains, images, lists
from lmf.charts.style import Look
from lmf.errors import InputError
from lmf.metrics.registry import METRICS
from lmf.report.brief import SECTIONS
from lmf.report.document import compose, save, to_html, to_slides
from lmf.report.people import choose_users
from tests.conftest import csv_of, study_of
from tests.report.cases import AWKWARD, Page, brief_for, hitting, one_item_each
from tests.tables import planted_rows


@pytest.fixture
def brief(workspace):
    """Users 0–9 lose a hit, 10–19 keep theirs, and 20–59 gain one."""
    shop = one_item_each(workspace, title=lambda item: f"Film {item}")
    return brief_for(shop, hitting(shop, "New", range(10, 60)), hitting(shop, "Old", range(20)))


def test_the_scorecard(brief):
    report = compose(brief)
    rows = {row.title: row for question in report.scorecard for row in question.rows}
    figures = {title: [cell.text for cell in row.cells] for title, row in rows.items()}
    assert figures["HR@10"] == ["50.0%", "20.0%", "+30.0 pts"]
    assert figures["Precision@10"] == ["0.050", "0.020", "+0.030"]
    assert figures["Item coverage@10"] == ["100.0%", "100.0%", "+0.0 pts"]
    assert [cell.reason for cell in rows["MPR"].cells[:2]] == ["needs a full ranking"] * 2
    assert [title for title, row in rows.items() if row.decides] == ["NDCG@10"]
    assert rows["Item coverage@10"].outcome == "equal"
    answers = {question.text: question.outcome for question in report.scorecard}
    assert answers["Accuracy: are the recommendations right?"] == "better"
    assert answers["Reactions: do the lists follow new events?"] == "not compared"


def test_titles_state_the_findings(brief):
    titles = [figure.title for figure in compose(brief).figures]
    assert titles[:4] == [
        "New is better than Old on NDCG@10",
        "New has a hit rate (rHR) of 50.0% on items rated 5, against 20.0% for Old",
        "New has a DCG of 0.500 out of an ideal 1.000, against 0.200 for Old",
        "New has an item coverage of 100.0%, against 100.0% for Old",
    ]
    assert titles[-2:] == [
        "Of 100 users, 40 get a better NDCG@10, 50 the same and 10 a worse one",
        "On NDCG@10, New is better for light users",
    ]


def test_users_are_chosen_by_the_stated_rule():
    changes = np.array([np.nan, 0.9, -0.8, 0.0, 0.1, 0.4, -0.1, -0.3, 0.03])  # The mean is 0.029.
    assert [row for *_, row in choose_users(changes)] == [8, 4, 7]
    assert [heading for heading, *_ in choose_users(np.zeros(3))] == ["A typical user"]


def test_users_are_shown_by_titles_and_without_ids(brief):
    report = compose(brief)
    worsened = report.people.examples[2]  # User 4, the middle one of 0–9.
    assert worsened.history == "Their history has 4 items, such as Film 8; Film 7; Film 6."
    assert [listing.places[:3] for listing in worsened.listings] == [
        [("Film 15", False), ("Film 16", False), ("Film 17", False)],
        [("Film 4", True), ("Film 16", False), ("Film 17", False)],
    ]
    assert "person0" not in to_html(report) + to_slides(report)
    assert "A user with a worse list: person0004" in to_html(compose(replace(brief, user_ids=True)))


def test_the_method_accounts_for_rows_tuning_and_looks(workspace):
    rows = planted_rows()
    study = study_of(workspace, csv_of([*rows, ("secret", "i001", 0, 1_700_000_000), rows[0]]))
    tuned = study.runs.keep(study.spec("itemknn"), "Near", "Our pick.", trials=9)
    runs = tuned, study.floors()[0], study.runs.keep(study.spec("ease"), "Plain")
    study.store.look_at_test([tuned.spec.id])
    text = Page(to_html(compose(brief_for(study, *runs, sections=["method"])))).text
    for fact in (
        "do not guarantee revenue",
        "1,680 user-item pairs, from 120 users",
        "Of 1,682 rows in planted.csv",
        "value not positive: 1",
        "1,200 for train, 120 for validation and 360 for test",
        "Our pick. Best of 9 trials",
        "Near was tuned with more trials than Plain.",
        "Test results have been viewed twice",
        "It shows everyone the items that the most users have chosen.",
        f"numpy {np.__version__}",
        "lmf evaluate planted.csv --split holdout --model ease",
    ):
        assert fact in text
    assert "secret" not in text


def test_a_section_that_is_off_is_absent(brief):
    for off in SECTIONS:
        html = to_html(compose(replace(brief, sections=set(SECTIONS) - {off})))
        assert [name for name in SECTIONS if f'id="{name}"' not in html] == [off]
        assert "do not guarantee revenue" in html


def test_users_text_stays_text(workspace):
    def user_id(user):
        return f"<i>{user}</i> {{{{ 1 }}}}"

    shop = one_item_each(workspace, user_id=user_id, title=lambda item: AWKWARD[item % 4])
    names = (*AWKWARD, "constructor")
    runs = [
        hitting(shop, name, range(5 + n, 60 - 9 * n), user_id=user_id)
        for n, name in enumerate(names)
    ]
    title, notes = " ".join(AWKWARD), "\n".join(AWKWARD)
    report = compose(brief_for(shop, *runs, title=title, notes=notes, user_ids=True))
    for html, scripts in ((to_html(report), 0), (to_slides(report), 1)):
        page = Page(html)
        assert {title, notes} <= set(page.texts)
        assert set(names) <= set(page.drawn)
        # Users 51–59 and 5 gain, in the order of their ids as text.
        assert f"A user with a better list: {user_id(55)}" in page.texts
        assert len(set(AWKWARD) & set(page.texts)) == len(AWKWARD)
        assert page.tags.count("script") == scripts
        assert not {"img", "i", "a", "link"} & set(page.tags)
        assert not {"src", "href"} & page.attributes


def test_any_chart_is_saved_as_svg_and_png(brief):
    odd = replace(brief.candidate, name=f"{AWKWARD[0]} \x01 추천")
    report = compose(brief_for(brief.comparison.study, odd, brief.reference))
    for figure in report.figures:
        figure.chart.to_dict()  # Validates it.
        bare = ElementTree.fromstring(images.to_bare_svg(figure, 780))
        drawn = " ".join(bare.itertext())  # A long name takes two lines.
        assert figure.title[:12] in "".join(
            ElementTree.fromstring(images.to_svg(figure)).itertext()
        )
        assert f"{AWKWARD[0]} \ufffd 추천" in drawn
    assert Image.open(io.BytesIO(images.to_png(report.figures[0]))).width == 3 * images.WIDTH


def test_long_names_are_drawn_whole_and_cut_titles_do_not_fail():
    names = [
        "😀" * 60,
        "추천 모델 " * 9 + "끝",
        "LMF, Item coverage at least 10.0%, with its second seed",
    ]
    points = pd.DataFrame({"run": names, "x": 1, "y": 1, "value": 1, "low": 0, "high": 2})
    looks = dict.fromkeys(names, Look("red"))
    for figure in (
        lists.trade_off(points, "novelty", "ndcg", 10, looks),
        certainty.estimates(points, METRICS["ndcg"], 10, looks),
    ):
        drawn = "".join(Page(images.to_bare_svg(figure, 370)).drawn).replace(" ", "")
        assert all(name.replace(" ", "") in drawn for name in names)
    places = pd.DataFrame({"position": [1], "title": names[0], "hit": True, "dcg": 1, "idcg": 1})
    assert "1. ✓" in images.to_svg(gains.user_gain(places, Look("red")))


def test_the_size_does_not_grow_with_the_users(workspace):
    sizes = []
    for users in (100, 3000):
        shop = one_item_each(workspace, users)
        runs = (
            hitting(shop, "New", range(users // 10, users)),
            hitting(shop, "Old", range(users // 5)),
        )
        sizes.append(len(to_html(compose(brief_for(shop, *runs))).encode()))
    assert sizes[1] < 1.05 * sizes[0] < 2e6


@pytest.mark.parametrize("broken", [(os, "fsync"), (images, "to_bare_svg")])
def test_a_failed_export_leaves_the_file_as_it_was(brief, tmp_path, monkeypatch, broken):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    report, path = compose(brief), tmp_path / "out" / "report.html"
    path.parent.mkdir()
    path.write_text("last week's")
    monkeypatch.setattr(*broken, fail)
    with pytest.raises((InputError, OSError), match=r"disk is full|No space"):
        save(report, path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["last week's"]
