from lmf.runtime.cache import MEGABYTE, Cache


def test_a_cache_holds_more_than_its_bound_only_while_it_is_asked_to():
    cache, made = Cache(1, lambda _: MEGABYTE), []

    def fetch(keys):
        for key in keys:
            cache.get_or_make(key, lambda key=key: made.append(key) or key)

    with cache.holding():
        fetch("abab")
    fetch("bab")
    assert made == ["a", "b", "a", "b"]
