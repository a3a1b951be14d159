from functools import cache

import pandas as pd
import pytest
from streamlit.components.v2 import manifest_scanner

from lmf.ingest.options import ReadOptions
from lmf.ingest.reading import read_source
from lmf.ingest.source import Source
from lmf.workspace.loading import put_on_show
from lmf.workspace.stored_study import StoredStudy
from lmf.workspace.workspace import Workspace
from tests.tables import planted_rows

# Each AppTest would read the metadata of every installed package again.
manifest_scanner.scan_component_manifests = cache(manifest_scanner.scan_component_manifests)


def csv_of(rows, columns=("user", "item", "rating", "timestamp")):
    return pd.DataFrame(rows, columns=columns[: len(rows[0])]).to_csv(index=False).encode()


def study_of(workspace, content, name="planted.csv", test=None, **options):
    """Load a file's bytes, and put it on show."""
    source, held_out = Source(name, content), test and Source("test.csv", test)
    reading = read_source(source, ReadOptions(**options), test=held_out)
    sources = {"data": source, "test": held_out}
    dataset = workspace.datasets.add(name, reading, ReadOptions(**options), sources)
    put_on_show(study := StoredStudy(workspace, dataset.id))
    return study


@pytest.fixture(autouse=True)
def workspace_root(tmp_path, monkeypatch):
    """No test touches the real workspace."""
    monkeypatch.setenv("LMF_WORKSPACE", str(tmp_path / "workspace"))
    return tmp_path / "workspace"


@pytest.fixture(autouse=True)
def no_curves(monkeypatch):
    """Train would fit a hundred runs behind each test. Those about the curves turn them on."""
    monkeypatch.setenv("LMF_CURVE_SECONDS", "0")


@pytest.fixture
def workspace(workspace_root):
    return Workspace(workspace_root)


@pytest.fixture
def study(workspace):
    """120 users of three planted tastes, on show in the workspace."""
    return study_of(workspace, csv_of(planted_rows()))


@pytest.fixture
def planted_file(tmp_path):
    path = tmp_path / "planted.csv"
    path.write_bytes(csv_of(planted_rows()))
    return path
