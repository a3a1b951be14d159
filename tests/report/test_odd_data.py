"""Odd data ends in a right report or a clear message."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lmf.errors import InputError
from lmf.metrics.scoring import GAINS, Scoring
from lmf.report.deciding import DECIDERS
from lmf.report.document import compose, to_html
from lmf.workspace.workspace import Workspace
from tests.conftest import csv_of, study_of
from tests.report.cases import Page, brief_for

NONSENSE = re.compile(r"\b(nan|inf|infinity|None|null|undefined)\b(?! of the| is stale)", re.I)


def report_on(workspace, rows, scoring=None, **choices):
    study = study_of(workspace, csv_of(rows, ("user", "item", "count")))
    run = study.runs.keep(study.spec("lmf", {"factors": 2, "epochs": 2}), "LMF")
    return compose(brief_for(study, run, study.floors()[0], scoring=scoring, **choices))


def grid(users, items, value=lambda user, item: 1 + item % 3):
    return [(f"u{u}", f"i{i}", value(u, i)) for u in range(users) for i in range(items)]


@pytest.mark.parametrize(
    ("rows", "outcome", "opening"),
    [
        # One user's held-out items are in nobody's training, so nothing can find them.
        (grid(1, 12), "too few users", "Of 1 user tested, 0 got"),
        # All that is left to recommend is what was held out.
        (grid(30, 10), "too close to call", "Of 30 users tested, 0 got"),
        (grid(30, 10, lambda u, i: 10.0 ** (12 * (i % 3 - 1))), "too close to call", "Of 30 users"),
    ],
    ids=["one user", "everyone has everything", "huge and tiny"],
)
def test_extremes(workspace, rows, outcome, opening):
    report = report_on(workspace, rows)
    assert report.verdict.outcome == outcome
    assert report.verdict.reason.in_users.startswith(opening)
    page = Page(to_html(report))
    assert not NONSENSE.search(" ".join([page.text, *page.drawn]))


def test_one_item(workspace):
    with pytest.raises(InputError, match="only one item"):
        report_on(workspace, grid(30, 1))


@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(
    pairs=st.dictionaries(
        st.tuples(st.integers(0, 24), st.integers(0, 7)),
        st.sampled_from([1e-12, 1, 2, 5, 1e12]),
        min_size=25,
        max_size=150,
    ),
    key=st.sampled_from(DECIDERS),
    scoring=st.builds(Scoring, k=st.sampled_from([1, 3, 100]), gain=st.sampled_from(GAINS)),
)
def test_any_small_table(tmp_path_factory, pairs, key, scoring):
    rows = [(f"u{user}", f"i{item}", value) for (user, item), value in pairs.items()]
    workspace = Workspace(tmp_path_factory.mktemp("odd"))
    try:
        report = report_on(workspace, rows, scoring, key=key)
    except InputError as refusal:
        assert str(refusal).endswith(".")
        return
    verdict = report.verdict
    said = [*verdict.sentences, *(figure.title for figure in report.figures)]
    said += [f"{c.text} {c.interval}" for q in report.scorecard for r in q.rows for c in r.cells]
    said += [
        one.figure for e in (report.people.examples if report.people else []) for one in e.listings
    ]
    assert not NONSENSE.search(" ".join(said))
    if len({user for user, _ in pairs}) < 20:
        assert verdict.outcome in ("too few users", "not tested")
