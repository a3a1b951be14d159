"""What the process keeps in memory, within one bound for all workspaces together."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cachetools import LRUCache

Value = TypeVar("Value")
MEGABYTE = 2**20


class Memory:
    """The least recently used go first. A single value larger than the bound is kept alone."""

    def __init__(self, megabytes: int) -> None:
        self._cache: LRUCache[Hashable, tuple[Any, int]] = LRUCache(
            megabytes * MEGABYTE, getsizeof=lambda entry: entry[1]
        )
        self._lock = threading.Lock()

    def put(self, key: Hashable, value: object, size: int) -> None:
        with self._lock:
            self._cache[key] = (value, min(size, int(self._cache.maxsize)))

    def get(self, key: Hashable) -> Any:
        with self._lock:
            return self._cache.get(key, (None, 0))[0]

    def get_or_make(
        self, key: Hashable, make: Callable[[], Value], size: Callable[[Value], int]
    ) -> Value:
        value = self.get(key)
        if value is None:
            value = make()
            self.put(key, value, size(value))
        return value

    def forget(self, key: Hashable) -> None:
        with self._lock:
            self._cache.pop(key, None)

    def clear(self) -> None:
        with self._lock:
            self._cache.clear()


SPLITS, RESULTS, MODELS, FIGURES = Memory(512), Memory(128), Memory(256), Memory(64)
