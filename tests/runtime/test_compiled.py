from numba.core import caching

from lmf.runtime.compiled import kernel


def test_a_kernel_runs_where_no_cache_folder_is_writable(monkeypatch):
    def refuse(self):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    assert kernel(lambda x: x + 1)(2) == 3
