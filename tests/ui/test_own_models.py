"""Users' models in the dashboard."""

import sys

import pytest

import lmf
from lmf.models import registry
from lmf.study.runs import Spec
from lmf.ui import own_models
from tests.own_models import Counting
from tests.ui.app import click, open_page, settled, table, view, words

OWN = "tests.own_models:"


@pytest.fixture(autouse=True)
def as_if_just_started(monkeypatch):
    monkeypatch.setattr(registry, "_OWN", {})
    own_models._imported.cache_clear()


def test_models_named_at_start_up_join_compare_and_one_may_fail(study, monkeypatch):
    monkeypatch.setenv("LMF_MODELS", f"{OWN}Raising {OWN}Counting")
    app = settled(open_page("compare"))
    assert "Counting" in table(app) and "Raising" not in table(app)
    assert "The run Raising is left out. Raising failed. KeyError" in words(app)
    assert any('return {}["no such key"]' in code.value for code in app.code)
    assert "Raising failed" in words(settled(click(app, "Try again")))
    assert "Counting" in table(click(view(settled(app), "Table"), "Try again"))
    assert "Raising failed" in words(click(open_page("report"), "Show test figures"))

    study.store.delete(study.runs.kept()[0].spec.id)
    assert "Raising" not in words(settled(open_page("compare")))


@pytest.mark.filterwarnings("ignore::lmf.DataWarning")
def test_a_notebook_s_run_shows_its_figures_without_its_class(workspace, planted_file, monkeypatch):
    parts = lmf.split(lmf.read(planted_file))
    result = lmf.compare({"Mine": Counting(-1)}, parts, workspace=workspace.root, metrics=["mpr"])
    monkeypatch.setattr(registry, "_OWN", {})
    app = settled(open_page("compare"))
    assert "Mine" in table(app) and f"{result.table['mpr']['Mine']:.1f}" in table(app)
    assert "The code that made this run (Counting) is not loaded here" in words(app)


def test_a_workspace_never_makes_a_page_import_code(study, tmp_path, monkeypatch):
    (tmp_path / "planted_module.py").write_text("class Model: ...")
    monkeypatch.syspath_prepend(tmp_path)
    study.runs.keep(Spec(study.spec().split, "planted_module:Model", {}, 7), "Stranger")
    assert "Stranger has no validation figures" in words(
        view(settled(open_page("compare")), "Runs")
    )
    for page in ("inspect", "report"):
        open_page(page)
    assert "planted_module" not in sys.modules
