"""What the process keeps in memory. Each cache has one bound for all workspaces together."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Generic, TypeVar
from weakref import WeakSet

from cachetools import LRUCache

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")
MEGABYTE = 2**20


class Cache(Generic[Key, Value]):
    """The least recently used go first. A single value larger than the bound is kept alone."""

    def __init__(self, megabytes: int, bytes_of: Callable[[Value], int]) -> None:
        bound = megabytes * MEGABYTE
        self._values: LRUCache[Key, Value] = LRUCache(
            bound, getsizeof=lambda value: min(bytes_of(value), bound)
        )
        self._lock = threading.Lock()
        self._held: ContextVar[dict[Key, Value]] = ContextVar("held")
        _CACHES.add(self)

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Inside, this thread keeps all that `get_or_make` returns, even beyond the bound."""
        token = self._held.set({})
        try:
            yield
        finally:
            self._held.reset(token)

    def put(self, key: Key, value: Value) -> None:
        with self._lock:
            self._values[key] = value

    def get(self, key: Key) -> Value | None:
        with self._lock:
            return self._values.get(key)

    def get_or_make(self, key: Key, make: Callable[[], Value]) -> Value:
        held = self._held.get({})
        value = held[key] if key in held else self.get(key)
        if value is None:
            value = make()
            self.put(key, value)
        held[key] = value
        return value

    def forget(self, key: Key) -> None:
        with self._lock:
            self._values.pop(key, None)

    def clear(self) -> None:
        with self._lock:
            self._values.clear()


_CACHES: WeakSet[Cache] = WeakSet()


def clear_caches() -> None:
    for cache in _CACHES:
        cache.clear()
