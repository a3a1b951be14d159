import os
from runpy import run_path

import pytest
from numba.core import caching, config

from lmf.runtime.compiled import kernel


def test_a_kernel_runs_where_no_cache_folder_is_writable(monkeypatch):
    def refuse(self):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    assert kernel(lambda x: x + 1)(2) == 3


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [b"", b"not a pickle"])
def test_a_damaged_cache_is_compiled_and_written_again(ending, damage, tmp_path, monkeypatch):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    assert kernel(doubled)(2) == 4
    (cached,) = tmp_path.rglob(f"*.{ending}")
    cached.write_bytes(damage)
    assert kernel(doubled)(3) == 6
    mended = kernel(doubled)
    assert mended(4) == 8
    assert mended.stats.cache_hits and not mended.stats.cache_misses


def doubled(number):
    return 2 * number


def test_a_kernel_is_compiled_again_when_one_that_it_calls_has_changed(tmp_path, monkeypatch):
    def result_with(factor):
        inner = tmp_path / "inner.py"
        inner.write_text(f"def scaled(number):\n    return {factor} * number\n")
        os.utime(inner, (factor, factor))
        monkeypatch.setitem(globals(), "doubled", kernel(run_path(str(inner))["scaled"]))
        return kernel(calling)(1)

    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    assert [result_with(2), result_with(3)] == [2, 3]


def calling(number):
    return doubled(number)
