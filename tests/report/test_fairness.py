"""A fault is always named, and a verdict that it could reverse is withheld."""

import json
import shutil
from pathlib import Path

import pytest

from lmf.cli import run
from lmf.errors import InputError
from lmf.metrics.scoring import Scoring
from lmf.report.document import compose, to_html
from lmf.study.comparison import Comparison
from lmf.study.runs import IMPORTED
from lmf.workspace.loading import on_show
from lmf.workspace.workspace import Workspace
from tests.conftest import csv_of
from tests.report.cases import (
    Page,
    brief_for,
    hitting,
    imported,
    item_id,
    one_item_each,
    regulars,
    regulars_csv,
    staples,
    user_id,
)

STORE = Path(__file__).parents[1] / "workspace"


@pytest.fixture
def shop(workspace):
    return one_item_each(workspace)


def shares(study, one, k=10):
    faults = Comparison(study, [one], "test", Scoring(k=k)).faults(one)
    return {fault.kind: pytest.approx(fault.share) for fault in faults}


def decision(study, *runs, k=10, **choices):
    brief = brief_for(study, *runs, scoring=Scoring(k=k), sections=(), **choices)
    return compose(brief).verdict.decision


def lists_of(study, items, users=range(100), name="Old"):
    rows = [(user_id(u), item, rank) for u in users for rank, item in enumerate(items(u), 1)]
    return imported(study, name, rows)


def misses(user, count):
    return [item_id(user + 10 + step) for step in range(count)]


def test_top_ten_lists_at_k_twenty(shop):
    new, old = hitting(shop, "New", range(60), depth=20), hitting(shop, "Old", range(20))
    assert (shares(shop, old), shares(shop, old, k=20)) == ({}, {"short lists": 0.5})
    assert (decision(shop, new, old), decision(shop, new, old, k=20)) == ("test", "withheld")

    report = compose(brief_for(shop, new, old, scoring=Scoring(k=20)))
    assert report.verdict.doubts[0].startswith("Old: The lists hold at most 10 items but are")
    assert report.verdict.live_test is None
    page = Page(to_html(report))
    assert "is better than" not in page.text and "✓ Better" not in page.text
    assert "better" not in page.drawn


def test_a_run_that_wins_despite_its_fault_keeps_the_win(shop):
    new, old = hitting(shop, "New", range(20), depth=20), hitting(shop, "Old", range(60))
    found = compose(brief_for(shop, new, old, scoring=Scoring(k=20), sections=())).verdict
    assert found.decision == "keep" and "50% of the positions are empty" in found.doubts[0]


def test_equally_short_lists_are_compared(shop):
    runs = hitting(shop, "New", range(60)), hitting(shop, "Old", range(20))
    assert decision(shop, *runs, k=20) == "test"


def test_lists_cannot_be_longer_than_the_catalogue_allows(shop):
    whole = lists_of(shop, lambda user: [item_id(user + step) for step in range(5, 31)])
    assert shares(shop, whole, k=100) == {}


@pytest.mark.parametrize(("winners", "expected"), [(88, "withheld"), (100, "test")])
def test_a_small_fault_withholds_only_a_small_lead(shop, winners, expected):
    """One place in twenty is empty, which could be worth 0.8 / 19 = 0.042."""
    new, old = (
        hitting(shop, "New", range(winners), depth=20),
        hitting(shop, "Old", range(80), depth=19),
    )
    assert decision(shop, new, old, k=20) == expected


def test_training_items_matter_where_they_leave_places_empty(shop):
    def owned(user):
        return [item_id(user + step) for step in range(1, 5)]

    short = lists_of(shop, lambda user: owned(user) + misses(user, 6))
    long = lists_of(shop, lambda user: owned(user) + misses(user, 10), name="Long")
    assert (shares(shop, short), shares(shop, long)) == ({"training items": 0.4}, {})
    assert decision(shop, hitting(shop, "New", range(60)), short) == "withheld"


def test_removed_repeats_withhold_the_verdict_until_they_count(workspace):
    study = regulars(workspace, "exclude")
    old, new = staples(study), study.runs.keep(study.spec("ease"), "EASE")
    assert shares(study, old) == {"repeats": 0.1}
    found = compose(brief_for(study, new, old, sections=())).verdict
    assert found.decision == "withheld" and found.doubts[0].endswith("(--repeats count).")
    study = regulars(workspace)
    assert shares(study, staples(study)) == {}


def test_unknown_items_are_named_and_do_not_raise_novelty(shop):
    known = lists_of(shop, lambda user: misses(user, 7), name="Known")
    mixed = lists_of(shop, lambda user: [*misses(user, 7), "x", "y", "z"])
    assert shares(shop, mixed) == {"unknown items": 0.3}
    novelty = [shop.measure(one.spec, "test", Scoring(), "novelty").value for one in (known, mixed)]
    assert novelty[0] == novelty[1]
    assert decision(shop, mixed, hitting(shop, "New", range(60)), key="diversity") == "withheld"


def test_lists_in_which_no_item_matches_are_refused(shop):
    with pytest.raises(InputError, match="ids such as SKU-1, and the data has ids such as i00"):
        lists_of(shop, lambda _: ["SKU-1"])
    assert not shop.runs.specs()


def test_users_without_a_list(shop):
    half = lists_of(shop, lambda user: misses(user, 10), range(50))
    assert shares(shop, half) == {"missing users": 0.5}


def stored_study(name, root):
    workspace = Workspace(shutil.copytree(STORE / name, root))
    return on_show(workspace)


def test_lists_stored_by_the_first_release_are_checked(workspace_root):
    study = stored_study("workspace-v1", workspace_root)
    (old,) = (one for one in study.runs.kept() if one.spec.model == IMPORTED)
    assert "short lists" in shares(study, old, k=100)


def test_a_split_that_leaks_gives_no_verdict(workspace_root):
    study = stored_study("workspace-v1-time", workspace_root)
    new = study.runs.keep(study.spec("ease"), "New")
    found = compose(brief_for(study, new, study.floors()[0], sections=())).verdict
    assert found.decision == "withheld" and "it has a data leak" in found.doubts[0]


def test_the_commands_warn(tmp_path, capsys):
    (tmp_path / "orders.csv").write_bytes(regulars_csv())
    lists, columns = tmp_path / "lists.csv", ("user", "item", "rank")
    lists.write_bytes(csv_of([(user_id(u), f"staple{u % 6}", 1) for u in range(60)], columns))
    flags = [str(tmp_path / "orders.csv"), "--recommendations", str(lists), "--repeats", "exclude"]
    flags += ["--lists-date", "2024-09-16"]

    assert run(["score", *flags]) == 0
    assert capsys.readouterr().out.startswith(
        "Warning: 100% of the recommendations in the top 10 were removed"
    )
    assert run(["score", *flags, "--json"]) == 0
    warnings = json.loads(capsys.readouterr().out)["warnings"]
    assert {one["kind"]: one["share"] for one in warnings} == {"repeats": 1, "short lists": 0.9}
    assert (
        run(["report", *flags, "--out", str(tmp_path / "r.html"), "--trials", "1", "--json"]) == 0
    )
    printed = capsys.readouterr()
    result = json.loads(printed.out)
    assert (result["decision"], result["verdict"]) == ("withheld", "withheld")
    assert "--repeats count" in printed.err

    lists.write_bytes(csv_of([(user_id(0), "SKU-1", 1)], columns))
    assert run(["score", *flags]) == 2
    assert "None of the items" in capsys.readouterr().err
