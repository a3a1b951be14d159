"""Export, and Reproduce this run."""

import io
import shlex

import pandas as pd
import pytest

import lmf
from lmf.api.studies import study_of
from lmf.data import fold
from lmf.data.item_rules import ItemRules
from lmf.ui import handover, session
from tests.cli.commands import lmf_json
from tests.tables import clicked_baskets
from tests.ui.app import click, open_page, settled, view, words


@pytest.fixture
def downloads(monkeypatch):
    """By file name, what each button would send."""
    offered = {}

    def record(study, spec, label, file, content):
        offered[file] = content

    monkeypatch.setattr(handover, "_download", record)
    return offered


def test_the_three_files_agree_with_the_commands(study, planted_file, downloads, tmp_path):
    app = open_page("train")
    assert list(downloads) == ["recipe.toml"]
    click(app, "Make the lists and the model file")
    recipe, model, out = (tmp_path / name for name in ("recipe.toml", "model.lmf", "out.parquet"))
    recipe.write_text(downloads["recipe.toml"]())
    model.write_bytes(downloads["model.lmf"]())
    lists = pd.read_parquet(io.BytesIO(downloads["lists.parquet"]()))
    assert len(lists) == 10 * study.data.n_users
    assert pd.read_csv(io.BytesIO(downloads["lists.csv"]()))["item"].equals(lists["item"])
    pd.testing.assert_frame_equal(lmf.load(model).recommend()[list(lists)], lists)
    lmf_json("recommend", planted_file, "--config", recipe, "--out", out)
    pd.testing.assert_frame_equal(pd.read_parquet(out), lists)


@pytest.mark.filterwarnings("ignore::lmf.DataWarning")
@pytest.mark.parametrize("placement", ["product", "cart"])
def test_only_the_product_page_has_a_table(workspace_root, downloads, tmp_path, placement):
    parts = lmf.split(lmf.read(clicked_baskets()), "holdout", placement=placement)
    study_of(parts, workspace_root)
    is_product = placement == "product"
    app = click(open_page("train"), f"Make {'the lists and ' * is_product}the model file")
    (path := tmp_path / "model.lmf").write_bytes(downloads["model.lmf"]())
    assert lmf.load(path).placement == placement
    if is_product:
        lists = pd.read_parquet(io.BytesIO(downloads["lists.parquet"]()))
        assert lists.equals(lmf.load(path).recommend()[["query", "item", "rank", "score"]])
    else:
        assert "lists.csv" not in downloads and "there is no table" in words(app)


def test_the_block_list_that_a_recipe_names_is_exported_with_it(study, downloads):
    study.dataset_choices.rules.set(ItemRules.of(exclude=["i007"]))
    open_page("train")
    assert 'exclude-items = "blocked-items.csv"' in downloads["recipe.toml"]()
    assert downloads["blocked-items.csv"]().decode("utf-8-sig").split() == ["item", "i007"]


def test_every_run_on_compare_has_an_export(study):
    lists = pd.DataFrame({"user": study.data.user_ids, "item": "i089", "rank": 1.0})
    study.runs.keep(study.import_lists(lists, "train and validation")[0], "Today")
    app = view(settled(open_page("compare")), "Runs")
    labels = [button.label for button in app.get("download_button")]
    assert labels.count("Recipe") == len(session.runs(study)) == 4
    assert labels.count("Lists (CSV)") == 1


def test_train_s_command_prints_the_sampled_figure_on_the_screen(study, planted_file, monkeypatch):
    monkeypatch.setattr(fold, "LIVE_USERS", 40)
    monkeypatch.setattr(fold, "LIVE_CELLS", 100)
    monkeypatch.chdir(planted_file.parent)
    app = open_page("train")
    printed = lmf_json(*shlex.split(app.code[0].value)[1:])
    assert printed["users"]["evaluated"] == 40
    assert f"{printed['metrics']['ndcg']:.3f}" == app.metric[0].value
