"""What the visitors of a shared server leave on its disk."""

import os
import time

import pytest

from lmf.errors import InputError
from lmf.ingest.options import ReadOptions
from lmf.ingest.source import Source
from lmf.runtime.cache import clear_caches
from lmf.workspace.loading import load_dataset, open_dataset, put_on_show
from lmf.workspace.visitors import Visitors, note_visit
from tests.conftest import csv_of
from tests.tables import planted_rows


def on_the_sample(workspace):
    put_on_show(study := open_dataset(workspace, workspace.add_sample("Music").id))
    study.compute(study.spec("popularity"), "validation")
    return study


def upload(workspace, content):
    return load_dataset(workspace, {"data": Source("mine.csv", content)}, ReadOptions())


def files_in(folder):
    return {path: path.stat().st_size for path in folder.rglob("*") if path.is_file()}


def test_a_visitor_has_a_folder_only_after_storing_something(workspace_root):
    visitors = Visitors(workspace_root)
    first = on_the_sample(visitors.workspace("a"))
    once = files_in(workspace_root)
    second = on_the_sample(visitors.workspace("b"))
    assert files_in(workspace_root) == once and not (workspace_root / "visitors").exists()

    second.choices.variety.set(0.5)
    assert list((workspace_root / "visitors").iterdir()) == [second.workspace.root]
    assert first.choices.variety.get() == 0
    run = second.runs.keep(second.spec("popularity"), "Private")
    assert {path.suffix for path in files_in(second.workspace.root)} == {".sqlite"}
    assert first.runs.kept() == []
    second.compute(run.spec, "test")
    assert not first.has(run.spec, "test") and first.looks_at_test == 0

    first.workspace.delete_dataset(first.dataset.id)
    clear_caches()
    back = Visitors(workspace_root).workspace("b")
    again = open_dataset(back, second.dataset.id)
    assert again.runs.kept() == [run] and again.has(run.spec, "validation")
    assert back.choices.of_split(second.id).variety.get() == 0.5 and not back.notices()


def test_the_quota_refuses_with_a_remedy_and_leaves_nothing_behind(workspace_root):
    workspace = Visitors(workspace_root, quota_megabytes=1).workspace("a")
    contents = [csv_of(planted_rows(seed=seed)) for seed in (0, 1)]
    first = upload(workspace, contents[0])
    before = files_in(workspace.root / "datasets")
    for room in (len(contents[1]) - 1, len(contents[1]) + 1):  # For the file, but not its pairs.
        workspace.quota = workspace.bytes_stored() + room
        with pytest.raises(InputError, match=r"each visitor may store .* MB\. Delete a data set"):
            upload(workspace, contents[1])
        assert files_in(workspace.root / "datasets") == before
    workspace.delete_dataset(first.dataset.id)
    assert list(workspace.datasets.names()) == []
    upload(workspace, contents[1])
    assert workspace.bytes_stored() <= workspace.quota and not workspace.trash.contents()


def test_only_the_latest_upload_of_the_same_data_is_kept(workspace):
    content = csv_of(planted_rows())
    upload(workspace, content)
    study = upload(workspace, content.replace(b",", b";"))
    assert [path.read_bytes()[:10] for path in study.store.folder.glob("sources/*")] == [
        b"user;item;"
    ]


def test_idle_folders_are_removed_only_when_that_is_asked_for(workspace_root):
    visitors = Visitors(workspace_root)
    idle, active = (visitors.workspace(token) for token in "ab")
    long_ago = time.time() - 8 * 24 * 3600
    for workspace in (idle, active):
        upload(workspace, csv_of(planted_rows()))
        for path in (workspace.root, *workspace.root.iterdir()):
            os.utime(path, (long_ago, long_ago))
    note_visit(active)
    for days, left in ((None, {idle, active}), (9, {idle, active}), (7, {active})):
        Visitors(workspace_root, idle_days=days).remove_idle()
        assert set((workspace_root / "visitors").iterdir()) == {one.root for one in left}
    assert idle.open() and idle.datasets.names() == {} and not idle.root.exists()
