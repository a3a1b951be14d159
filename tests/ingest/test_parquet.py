import shutil

import psutil
import pytest

import lmf
from lmf.ingest import limits
from lmf.ingest.formats.parquet import ParquetColumn
from lmf.ingest.formats.parts import JoinedColumn
from lmf.ingest.options import ReadOptions
from lmf.ingest.reading import read_source
from lmf.ingest.source import Source
from lmf.workspace.loading import load_dataset
from tests.shop import shop_log

LOG = shop_log(rows=600).assign(comment="never read")


@pytest.fixture
def folder(tmp_path):
    """As Spark writes one: partitions, several row groups, and files that are not data."""
    LOG.to_parquet(tmp_path / "log", partition_cols=["country"], row_group_size=70)
    (tmp_path / "log" / "_SUCCESS").touch()
    return tmp_path / "log"


def test_a_folder_gives_the_same_data_as_the_table(folder):
    options = {"price": "price", "segment": "country"}
    assert lmf.read(folder, **options).fingerprint == lmf.read(LOG, **options).fingerprint


def test_only_the_columns_that_are_used_are_loaded(folder, monkeypatch):
    loaded, load = set(), JoinedColumn.slice

    def watched(column, offset, length):
        assert all(isinstance(part, ParquetColumn) for part in column.parts)
        if length == len(column):
            loaded.add(column.parts[0].name)
        return load(column, offset, length)

    monkeypatch.setattr(JoinedColumn, "slice", watched)
    lmf.read(folder)
    assert loaded == {"user", "item", "quantity", "time"}


def test_on_disk_the_limit_is_the_free_memory(folder, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 10)
    assert len(lmf.read(folder).log) == 600
    scarce = psutil.virtual_memory()._replace(available=599 * limits.BYTES_PER_ROW)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: scarce)
    with pytest.raises(lmf.InputError, match="GB is free"):
        lmf.read(folder)


def test_parts_with_different_columns_are_refused(folder):
    LOG[["user", "item"]].to_parquet(folder / "z.parquet")
    with pytest.raises(lmf.InputError, match=r"z\.parquet have different columns"):
        lmf.read(folder)


def test_a_workspace_keeps_a_folder_to_read_it_again(folder, workspace):
    study = load_dataset(workspace, {"data": Source.of(folder)}, ReadOptions(segment="country"))
    shutil.rmtree(folder)
    again = read_source(workspace.datasets.sources(study.dataset)["data"], study.dataset.options)
    assert again.data.fingerprint == study.data.fingerprint
