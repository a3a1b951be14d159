from types import SimpleNamespace

import pytest

from lmf.runtime import memory

GB = 10**9


def group(folder, limit, used, cache, version=2):
    names = {
        1: ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
        2: ("memory.max", "memory.current", "inactive_file"),
    }[version]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / names[0]).write_text(f"{limit}\n")
    (folder / names[1]).write_text(f"{used}\n")
    (folder / "memory.stat").write_text(f"anon 5\n{names[2]} {cache}\n")


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    """A host with 64 GB free."""
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=64 * GB))
    monkeypatch.setattr(memory, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    return tmp_path


def test_without_cgroups_the_host_decides(cgroups):
    assert memory.free_memory() == 64 * GB


@pytest.mark.parametrize(("limit", "free"), [(8 * GB, 6 * GB), ("max", 64 * GB)])
def test_a_container_has_its_limit_less_what_cannot_be_reclaimed(cgroups, limit, free):
    memory.MEMBERSHIP.write_text("0::/\n")
    group(cgroups, limit, used=3 * GB, cache=1 * GB)
    assert memory.free_memory() == free


def test_the_tightest_group_above_the_process_decides(cgroups):
    memory.MEMBERSHIP.write_text("0::/pod/app\n")
    group(cgroups / "pod" / "app", 16 * GB, used=1 * GB, cache=0)
    group(cgroups / "pod", 4 * GB, used=2 * GB, cache=0)
    assert memory.free_memory() == 2 * GB


def test_version_1_names_a_group_that_the_container_sees_as_the_root(cgroups):
    memory.MEMBERSHIP.write_text("5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n0::/\n")
    group(cgroups / "memory", 2 * GB, used=2 * GB, cache=1 * GB, version=1)
    assert memory.free_memory() == 1 * GB
