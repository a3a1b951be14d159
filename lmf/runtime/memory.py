"""The memory that this process may still take. psutil alone would not see a container's limit."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

MEMBERSHIP, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By controller (cgroup version 2 names none): the limit, the use, and the file cache in that use.
_NAMES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def free_memory() -> int:
    return min([psutil.virtual_memory().available, *_room_in_cgroups(), *_room_under_ulimit()])


def _room_under_ulimit() -> Iterator[int]:
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        limit, _ = process.rlimit(psutil.RLIMIT_AS)
        if limit != psutil.RLIM_INFINITY:
            yield max(0, limit - process.memory_info().vms)


def _room_in_cgroups() -> Iterator[int]:
    """The process's own group and every group above it may each set a limit."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else []:
        _, controller, group = line.split(":", 2)
        if controller in _NAMES:
            own = Path(group.lstrip("/"))
            for level in (own, *own.parents):
                with suppress(OSError, ValueError):  # The group is hidden, or its limit is "max".
                    yield _room(CGROUPS / controller / level, *_NAMES[controller])


def _room(folder: Path, limit: str, used: str, cache: str) -> int:
    room = int((folder / limit).read_text()) - int((folder / used).read_text())
    statistics = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
    return max(0, room + int(statistics.get(cache, 0)))
